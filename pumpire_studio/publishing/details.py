"""dataset.json: what a workspace remembers for its releases' cards."""

import re
from collections.abc import Sequence
from pathlib import Path

from pumpire_studio.core.documents import Stored, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.core.text.markup import printable
from pumpire_studio.release.format import CardDetails

DETAILS_FILE = "dataset.json"
DEFAULT_NAME = "Pumpire dataset"
_LONGEST_LINE, _LONGEST_PASSAGE = 200, 5000
_PASSAGES = ("description", "citation", "collection")


class Details(CardDetails, Stored):
    name: str = DEFAULT_NAME
    license: str = ""

    @property
    def for_card(self) -> CardDetails:
        return CardDetails.model_validate(self.model_dump())

    def updated(self, authors: str | Sequence[str] | None = None, **typed: str | None) -> Details:
        """With what was typed in place of what was remembered. None keeps a detail, and "" clears it."""
        texts = self.model_dump(exclude={"authors"}) | {key: text for key, text in typed.items() if text is not None}
        names = self.authors if authors is None else re.split("[;\n]", authors) if isinstance(authors, str) else authors
        cleaned = {key: _passage(text, key) if key in _PASSAGES else one_line(text, key) for key, text in texts.items()}
        if not cleaned["name"]:
            raise PumpireError("A release needs a name.")
        return Details(authors=tuple(filter(None, (one_line(name, "author") for name in names))), **cleaned)


def read_details(workspace: Path) -> Details:
    path = workspace / DETAILS_FILE
    return read_document(Details, path) if path.exists() else Details()


def write_details(workspace: Path, details: Details) -> None:
    write_atomically(workspace / DETAILS_FILE, f"{details.model_dump_json(indent=1)}\n".encode())


def one_line(text: str, what: str) -> str:
    return _checked(" ".join(text.split()), what, _LONGEST_LINE)


def _passage(text: str, what: str) -> str:
    return _checked(
        "\n".join(line.expandtabs(2).rstrip() for line in text.strip().splitlines()), what, _LONGEST_PASSAGE
    )


def _checked(text: str, what: str, longest: int) -> str:
    if len(text) > longest or printable(text) != text.replace("\n", " "):
        raise PumpireError(f"A release's {what} may have up to {longest:,} characters, all of them printable.")
    return text
