import json

import pytest

from pumpire_studio.scenes.scene import Scene
from pumpire_studio.tracking.detection.snapping import snap
from tests.support import studio
from tests.tracking.support import error


@pytest.mark.parametrize("name", ["tag-board", "dots-cube"])
def test_every_label_is_confident_and_within_a_pixel(shared_data, tmp_path, name):
    truth = json.loads((shared_data / f"{name}.truth.json").read_text())["frames"]
    points = [f"--point={sticker}={point['u']},{point['v']}" for sticker, point in truth[40].items()]
    assert studio("import", shared_data / name, tmp_path / name).returncode == 0
    assert studio("track", tmp_path / name, "--frame=40", *points).returncode == 0
    with Scene(tmp_path / name) as scene:
        for frame, row in enumerate(truth):
            for sticker, point in row.items():
                label = scene.annotation.label(frame, sticker)
                assert label.doubt is None
                assert error(label, (point["u"], point["v"])) < 1


def test_no_corner_of_the_tag_is_taken_for_a_disc(shared_data, tmp_path):
    truth = json.loads((shared_data / "tag-board.truth.json").read_text())["frames"]
    assert studio("import", shared_data / "tag-board", tmp_path / "tag").returncode == 0
    with Scene(tmp_path / "tag") as scene:
        for frame, row in enumerate(truth):
            for point in row.values():
                assert snap(scene.recording, frame, (point["u"], point["v"])) is None
