"""The face detector's weights: from their makers on first use, or from a file."""

import hashlib
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import platformdirs

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import write_atomically

SETTING = "PUMPIRE_FACE_MODEL"
FILE_NAME = "yunet_n_dynamic.onnx"
_COMMIT = "0047ac24afb1a50a0c6105001c89d1b5b805dbf1"
URL = f"https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/{_COMMIT}/onnx/{FILE_NAME}"
SHA256 = "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12"
_MOST_BYTES = 2**20
_TIMEOUT_S = 20
_ANSWER_WITHIN_S = 1.0
_RETRY_AFTER_S = 600


def weights_path() -> Path:
    return platformdirs.user_data_path("pumpire-studio", appauthor=False) / FILE_NAME


def load_weights() -> bytes:
    """Raises why there are none. A network that does not answer is given a second, once in ten minutes."""
    if chosen := os.environ.get(SETTING):
        return _read(Path(chosen).expanduser())
    with suppress(PumpireError):
        return _read(weights_path())
    last_failure = weights_path().with_suffix(".offline")
    if not (last_failure.exists() and 0 <= time.time() - last_failure.stat().st_mtime < _RETRY_AFTER_S):
        with suppress(PumpireError, OSError):
            return _download_if_online()
        with suppress(OSError):
            last_failure.parent.mkdir(parents=True, exist_ok=True)
            last_failure.touch()
    raise PumpireError("The face detector could not be downloaded; once online, run: pumpire-studio setup-faces")


def set_up_faces(weights: Path | str | None = None) -> Path:
    """Download the face detector's weights, or copy them from a file. Returns where they are kept."""
    _store(_read(Path(weights)) if weights else _download(threading.Event()))
    return weights_path()


def _download_if_online() -> bytes:
    """In a thread of its own, since no timeout covers looking up the host. It may yet succeed after we give up."""
    answered, outcome = threading.Event(), Future[bytes]()

    def fetch() -> None:
        try:
            content = _download(answered)
            with suppress(OSError):  # they serve this time all the same
                _store(content)
            outcome.set_result(content)
        except PumpireError as error:
            outcome.set_exception(error)
        answered.set()

    threading.Thread(target=fetch, daemon=True).start()
    return outcome.result(_TIMEOUT_S if answered.wait(_ANSWER_WITHIN_S) else 0)


def _download(answered: threading.Event) -> bytes:
    try:
        with urlopen(URL, timeout=_TIMEOUT_S) as source:
            answered.set()
            return _checked(source.read(_MOST_BYTES), "The download")
    except (OSError, HTTPException, ValueError) as error:
        raise PumpireError(f"Could not download {URL} ({error}); try again, or give a copy of it.") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _checked(file.read(_MOST_BYTES), path)
    except OSError as error:
        raise PumpireError(f"The face detector cannot be read ({explain(error)}).") from None


def _checked(content: bytes, source: object) -> bytes:
    """Other weights might load and find nothing, which would pass for a scene without faces."""
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise PumpireError(f"{source} is not the face detector {FILE_NAME}: its checksum differs.")
    return content


def _store(content: bytes) -> None:
    weights_path().parent.mkdir(parents=True, exist_ok=True)
    write_atomically(weights_path(), content)
