"""What the window remembers between starts. Nothing here belongs to a scene."""

from pathlib import Path
from typing import Any

from platformdirs import user_config_path, user_documents_path
from PySide6.QtCore import QSettings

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
        self._settings.setValue(key, value)


def proposed_workspace() -> Path:
    return user_documents_path() / "Pumpire"
