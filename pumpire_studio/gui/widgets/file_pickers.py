"""Asking for files and folders, without blocking the caller."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from pumpire_studio.gui.widgets.controls import tell

Chosen = Callable[[Path], object]
_Mode = QFileDialog.FileMode


def pick_folder(parent: QWidget, title: str, chosen: Chosen, start: Path | None = None) -> None:
    _picker(parent, title, chosen, _Mode.Directory, start).open()


def pick_file(parent: QWidget, title: str, chosen: Chosen, kind: str, several: bool = False) -> None:
    """`kind` is like `Images (*.png *.jpg)`. With `several`, `chosen` is called for each."""
    picker = _picker(parent, title, chosen, _Mode.ExistingFiles if several else _Mode.ExistingFile)
    picker.setNameFilters([kind, "All files (*)"])
    picker.open()


def pick_new_file(parent: QWidget, title: str, chosen: Chosen, proposal: Path, kinds: dict[str, str]) -> None:
    """`kinds` names each suffix. A file name typed without one gets that of the kind that is selected."""
    suffixes = {f"{kind} (*.{suffix})": suffix for suffix, kind in kinds.items()}
    picker = _picker(parent, title, chosen, _Mode.AnyFile, proposal.parent)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.setNameFilters(list(suffixes))
    picker.setDefaultSuffix(next(iter(kinds)))
    picker.selectFile(proposal.name)
    picker.filterSelected.connect(lambda kind: picker.setDefaultSuffix(suffixes[kind]))
    picker.open()


def show_folder(parent: QWidget, folder: Path) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
        tell(parent, "Show the folder", f"No file manager could be started. The folder is\n{folder}")


def _picker(parent: QWidget, title: str, chosen: Chosen, mode: _Mode, start: Path | None = None) -> QFileDialog:
    picker = QFileDialog(parent, title, str(start or ""))
    picker.setFileMode(mode)
    picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    picker.filesSelected.connect(lambda names: [chosen(Path(name)) for name in names])
    return picker
