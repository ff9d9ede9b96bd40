import shutil
import subprocess
from dataclasses import replace
from functools import cache
from itertools import groupby

import cv2
import numpy as np
import pytest

from pumpire_studio.capture.camera.guidance import Guide
from pumpire_studio.core.labels import SHEET_INKS
from pumpire_studio.scenes.recording import Frame
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.support import studio

SIZE = (640, 360)


@cache
def clip(kind):
    return SimulatedClip(kind, 2, 64, *SIZE, sticker_mm=40)


def watch(frames, recording=True, least_range_m=0.254):
    guide = Guide(clip("plain").info, least_range_m)
    return [guide.look(frame, index / 8, recording) for index, frame in enumerate(frames)]


def said(previews):
    return [text for text, _ in groupby(preview.advice.text for preview in previews)]


def after_change(least_range_m=0.254, **changes):
    """The preview a quarter of a second after a steady view has changed."""
    steady = clip("plain").frame(0)
    changed = replace(steady, **{name: change(getattr(steady, name)) for name, change in changes.items()})
    return watch([steady] * 12 + [changed] * 2, False, least_range_m)[-1]


def test_the_marks_lie_on_the_stickers_and_give_their_range():
    preview, depth = after_change(), clip("plain").exact_depth(0)
    assert (preview.advice.text, preview.advice.tone) == ("Both stickers in view", "done")
    for name, true in clip("plain").truth(0).items():
        mark, true_m = preview.marks[name], depth[round(true.position[1]), round(true.position[0])]
        assert mark.centre == pytest.approx(true.position, abs=1)
        assert (mark.range_m, mark.sensor_m) == pytest.approx((true_m, true_m), rel=0.08)


@pytest.mark.parametrize("factor", [0, 3])
def test_a_hole_or_the_wall_behind_is_no_reading_of_a_sticker(factor):
    marks = after_change(depth=lambda depth: factor * depth).marks
    assert [mark.sensor_m for mark in marks.values()] == [None, None]


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"color": lambda color: color // 6}, "Too dark"),
        ({"color": lambda color: cv2.blur(color, (15, 1))}, "Slow down"),
        ({"color": lambda color: cv2.blur(color, (1, 15))}, "Slow down"),
        ({"color": lambda color: cv2.blur(color[..., [1, 1, 1]], (8, 1))}, "Slow down"),  # with no sticker to go by
        ({"color": lambda color: np.full_like(color, 128)}, "A is lost"),  # a blank wall is not blur
        ({"depth": lambda depth: np.minimum(depth, 290)}, "Too close. Stay at least 35 cm away."),
        ({"depth": lambda depth: np.minimum(depth, 500), "least_range_m": 0.47}, "Too close. Stay at least 60 cm"),
        ({"depth": lambda depth: np.minimum(depth, 290), "least_range_m": 0.09}, "Both stickers in view"),
        ({"depth": lambda depth: 0 * depth}, "Hardly any depth"),
    ],
)
def test_a_fault_of_the_image_is_told_at_once(changes, advice):
    assert str(after_change(**changes).advice).startswith(advice)


def test_a_take_that_never_comes_near_is_told_to():
    previews = watch(map(clip("far").frame, range(0, 64, 2)))
    assert set(said(previews[8:])) <= {"Go nearer", "A is too small", "B is too small"}
    assert all("Go nearer" in str(preview.advice) for preview in previews[8:])
    assert {band for band, _ in previews[-1].coverage.viewpoints} == {2}


def test_small_stickers_are_warned_of():
    far = SimulatedClip("far", 2, 64, *SIZE, sticker_mm=28)
    assert said(watch([far.frame(0)] * 5))[-1] == "A is too small"


@pytest.mark.parametrize(
    ("kind", "warning", "arrow"), [("exits", "A is out of view", "left"), ("occlusion", "A is lost", "")]
)
def test_a_take_that_loses_a_sticker_is_told_while_it_is_gone(kind, warning, arrow):
    indices = range(12, 52)
    previews = dict(zip(indices, watch(map(clip(kind).frame, indices)), strict=True))
    gone = [index for index in indices if clip(kind).truth(index)["A"].visible == 0]
    told = [previews[index].advice for index in gone[1:]]
    assert {(advice.tone, advice.arrow) for advice in told} == {("warning", arrow)}
    assert told[-1].text == warning
    assert previews[indices[-1]].advice.tone == "step"
    assert len(previews[indices[-1]].marks) == 2


def filmed_from(x, z, yaw=0.0, pitch=0.0):
    """Two 40 mm stickers, 0.4 m apart on a grey wall, from a camera that faces them and is then turned."""
    camera = clip("plain").info.intrinsics
    turn = cv2.Rodrigues(np.array([pitch, 0, 0.0]))[0] @ cv2.Rodrigues(np.array([0, np.arctan2(x, z) - yaw, 0]))[0]
    color, depth = np.full((*SIZE[::-1], 3), 150, np.uint8), np.full(SIZE[::-1], 1000 * z, np.uint16)
    ring = 0.02 * np.exp(2j * np.pi * np.arange(40) / 40)
    for side, ink in zip((-0.2, 0.2), SHEET_INKS.values(), strict=True):
        rim = np.column_stack([side - x + ring.real, ring.imag, np.full(40, z)]) @ (camera.matrix @ turn).T
        outline = np.rint(16 * rim[:, :2] / rim[:, 2:]).astype(np.int32)
        cv2.fillPoly(color, [outline], ink, cv2.LINE_AA, 4)
        cv2.fillPoly(depth, [outline], 1000 * rim[:, 2].mean(), shift=4)
    return Frame(color, depth)


@pytest.mark.parametrize(("range_m", "angle"), [(1.5, 0.1), (0.55, -0.5)])
def test_whoever_does_as_told_covers_the_take(range_m, angle):
    guide, place, heard = Guide(clip("plain").info, 0.254), np.array([range_m, angle, 0, 0]), set()
    moves = {"Go nearer": (0, -1), "Step back": (0, 1), "Move left": (1, -1), "Move right": (1, 1)}
    moves |= {"Aim left": (2, -1), "Aim right": (2, 1), "Aim up": (3, -1), "Aim down": (3, 1)}
    for index in range(300):
        range_m, angle, yaw, pitch = place
        advice = guide.look(
            filmed_from(range_m * np.sin(angle), range_m * np.cos(angle), yaw, pitch), index / 8, True
        ).advice
        heard.add(advice.text)
        if advice.tone == "done":
            break
        if advice.text in moves:
            axis, sign = moves[advice.text]
            place[axis] += 0.02 * sign
    assert advice.text == "Covered"
    assert heard - set(moves) == {"Show both stickers", "Covered"}
    assert {"Aim up", "Aim down"} < heard


@pytest.mark.parametrize("radius_px", [7, 18, 30])  # a sticker would have 9
def test_clutter_is_not_taken_for_a_sticker(radius_px):
    steady = filmed_from(0, 1)
    ball = cv2.circle(np.full_like(steady.color, 150), (500, 60), radius_px, SHEET_INKS["red"], cv2.FILLED, cv2.LINE_AA)
    glimpse = watch([steady] * 2 + [replace(steady, color=np.full_like(ball, 150))] * 8)
    assert said(glimpse) == ["Show both stickers"]
    lost = watch([steady] * 5 + [replace(steady, color=0 * ball + 150)] * 5 + [replace(steady, color=ball)] * 8)[-1]
    assert (lost.marks, lost.advice.text) == ({}, "A is lost")


@pytest.mark.skipif(not shutil.which("gs"), reason="needs Ghostscript")
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_printed_stickers_and_ruler_have_their_stated_sizes(tmp_path, paper):
    assert studio("sticker-sheet", tmp_path / "sheet.pdf", "--paper", paper).returncode == 0
    tenths_of_a_millimetre = ["-r254", "-sDEVICE=png16m", "-dPDFSTOPONERROR", "-dGraphicsAlphaBits=4"]
    subprocess.run(["gs", "-q", *tenths_of_a_millimetre, "-o", "page.png", "sheet.pdf"], cwd=tmp_path, check=True)
    inked = (cv2.imread(tmp_path / "page.png").min(axis=2) < 128).astype(np.uint8)
    boxes = cv2.connectedComponentsWithStats(inked)[2][1:]
    discs = boxes[boxes[:, cv2.CC_STAT_HEIGHT] > 100]
    assert len(discs) == 42
    assert np.abs(discs[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]] - 200).max() <= 1
    assert boxes[:, cv2.CC_STAT_WIDTH].max() == pytest.approx(1500, abs=3)
