import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release import png
from pumpire_studio.simulation.simulator import SimulatedClip

sides = st.integers(1, 200)


def picture(seed, height, width, depth):
    """Noise, or noise summed along one axis or both, so that each filter has its turn."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, rng.choice([2, 5, 65536]), (height, width) if depth else (height, width, 3))
    for axis in [(), (0,), (1,), (0, 1)][seed % 4]:
        values = values.cumsum(axis)
    return values.astype(np.uint16 if depth else np.uint8)


@given(st.integers(0, 999), sides, sides, st.booleans())
def test_another_reader_gets_back_every_bit(seed, height, width, depth):
    image = picture(seed, height, width, depth)
    content = png.encode(image)
    np.testing.assert_array_equal(np.asarray(Image.open(io.BytesIO(content))), image)
    np.testing.assert_array_equal(png.decode(content, "image"), image)


@given(st.integers(0, 999), sides, sides, st.sampled_from(["ours", "opencv", "pillow"]))
def test_sampling_equals_decoding_whoever_wrote_the_file(seed, height, width, writer):
    image, stream = picture(seed, height, width, depth=True), io.BytesIO()
    Image.fromarray(image).save(stream, "png")
    content = {
        "ours": png.encode(image),
        "opencv": cv2.imencode(".png", image)[1].tobytes(),
        "pillow": stream.getvalue(),
    }
    pixels = np.random.default_rng(seed).integers(0, (width, height), (4, 2))
    np.testing.assert_array_equal(png.sample_depth(content[writer], pixels, "image"), image[pixels[:, 1], pixels[:, 0]])


def test_files_are_no_larger_than_opencvs():
    frame = SimulatedClip("plain", 5, frames=1, width=640, height=360).frame(0)
    for image in (frame.color, frame.depth, np.zeros_like(frame.color)):
        assert len(png.encode(image)) <= len(cv2.imencode(".png", image)[1])


@given(st.integers(0, 10_000), st.booleans())
def test_damage_anywhere_is_named(place, cut):
    content = bytearray(png.encode(picture(1, 20, 20, depth=True)))
    if cut:
        del content[place % len(content) :]
    else:
        content[place % len(content)] ^= 0x10
    with pytest.raises(PumpireError, match=r"depth\.png is (damaged|not a PNG)"):
        png.sample_depth(bytes(content), np.array([[1, 1]]), "depth.png")
