import shutil

import h5py
import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.review.actions import approve_scene, show_scene
from pumpire_studio.review.overview import read_summary
from pumpire_studio.scenes.housekeeping import drop_damaged_frames
from pumpire_studio.scenes.live import LiveScene
from pumpire_studio.scenes.recording import DamagedFrames
from pumpire_studio.scenes.scene import Scene
from tests.support import damage, labelled_scene, stored, wall_scene


@pytest.fixture
def old(tmp_path, request):
    return shutil.copytree(request.path.parent / "format-1", tmp_path / "old")


@pytest.mark.parametrize("lens", [(), (0.3, -0.1, 0.01, 0.0, 0.0)])
@pytest.mark.parametrize(("image", "readers"), [("color", ("color", "grey")), ("depth", ("depth",))])
def test_one_flipped_bit_is_found_by_every_read_of_the_whole_image(tmp_path, image, readers, lens):
    damage(folder := wall_scene(tmp_path / "s", distortion=lens), 7, image)
    with Scene(folder) as scene:
        assert scene.recording.damaged(scene.recording.numbers) == [7]
        for reader in (*readers, "original"):
            assert getattr(scene.recording, reader)(6) is not None
            with pytest.raises(DamagedFrames, match="damaged in frame 7"):
                getattr(scene.recording, reader)(7)


def test_a_damaged_scene_gives_no_figure_and_is_well_again_once_restored(tmp_path):
    folder = labelled_scene(tmp_path / "s")
    backup = (folder / "frames.h5").read_bytes()
    assert read_summary(folder).status == "approved"
    damage(folder, 5, "depth")
    shown = show_scene(folder)
    assert (shown["status"], shown["split"], shown["checks"][0]["frames"]) == ("damaged", None, [5])
    assert "frame 5" in read_summary(folder).fault
    with pytest.raises(PumpireError, match=r"Cannot approve.*damaged"):
        approve_scene(folder, "Please")
    (folder / "frames.h5").write_bytes(backup)
    assert (read_summary(folder).status, show_scene(folder)["status"]) == ("approved", "approved")


def test_damage_to_hdf5s_own_index_is_damage_too(tmp_path):
    path = labelled_scene(tmp_path / "s") / "frames.h5"
    path.write_bytes(path.read_bytes().replace(b"TREE\x01", b"UREE\x01", 1))
    assert (read_summary(path.parent).status, show_scene(path.parent)["status"]) == ("damaged", "damaged")


def test_zeroed_frame_numbers_do_not_hide_frames(tmp_path):
    with h5py.File(wall_scene(tmp_path / "s") / "frames.h5", "r+") as file:
        file["number"][8:] = 0
    with pytest.raises(PumpireError, match="numbers do not rise"):
        Scene(tmp_path / "s")


def test_an_older_scene_gets_its_checksums_when_it_is_first_read_in_full(old):
    before = (old / "frames.h5").read_bytes()
    assert show_scene(old)["status"] == "approved"
    assert (old / "frames.h5").read_bytes() == before
    shutil.rmtree(old / "cache")
    damage(old, 3)
    assert show_scene(old)["status"] == "damaged"


def test_an_older_scene_that_was_zeroed_before_it_had_checksums_is_not_trusted(old):
    with h5py.File(old / "frames.h5", "r+") as file:
        file["color"][3] = 0
    assert [check["frames"] for check in show_scene(old)["checks"] if check["code"] == "damaged-frames"] == [[3]]
    assert read_summary(old).status == "damaged"
    assert drop_damaged_frames(old) == [3]


def test_checksums_need_not_write_and_do_not_depend_on_the_format(old):
    with Scene(old) as scene:
        checksums = scene.recording.checksums(keep=False)
    assert not (old / "checksums.json").exists()
    show_scene(old)
    damage(old, 4)
    assert drop_damaged_frames(old) == [4]
    with Scene(old) as scene:
        assert scene.recording.checksums() == {frame: value for frame, value in checksums.items() if frame != 4}
    assert not (old / "checksums.json").exists()


def test_without_a_copy_the_sound_frames_can_go_on(tmp_path):
    folder = labelled_scene(tmp_path / "s", [1000] * 80)
    damage(folder, lost := stored(folder).chosen[20])
    assert drop_damaged_frames(folder) == [lost]
    assert not stored(folder).approved
    assert len(set(approve_scene(folder).usable_frames) - {lost}) == 64


def test_a_frame_torn_by_a_power_cut_is_left_out_of_its_recording(tmp_path):
    with Scene(wall_scene(tmp_path / "source")) as source, LiveScene(tmp_path / "s", source.recording.info, 12) as live:
        frames = [source.recording.original(number) for number in range(12)]
        for frame in frames:
            live.append(frame)
    damage(tmp_path / "s", 11)
    with Scene(tmp_path / "s") as scene:
        assert scene.recording.numbers == scene.annotation.chosen == tuple(range(11))
        assert np.array_equal(scene.recording.color(10), frames[10].color)
