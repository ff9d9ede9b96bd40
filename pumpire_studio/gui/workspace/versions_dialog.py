"""Going back to an earlier annotation of a scene, or starting afresh on its frames."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.gui.widgets.controls import button, column, plain_label, row
from pumpire_studio.gui.workspace.session import WorkspaceSession
from pumpire_studio.scenes.recovery import Version, earlier_versions, restore_version, start_afresh


class VersionsDialog(QDialog):
    def __init__(self, workspace: WorkspaceSession, folder: Path, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Earlier versions")
        self.resize(640, 420)
        self._workspace, self._folder = workspace, folder
        self._versions: list[Version] = []
        self.list, self.fault = QListWidget(), plain_label(role="error", wrap=True)
        self.list.setWordWrap(True)
        self.list.setSpacing(3)
        self.list.setAccessibleName("Earlier versions")
        self.restore = button("Restore", self._restore, primary=True)
        self.afresh = button("Start afresh", partial(self._replace, start_afresh))
        self.afresh.setToolTip("No labels, tape, tags or masks. The frames stay as they are.")
        try:
            self._versions = earlier_versions(folder)
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
            self.afresh.setEnabled(False)
        self.list.addItems([f"{v.saved_at.astimezone():%d %b %Y, %H:%M:%S}\n{v.description}" for v in self._versions])
        self.list.setCurrentRow(0)
        self.restore.setEnabled(bool(self._versions))
        kept = "Whatever you replace is kept, and can be restored in its turn."
        remark = plain_label(kept if self._versions else f"There is no earlier version. {kept}", "muted", wrap=True)
        title = plain_label(f"Earlier versions of “{folder.name}”", "title", wrap=True)
        buttons = row(self.afresh, None, button("Cancel", self.reject), self.restore)
        self.setLayout(column(title, self.list, remark, self.fault, buttons, spacing=8, margins=(18, 16)))
        self.afresh.setAutoDefault(False)
        self.restore.setDefault(True)

    def _restore(self) -> None:
        self._replace(partial(restore_version, version=self._versions[self.list.currentRow()]))

    def _replace(self, replace: Callable[[Path], object]) -> None:
        try:
            replace(self._folder)
        except (PumpireError, OSError) as error:
            self.fault.setText(explain(error))
        else:
            self.accept()
            self._workspace.reopen(self._folder)
