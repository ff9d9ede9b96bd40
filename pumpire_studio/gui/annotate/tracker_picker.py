"""Choosing what proposes the labels."""

import os
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from pumpire_studio.core.labels import TRACKERS
from pumpire_studio.core.torch_device import DEVICE_VARIABLE
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.gui.widgets.menus import command, toggle
from pumpire_studio.gui.widgets.waiting import open_once
from pumpire_studio.tracking.cotracker.setup import obstacle

_TITLES = {"builtin": "Built-in", "cotracker3": "CoTracker3"}


class TrackerPicker(QObject):
    def __init__(self, preferences: Preferences, menu: QMenu) -> None:
        super().__init__(menu)
        self._preferences, self._window = preferences, (menu.parentWidget() or menu).window()
        menu = menu.addMenu("Tracker")
        self.choices = {name: toggle(menu, _TITLES[name], (), False, partial(self._choose, name)) for name in TRACKERS}
        menu.addSeparator()
        command(menu, "Set up CoTracker3…", (), self._set_up_cotracker)
        toggle(menu, "Use the processor, not the GPU", (), os.environ.get(DEVICE_VARIABLE) == "cpu", _use_processor)
        self._show_choice()

    def _set_up_cotracker(self) -> None:
        from pumpire_studio.gui.annotate.cotracker_setup import CoTrackerSetupDialog

        dialog = CoTrackerSetupDialog(self._window)
        dialog.accepted.connect(lambda: self._remember("cotracker3"))
        open_once(dialog)

    def _choose(self, tracker: str, on: bool) -> None:
        if tracker == "cotracker3" and obstacle():
            self._show_choice()
            self._set_up_cotracker()
        else:
            self._remember(tracker)

    def _remember(self, tracker: str) -> None:
        self._preferences["tracker"] = tracker
        self._show_choice()

    def _show_choice(self) -> None:
        for tracker, action in self.choices.items():
            action.setChecked(tracker == self._preferences["tracker"])


def _use_processor(on: bool) -> None:
    os.environ[DEVICE_VARIABLE] = "cpu" if on else ""
