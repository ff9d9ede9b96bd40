import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.review.actions import exclude_frames
from pumpire_studio.review.edits import frame_edits, label_edits
from pumpire_studio.review.tracking import track_scene
from pumpire_studio.scenes.choice import choose_frames
from tests.clips import first_clicks
from tests.support import labelled_scene, simulated_scene, stored

SEEN = Label(position=(1, 1), origin="builtin")
NUMBERS = range(300)


def tracked(lost_from=300):
    labels = {frame: {"A": SEEN if frame < lost_from else SEEN.but(position=None), "B": SEEN} for frame in NUMBERS}
    annotation = Annotation.blank("id").but(labels=labels)
    return annotation.but(chosen=choose_frames(annotation, NUMBERS))


def press_x(annotation, frame):
    return frame_edits.then_choose(partial(frame_edits.exclude, frame=frame), NUMBERS)(annotation)


@settings(max_examples=15)
@given(st.integers(0, 290), st.integers(6, 60))
def test_excluding_each_chosen_frame_that_shows_a_face_leaves_none_of_it(first, count):
    annotation, face = tracked(), set(range(first, first + count))
    for frame in sorted(face.intersection(annotation.chosen)):
        before, annotation = annotation, press_x(annotation, frame)
        assert set(before.chosen) - set(annotation.chosen) == {frame}
        assert len(frame_edits.replacements(before, annotation)) == 1
    assert face.intersection(NUMBERS) <= set(annotation.excluded)
    assert face.isdisjoint(annotation.chosen)
    assert np.diff(annotation.chosen).min() > 1  # the replacements do not crowd its edges


def test_restoring_takes_back_the_stretch():
    annotation = tracked()
    excluded = press_x(annotation, frame := annotation.chosen[20])
    assert excluded.excluded == tuple(range(annotation.chosen[19] + 1, annotation.chosen[21]))
    assert frame_edits.include(excluded, frame).excluded == ()


def test_a_restored_stretch_is_chosen_from_again():
    annotation = tracked()
    for change in (frame_edits.exclude_range, frame_edits.include_range):
        annotation = frame_edits.then_choose(partial(change, first=100, last=250), NUMBERS)(annotation)
    assert np.diff(annotation.chosen).max() < 10


def test_a_stray_click_stops_being_an_anchor_with_its_frame_and_the_rest_of_the_take_stays():
    annotation = label_edits.place(label_edits.place(tracked(lost_from=167), 0, "A", (1, 1)), 166, "A", (9, 9))
    excluded = press_x(annotation.but(stale=()), 166)
    assert (list(excluded.anchors("A")), excluded.stale) == ([0], ("A",))
    assert excluded.excluded[-1] < 175
    assert excluded.label(166, "A") == annotation.label(166, "A")
    assert list(frame_edits.include(excluded, 166).anchors("A")) == [0, 166]


def test_excluding_the_only_click_leaves_the_labels_good():
    annotation = label_edits.place(tracked(), 0, "A", (1, 1)).but(stale=())
    assert press_x(annotation, 0).stale == ()


@pytest.mark.parametrize("limit", [{"excluded": [3, 4]}, {"trim": [5, 11]}])
def test_a_frame_that_was_ruled_out_by_hand_is_not_usable(tmp_path, limit):
    path = labelled_scene(tmp_path / "s") / "annotation.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | limit))
    assert {3, 4}.isdisjoint(stored(path.parent).usable_frames)


@pytest.mark.parametrize("text", ["2-4 7", "2-4,7", " 2 – 4; 7,", "7 2..4", ["2-4", 7], [2, 3, 4, 7]])
def test_frames_are_read_as_people_write_them(tmp_path, text):
    assert exclude_frames(labelled_scene(tmp_path / "s"), text).frames == [2, 3, 4, 7]


@pytest.mark.parametrize(
    ("text", "cause"), [("4-2", "before"), ("3 9-12", "no frame 12"), ("-3", "not a frame"), ("", "not a frame")]
)
def test_frames_that_make_no_sense_exclude_nothing(tmp_path, text, cause):
    with pytest.raises(PumpireError, match=cause):
        exclude_frames(folder := labelled_scene(tmp_path / "s"), text)
    assert stored(folder).excluded == ()


@given(st.sets(st.integers(0, 40), min_size=1))
def test_printed_frames_read_back(frames):
    spans = frame_edits.parse_frames(frame_edits.format_frames(frames))
    assert {frame for first, last in spans for frame in range(first, (last or first) + 1)} == frames


@pytest.mark.slow
def test_a_stray_click_leaves_no_trace_once_its_frame_is_excluded(tmp_path):
    clip = simulated_scene(folder := tmp_path / "desk", frames=90)
    track_scene(folder, 0, first_clicks(clip))
    track_scene(folder, 50, {"A": (30, 240)})
    exclude_frames(folder, 50)
    annotation = track_scene(folder)
    assert len(annotation.usable_frames) == 64
    assert np.diff(sorted((*annotation.chosen, *annotation.excluded))).max() <= 3
    for frame in annotation.chosen:
        assert annotation.position(frame, "A") == pytest.approx(clip.truth(frame)["A"].position, abs=1)
