"""SHA256SUMS, in the format that `sha256sum -c` reads."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from pumpire_studio.core.errors import PumpireError

CHECKSUMS_FILE = "SHA256SUMS"
_LINE = re.compile(r"([0-9a-f]{64}) [ *](?:\./)?(.+)")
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


def parse_checksums(content: bytes, source: object) -> dict[str, str]:
    checksums = {}
    for number, line in enumerate(content.splitlines(), 1):
        if entry := _LINE.fullmatch(line.decode(errors="replace")):
            checksums[entry[2]] = entry[1]
        elif line.strip():
            raise PumpireError(f"Line {number} of {source} is not a checksum followed by a path.")
    return checksums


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
