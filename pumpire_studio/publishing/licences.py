"""The licence that the user typed, as Hugging Face and Croissant want it. None is ever assumed."""

import re

COMMON_LICENCES = (
    "CC-BY-4.0",
    "CC-BY-SA-4.0",
    "CC-BY-NC-4.0",
    "CC-BY-NC-SA-4.0",
    "CC-BY-ND-4.0",
    "CC-BY-NC-ND-4.0",
    "CC0-1.0",
    "Apache-2.0",
    "MIT",
)


def hub_fields(licence: str | None) -> dict[str, str]:
    """The Hub refuses a card whose `license` is not on its own list."""
    if licence is None:
        return {}
    if _spdx_id(licence):
        return {"license": _slug(licence)}
    return {"license": "other", "license_name": _slug(licence) or "custom"}


def link_or_text(licence: str) -> str:
    return f"https://spdx.org/licenses/{known}.html" if (known := _spdx_id(licence)) else licence


def _spdx_id(licence: str) -> str | None:
    return next((known for known in COMMON_LICENCES if _slug(known) == _slug(licence)), None)


def _slug(licence: str) -> str:
    return "-".join(re.findall(r"[a-z0-9.]+", licence.lower()))
