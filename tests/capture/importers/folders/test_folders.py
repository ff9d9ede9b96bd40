import json
import re
import struct
import zlib

import cv2
import numpy as np
import pytest

from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.scenes.scene import Scene
from tests.capture.importers.image_folders import CAMERA_JSON, colour_image, depth_image, frames_of, image_folder, save
from tests.support import studio

TAKE = (1, 2, 9, 10, 11)
KINDS = ("color", "depth")


def levels(folder):
    """Each frame's colour and depth were made from one number, which this recovers from both."""
    frames = frames_of(folder)
    assert [round(frame.color[5, 5, 0] / 10) for frame in frames] == [frame.depth[5, 5] - 1000 for frame in frames]
    return tuple(frame.depth[5, 5] - 1000 for frame in frames)


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("color/{n:06}.png", "depth/{n:06}.png"),
        ("rgb/{n}.jpg", "depth/{n}.png"),
        ("RGB/{n}.JPEG", "Depth/{n:04}.PNG"),
        ("image/color_{n}.png", "depth/depth_{n}.png"),
        ("images/left{n}.png", "depths/{n}.png"),
        ("frame-{n:06}.color.png", "frame-{n:06}.depth.png"),
        ("frame{n:06}.jpg", "depth{n:06}.png"),
        ("桌子_{n}_rgb.png", "桌子_{n}_d.png"),
        ("{n}.jpg", "{n}.png"),
        ("color/1700000000_{n}.png", "aligned_depth_to_color/1700000000_{n}.png"),
        ("rgb/{s:.6f}.png", "depth/{late:.6f}.png"),
        ("take_Color_{ms:.3f}.png", "take_Depth_{ms:.2f}.png"),
        ("rgb/{ns}.png", "depth/{ns}.png"),
        ("rgb_{n}.png", "depth_{n}.npy"),
        ("{n}.png", "{n}.npy"),
        ("images/{n}_rgb.png", "images/{n}_depth.png"),
        ("images/img{n}.png", "depth_filtered/depth{n}.png"),
        ("{n}d_Color.png", "{n}_Depth.raw"),
    ],
)
def test_folders_as_people_have_them(tmp_path, color, depth):
    source = image_folder(tmp_path / "Aufnahme ü [1]", TAKE, color, depth)
    for place in {source, (source / color).parent, (source / depth).parent}:
        (place / "Thumbs.db").write_bytes(b"stray")
        (place / "._000001.png").write_bytes(b"stray")
        save(place / "preview.png", colour_image(20))
    assert levels(import_scene(source, tmp_path / "desk").folder) == TAKE


def test_an_image_without_a_partner_shifts_no_other(tmp_path):
    source = image_folder(tmp_path / "take", TAKE)
    (source / "depth/000002.png").unlink()
    (source / "color/000010.png").unlink()
    imported = import_scene(source, tmp_path / "desk")
    assert levels(imported.folder) == (1, 9, 11)
    assert "1 colour and 1 depth" in imported.notes[0]


@pytest.mark.parametrize("associated", [False, True])
def test_tums_lists_outrank_the_names(tmp_path, associated):
    source = image_folder(tmp_path / "take", TAKE, "rgb/{n}.png", "depth/{reversed}.png")
    colors = [f"{100 + n / 30:.6f} rgb/{n}.png" for n in TAKE]
    depths = [f"{100.012 + n / 30:.6f}\tdepth\\{99 - n}.png " for n in TAKE]
    joined = [f"{depth} {color}" for color, depth in zip(colors, depths, strict=True)]
    for name, lines in ({"associations": joined} if associated else {"rgb": colors, "depth": depths[1:]}).items():
        (source / f"{name}.txt").write_text("\r\n".join(["# timestamp filename", *lines, ""]), "utf-8-sig")
    imported = import_scene(source, tmp_path / "desk")
    assert levels(imported.folder) == (TAKE if associated else TAKE[1:])
    assert "about 6 frames missing" in imported.notes[-1]


def write_lists(source, numbers, times, associated):
    colors, depths = ([f"{t} {kind}/{n:06}.png" for t, n in zip(times, numbers, strict=True)] for kind in KINDS)
    joined = [f"{color} {depth}" for color, depth in zip(colors, depths, strict=True)]
    for name, lines in ({"associations": joined} if associated else {"rgb": colors, "depth": depths}).items():
        (source / f"{name}.txt").write_text("\n".join(lines))


@pytest.mark.parametrize("associated", [False, True])
def test_times_that_are_no_clock_neither_shuffle_nor_drop_a_frame(tmp_path, associated):
    source = image_folder(tmp_path / "take", TAKE)
    write_lists(source, TAKE, (0.009, 0.006, 0.015, 0.007, 0.009), associated)
    imported = import_scene(source, tmp_path / "desk")
    assert levels(imported.folder) == TAKE
    assert "stop rising at line 2" in imported.notes[0]


@pytest.mark.parametrize("associated", [False, True])
def test_true_times_put_an_unsorted_list_in_order(tmp_path, associated):
    source, shuffled = image_folder(tmp_path / "take", TAKE), (10, 1, 11, 2, 2, 9)
    write_lists(source, shuffled, [n / 30 for n in shuffled], associated)
    assert levels(import_scene(source, tmp_path / "desk").folder) == TAKE


def test_a_list_in_no_order_at_all_is_refused_by_its_line(tmp_path):
    source = image_folder(tmp_path / "take", TAKE)
    write_lists(source, TAKE, range(5), False)
    (source / "rgb.txt").write_text("# time file\n3 color/000002.png\n1 color/000009.png\n2 color/000001.png")
    with pytest.raises(PumpireError, match=r"rgb\.txt stop rising at line 3"):
        import_scene(source, tmp_path / "desk")


def test_an_unsupported_format_is_named_before_any_clash_of_names(tmp_path):
    for name in ("0-a-rgb.jpg", "0-b-rgb.jpg", "0-mask.png"):
        save(tmp_path / "take" / name, colour_image(1))
    for name in ("0-a-depth.exr", "0-b-depth.exr"):
        (tmp_path / "take" / name).write_bytes(b"v/1")
    with pytest.raises(PumpireError, match=r"0-a-depth\.exr is depth in a format that is not supported"):
        import_scene(tmp_path / "take", tmp_path / "desk")


def claims_to_be_huge(path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0)
    content = path.read_bytes()
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-30])


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("depth/000009.png", lambda path: save(path, np.full((48, 64), 9, np.uint8)), "8-bit depth"),
        ("depth/000001.png", lambda path: save(path, colour_image(1)), "colourised"),
        ("depth/000009.png", lambda path: save(path, depth_image(9)[:24]), "unlike the images before"),
        ("depth/000001.png", lambda path: save(path, depth_image(1)[:24]), "not aligned"),
        ("color/000009.jpg", lambda path: save(path, colour_image(9)[:24]), "unlike the images before"),
        ("color/000009.jpg", cut_short, "damaged"),
        ("depth/000009.png", cut_short, "damaged"),
        ("depth/000009.png", lambda path: path.write_bytes(b""), "damaged"),
        ("depth/000009.png", claims_to_be_huge, "at most 8192"),
        ("color/9.png", lambda path: save(path, colour_image(3)), "both claim one frame"),
        ("rgb/1.png", lambda path: save(path, colour_image(3)), "Both .* hold images"),
        ("depth", lambda path: path.rename(path.with_name("other")), "no depth images .*other/"),
        (
            "depth",
            lambda path: [old.rename(old.with_suffix(".exr")) for old in list(path.iterdir())],
            r"supported \(.exr",
        ),
        (
            "color",
            lambda path: [old.rename(old.with_suffix(".bmp")) for old in list(path.iterdir())],
            r"supported \(.bmp",
        ),
        ("depth", lambda path: [old.rename(path / f"7{old.name}") for old in list(path.iterdir())], "cannot be paired"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused_and_leaves_nothing(tmp_path, name, spoil, cause):
    source = image_folder(tmp_path / "take", TAKE, "color/{n:06}.jpg")
    spoil(source / name)
    with pytest.raises(PumpireError, match=cause) as refusal:
        import_scene(source, tmp_path / "workspace" / "desk")
    assert not re.search("remove|delete", str(refusal.value).replace(str(tmp_path), ""))
    assert not any((tmp_path / "workspace").glob("*"))


def test_cancelling_leaves_nothing_and_a_scene_is_never_overwritten(tmp_path):
    def cancel(stage, done, total):
        if done == 2:
            raise Cancelled

    source, scene = image_folder(tmp_path / "take", TAKE), tmp_path / "workspace" / "desk"
    with pytest.raises(Cancelled):
        import_scene(source, scene, progress=cancel)
    assert not any(scene.parent.iterdir())
    import_scene(source, scene)
    with pytest.raises(PumpireError, match="never overwritten"):
        import_scene(image_folder(tmp_path / "other", (3, 4)), scene)
    assert levels(scene) == TAKE


def test_original_pixels_and_the_lens_model_are_kept(tmp_path):
    source = image_folder(tmp_path / "take", (1,))
    (source / "intrinsics.json").write_text(json.dumps(CAMERA_JSON | {"distortion": [0.3, 0, 0, 0, 0]}))
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 4), np.uint8)
    save(source / "color/000001.png", noise)
    with Scene(import_scene(source, tmp_path / "desk").folder) as scene:
        assert np.array_equal(scene.recording.original(0).color, cv2.cvtColor(noise, cv2.COLOR_BGRA2RGB))
        assert scene.recording.info.distortion == (0.3, 0, 0, 0, 0)


def test_the_command_asks_for_what_is_missing_in_one_sentence(tmp_path):
    source = image_folder(tmp_path / "take", TAKE)
    camera = (source / "intrinsics.json").rename(tmp_path / "camera.json")
    asked = studio("import", source, tmp_path / "desk")
    assert (asked.returncode, asked.stdout, asked.stderr.count("\n")) == (1, "", 1)
    assert "--intrinsics" in asked.stderr and "--depth-scale" in asked.stderr
    assert "Imported 5 frames" in studio("import", source, tmp_path / "desk", "--intrinsics", camera).stdout
