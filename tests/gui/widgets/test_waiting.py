import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.gui.widgets.tasks import Task
from pumpire_studio.gui.widgets.waiting import WorkDialog, run_with_dialog


@pytest.fixture
def window(qtbot):
    qtbot.addWidget(window := QWidget())
    window.show()
    return window


@pytest.mark.parametrize(
    "leave", [lambda qtbot, dialog: qtbot.keyClick(dialog, Qt.Key.Key_Escape), lambda _, dialog: dialog.close()]
)
def test_a_cancelled_dialog_blocks_the_window_until_the_work_has_stopped(qtbot, window, leave):
    may_go_on, results = threading.Event(), []

    def work(progress):
        may_go_on.wait(30)
        progress("Copying", 1, 2)

    task = run_with_dialog(window, "Copy", work, results.append)
    leave(qtbot, dialog := window.findChild(WorkDialog))
    assert QApplication.activeModalWidget() is dialog and dialog.stage.text() == "Stopping…"
    with qtbot.waitSignal(task.cancelled):
        may_go_on.set()
    assert QApplication.activeModalWidget() is None and not results


def test_every_callback_runs_on_the_gui_thread(qtbot, window):
    threads, connected = {}, threading.Event()

    def note(name):
        return lambda *_: threads.setdefault(name, threading.current_thread() is threading.main_thread())

    def work(progress):
        connected.wait(30)
        note("work")()
        progress("Copying", 1, 2)

    run_with_dialog(window, "Copy", work, note("done")).progressed.connect(note("progress"))
    connected.set()
    qtbot.waitUntil(lambda: len(threads) == 3)
    assert threads == {"work": False, "progress": True, "done": True}


def test_a_failure_takes_the_dialogs_place(qtbot, window):
    def work(progress):
        raise PumpireError("The <b>disk</b> is full.")

    run_with_dialog(window, "Copy", work, pytest.fail)
    qtbot.waitUntil(lambda: isinstance(QApplication.activeModalWidget(), QMessageBox))
    assert QApplication.activeModalWidget().text() == "The <b>disk</b> is full."
    qtbot.waitUntil(lambda: not window.findChildren(WorkDialog))


def test_a_task_has_the_stack_that_numerical_libraries_need(qapp):
    assert Task(print, qapp).stackSize() >= 8 * 2**20
