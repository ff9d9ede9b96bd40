"""The errors that are meant for a person to read."""

from __future__ import annotations  # it is also loaded in models' own, older interpreters


class PumpireError(Exception):
    """A mistake or an obstacle. The message is one sentence that names the cause and, if it can, the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


def explain(error: PumpireError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return str(error)
