"""Earlier versions of annotation.json, as plain copies in the scene's folder."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import xxhash

from pumpire_studio.core.files import write_atomically

HISTORY_FOLDER = "history"
SET_ASIDE_FOLDER = "set-aside"
"""Annotations that a person replaced with another. Unlike the history, it is never thinned."""

_KEPT_OF_EACH = 10
_PERIODS_S = (600, 86_400)
_TIME = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(r"(\d+)-(\d{8}T\d{6}Z)-([0-9a-f]{16})\.json")


@dataclass(frozen=True, order=True)
class Copy:
    serial: int
    """Gives the order, which a laptop's clock may not."""
    saved_at: datetime
    path: Path


def copies(folder: Path) -> list[Copy]:
    """Newest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in (folder / HISTORY_FOLDER).glob("*.json"))
    return sorted((Copy(int(name[1]), datetime.fromisoformat(name[2]), path) for name, path in named if name))[::-1]


def keep(folder: Path, content: bytes, saved_at: datetime) -> None:
    """Make `content` the newest copy. Call it under the scene's lock."""
    earlier, digest = copies(folder), xxhash.xxh3_64_hexdigest(content)
    if earlier and earlier[0].path.stem.endswith(digest):
        return
    serial = earlier[0].serial + 1 if earlier else 1
    path = folder / HISTORY_FOLDER / f"{serial:06}-{saved_at.astimezone(UTC):{_TIME}}-{digest}.json"
    path.parent.mkdir(exist_ok=True)
    try:
        path.write_bytes(content)  # not flushed, which would double each edit's wait
    except OSError:
        path.unlink(missing_ok=True)
        raise
    _thin([Copy(serial, saved_at, path), *earlier])


def set_aside(folder: Path, content: bytes) -> None:
    (folder / SET_ASIDE_FOLDER).mkdir(exist_ok=True)
    write_atomically(folder / SET_ASIDE_FOLDER / f"annotation-{xxhash.xxh3_64_hexdigest(content)}.json", content)


def _thin(newest_first: list[Copy]) -> None:
    """Keep the latest saves, and the last one of each of the latest periods in which there was any."""
    kept = set(newest_first[:_KEPT_OF_EACH])
    for period_s in _PERIODS_S:
        last_of: dict[float, Copy] = {}
        for copy in newest_first:
            last_of.setdefault(copy.saved_at.timestamp() // period_s, copy)
        kept.update(list(last_of.values())[:_KEPT_OF_EACH])
    for copy in set(newest_first) - kept:
        with suppress(OSError):  # the next save tries again
            copy.path.unlink()
