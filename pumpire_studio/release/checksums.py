"""SHA256SUMS, in the format that `sha256sum -c` reads."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pumpire_studio.core.errors import PumpireError

CHECKSUMS_FILE = "SHA256SUMS"
_LINE = re.compile(r"\ufeff?([0-9a-fA-F]{64}) [ *](?:\./)?([^\r\n]+)[\r\n]*")
_PNG_TAIL_BYTES = 20


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def combined(parts: Iterable[object]) -> str:
    return sha256("\n".join(map(str, parts)).encode())


def format_checksums(checksums: dict[str, str]) -> bytes:
    return "".join(f"{checksums[path]}  {path}\n" for path in sorted(checksums)).encode()


def scene_of(relative: str) -> str:
    """The scene whose folder holds a path of a release, or "" if none does."""
    parts = relative.split("/", 2)
    return parts[1] if len(parts) == 3 and parts[0] == "scenes" else ""


class Listing:
    """A SHA256SUMS file, read a scene at a time: it has a line for every image. Without a file, it lists nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.spans: dict[str, list[range]] = {}
        """Where each scene's lines lie, in bytes; see `scene_of`."""
        for scene, line in _scenes_of_lines(path) if path else ():
            spans = self.spans.setdefault(scene, [])
            start = spans.pop().start if spans and spans[-1].stop == line.start else line.start
            spans.append(range(start, line.stop))

    def __bool__(self) -> bool:
        return bool(self.spans)

    def of(self, scene: str) -> dict[str, str]:
        """Its files' checksums, by path."""
        if self._path is None:
            return {}
        lines = []
        with self._path.open("rb") as file:
            for span in self.spans.get(scene, ()):
                file.seek(span.start)
                lines += file.read(len(span)).decode(errors="replace").split("\n")
        return {entry[2]: entry[1].lower() for entry in map(_LINE.fullmatch, lines) if entry}


def _scenes_of_lines(path: Path) -> Iterator[tuple[str, range]]:
    with path.open("rb") as file:
        start = 0
        for number, line in enumerate(file, 1):
            if entry := _LINE.fullmatch(line.decode(errors="replace")):
                yield scene_of(entry[2]), range(start, start + len(line))
            elif line.strip():
                raise PumpireError(f"Line {number} of {path} is not a checksum followed by a path.")
            start += len(line)


def image_seal(paths: Iterable[Path | str]) -> str:
    """Tells in microseconds a file whether PNGs are still those that we wrote.

    Ours end with the Adler-32 and the CRC-32 of all their pixels, so any image saved in their place ends differently.
    It does not notice a bit flipped on the disk; `verify` does.
    """
    tails = []
    for path in paths:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123  (making a Path would double the cost)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _PNG_TAIL_BYTES, 0))
            tails.append(f"{size} {file.read(_PNG_TAIL_BYTES).hex()}")
    return combined(tails)
