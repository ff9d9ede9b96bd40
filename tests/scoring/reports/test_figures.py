import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.reports import output
from pumpire_studio.scoring.reports.figures.canvas import save_plot, vector_file
from pumpire_studio.scoring.reports.figures.catalogue import save_figures, score_plots, worst_scene_plots
from pumpire_studio.scoring.reports.frames import point_cloud, read_frame

NAME = "_$x^2$ <b>& 桌子"


@pytest.fixture(scope="module")
def board(exact, tmp_path_factory):
    (release, oracle), runs = exact, tmp_path_factory.mktemp("runs")
    predict(release, runs / "far", oracle.model(scale=1.15, shrink=2, pad=6), name=NAME, input="video")
    return score_release(release, runs)


@pytest.mark.slow
def test_every_plot_is_saved_with_names_as_text(board, tmp_path):
    paths = save_figures(board, tmp_path, "svg")
    texts = {
        path.stem: [text.strip("\u200b") for text in ElementTree.parse(path).getroot().itertext()] for path in paths
    }
    wanted = ("depth-error-by-range", "derived-chords-video-estimation-relative-error", "desk-frame-by-frame")
    assert all(NAME in texts[stem] for stem in wanted)
    assert len(paths) == len(set(paths)) == len(score_plots(board)) + 2


@pytest.mark.slow
def test_a_pdf_has_real_fonts_is_repeatable_and_replaces_only_its_like(board, tmp_path):
    plot, release = score_plots(board)[0], shutil.copytree(board.folders.release, tmp_path / "release")
    for _ in range(2):
        save_plot(plot, release / "plot.pdf")
    content = (release / "plot.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"/Type3" not in content and content == vector_file(plot, "pdf")
    with pytest.raises(PumpireError, match="ending"):
        save_plot(plot, tmp_path / "plot.png")


@pytest.mark.slow
def test_the_report_leads_with_its_findings_and_pictures_the_worst_scene(board):
    page = output.render(board, "html")
    places = [page.index(text) for text in ("Depths are 15% too long", "is worst in frame", "<image", "<table")]
    assert places == sorted(places)


def test_a_picture_that_cannot_be_read_says_why(exact, tmp_path):
    board = score_release(release := shutil.copytree(exact[0], tmp_path / "release"))
    shutil.rmtree(release / "scenes/desk/rgb")
    assert "is missing" in next(worst_scene_plots(board)).picture


def test_the_point_cloud_holds_the_landmarks_at_the_runs_scale(board):
    truth, (run,), _ = read_frame(board, "desk", {NAME: list(board.frames(NAME, "desk"))[13]})
    header, _, body = point_cloud(truth, run).partition(b"end_header\n")
    vertices = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])
    assert f"element vertex {320 * 180}\n".encode() in header and len(vertices) == 320 * 180
    assert (vertices["rgb"][0] == truth.rgb[1, 1]).all()
    for pixel, depth in zip(truth.landmark_pixels[:20], truth.landmark_depths, strict=False):
        point = 1.15 * depth * np.linalg.solve(truth.matrix, (*pixel, 1))
        assert np.linalg.norm(vertices["xyz"] - point, axis=1).min() < 0.01 * depth
    assert run.landmark_depths / truth.landmark_depths == pytest.approx(1.15, rel=0.015)


def test_plain_scoring_loads_nothing_heavy(exact):
    command = [sys.executable, "-X", "importtime", "-m", "pumpire_studio", "score", exact[0], "--analyses"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Derived chords" in done.stdout and not loaded & {"matplotlib", "scipy", "numba", "cv2"}
