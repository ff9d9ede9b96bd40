"""Finding images that an earlier export already encoded, so that a new version only has to copy them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np
import platformdirs
import xxhash

from pumpire_studio.core.documents import Record, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.release.checksums import combined, sha256
from pumpire_studio.scenes.recording import Recording

_MOST_MEMO_BYTES_HELD = 2**21


class Memo(Record):
    """One recording's last export. It is kept in the user's cache, never in a release."""

    release: Path
    images: dict[str, tuple[str, str]]
    """By `pixel_digest`: the path inside the release, and its SHA-256."""

    def fetch(self, digest: str) -> tuple[bytes, str] | None:
        """The PNG and its SHA-256, if it is still there and still what we wrote."""
        with suppress(KeyError, OSError):
            relative, checksum = self.images[digest]
            content = (self.release / relative).read_bytes()
            if sha256(content) == checksum:
                return content, checksum
        return None


def pixel_digest(image: np.ndarray) -> str:
    """Of the very pixels to be released, so that neither damage nor a mask can slip past it."""
    return f"{xxhash.xxh3_128_hexdigest(np.ascontiguousarray(image).data)} {image.shape}"


def memo_path(recording: Recording) -> Path:
    identity = combined([metadata.version("pumpire-studio"), recording.info.recording_id])
    return platformdirs.user_cache_path("pumpire-studio", appauthor=False) / "exported" / f"{identity[:32]}.json"


def recall(path: Path) -> Memo | None:
    with suppress(OSError, PumpireError):
        return read_document(Memo, path)
    return None


@contextmanager
def remembering() -> Iterator[Callable[[Path, Memo], None]]:
    """Yield a way to store memos. They replace the earlier ones only if the block, and so the export, ends well."""
    paths: list[Path] = []

    def remember(path: Path, memo: Memo) -> None:
        with suppress(ValueError):  # JSON cannot hold every path
            waiting.write(f"{memo.model_dump_json()}\n".encode())
            paths.append(path)

    with SpooledTemporaryFile(_MOST_MEMO_BYTES_HELD) as waiting:
        yield remember
        waiting.seek(0)
        with suppress(OSError):  # the next export is only slower without them
            for path, content in zip(paths, waiting, strict=True):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
