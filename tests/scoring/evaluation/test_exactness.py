"""The simulator's exact depth and K must score as exact, however they are stored."""

import pytest

from pumpire_studio.publishing.export import export_release
from pumpire_studio.scoring.predict import predict
from tests.publishing.support import edit_json
from tests.scoring.simulated import Oracle, small_clip, true_scene
from tests.scoring.support import figures

SETTINGS = [(input, task) for input in ("image", "video") for task in ("estimation", "completion")]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder, clip = tmp_path_factory.mktemp("simulated"), small_clip("plain", seed=11)
    true_scene(folder / "workspace/desk", clip)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        release = export_release(folder / "workspace", folder / "release").path
    edit_json(release / "scenes/desk/scene.json", lambda scene: scene.update(groups=scene["groups"][:2]))
    return release, Oracle([clip])


@pytest.mark.parametrize(("input", "task"), SETTINGS)
@pytest.mark.parametrize("storage", [{}, {"shrink": 2}, {"crop": 24}, {"shrink": 2, "pad": 30}], ids=str)
def test_exact_depth_scores_as_exact(simulated, tmp_path, input, task, storage):
    release, oracle = simulated
    predict(release, tmp_path, oracle.model(**storage), input=input, task=task)
    metrics = figures(release, tmp_path)
    assert metrics["re"] < 0.005
    assert (metrics["delta_1.05"], metrics["coverage"]) == (100, 1)


@pytest.mark.parametrize(("input", "task"), SETTINGS)
def test_depth_that_is_seven_per_cent_too_far(simulated, tmp_path, input, task):
    release, oracle = simulated
    predict(release, tmp_path, oracle.model(scale=1.07, shrink=2, crop=9), input=input, task=task, sampled=True)
    metrics = figures(release, tmp_path)
    assert metrics["re"] == pytest.approx(0.07, abs=0.002)
    assert (metrics["delta_1.05"], metrics["delta_1.10"]) == (0, 100)
