"""Choosing what proposes the labels."""

from PySide6.QtWidgets import QComboBox

from pumpire_studio.core.labels import TRACKERS
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.controls import reach_by_tab
from pumpire_studio.tracking.cotracker.setup import obstacle

_TITLES = {"builtin": "Built-in", "cotracker3": "CoTracker3"}


class TrackerPicker(QComboBox):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        for tracker in TRACKERS:
            self.addItem(_TITLES[tracker], tracker)
        self.setToolTip("Tracker")
        self.setAccessibleName("Tracker")
        reach_by_tab(self)
        self.activated.connect(self._choose)
        self._show_choice()

    def set_up_cotracker(self) -> None:
        from pumpire_studio.gui.annotate.cotracker_setup import CoTrackerSetupDialog

        dialog = CoTrackerSetupDialog(self.window())
        dialog.accepted.connect(lambda: self._remember("cotracker3"))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _choose(self) -> None:
        if self.currentData() == "cotracker3" and obstacle():
            self._show_choice()
            self.set_up_cotracker()
        else:
            self._remember(self.currentData())

    def _remember(self, tracker: str) -> None:
        self._preferences["tracker"] = tracker
        self._show_choice()

    def _show_choice(self) -> None:
        self.setCurrentIndex(self.findData(self._preferences["tracker"]))
