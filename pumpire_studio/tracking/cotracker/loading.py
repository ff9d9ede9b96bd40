"""Builds upstream's CoTracker3 network, and gives it weights."""

import io
from contextlib import redirect_stdout
from http.client import HTTPException
from pathlib import Path
from zipfile import BadZipFile

import torch

from pumpire_studio.core.errors import PumpireError

_ENTRY = "cotracker3_offline"


def download_code(commit: str, folder: Path) -> None:
    usual = torch.hub.get_dir()
    torch.hub.set_dir(folder)
    try:
        # torch.hub announces downloads on standard output, and can only validate a commit that heads a branch.
        with redirect_stdout(io.StringIO()):
            torch.hub.list(f"facebookresearch/co-tracker:{commit}", trust_repo=True, skip_validation=True)
    except (OSError, HTTPException, BadZipFile) as error:
        raise PumpireError(
            f"Could not download CoTracker3's code from GitHub ({error}); "
            "try again, or install the cotracker package from a copy of facebookresearch/co-tracker."
        ) from None
    finally:
        torch.hub.set_dir(usual)


def load_network(code: Path, weights: Path, name: str) -> torch.nn.Module:
    """From the downloaded code if there is any, else from the installed package. Errors call the weights `name`."""
    with torch.random.fork_rng(devices=[]):  # importing upstream reseeds torch
        network = _build(code)
    with weights.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # a damaged file can raise nearly anything
            raise PumpireError(
                f"{name} is damaged, or holds something other than PyTorch weights; "
                "set CoTracker3 up with a whole copy of scaled_offline.pth."
            ) from None
    try:
        network.load_state_dict(state.get("model", state))
    except AttributeError, RuntimeError, TypeError:
        raise PumpireError(f"{name} holds another network's weights; CoTracker3 needs scaled_offline.pth.") from None
    return network.eval()


def _build(code: Path) -> torch.nn.Module:
    if code.is_dir():
        return torch.hub.load(str(code), _ENTRY, source="local", pretrained=False).model
    try:
        from cotracker.predictor import CoTrackerPredictor

        return CoTrackerPredictor(checkpoint=None, offline=True, window_len=60).model
    except (ImportError, TypeError) as error:
        raise PumpireError(
            f"The installed cotracker package does not offer CoTracker3 ({error}); uninstall it and set up again."
        ) from None
