from dataclasses import asdict, replace

import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release.landmarks import encode_landmarks
from pumpire_studio.release.reader import Release
from tests.publishing.support import foreign_release, wall_landmarks


@pytest.fixture
def file(tmp_path):
    return foreign_release(tmp_path) / "scenes/desk/landmarks.npz"


def read(file):
    return Release(file.parents[2]).scene("desk").landmarks()


def test_landmarks_are_optional_and_read_with_plain_numpy(file):
    assert read(file) is None
    written = wall_landmarks(4)
    file.write_bytes(encode_landmarks(written))
    with np.load(file) as plain:
        for name, array in asdict(written).items():
            np.testing.assert_allclose(plain[name], array, atol=1e-5)
            np.testing.assert_array_equal(getattr(read(file), name), plain[name])
    assert encode_landmarks(read(file)) == file.read_bytes()
    assert read(file).lengths_m[0] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("poses", lambda poses: poses[1:], "poses of shape"),
        ("chords", lambda chords: chords + 5, "does not hold"),
        ("chords", lambda chords: chords * 0, "no length"),
        ("chords", lambda chords: chords * 1.0, "of the type float64"),
        ("points", lambda points: points * np.nan, "not finite"),
        ("sigma_m", np.negative, "negative"),
        ("depths", np.negative, "behind the camera"),
        ("depths", np.ones_like, "disagree on which frames"),
        ("pixels", lambda pixels: pixels + 30, "outside the image"),
        ("sigma_m", lambda sigmas: sigmas.astype(object), "damaged"),
    ],
)
def test_arrays_that_would_give_a_wrong_score_are_refused(file, name, change, cause):
    sound = wall_landmarks(4)
    np.savez_compressed(file, **asdict(replace(sound, **{name: change(getattr(sound, name))})))
    with pytest.raises(PumpireError, match=cause):
        read(file)


def test_a_file_that_is_cut_short_or_lost_is_not_taken_for_none(file):
    file.write_bytes(encode_landmarks(wall_landmarks(4))[:-40])
    with pytest.raises(PumpireError, match="damaged"):
        read(file)
    file.unlink()
    (file.parents[2] / "SHA256SUMS").write_text(f"{'0' * 64}  scenes/desk/landmarks.npz\n")
    with pytest.raises(PumpireError, match="is missing"):
        read(file)
