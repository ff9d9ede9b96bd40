"""Fetches CoTracker3's code and weights, once. Their licence keeps both out of this package.

Importing this module does not load torch.
"""

import os
from collections.abc import Iterator
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO
from urllib.request import urlopen

import platformdirs

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.files import staged_file
from pumpire_studio.core.progress import Progress, silent

LICENCE_NOTICE = (
    "CoTracker3's code and weights belong to Meta and are licensed under CC BY-NC 4.0: non-commercial use only, "
    "with credit (https://creativecommons.org/licenses/by-nc/4.0/). They are not part of Pumpire Studio."
)
COMMIT = "82e02e8029753ad4ef13cf06be7f4fc5facdda4d"
WEIGHTS_NAME = "scaled_offline.pth"
MAX_WEIGHTS_MB = 1000
_MB = 10**6
_TIMEOUT_S = 20


def weights_path() -> Path:
    default = platformdirs.user_data_path("pumpire-studio", appauthor=False) / "cotracker3"
    return Path(os.environ.get("PUMPIRE_COTRACKER_DIR") or default).expanduser() / WEIGHTS_NAME


def code_path() -> Path:
    """Where torch.hub unpacks the pinned commit."""
    return weights_path().with_name(f"facebookresearch_co-tracker_{COMMIT}")


def missing_torch() -> str | None:
    """The one obstacle that `set_up_cotracker` cannot remove."""
    if find_spec("torch"):
        return None
    return 'CoTracker3 needs PyTorch; install it with: python -m pip install "torch>=2.6"'


def obstacle() -> str | None:
    """Why CoTracker3 cannot run now, with the remedy."""
    if reason := missing_torch():
        return reason
    if not (_has_code() and weights_path().is_file()):
        return "CoTracker3 is not set up yet; choose it in the window, or run: pumpire-studio setup-cotracker"
    return None


def set_up_cotracker(weights: Path | None = None, progress: Progress = silent) -> None:
    """Download the weights, or copy them from a file. Earlier weights stay until the new ones have loaded."""
    if reason := missing_torch():
        raise PumpireError(reason)
    if weights and not weights.is_file():
        raise PumpireError(f"There is no file at {weights}; choose CoTracker3's {WEIGHTS_NAME}.")
    progress("Loading PyTorch", 0, 0)
    from pumpire_studio.tracking.cotracker import loading as cotracker_loading

    weights_path().parent.mkdir(parents=True, exist_ok=True)
    if not _has_code():
        progress("Downloading CoTracker3's code", 0, 0)
        cotracker_loading.download_code(COMMIT, code_path().parent)
    with staged_file(weights_path()) as aside:
        with aside.open("wb") as file:
            file.writelines(_copy(weights, progress) if weights else _download(progress))
        progress("Checking the weights", 0, 0)
        cotracker_loading.load_network(code_path(), aside, str(weights or "The download"))
        progress("Checking the weights", 1, 1)  # the last chance to cancel


def _has_code() -> bool:
    return code_path().is_dir() or find_spec("cotracker") is not None


def _copy(path: Path, progress: Progress) -> Iterator[bytes]:
    try:
        with path.open("rb") as source:
            yield from _blocks(source, path.stat().st_size, "Copying the weights (MB)", progress)
    except OSError as error:
        raise PumpireError(explain(error)) from None


def _download(progress: Progress) -> Iterator[bytes]:
    hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"  # Hugging Face's own setting for a mirror
    url = f"{hub.rstrip('/')}/facebook/cotracker3/resolve/main/{WEIGHTS_NAME}"
    progress("Contacting Hugging Face", 0, 0)
    try:
        with urlopen(url, timeout=_TIMEOUT_S) as source:
            size = int(source.headers.get("Content-Length", 0))
            yield from _blocks(source, size, "Downloading the weights (MB)", progress)
    except (OSError, HTTPException, ValueError) as error:
        raise PumpireError(f"Could not download {url} ({error}); try again, or set up from a copy of it.") from None


def _blocks(source: BinaryIO, size: int, stage: str, progress: Progress) -> Iterator[bytes]:
    """A size of 0 is unknown."""
    received = 0
    while block := source.read(_MB // 8):
        received += len(block)
        if max(size, received) > MAX_WEIGHTS_MB * _MB:
            raise PumpireError(f"That file is over {MAX_WEIGHTS_MB} MB; CoTracker3's weights are about 100 MB.")
        progress(stage, received // _MB, size // _MB)
        yield block
    if received < size:
        raise ConnectionError("the transfer broke off")
