"""Small results that are kept in a scene's cache folder, each for as long as what it was made from stays the same."""

from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, ValidationError

CACHE_FOLDER = "cache"


class Cached[Model: BaseModel]:
    """One file, with a line for its `key` and one for its JSON. It is made anew if it is torn, or another version's."""

    def __init__(self, model: type[Model], folder: Path, name: str, key: str) -> None:
        self._model, self._path = model, folder / CACHE_FOLDER / name
        self._heading = f'"{_version()} {key}"\n'.encode()

    def read(self) -> Model | None:
        with suppress(OSError, ValidationError):
            if (content := self._path.read_bytes()).startswith(self._heading):
                return self._model.model_validate_json(content.removeprefix(self._heading))
        return None

    def write(self, value: Model) -> None:
        with suppress(OSError, ValueError):  # a read-only scene is only slower, as is one whose name JSON cannot hold
            self._path.parent.mkdir(exist_ok=True)
            self._path.write_bytes(self._heading + value.model_dump_json().encode())


@cache
def _version() -> str:
    return version("pumpire-studio")
