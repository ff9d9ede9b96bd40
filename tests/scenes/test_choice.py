import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.labels import Label
from pumpire_studio.scenes.choice import choose_frames

GOOD = Label(position=(1, 1), origin="builtin")
SMEARED, HIDDEN, PLACED = GOOD.but(smeared=True), GOOD.but(position=None), GOOD.but(origin="placed")


def annotated(count, special=None):
    labels = {frame: {"A": (special or {}).get(frame, GOOD), "B": GOOD} for frame in range(count)}
    blank = Annotation.blank("id")
    return blank.but(labels=labels, chosen=choose_frames(blank, range(count)))


@pytest.mark.parametrize("count", [1, 10, 64, 65, 99, 256, 300, 3000])
def test_the_first_choice_is_uniform_over_the_whole_recording(count):
    chosen = choose_frames(Annotation.blank("id"), range(count))
    assert np.abs(np.array(chosen) - np.linspace(0, count - 1, min(count, 64))).max() <= 0.5


@pytest.mark.parametrize("label", [HIDDEN, SMEARED])
def test_the_nearest_good_frame_takes_the_place_of_a_bad_one(label):
    annotation = annotated(253, {100: label, 99: label})
    assert set(choose_frames(annotation, range(253))) ^ set(annotation.chosen) == {100, 101}


def test_a_long_smeared_stretch_is_still_sampled():
    chosen = choose_frames(annotated(256, dict.fromkeys(range(100, 180), SMEARED)), range(256))
    assert np.diff(chosen).max() <= 16


def test_hidden_frames_stay_only_where_nothing_can_replace_them():
    chosen = choose_frames(annotated(80, dict.fromkeys(range(20, 50), HIDDEN)), range(80))
    assert len(chosen) == 64
    assert set(chosen) >= set(range(80)) - set(range(20, 50))


def test_a_persons_frame_stays_unless_they_hid_a_sticker_in_it():
    annotation = annotated(256)
    annotation.labels[5] = {"A": PLACED, "B": HIDDEN}
    annotation.labels[8] = {"A": PLACED, "B": HIDDEN.but(origin="placed")}
    chosen = choose_frames(annotation, range(256))
    assert 5 in chosen
    assert 8 not in chosen


@given(st.integers(1, 300), st.data())
def test_any_choice_is_full_honours_people_and_holds_still(count, data):
    frames = st.integers(0, count - 1)
    special = data.draw(st.dictionaries(frames, st.sampled_from([SMEARED, HIDDEN, PLACED]), max_size=60))
    excluded = data.draw(st.sets(frames, max_size=20))
    annotation = annotated(count, special).but(excluded=tuple(excluded))
    chosen = choose_frames(annotation, range(count))
    assert list(chosen) == sorted(set(chosen) - excluded)
    assert len(chosen) == min(64, count - len(excluded))
    assert {frame for frame, label in special.items() if label is PLACED} - excluded <= set(chosen)
    assert choose_frames(annotation.but(chosen=chosen), range(count)) == chosen
