import csv
import html.parser
import io
import json
from itertools import groupby

import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.publishing.export import export_release
from pumpire_studio.scoring.evaluation.paper import paper_rows
from pumpire_studio.scoring.evaluation.ranking import mean_ranks
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.evaluation.uncertainty import bootstrap_intervals, paired_p_value
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.reports import output
from tests.publishing.support import edit_scene, foreign_release
from tests.scoring.support import WALL, hand_made_run, scaled_wall
from tests.support import CAMERA

HOSTILE = "=1+1 <b>桌子</b> & 50%_$x$ | \\input \x1b[2J"


def test_all_58_of_the_papers_ranks_are_reproduced():
    rows = [row for row in paper_rows() if row.rank]
    ranks = []
    for _, table in groupby(rows, key=lambda row: (row.setting, row.split)):
        ranks += mean_ranks([row.metrics for row in table])
    assert len(rows) == 58
    assert [round(rank, 2) for rank in ranks] == [row.rank for row in rows]


def test_our_copy_of_the_papers_figures_is_the_papers(shared_data):
    _, *rows = csv.reader((shared_data / "paper_tables.csv").read_text().splitlines())
    theirs = [
        (row[0].replace("_", " "), *row[1:3], *(float(cell) if cell else None for cell in row[3:])) for row in rows
    ]
    assert [(*row[:3], *row.metrics.values(), row.rank) for row in paper_rows()] == theirs


def test_ranks_stay_within_a_setting_and_predicting_nothing_gets_none(release, tmp_path):
    hand_made_run(tmp_path / "runs/good", release)
    hand_made_run(tmp_path / "runs/awful", release, scaled_wall(4))
    hand_made_run(tmp_path / "runs/nothing", release, {"depth": WALL * np.nan, "K": CAMERA.matrix * np.nan})
    hand_made_run(tmp_path / "runs/other", release, scaled_wall(5), task="completion")
    board = score_release(release, [tmp_path / "runs"])
    ranks = {name: summary.rank for name, summary in board.splits["hard"].items()}
    assert ranks == {"sensor": None, "good": 1, "awful": pytest.approx(13 / 7), "nothing": None, "other": 1}
    assert board.splits["hard"]["nothing"].metrics["re"] == 1
    assert board.standings("image estimation", "hard") == ["good", "awful", "nothing"]
    assert [warning.startswith("nothing") and "masking off" in warning for warning in board.warnings] == [True]


def test_the_papers_analyses(release, tmp_path):
    long_lens = CAMERA.matrix * [[2, 1, 1], [1, 2, 1], [1, 1, 1]]

    def arrays(scene, frame):
        return {"depth": WALL * (2.4 if scene == "glass" else 2 + 1.2 * (frame == 0)), "K": long_lens}

    board = score_release(release, [hand_made_run(tmp_path / "run", release, arrays)])
    run = output.as_dict(board)["runs"][1]
    assert run["robustness"] == pytest.approx(0.2 / (0.6 / 12))
    assert run["with_dataset_k"]["hard"]["re"] == pytest.approx(1.4)
    occurrences = sum(0 in group for group in board.scenes["desk"].groups)
    assert run["aligned"]["normal"]["re"] == pytest.approx(0.6 * occurrences / 320)
    curve = board.share_within("run", ["desk", "glass"], np.array([1.05, 1.25]))
    assert curve == pytest.approx([run["splits"]["all"][delta] for delta in ("delta_1.05", "delta_1.25")])


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    samples = np.random.default_rng(1).normal(1, 0.3, (60, 400))
    intervals = bootstrap_intervals(samples, seed=0)
    assert 0.91 < np.mean([low < 1 < high for low, high in intervals]) < 0.98
    assert intervals == bootstrap_intervals(samples, seed=0) != bootstrap_intervals(samples, seed=1)
    assert bootstrap_intervals(np.array([[1, np.nan], [1, 2]]), seed=0) == [(1, 1), None]


def test_the_paired_test_is_exact_for_few_scenes_and_honest_for_many():
    assert paired_p_value(np.arange(1.0, 7), seed=0) == 2 / 64
    assert paired_p_value(np.zeros(30), seed=0) == 1
    rng = np.random.default_rng(2)
    assert 0.02 < np.mean([paired_p_value(rng.normal(size=30), seed=0) < 0.05 for _ in range(400)]) < 0.08


def test_a_small_steady_lead_counts_and_a_lucky_one_does_not(tmp_path):
    release = foreign_release(tmp_path / "release", (1000, 1000), names=[str(index) for index in range(8)])
    for name, gain in {
        "base": lambda _: 0,
        "steady": lambda _: 0.01,
        "lucky": lambda scene: 0.5 * (scene == 7),
    }.items():
        hand_made_run(tmp_path / name, release, lambda s, _, gain=gain: scaled_wall(1.1 + int(s) / 10 - gain(int(s))))
    board = score_release(release, [tmp_path / name for name in ("base", "steady", "lucky")])
    steady, lucky = board.compare("base", "steady"), board.compare("base", "lucky")
    assert (steady.better, steady.wins, steady.significant) == ("steady", 8, True)
    assert (lucky.better, lucky.wins, lucky.significant) == ("lucky", 1, False)
    assert board.compare("base", "sensor", metric="delta_1.05").better == "sensor"


def test_rounding_alone_wins_no_scene(tmp_path):
    release = foreign_release(tmp_path / "release", (1237, 1237), names=[str(index) for index in range(8)])
    test = score_release(release, [predict(release, tmp_path / "run", "fill-holes").path]).compare(
        "sensor", "fill-holes"
    )
    assert (test.wins, test.p_value) == (0, 1)


def test_json_has_the_fixed_keys_and_null_for_an_empty_split(tmp_path):
    (sensor,) = json.loads(output.render(score_release(foreign_release(tmp_path)), "json"))["runs"]
    expected = {"scenes": 1, "ae": 0, "re": 0, "le": 0, "rsd": 0, "coverage": 1, "rank": None}
    expected |= dict.fromkeys(("delta_1.05", "delta_1.10", "delta_1.25"), 100)
    assert (sensor["name"], sensor["splits"]["hard"]) == ("sensor", None)
    assert {key: sensor["splits"]["normal"][key] for key in expected} == pytest.approx(expected)


@pytest.fixture
def board(workspace, tmp_path):
    edit_scene(workspace / "glass", environment="outdoor", surfaces=("transparent", "slender"))
    (workspace / "desk").rename(workspace / "=desk & 桌子")
    release = export_release(workspace, tmp_path / "release", name="<script>x</script>").path
    hand_made_run(tmp_path / "runs/a", release, scaled_wall(1.07), name=HOSTILE)
    hand_made_run(tmp_path / "runs/b", release, intrinsics="dataset")
    predict(release, tmp_path / "runs/c", "fill-holes", prior_pixels=100)
    predict(release, tmp_path / "runs/d", "fill-holes", input="video", prior_views=0.5, sampled=True)
    return score_release(release, [tmp_path / "runs"])


def test_tables_show_marks_coverage_and_the_paper_apart(board):
    text = output.render(board, analyses=True, paper=True)
    for expected in ("b †‡", "fill-holes (100 px)", "Coverage", "Intrinsics swap", "(another dataset)", "Metric3D v2"):
        assert expected in text
    assert "\x1b" not in text and "Metric3D" not in output.render(board)


@pytest.mark.parametrize(
    ("by", "count"), [("split", 15), ("environment", 10), ("surface", 15), ("scene", 10), ("frame", 4 * 24 + 640)]
)
def test_every_breakdown_in_csv_and_as_a_table(board, by, count):
    rows = list(csv.DictReader(io.StringIO(output.render(board, "csv", by=by))))
    assert len(rows) == count and {row["release_checksum"] for row in rows} == {board.release.checksum}
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]
    assert "0.070" in output.render(board, by=by)


def test_names_stay_text_in_markdown_and_latex(board, tmp_path):
    board = score_release(board.folders.release, hand_made_run(tmp_path / "rival", board.folders.release), onto=board)
    assert r"&lt;b&gt;桌子&lt;/b&gt; &amp; 50%\_\$x\$ \| \\input" in output.render(board, "markdown")
    latex = output.render(board, "latex")
    assert r"\textless{}b\textgreater{}桌子" in latex and r"\& 50\%\_\$x\$ \textbar{} \textbackslash{}input" in latex
    assert r"\textbf{0.000}" in latex


@pytest.mark.slow
def test_the_report_is_self_contained_and_keeps_names_as_text(board, tmp_path):
    tags, links, texts = [], [], []

    class Reader(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, data):
            texts.append(data)

    output.save(board, tmp_path / "report.html", paper=True)
    Reader().feed((tmp_path / "report.html").read_text("utf-8"))
    assert not {"script", "b", "link", "img"} & set(tags) and all(link.startswith("#") for link in links)
    assert {
        f"{HOSTILE} ‡",
        "Robustness",
        "Intrinsics swap",
        "Aligned comparison",
        "Sparse priors",
        "Partial priors",
    } <= set(texts)
    with pytest.raises(PumpireError, match="endings"):
        output.save(board, tmp_path / "report.pdf")
