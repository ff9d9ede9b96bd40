import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from pumpire_studio.gui.scores.page import ScoresPage
from pumpire_studio.gui.widgets.tasks import LatestTask, Task, stop_tasks
from pumpire_studio.publishing.export import export_release
from pumpire_studio.release.reader import Release
from tests.publishing.support import HARD_DEPTHS_MM, edit_scene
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


@pytest.fixture
def user(qtbot, tmp_path):
    edit_scene(labelled_scene(tmp_path / "workspace/desk"), chosen=tuple(range(2, 12)), surfaces=("slender",))
    labelled_scene(tmp_path / "workspace/glass", HARD_DEPTHS_MM)
    release = export_release(tmp_path / "workspace", tmp_path / "release").path
    hand_made_run(tmp_path / "runs/exact", release)
    hand_made_run(
        tmp_path / "runs/slip", release, lambda *at: scaled_wall(3 if at == ("desk", 4) else 1.01), name="<b>x"
    )
    page = ScoresPage()
    qtbot.addWidget(page, before_close_func=stop_tasks)
    page.resize(1100, 700)
    page.show()
    user = User(qtbot, page)
    user.press(page.notice.buttons["Open a release…"], choosing=release)
    return user


def test_from_a_bad_score_to_its_scene_and_frame(user, qtbot, tmp_path):
    page, drilldown = user.page, user.page.drilldown
    assert (first_column(page.table), first_column(drilldown.scenes)) == (["sensor"], ["glass", "desk"])
    user.press("Add runs…", choosing=tmp_path / "runs")
    assert first_column(page.table) == ["exact ‡", "<b>x ‡", "sensor"]
    user.pick(page.table, 2)
    user.pick(page.table, 1)
    assert (first_column(drilldown.scenes), first_column(drilldown.frames)[0]) == (["desk", "glass"], "6")
    image, points = drilldown.picture.content
    assert points == {"A": A, "B": B}
    assert list(image.pixelColor(5, 7).getRgb()[:3]) == Release(page.release).scene("desk").rgb(4)[7, 5].tolist()
    with qtbot.waitSignal(page.frame_requested) as signal:
        user.press(drilldown.open_button)
    assert signal.args == ["desk", 6]
    user.press(page.splits.button(1))
    assert first_column(drilldown.scenes) == ["glass"]


def test_every_table_shows_and_a_run_can_be_removed(user, tmp_path):
    page = user.page
    for _ in range(2):
        user.press("Add runs…", choosing=tmp_path / "runs")
    for title in ("By surface", "Paired tests on RE", "Intrinsics swap", "Aligned comparison"):
        page.view.setCurrentText(title)
        assert page.table.table.title == title and not page.grab().isNull()
    page.view.setCurrentText("Image estimation")
    user.pick(page.table, 0)
    user.press("Remove run")
    assert first_column(page.table) == ["<b>x ‡", "sensor"]


def test_a_refused_run_is_told_and_the_scores_stay(user, tmp_path):
    (tmp_path / "runs/exact/desk/000001.npz").unlink()
    user.press("Add runs…", choosing=tmp_path / "runs/exact")
    assert "lacks 1 of its files" in user.page.findChild(QMessageBox).text()
    assert first_column(user.page.table) == ["sensor"]


def test_saving_a_report_and_verifying(user, tmp_path):
    user.press("Save report…", choosing=tmp_path / "scores")
    assert "Sensor, hard (1 scene)" in (tmp_path / "scores.html").read_text("utf-8")
    user.press("Verify")
    assert "is sound" in user.page.status.text()
    (tmp_path / "release/scenes/desk/rgb/000000.png").unlink()
    user.pick(user.page.drilldown.scenes, 1)
    user.pick(user.page.drilldown.frames, first_column(user.page.drilldown.frames).index("2"))
    assert "000000.png is missing" in user.page.drilldown.picture.content
    user.press("Verify")
    assert "has 1 fault" in user.page.status.text()
