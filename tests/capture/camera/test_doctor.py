from dataclasses import replace

import numpy as np
import pytest

from pumpire_studio.capture.camera.devices import Camera
from pumpire_studio.capture.camera.doctor import alignment, examine
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.capture.footage import software_camera
from tests.support import studio

pytest.importorskip("pyrealsense2")


@pytest.fixture
def full_disk(monkeypatch):
    """Which also spares the test a quarter of a gigabyte of writing."""
    monkeypatch.setattr("shutil.disk_usage", lambda folder: type("Usage", (), {"free": 500_000_000}))


@pytest.mark.slow
def test_a_camera_is_described_and_its_faults_are_found(tmp_path, camera_log, full_disk):
    findings = {finding.subject: finding for finding in examine(tmp_path, [software_camera("lossy")])}
    assert "Software D435, firmware 5.16" in findings["Camera"].text
    assert (findings["USB"].text, findings["Light"].verdict) == ("3.2", "ok")
    assert "depth.visual_preset=1" in findings["Settings"].text
    assert (findings["Frame rate"].verdict, findings["Disk"].verdict) == ("warning", "FAILED")
    assert " 0 dropped" not in findings["Frame rate"].text
    assert "0042" not in "".join(map(str, findings.values()))
    assert camera_log() == ["stopped"]


@pytest.mark.parametrize("path", ["/home/Ada Lovelace/lib.so", r"C:\Users\Ada Lovelace\lib.dll", r"\\?\usb#Ada"])
def test_a_failure_says_what_did_not_run_and_names_nobody(tmp_path, full_disk, path):
    broken = Camera("D435", "8421", problem=f"Device 8421 failed (cannot load '{path}' for /dev/video0).")
    _, camera, *others, _ = examine(tmp_path, [broken])
    assert camera.text == "D435: Device <serial> failed (cannot load '<path>' for /dev/video0)."
    assert {finding.verdict for finding in others} == {"not run"}


def test_depth_that_lies_beside_its_colour_is_noticed():
    frames = list(SimulatedClip("plain", 3, 4, 640, 360))

    def with_depth(change):
        return alignment([replace(frame, depth=change(frame.depth)) for frame in frames])

    assert with_depth(lambda depth: depth).verdict == "ok"
    assert "lie 12 px" in with_depth(lambda depth: np.roll(depth, 12, axis=1)).text
    assert with_depth(lambda depth: np.roll(depth, 12, axis=1)).verdict == "warning"
    assert with_depth(np.fliplr).verdict == "warning"
    assert with_depth(np.ones_like).verdict == "not run"


@pytest.mark.slow
def test_the_command_measures_the_disk_and_leaves_nothing(tmp_path):
    done = studio("doctor", tmp_path)
    assert "MB/s where recording needs 138" in done.stdout
    assert done.returncode == ("FAILED" in done.stdout)
    assert tmp_path.name not in done.stdout
    assert not any(tmp_path.iterdir())
