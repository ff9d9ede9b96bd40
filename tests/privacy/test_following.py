import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.privacy.actions import accept_mask, mask_scene, remove_mask
from pumpire_studio.privacy.boxes import area, grown
from tests.privacy.support import leaks, portrait_scene, walk, warnings
from tests.support import CAMERA, stored, studio, wall_scene


@pytest.mark.parametrize(
    ("path", "frame", "looseness"),
    [
        pytest.param(walk(), 12, 0.15, id="walking through"),
        pytest.param(walk(), 12, 0.8, id="drawn loosely"),
        pytest.param(walk(face_px=20), 8, 0.15, id="small"),
        pytest.param([(min(200 + 18 * i, 324), 150, 50) for i in range(24)], 0, 0.15, id="stopping at the edge"),
        pytest.param(walk(), 3, 0.15, id="drawn at the edge"),
        pytest.param([(90 + 6 * i, 150, 22 * 1.06**i) for i in range(24)], 0, 0.15, id="coming near"),
        pytest.param([((200 + 22 * i) % 500 - 60, 150, 36) for i in range(24)], 0, 0.15, id="back at the other side"),
    ],
)
def test_one_box_covers_its_thing_in_every_frame(tmp_path, path, frame, looseness):
    faces = portrait_scene(tmp_path / "street", path)
    annotation = mask_scene(tmp_path / "street", frame, grown(faces[frame], looseness))
    assert leaks(annotation, faces) == []
    assert annotation.masks[0].unsure == ()
    spare = [area(annotation.masks[0].box(number)) / area(face) for number, face in enumerate(faces) if face]
    assert np.median(spare) < 3.5 * (1 + 2 * looseness) ** 2
    assert annotation.approved


def test_a_blank_thing_is_known_by_its_outline(tmp_path):
    def screen(image, index):
        image[100:130, 40 + 9 * index : 100 + 9 * index] = (255, 0, 255)

    portrait_scene(tmp_path / "office", [(-200, 0, 30)] * 16, in_front=screen)
    boxes = [(40 + 9 * index, 100, 100 + 9 * index, 130) for index in range(16)]
    annotation = mask_scene(tmp_path / "office", 5, boxes[5])
    assert (leaks(annotation, boxes), annotation.masks[0].unsure) == ([], ())


@pytest.fixture
def covered(tmp_path):
    """The face is all but hidden in frames 6 to 9."""

    def hand(image, index):
        if 6 <= index < 10:
            image[120:185, 95 + 4 * index : 135 + 4 * index] = (20, 160, 40)

    faces = portrait_scene(tmp_path / "street", [(120 + 4 * i, 150, 36) for i in range(16)], in_front=hand)
    mask_scene(tmp_path / "street", 1, grown(faces[1], 0.15))
    return tmp_path / "street", faces


def test_where_it_is_unsure_it_grows_and_asks_for_a_look(covered):
    folder, faces = covered
    (mask,) = stored(folder).masks
    assert leaks(stored(folder), faces) == []
    assert area(mask.box(8)) > 1.5 * area(mask.box(4))
    assert warnings(folder) == {"mask-unsure": (6, 7, 8, 9)}
    accept_mask(folder, 1)
    assert warnings(folder) == {}


def test_a_correction_stands_and_is_followed_from(covered):
    folder, faces = covered
    drawn = (118, 115, 180, 190)
    (mask,) = mask_scene(folder, 7, drawn, mask=1).masks
    assert (mask.box(7), mask.unsure, leaks(stored(folder), faces)) == (drawn, (), [])
    (mask,) = mask_scene(folder, 8, None, mask=1).masks
    assert (mask.box(7), mask.box(8)) == (drawn, None)
    assert leaks(stored(folder), faces[:8] + [None] * 2 + faces[10:]) == []
    assert remove_mask(folder, 1).masks == ()


def test_a_mask_never_covers_a_sticker_silently(tmp_path):
    faces = portrait_scene(tmp_path / "street", walk(y=30))
    mask_scene(tmp_path / "street", 12, grown(faces[12], 0.15))
    assert {6, 7, 17} <= set(warnings(tmp_path / "street")["mask-covers-sticker"]) <= {*range(4, 10), *range(14, 20)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((99, (0, 0, 9, 9)), "has no frame 99"),
        ((0, (400, 0, 500, 90)), "inside the 320×240 image"),
        ((0, (0.1, 0.2, 0.5, 0.6)), "at least 4 pixels"),
        ((0, (0, 0, float("nan"), 9)), "four numbers"),
        ((0, (0, 0, 9, 9), 1), "no mask 1"),
    ],
)
def test_a_bad_box_is_refused(tmp_path, arguments, cause):
    portrait_scene(tmp_path / "street", walk(2))
    with pytest.raises(PumpireError, match=cause):
        mask_scene(tmp_path / "street", *arguments)


@pytest.mark.slow
def test_the_command(tmp_path):
    faces = portrait_scene(tmp_path / "street", walk(12))
    x0, y0, x1, y1 = grown(faces[6], 0.2)
    done = studio("mask", tmp_path / "street", "--frame", 6, "--box", f"{x1}, {y1}, {x0}, {y0}")
    assert ("Mask 1: from frame 6" in done.stdout, "not screened for faces" in done.stderr) == (True, True)
    assert leaks(stored(tmp_path / "street"), faces) == []
    assert "go together" in studio("mask", tmp_path / "street", "--box", "1,1,9,9").stderr


@settings(max_examples=12)
@given(st.integers(4, 90), st.integers(4, 90), st.integers(0, 3), st.data())
def test_any_box_on_any_image_stays_where_it_was_drawn(tmp_path_factory, width, height, frame, data):
    x0, y0 = data.draw(st.integers(0, width - 4)), data.draw(st.integers(0, height - 4))
    box = x0, y0, data.draw(st.integers(x0 + 4, width)), data.draw(st.integers(y0 + 4, height))
    camera = CAMERA.but(width=width, height=height)
    folder = wall_scene(tmp_path_factory.mktemp("noise") / "wall", (1000,) * 4, camera=camera)
    (mask,) = mask_scene(folder, frame, box).masks
    assert mask.box(frame) == box
    assert all(x1 <= width and y1 <= height for _, _, x1, y1 in mask.followed.values())
