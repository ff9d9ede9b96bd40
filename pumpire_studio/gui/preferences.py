"""What the window remembers between starts. Nothing here belongs to a scene."""

import os
from pathlib import Path
from typing import Any, cast

from platformdirs import user_config_path, user_documents_path, user_log_path
from PySide6.QtCore import QSettings

_RECENT_WORKSPACES = 8
_DEFAULTS: dict[str, str | bool] = {
    "workspace": "",
    "theme": "system",
    "tracker": "builtin",
    "unit": "cm",
    "snap": True,
    "follow": True,
    "loupe": True,
}


class Preferences:
    def __init__(self) -> None:
        path = user_config_path("pumpire-studio", appauthor=False) / "window.ini"
        self._settings = QSettings(str(path), QSettings.Format.IniFormat)

    def __getitem__(self, key: str) -> Any:
        default = _DEFAULTS.get(key)
        return self._settings.value(key) if default is None else self._settings.value(key, default, type(default))

    def __setitem__(self, key: str, value: object) -> None:
        if value is None:
            self._settings.remove(key)
        else:
            self._settings.setValue(key, value)

    def recent_workspaces(self) -> list[Path]:
        """The last first, and only those that are there now."""
        return [Path(folder) for folder in filter(os.path.isdir, self._recent())]  # which, unlike Path's, never raises

    def remember_workspace(self, folder: Path) -> None:
        self["recent"] = list(dict.fromkeys([str(folder), *self._recent()]))[:_RECENT_WORKSPACES]
        self["workspace"] = str(folder)

    def _recent(self) -> list[str]:
        earlier = cast(list[str], self._settings.value("recent", [], list))
        return [folder for folder in dict.fromkeys([self["workspace"], *earlier]) if folder]


def proposed_workspace() -> Path:
    return user_documents_path() / "Pumpire"


def log_path() -> Path:
    return user_log_path("pumpire-studio", appauthor=False) / "window.log"
