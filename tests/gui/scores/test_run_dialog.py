import pytest
from PySide6.QtCore import Qt

from pumpire_studio.gui.scores.run_dialog import RunDialog
from tests.publishing.support import foreign_release
from tests.scoring.support import figures

PATIENCE_MS = 60_000


@pytest.fixture
def open_dialog(qtbot, tmp_path):
    release = foreign_release(tmp_path / "release")

    def opened():
        qtbot.addWidget(dialog := RunDialog(release))
        dialog.show()
        return dialog

    return opened


def run_to_the_end(qtbot, dialog):
    with qtbot.waitSignal(dialog.made, timeout=PATIENCE_MS) as made:
        qtbot.mouseClick(dialog.run_button, Qt.MouseButton.LeftButton)
    assert not dialog.isVisible()
    return made.args[0]


def test_one_click_runs_the_built_in_model_beside_the_release(qtbot, open_dialog, tmp_path):
    run = run_to_the_end(qtbot, open_dialog())
    assert run == tmp_path / "release-runs/fill-holes-image-completion"
    assert figures(tmp_path / "release", run)["coverage"] == 1


def test_a_listed_model_shows_its_licence_and_settings_and_remembers_its_python(qtbot, open_dialog):
    dialog = open_dialog()
    dialog.model.setCurrentText("mapanything")
    assert "CC-BY-NC" in dialog.about.text() and dialog.weights.placeholderText() == "facebook/map-anything"
    assert [dialog.setting.itemText(index) for index in range(2)] == ["Video estimation", "Video completion"]
    qtbot.keyClicks(dialog.python, "no-such-environment")
    dialog.run_button.click()
    qtbot.waitUntil(lambda: "no-such-environment is not a Python" in dialog.status.text(), timeout=PATIENCE_MS)
    again = open_dialog()
    assert (again.model.currentText(), again.python.text()) == ("mapanything", "no-such-environment")
    again.model.setCurrentText("moge-2")
    assert again.python.text() == ""


def test_a_model_is_stopped_in_mid_call_and_then_goes_on(qtbot, open_dialog, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\n"
        "def f(rgb, depth, K):\n"
        "    print('<b>frame</b>', rgb.max())\n"
        "    while rgb.max() == 2 and not os.path.exists(__file__ + '.go'): time.sleep(0.1)\n"
        "    return 2 * depth\n"
    )
    dialog = open_dialog()
    dialog.model.setCurrentText(f"{tmp_path}/slow.py:f")
    dialog.setting.setCurrentText("Image completion")
    dialog.run_button.click()
    qtbot.waitUntil(lambda: "slow:f: desk: 2 of 4" in dialog.status.text(), timeout=PATIENCE_MS)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    qtbot.waitUntil(dialog.run_button.isEnabled, timeout=PATIENCE_MS)
    assert dialog.isVisible() and "Stopped" in dialog.status.text() and "<b>frame</b> 1" in dialog.output.toPlainText()
    (tmp_path / "slow.py.go").touch()
    assert figures(tmp_path / "release", run_to_the_end(qtbot, dialog))["re"] == pytest.approx(1)
