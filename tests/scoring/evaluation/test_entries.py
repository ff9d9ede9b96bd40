"""Who is on a scoreboard, and who is ranked with whom."""

import shutil
from pathlib import Path

import pytest

from pumpire_studio import PumpireError, score_release
from pumpire_studio.scoring.reports import output
from tests.publishing.support import edit_json, foreign_release
from tests.scoring.support import hand_made_run, scaled_wall


@pytest.fixture
def plain(tmp_path):
    return foreign_release(tmp_path / "plain", names=("desk", "hall"))


def ranks(board):
    return {name: summary.rank for name, summary in board.splits["all"].items()}


def test_a_baseline_that_several_results_share_is_ranked_once(plain, tmp_path):
    scales = {"base": 1.01, "f": 1.03, "g": 1.2}
    base, f, g = (hand_made_run(tmp_path / name, plain, scaled_wall(scale)) for name, scale in scales.items())
    a, b = tmp_path / "a.json", tmp_path / "b.json"
    output.save(score_release(plain, [base, f]), a)
    output.save(score_release(plain, [base, g]), b)
    expected = ranks(score_release(plain, [base, f, g]))
    for sources in ([a, b], [base, a, b], [a, g, base], [a, shutil.copy(a, tmp_path / "copy.json"), b]):
        assert ranks(score_release(plain, sources)) == expected


def test_a_baseline_is_known_under_another_name_but_a_namesake_is_another_run(plain, tmp_path):
    for name, settings in {
        "a": {"name": "base", "model": "fill"},
        "b": {"name": "baseline", "model": "fill"},
        "c": {"name": "base", "model": "fill", "arrays": scaled_wall(1.1)},
    }.items():
        output.save(score_release(plain, hand_made_run(tmp_path / name, plain, **settings)), tmp_path / f"{name}.json")
    assert list(score_release(plain, sorted(tmp_path.glob("*.json"))).runs) == ["sensor", "base", "base (c.json)"]


def test_results_of_format_1_and_their_own_run_are_one_run_with_all_that_is_known():
    samples = Path(__file__).parents[1] / "format-1"
    board = score_release(samples / "release", [samples / "results.json", samples / "run"])
    assert list(board.runs) == ["sensor", "Too far"] and board.runs["Too far"].scenes["wall"].diagnosis
    assert (
        "too long" in score_release(samples / "release", samples / "results.json").diagnoses["all"]["Too far"].sentence
    )


def test_a_folder_that_is_added_again_replaces_its_earlier_figures(plain, tmp_path):
    board = score_release(plain, hand_made_run(tmp_path / "run", plain))
    shutil.rmtree(tmp_path / "run")
    board = score_release(release=plain, runs=[hand_made_run(tmp_path / "run", plain, scaled_wall(2))], onto=board)
    assert [summary.metrics["re"] for summary in board.splits["all"].values()] == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("task", "variant", "contest"),
    [
        ("estimation", {"intrinsics": "dataset"}, "image estimation with the dataset's K"),
        ("completion", {"prior": {"pixels": 1000}}, "image completion from 1,000 px"),
        ("completion", {"prior": {"views": 0.5}}, "image completion from 50% of views"),
    ],
)
def test_runs_that_were_given_more_or_less_move_no_rank_and_meet_no_test(plain, tmp_path, task, variant, contest):
    def run(name, scale, **settings):
        return hand_made_run(tmp_path / name, plain, scaled_wall(scale), task=task, **settings)

    usual, others = [run("a", 1.07), run("b", 1.3)], [run("x", 1, **variant), run("y", 1.2, **variant)]
    board = score_release(plain, usual + others)
    assert ranks(board) == ranks(score_release(plain, usual)) | ranks(score_release(plain, others))
    assert board.contests == {f"image {task}": ["a", "b"], contest: ["x", "y"]}
    assert {test.better + test.worse for test in board.comparisons() if "sensor" not in (test.better, test.worse)} == {
        "ab",
        "xy",
    }


@pytest.mark.parametrize(
    ("facet", "tags"), [("environment", {"environment": "wild"}), ("surface", {"surfaces": ["wet"]})]
)
def test_untagged_scenes_have_a_row_of_their_own(plain, facet, tags):
    edit_json(plain / "scenes/hall/scene.json", lambda scene: scene.update(tags))
    board = score_release(plain)
    assert list(board.subsets(facet).values()) == [["hall"], ["desk"]]
    assert "untagged" in output.render(board, by=facet) and "untagged" in output.as_dict(board)["runs"][0][f"{facet}s"]


def test_comparing_what_is_not_there_names_what_is(plain):
    with pytest.raises(PumpireError, match="no run 'mine'; choose from sensor"):
        score_release(plain).compare("sensor", "mine")


@pytest.mark.parametrize(
    "damage",
    [
        lambda scene: scene["diagnosis"]["frames"]["bias"].pop(),
        lambda scene: scene["diagnosis"]["dataset_k_distances_m"].clear(),
        lambda scene: scene["diagnosis"]["sticker_depths_m"].pop("A"),
    ],
)
def test_results_whose_diagnosis_does_not_fit_are_refused(plain, tmp_path, damage):
    output.save(score_release(plain, hand_made_run(tmp_path / "run", plain)), tmp_path / "a.json")
    edit_json(tmp_path / "a.json", lambda saved: damage(saved["runs"][1]["scenes"]["desk"]))
    with pytest.raises(PumpireError, match=r"a\.json"):
        score_release(plain, tmp_path / "a.json")
