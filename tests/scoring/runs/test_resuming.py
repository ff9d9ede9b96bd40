"""A run never mixes models, and an unchanged one resumes."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pumpire_studio import PumpireError, predict, score_release
from tests.publishing.support import edit_json, foreign_release
from tests.scoring.support import WALL, figures
from tests.support import CAMERA

FORMAT_1 = Path(__file__).parent.parent / "format-1"
ANOTHER = "holds the predictions of another model"


@pytest.fixture
def release(tmp_path):
    return foreign_release(tmp_path / "release", depths_mm=(1000, 1000, 1000, 3000))


class Scaled:
    def __init__(self, scale=1.0, focal=1.0, noise=0.0, seed=0):
        self.scale, self.focal, self.noise, self.random = scale, focal, noise, np.random.default_rng(seed)

    def __call__(self, rgb):
        return WALL * self.random.normal(self.scale, self.noise), CAMERA.matrix @ np.diag([self.focal, self.focal, 1])


def capped(rgb, depth, K, cap):
    return np.minimum(depth, cap)


def test_an_edit_is_noticed_in_any_of_the_models_files_even_where_it_spares_the_first_frames(release, tmp_path):
    def begin(folder, cap):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "model.py").write_text("from limits import CAP\nrun = lambda rgb, d, K: d.clip(0, CAP)\n")
        (tmp_path / folder / "limits.py").write_text(f"CAP = {cap}\n")
        return partial(predict, release=release, run=tmp_path / "run", model=f"{tmp_path / folder}/model.py:run")

    begin("first", 5)(shard=(0, 2))
    for folder in ("second", "first"):
        with pytest.raises(PumpireError, match=f"{ANOTHER}.*code"):
            begin(folder, 2.5)(shard=(1, 2))
    written = begin("moved", 5)()
    assert (written.made, written.kept, score_release(release, [written.path]).runs["model:run"].verified) == (
        2,
        2,
        True,
    )


def defined(source):
    exec(source, namespace := {"__name__": "notebook"})
    return namespace["model"]


@pytest.mark.parametrize(
    "make",
    [
        lambda cap: partial(capped, cap=cap),
        lambda cap: defined(f"model = lambda rgb, depth, K: depth.clip(0, {cap})"),
        lambda cap: defined(f"model = lambda rgb, depth, K, cap={cap}: depth.clip(0, cap)"),
        lambda cap: defined(f"CAP = {cap}\nmodel = lambda rgb, depth, K: depth.clip(0, CAP)"),
        lambda cap: defined(f"clip = lambda depth: depth.clip(0, {cap})\nmodel = lambda rgb, depth, K: clip(depth)"),
        lambda cap: defined(f"class A:\n def __call__(self, rgb, d, K): return d.clip(0, {cap})\nmodel = A()"),
    ],
)
def test_functions_of_one_name_are_told_apart_by_their_code(release, tmp_path, make):
    predict(release, tmp_path / "run", make(5), shard=(0, 2))
    with pytest.raises(PumpireError, match=ANOTHER):
        predict(release, tmp_path / "run", make(2))
    assert predict(release, tmp_path / "run", make(5)).kept == 2


def test_a_function_that_keeps_count_or_loads_lazily_is_still_itself(release, tmp_path):
    model = defined(
        "CALLS, NETWORK = 0, None\n"
        "def model(rgb, depth, K):\n global CALLS, NETWORK\n CALLS, NETWORK = CALLS + 1, lambda x: x\n return depth"
    )
    assert [predict(release, tmp_path / "run", model, shard=(index, 2)).made for index in range(2)] == [2, 2]


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("other", [Scaled(scale=1.01), Scaled(focal=1.01), Scaled(scale=1.5, noise=0.01)])
def test_the_same_code_with_other_weights_is_another_model(release, tmp_path, other, sampled):
    predict(release, tmp_path / "run", Scaled(), sampled=sampled, shard=(0, 2))
    for shard in ((1, 2), (0, 2)):
        with pytest.raises(PumpireError, match=f"{ANOTHER}.*predicts desk/000000 differently"):
            predict(release, tmp_path / "run", other, sampled=sampled, shard=shard)
    assert predict(release, tmp_path / "run", Scaled(scale=1.001), sampled=sampled).made == 2


@pytest.mark.slow
def test_a_model_that_samples_at_random_resumes(release, tmp_path):
    for seed in range(40):
        predict(release, tmp_path / str(seed), Scaled(noise=0.05, seed=seed), shard=(0, 4))
        assert predict(release, tmp_path / str(seed), Scaled(noise=0.05, seed=100 + seed), shard=(0, 4)).kept == 1


def test_of_two_shards_that_start_together_with_other_weights_only_one_writes(release, tmp_path):
    def model(scale, meanwhile):
        def run(rgb):
            while meanwhile:
                meanwhile.pop()()
            return WALL * scale, CAMERA.matrix

        return run

    rival = partial(predict, release, tmp_path / "run", model(1, []), shard=(0, 2))
    with pytest.raises(PumpireError, match=ANOTHER):
        predict(release, tmp_path / "run", model(2, [rival]), shard=(1, 2))
    assert sorted(path.name for path in (tmp_path / "run/desk").iterdir()) == ["000000.npz", "000001.npz"]


def test_a_file_that_was_cut_short_is_made_again(release, tmp_path):
    run = predict(release, tmp_path / "run", Scaled()).path
    (run / "desk/000000.npz").write_bytes((run / "desk/000000.npz").read_bytes()[:500])
    assert (predict(release, run, Scaled()).made, figures(release, run)["coverage"]) == (1, 1)


def test_a_folder_whose_predictions_were_deleted_takes_the_edited_model(release, tmp_path):
    shutil.rmtree(predict(release, tmp_path / "run", partial(capped, cap=5)).path / "desk")
    assert predict(release, tmp_path / "run", partial(capped, cap=2)).made == 4
    assert score_release(release, [tmp_path / "run"]).runs["partial"].verified


def test_a_run_in_format_1_is_finished_by_its_own_model_and_gains_no_stamp(tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    (run / "wall/000009.npz").unlink()
    resume = partial(predict, FORMAT_1 / "release", run, name="Too far", sampled=True)
    with pytest.raises(PumpireError, match=ANOTHER):
        resume(lambda rgb, depth, K: depth)
    assert resume(lambda rgb, depth, K: 1.1 * depth).made == 1
    assert figures(FORMAT_1 / "release", run)["re"] == pytest.approx(0.122, abs=1e-6)
    assert not score_release(FORMAT_1 / "release", [run]).runs["Too far"].verified
    edit_json(run / "run.json", lambda stored: stored["digests"]["wall"].update(images="other"))
    with pytest.raises(PumpireError, match="other frames than this release has in wall"):
        score_release(FORMAT_1 / "release", [run])
