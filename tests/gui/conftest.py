import pytest
from PySide6.QtCore import QEvent

from pumpire_studio.gui.widgets.tasks import Task
from tests.gui.driver import Driver


@pytest.fixture
def drive(qtbot, qapp):
    """Opens a window on a workspace. A window that leaves a thread running fails the test."""
    drivers = []

    def open_window(workspace=None):
        drivers.append(Driver(qtbot, workspace))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        assert driver.window.close()
        assert not any(task.isRunning() for task in driver.window.findChildren(Task))
        qapp.processEvents()
        driver.window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
