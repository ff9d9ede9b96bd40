from dataclasses import replace

import numpy as np
import pytest

from pumpire_studio.core.camera import Intrinsics
from pumpire_studio.geometry.bundle import Bundle, Shutter, adjust, intersect, resect, triangulate
from pumpire_studio.geometry.projection import Lens, Observations, Points, Poses, Projection, rotation_matrices

CAMERA = Intrinsics(width=1280, height=720, fx=915, fy=915, cx=640, cy=360)
FRAMES, POINTS, NOISE_PX = 14, 150, 0.1


def orbit(rng, readout, lens_error=(0,) * 5):
    """A true bundle, with noisy pixels of which one in twenty is far off."""
    turns = np.column_stack([np.sin(np.arange(FRAMES) * pace) for pace in (0.7, 0.4, 0.55)]) * (0.15, 0.5, 0.3)
    translations = np.column_stack([np.zeros((FRAMES, 2)), 1.2 + 0.3 * np.cos(np.arange(FRAMES) / 2)])
    velocities = rng.normal(0, 0.03, (FRAMES, 6))
    poses = Poses(rotation_matrices(turns), translations, readout * velocities)
    lens, points = Lens(CAMERA, lens_error), Points.at(rng.uniform(-0.4, 0.4, (POINTS, 3)), poses.centres[0])
    pixels = np.array([Projection.into(lens, poses, points, frame).pixels for frame in range(FRAMES)])
    sigmas = np.where(lens.shows(pixels.reshape(-1, 2)).reshape(FRAMES, POINTS), NOISE_PX, np.nan)
    pixels += rng.normal(0, NOISE_PX, pixels.shape) * np.where(rng.random((FRAMES, POINTS, 1)) < 0.05, 100, 1)
    return Bundle(lens, poses, points, Observations.of_table(pixels, sigmas), Shutter(velocities, readout))


def chord_errors(bundle, true):
    own, right = (np.linalg.norm(np.diff(each.points.places, axis=0), axis=1) for each in (bundle, true))
    return np.abs(own / right / np.median(own / right) - 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("readout", [0, 0.75])
def test_adjustment_finds_the_shutter_the_lens_and_the_shape(seed, readout):
    rng = np.random.default_rng(seed)
    true = orbit(rng, readout, lens_error=(0.01, 0, 0, 0.02, 0))
    shaken = true.poses.stepped(rng.normal(0, 0.003, (FRAMES, 6)))
    lens = Lens(CAMERA)
    start = Bundle(lens, shaken, triangulate(lens, shaken, true.seen, POINTS), true.seen)
    start = intersect(start.with_shutter(Shutter(true.shutter.velocities, 0, tremor=1e-3)))[0]
    found = adjust(adjust(start, 20), 20)
    assert found.shutter.readout == pytest.approx(readout, abs=0.02)
    assert found.lens.error[0] == pytest.approx(0.01, abs=0.002)
    assert np.median(chord_errors(found, true)) < 5e-4 < np.median(chord_errors(start, true))


@pytest.mark.parametrize("seed", range(3))
def test_a_points_stated_covariance_is_its_real_one(seed):
    true = orbit(np.random.default_rng(seed), 0.5)
    found, information = intersect(replace(true, points=triangulate(true.lens, true.poses, true.seen, POINTS)))
    errors = (found.points.places - true.points.places)[..., None]
    squares = (errors.mT @ np.linalg.solve(found.points.covariances(information), errors)).ravel()
    assert np.median(squares) == pytest.approx(2.37, rel=0.35)  # of chi-squared, with three degrees of freedom


def test_resection_finds_each_pose_from_afar():
    rng = np.random.default_rng(0)
    true = orbit(rng, 0.5)
    found = resect(replace(true, poses=true.poses.stepped(rng.normal(0, 0.03, (FRAMES, 6)))), (300, 30, 3, 1))
    assert found.poses.centres == pytest.approx(true.poses.centres, abs=1e-3)


def test_pixels_and_rays_are_inverse():
    lens = Lens(CAMERA, (0.01, 0.004, -0.003, 0.05, -0.1))
    pixels = np.random.default_rng(0).uniform((0, 0), (1279, 719), (200, 2))
    assert lens.to_pixels(lens.to_rays(pixels)[:, :2]) == pytest.approx(pixels, abs=0.1)
