"""The wall of these scenes gives the images no length, so the sensor is all that the tape can be held against."""

import pytest

from pumpire_studio.review.actions import approve_scene, set_scene, show_scene
from pumpire_studio.review.approval import NeedsReason
from pumpire_studio.review.showing import as_text
from tests.support import edit, labelled_scene

STEADY = (990, 1010) * 6


def warnings(folder):
    return {check["code"]: check["message"] for check in show_scene(folder)["checks"] if check["level"] == "warning"}


def with_radius(folder, radius_px):
    def measured(old):
        rows = old.labels.items()
        return old.but(labels={n: {name: row[name].but(radius_px=radius_px) for name in row} for n, row in rows})

    edit(folder, measured)


@pytest.mark.parametrize(
    ("depths", "length_m", "codes"),
    [
        (STEADY, 0.5, []),
        (STEADY, 0.51, []),
        ((1000,) * 10 + (0, 3000), 0.5, []),
        (STEADY, 0.45, ["tape-mismatch"]),
        (STEADY, 0.55, ["tape-mismatch"]),
        ((0,) * 12, 0.5, ["tape-unchecked"]),
        ((0,) * 8 + (1000,) * 4, 0.5, ["tape-unchecked"]),
        (range(1000, 2200, 100), 0.5, ["tape-unchecked"]),
    ],
)
def test_the_sensor_checks_the_tape_only_where_it_is_steady(tmp_path, depths, length_m, codes):
    assert list(warnings(labelled_scene(tmp_path / "s", depths, length_m))) == codes


def test_an_unchecked_tape_takes_a_reason(tmp_path):
    folder = labelled_scene(tmp_path / "s", [0] * 12, approved=False)
    with pytest.raises(NeedsReason, match="Nothing confirms"):
        approve_scene(folder)
    assert approve_scene(folder, "Measured twice").approval.overridden == ("tape-unchecked",)


@pytest.mark.parametrize(("length_m", "factor", "unit"), [(5, 10, "small"), (0.05, 10, "large"), (0.125, 4, "large")])
def test_a_units_factor_makes_suspects_of_tape_and_depth(tmp_path, length_m, factor, unit):
    found = warnings(labelled_scene(tmp_path / "s", STEADY, length_m))
    assert f"factor of {factor}: either the tape's unit or the recording's depth unit" in found["tape-mismatch"]
    assert f"{factor} times too {unit}" in found["depth-mismatch"]


def test_a_sensor_that_steadily_sees_through_glass_does_not_accuse_the_tape(tmp_path):
    tagged, sized = (labelled_scene(tmp_path / name, [1800] * 12) for name in ("tagged", "sized"))
    set_scene(tagged, surfaces="transparent")
    with_radius(sized, 0.8)  # 20 mm across at the true 1 m
    assert [list(warnings(folder)) for folder in (tagged, sized)] == [["tape-unchecked"]] * 2


def test_stickers_of_their_printed_size_at_the_sensors_depth_do_not_excuse_the_tape(tmp_path):
    with_radius(folder := labelled_scene(tmp_path / "s", STEADY, 0.45), 0.8)
    assert list(warnings(folder)) == ["tape-mismatch"]


def test_no_length_is_shown_that_could_be_copied_in_place_of_the_tape(tmp_path):
    shown = show_scene(labelled_scene(tmp_path / "s", STEADY, length_m=None))
    shown["pairs"][0]["triangulated_m"] = 0.5
    assert " cm" not in as_text(shown)
