import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.tracking.cotracker import setup as cotracker_setup
from pumpire_studio.tracking.cotracker.setup import COMMIT, code_path, obstacle, set_up_cotracker, weights_path
from tests.support import studio
from tests.tracking.cotracker.cotracker_support import local_hub, save_weights

torch = pytest.importorskip("torch")
pytest.importorskip("cotracker")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PUMPIRE_COTRACKER_DIR", str(tmp_path / "模型 folder"))
    return weights_path().parent


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save_weights(tmp_path_factory.mktemp("weights") / "权重 (1).pth", wrapped=True)


def hide_package(monkeypatch, hidden):
    real = cotracker_setup.find_spec
    monkeypatch.setattr(cotracker_setup, "find_spec", lambda name: None if name == hidden else real(name))


def test_asking_whether_it_can_run_loads_no_torch():
    module = "pumpire_studio.tracking.cotracker.propagator"
    script = f"import sys, {module} as c; assert c.obstacle() and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_without_torch_the_remedy_is_named(monkeypatch):
    hide_package(monkeypatch, "torch")
    assert "pip install" in obstacle()
    with pytest.raises(PumpireError, match="pip install"):
        set_up_cotracker()


def test_a_download_reports_progress_and_leaves_the_random_state_alone(weights, monkeypatch):
    reports, random_state = [], torch.get_rng_state()
    with local_hub(monkeypatch, weights.read_bytes()) as asked:
        set_up_cotracker(progress=lambda *report: reports.append(report))
    assert asked == ["/facebook/cotracker3/resolve/main/scaled_offline.pth"]
    assert ("Downloading the weights (MB)", 50, weights.stat().st_size // 10**6) in reports
    assert obstacle() is None
    assert torch.equal(torch.get_rng_state(), random_state)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"status": 403}, "403.*a copy"),
        ({"length": 5000}, "broke off"),
        ({"length": 10**11}, "over 1000 MB"),
        ({}, "The download is damaged"),
    ],
)
def test_a_failed_download_leaves_nothing(answer, message, folder, monkeypatch):
    with local_hub(monkeypatch, b"<html>Sign in</html>", **answer), pytest.raises(PumpireError, match=message):
        set_up_cotracker()
    assert not any(folder.iterdir())


def test_a_cancel_leaves_nothing(weights, folder):
    def cancel_midway(stage, done, total):
        if done > 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        set_up_cotracker(weights, cancel_midway)
    assert not any(folder.iterdir())


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "There is no file"),
        (lambda path: path.touch(), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps(Touches(path.with_name("ran")), protocol=2)), "something other"),
        (lambda path: torch.save({"model": Touches(path.with_name("ran"))}, path), "something other"),
        (lambda path: torch.save({"weight": torch.zeros(3)}, path), "another network"),
        (lambda path: torch.save([1, 2], path), "another network"),
    ],
)
def test_a_wrong_file_is_refused_unrun_and_the_earlier_weights_stay(write, message, tmp_path, folder):
    folder.mkdir()
    weights_path().write_bytes(b"earlier")
    write(tmp_path / "wrong.pth")
    with pytest.raises(PumpireError, match=message):
        set_up_cotracker(tmp_path / "wrong.pth")
    assert [path.read_bytes() for path in folder.iterdir()] == [b"earlier"]
    assert not (tmp_path / "ran").exists()


def test_without_the_package_torch_hub_fetches_the_pinned_commit_once(weights, tmp_path, monkeypatch, capsys):
    archive, asked, usual = tmp_path / "archive.zip", [], torch.hub.get_dir()
    monkeypatch.setattr(torch.hub, "_git_archive_link", lambda *parts: asked.append(parts) or archive.as_uri())
    hide_package(monkeypatch, "cotracker")
    with pytest.raises(PumpireError, match="from GitHub"):
        set_up_cotracker(weights)
    with zipfile.ZipFile(archive, "w") as repository:
        repository.mkdir(f"co-tracker-{COMMIT}")
        repository.writestr(
            f"co-tracker-{COMMIT}/hubconf.py",
            "from cotracker.predictor import CoTrackerPredictor\n"
            "def cotracker3_offline(*, pretrained=True):\n"
            "    assert not pretrained\n"
            "    return CoTrackerPredictor(checkpoint=None)\n",
        )
    set_up_cotracker(weights)
    set_up_cotracker(weights)
    assert asked == [("facebookresearch", "co-tracker", COMMIT)] * 2  # the failure, then one success
    assert code_path().is_dir() and obstacle() is None
    assert torch.hub.get_dir() == usual and not capsys.readouterr().out


def test_the_command_wants_the_licence_accepted_first(weights, folder):
    refused = studio("setup-cotracker", "--weights", weights, stdin=subprocess.DEVNULL)
    assert refused.returncode and "non-commercial" in refused.stderr and not folder.exists()
    accepted = studio("setup-cotracker", "--weights", weights, "--accept-licence")
    assert accepted.returncode == 0 and "non-commercial" in accepted.stderr and obstacle() is None
    again = studio("setup-cotracker")
    assert (again.returncode, again.stdout, again.stderr) == (0, accepted.stdout, "")
