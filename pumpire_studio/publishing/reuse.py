"""Finding frames that an earlier export already encoded, so that a new version only has to copy them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile

import platformdirs

from pumpire_studio.core.documents import Record, read_document
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import write_atomically
from pumpire_studio.release.checksums import combined, sha256
from pumpire_studio.scenes.recording import Recording

_MOST_MEMO_BYTES_HELD = 2**21


class Memo(Record):
    """One recording's last export. It is kept in the user's cache, never in a release."""

    release: Path
    files: dict[str, tuple[str, str]]
    """By `kind/source frame`: the path inside the release, and its SHA-256."""
    annotation: str
    """A digest of the annotation that `checks` were found in."""
    checks: tuple[str, ...]

    def fetch(self, key: str) -> tuple[bytes, str] | None:
        """The PNG and its SHA-256, if it is still there and still what we wrote."""
        with suppress(KeyError, OSError):
            relative, checksum = self.files[key]
            content = (self.release / relative).read_bytes()
            if sha256(content) == checksum:
                return content, checksum
        return None


def memo_path(recording: Recording, generator: str) -> Path:
    """A recording never changes in place, so a file of the same header, size and time has the same pixels."""
    file = recording.path.stat()
    identity = combined([generator, recording.info.model_dump_json(), file.st_size, file.st_mtime_ns])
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
