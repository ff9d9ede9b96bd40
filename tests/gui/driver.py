"""Works the real window as a person does: with the mouse and the keys."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.workspace.main_window import MainWindow

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def drag(widget, *path, button=LEFT, modifiers=PLAIN, release=True):
    """One position is a click. QTest's own mouse takes whole screen units only; a real one gives fractions."""
    steps = [(QEvent.Type.MouseButtonPress, path[0]), *((QEvent.Type.MouseMove, place) for place in path[1:])]
    for kind, place in steps + [(QEvent.Type.MouseButtonRelease, path[-1])] * release:
        held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else button
        event = QMouseEvent(kind, QPointF(place), widget.mapToGlobal(QPointF(place)), button, held, modifiers)
        QApplication.sendEvent(widget, event)


class Driver:
    def __init__(self, qtbot, workspace=None):
        self.qtbot, self.window = qtbot, MainWindow(Preferences())
        self.session, self.page = self.window.session, self.window.page
        self.window.resize(1366, 768)
        self.window.show()
        if workspace:
            self.window.workspace.open(workspace)
        self.activate()
        self.wait()

    def activate(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def wait(self):
        session, listing = self.session, self.window.workspace.listing
        self.qtbot.waitUntil(
            lambda: listing.is_read and not (session.tracking.busy or session.assessing.busy), timeout=120_000
        )

    def press(self, *chords):
        """Modifiers stay down, as under a finger, until `release`."""
        for chord in chords:
            combination = QKeySequence(chord)[0]
            QTest.keyPress(self._focus(), combination.key(), combination.keyboardModifiers())

    def release(self, key):
        QTest.keyRelease(self._focus(), key)

    def type(self, text):
        QTest.keyClicks(self._focus(), text)

    def click(self, *points, **options):
        """In image coordinates; more than one point is a drag."""
        view = self.page.frame_view
        drag(view, *map(view.viewport.to_screen, points), **options)

    def run(self, text):
        """The menus' command that begins so."""
        actions = (action for menu in self.window.menuBar().findChildren(QMenu) for action in menu.actions())
        next(action for action in actions if action.text().startswith(text)).trigger()

    def push(self, button):
        QTest.mouseClick(button, LEFT)

    def dialog(self, kind):
        """The one that is open, once it has the keyboard."""
        self.qtbot.waitUntil(lambda: any(found.isVisible() for found in self.window.findChildren(kind)))
        dialog = [found for found in self.window.findChildren(kind) if found.isVisible()][-1]
        dialog.activateWindow()
        self.qtbot.waitUntil(dialog.isActiveWindow)
        return dialog

    def answer(self, box, verb):
        self.push(next(button for button in box.buttons() if button.text() == verb))

    @property
    def guidance(self):
        return self.page.hint_bar.text.text()

    def _focus(self):
        return QApplication.focusWidget() or self.window
