"""Files and folders that appear whole or not at all."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from pumpire_studio.core.errors import PumpireError

PARTIAL_PREFIX = ".pumpire-partial-"
_PATIENCE_S = 2
_FOLDER_PATIENCE_S = 20  # a virus scanner may be reading all of it, and giving up discards minutes of work
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class CannotLock(PumpireError):
    """Some network drives have no locks."""


@contextmanager
def file_lock(path: Path, patience_s: float = -1) -> Iterator[None]:
    """Raises filelock's `Timeout` if another program holds it for longer than `patience_s`."""
    lock = FileLock(path, timeout=patience_s, fallback_to_soft=False)  # a soft lock would outlive a killed program
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            if isinstance(error, PermissionError):
                error.filename = str(path.parent)  # which a person knows, unlike the lock
            raise
        raise CannotLock(
            f"The drive of {path.parent} cannot lock files, so two programs could overwrite each other's work there; "
            "copy it to a local drive."
        ) from None
    try:
        yield
    finally:
        lock.release()


def patiently[Result](action: Callable[[], Result], patience_s: float = _PATIENCE_S) -> Result:
    """Windows will not move what is open, and other programs, virus scanners and sync clients open files briefly."""
    deadline = time.monotonic() + patience_s
    while True:
        try:
            return action()
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                error.strerror = "Open in another program, or not yours to change"
                raise
        time.sleep(0.01)


@contextmanager
def staged_file(destination: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `destination` once the block has ended well."""
    aside = destination.with_name(PARTIAL_PREFIX + secrets.token_hex(6))
    try:
        yield aside
        flush_to_disk(aside)
        patiently(lambda: aside.replace(destination))
    except OSError as error:
        error.filename = str(destination)
        raise
    finally:
        with suppress(OSError):
            aside.unlink()


def write_atomically(destination: Path, content: bytes) -> None:
    with staged_file(destination) as aside:
        aside.write_bytes(content)


def modified_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def staged_folder(destination: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `destination` once the block has ended well. Never overwrites."""
    destination = destination.absolute()
    refuse_existing(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(destination.parent)
    holder = destination.with_name(PARTIAL_PREFIX + secrets.token_hex(6))
    try:
        holder.mkdir()
    except OSError as error:
        error.filename = str(destination)
        raise
    try:
        with ExitStack() as held:
            with suppress(CannotLock):  # it only guards against `_remove_abandoned`, which then cannot lock either
                held.enter_context(file_lock(holder / "lock"))
            (content := holder / "content").mkdir()
            yield content
            refuse_existing(destination)
            with suppress(FileNotFoundError):
                destination.rmdir()
            patiently(lambda: content.rename(destination), _FOLDER_PATIENCE_S)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def refuse_existing(destination: Path) -> None:
    """An empty folder counts as free, since people often make one first."""
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise PumpireError(f"{destination} already exists and is never overwritten; choose another name.")


def _remove_abandoned(parent: Path) -> None:
    """A killed writer can leave gigabytes behind. A living one still holds its lock."""
    for content in parent.glob(f"{PARTIAL_PREFIX}*/content"):
        with suppress(OSError, CannotLock):  # filelock's Timeout is an OSError
            with file_lock(content.with_name("lock"), patience_s=0):
                shutil.rmtree(content)
            shutil.rmtree(content.parent)
