"""JSON files, validated as they are read, so that the code inside can trust them."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_JSON_BYTES


class NewerFormat(PumpireError):
    """The file may be perfectly sound."""


class Record(BaseModel):
    """Immutable plain data."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with some fields replaced. The new values are not validated."""
        return self.model_copy(update=changes)


class Stored(Record):
    # A key that we ignored would be erased by the next save.
    model_config = ConfigDict(extra="forbid")


def read_json(path: Path) -> Any:
    return parse_json(read_bounded(path), path)


def read_bounded(path: Path) -> bytes:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise PumpireError(f"{path} is larger than the {MAX_JSON_BYTES >> 20} MB that a JSON file may be.")
    return path.read_bytes()


def parse_json(content: bytes | str, source: object) -> Any:
    def without_repeats(entries: list[tuple[str, Any]]) -> dict[str, Any]:
        merged = dict(entries)
        if len(merged) < len(entries):
            for key, value in entries:
                if merged[key] != value:
                    raise PumpireError(f'{source} gives "{key}" twice, with different values.')
        return merged

    try:
        return json.loads(content, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise PumpireError(f"{source} is not valid JSON: {error}.") from None


def validate[Model: BaseModel](
    model: type[Model], data: object, source: object, newest_version: int | None = None
) -> Model:
    """A file of a format past `newest_version` is not blamed for failing to fit."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if newest_version and isinstance(version, int) and version > newest_version:
        raise NewerFormat(f"{source} was written by a newer Pumpire Studio (format {version}); upgrade to open it.")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'its content'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()[:5]
        ]
        raise PumpireError(f"{source} cannot be used ({'; '.join(faults)}).") from None


def read_document[Model: BaseModel](model: type[Model], path: Path, newest_version: int | None = None) -> Model:
    return validate(model, read_json(path), path, newest_version)
