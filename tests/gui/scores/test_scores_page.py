import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from pumpire_studio.gui.scores.page import ScoresPage
from pumpire_studio.gui.scores.run_dialog import RunDialog
from pumpire_studio.gui.widgets.tasks import LatestTask, Task, stop_tasks
from pumpire_studio.publishing.export import export_release
from pumpire_studio.release.reader import Release
from pumpire_studio.scoring.predict import predict
from tests.publishing.support import HARD_DEPTHS_MM, edit_scene
from tests.scoring.simulated import exact_release
from tests.scoring.support import hand_made_run, scaled_wall
from tests.support import A, B, labelled_scene


class User:
    def __init__(self, qtbot, page):
        self.qtbot, self.page = qtbot, page

    def settle(self):
        def is_idle():
            return not self.page.findChildren(Task) and not any(t.busy for t in self.page.findChildren(LatestTask))

        self.qtbot.waitUntil(is_idle, timeout=30_000)

    def press(self, button, choosing=None):
        self.qtbot.mouseClick(
            self.page.buttons[button] if isinstance(button, str) else button, Qt.MouseButton.LeftButton
        )
        if choosing:
            (dialog,) = (dialog for dialog in self.page.findChildren(QFileDialog) if dialog.isVisible())
            dialog.focusWidget().setText(str(choosing))
            dialog.accept()
        self.settle()

    def pick(self, table, row):
        place = table.visualRect(table.model().index(row, 0)).center()
        self.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
        self.settle()


def first_column(table):
    return [table.model().index(row, 0).data() for row in range(table.model().rowCount())]


def start(qtbot):
    page = ScoresPage()
    qtbot.addWidget(page, before_close_func=stop_tasks)
    page.resize(1100, 700)
    page.show()
    return User(qtbot, page)


@pytest.fixture
def user(qtbot, tmp_path):
    edit_scene(labelled_scene(tmp_path / "workspace/desk"), chosen=tuple(range(2, 12)), surfaces=("slender",))
    labelled_scene(tmp_path / "workspace/glass", HARD_DEPTHS_MM)
    release = export_release(tmp_path / "workspace", tmp_path / "release").path
    hand_made_run(tmp_path / "runs/exact", release)
    hand_made_run(
        tmp_path / "runs/slip", release, lambda *at: scaled_wall(3 if at == ("desk", 4) else 1.01), name="<b>x"
    )
    user = start(qtbot)
    user.press(user.page.notice.buttons["Open a release…"], choosing=release)
    return user


def test_from_a_bad_score_to_its_scene_and_frame(user, qtbot, tmp_path):
    page, drilldown = user.page, user.page.tables.drilldown
    assert (first_column(page.tables.table), first_column(drilldown.scenes)) == (["sensor"], ["glass", "desk"])
    user.press("Add runs…", choosing=tmp_path / "runs")
    assert first_column(page.tables.table) == ["exact ‡", "<b>x ‡", "sensor"]
    user.pick(page.tables.table, 2)
    user.pick(page.tables.table, 1)
    assert (first_column(drilldown.scenes), first_column(drilldown.frames)[0]) == (["desk", "glass"], "6")
    truth = drilldown.shown.truth
    assert {name: tuple(point) for name, point in truth.stickers.items()} == {"A": A, "B": B}
    assert (truth.rgb == Release(page.release).scene("desk").rgb(4)).all()
    assert drilldown.picture.content.deviceIndependentSize().toSize() == drilldown.picture.size()
    with qtbot.waitSignal(page.frame_requested) as signal:
        user.press(drilldown.open_button)
    assert signal.args == ["desk", 6]
    user.press(page.tables.splits.buttons["hard"])
    assert first_column(drilldown.scenes) == ["glass"]


def test_every_table_shows_and_a_run_can_be_removed(user, tmp_path):
    page = user.page
    for _ in range(2):
        user.press("Add runs…", choosing=tmp_path / "runs")
    for title in ("By surface", "Paired tests on RE", "Intrinsics swap", "Aligned comparison"):
        page.tables.view.setCurrentText(title)
        assert page.tables.table.table.title == title and not page.grab().isNull()
    page.tables.view.setCurrentText("Image estimation")
    user.pick(page.tables.table, 0)
    user.press("Remove run")
    assert first_column(page.tables.table) == ["<b>x ‡", "sensor"]


def test_a_refused_run_is_told_and_the_scores_stay(user, tmp_path):
    (tmp_path / "runs/exact/desk/000001.npz").unlink()
    user.press("Add runs…", choosing=tmp_path / "runs/exact")
    assert "lacks 1 of its files" in user.page.findChild(QMessageBox).text()
    assert first_column(user.page.tables.table) == ["sensor"]


@pytest.mark.slow
def test_saving_a_report_and_verifying(user, tmp_path):
    user.press("Save report…", choosing=tmp_path / "scores")
    assert "Sensor, hard (1 scene)" in (tmp_path / "scores.html").read_text("utf-8")
    user.press("Verify")
    assert "is sound" in user.page.status.text()
    (tmp_path / "release/scenes/desk/rgb/000000.png").unlink()
    user.pick(user.page.tables.drilldown.scenes, 1)
    user.pick(user.page.tables.drilldown.frames, first_column(user.page.tables.drilldown.frames).index("2"))
    assert "000000.png is missing" in user.page.tables.drilldown.picture.content
    user.press("Verify")
    assert "has 1 fault" in user.page.status.text()


def test_a_model_that_is_run_from_the_page_is_scored(user):
    user.press("Run a model…")
    user.press(user.page.findChild(RunDialog).run_button)
    assert first_column(user.page.tables.table) == ["fill-holes", "sensor"]


def test_a_new_window_comes_back_to_the_release_and_its_runs_and_names_one_that_is_gone(user, qtbot, tmp_path):
    user.press("Add runs…", choosing=tmp_path / "runs")
    shutil.rmtree(tmp_path / "runs/slip")
    page = start(qtbot).page
    qtbot.waitUntil(lambda: bool(page.board and page.board.is_checked), timeout=30_000)
    assert first_column(page.tables.table) == ["exact ‡", "sensor"] and "slip is not a run" in page.status.text()


def test_what_a_release_states_is_shown_first_and_as_unchecked(user, qtbot, tmp_path):
    page, said = user.page, []
    (tmp_path / "release/scenes/desk/depth/000003.png").unlink()
    page.tables.run_chosen.connect(lambda: said.append(page.status.text()))
    user.press("Open a release…", choosing=tmp_path / "release")
    assert "still being read" in said[0] and "could not be checked" in page.status.text()
    assert not page.buttons["Save report…"].isEnabled()


@pytest.mark.slow
def test_from_the_diagnosis_to_pictures_plots_and_files(qtbot, tmp_path):
    (release, oracle), user = exact_release(tmp_path), start(qtbot)
    predict(release, tmp_path / "runs/a", oracle.model(focal=0.9), name="wide", sampled=True)
    predict(release, tmp_path / "runs/b", oracle.model(scale=1.15, shrink=2), name="far")
    page, tables, drilldown = user.page, user.page.tables, user.page.tables.drilldown
    user.press(page.notice.buttons["Open a release…"], choosing=release)
    user.press("Add runs…", choosing=tmp_path / "runs")
    assert tables.sentence.text().startswith("far: Depths are 15% too long")
    tables.view.setCurrentText("Derived chords: image estimation")
    drilldown.beside.setCurrentText("Beside wide")
    for aspect, choice in drilldown.aspect.buttons.items():
        user.press(choice)
        user.press(drilldown.picture.save_button, choosing=tmp_path / f"{aspect}.svg")
        assert all(f"{name}</text>" in (tmp_path / f"{aspect}.svg").read_text("utf-8") for name in ("far", "wide"))
    user.press(drilldown.cloud_button, choosing=tmp_path / "cloud")
    assert (tmp_path / "cloud.ply").read_bytes().startswith(b"ply\n")
    user.pick(tables.table, first_column(tables.table).index("wide"))
    assert not drilldown.cloud_button.isEnabled()
    user.press(page.pane.buttons["plots"])
    user.press(page.plots.figure.save_button, choosing=tmp_path / "plot")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF") and "plot.pdf" in page.status.text()
