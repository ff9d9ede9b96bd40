"""Adding, renaming and removing a scene's stickers and pairs."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from string import ascii_uppercase

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import TextPrompt, button, column, plain_label, row
from pumpire_studio.review.edits import scene_edits


def free_sticker_name(annotation: Annotation) -> str:
    return next(letter for letter in ascii_uppercase if letter not in annotation.stickers)


class StickersDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Stickers and pairs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self.stickers, self.pairs = QListWidget(), QListWidget()
        self.fault = plain_label(role="error", wrap=True)
        self.add, self.rename = button("Add…", self._add), button("Rename…", self._rename)
        self.remove = button("Remove", self._remove)
        lists = row(
            column(plain_label("Stickers", "heading"), self.stickers, row(self.add, self.rename, self.remove)),
            column(plain_label("Pairs measured with the tape", "heading"), self.pairs),
            spacing=16,
        )
        ending = row(
            plain_label("Each change is saved at once, and can be undone.", "muted"),
            None,
            button("Done", self.accept, primary=True),
        )
        self.setLayout(column(lists, self.fault, ending, spacing=10, margins=(18, 16)))
        # Queued, since the edit rebuilds the list whose item is still being handled.
        self.pairs.itemChanged.connect(self._toggle_pair)
        session.edited.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        session.refused.connect(self.fault.setText)
        self._refresh()

    def _refresh(self) -> None:
        annotation, selected = self._session.annotation, max(0, self.stickers.currentRow())
        self.stickers.clear()
        self.stickers.addItems(annotation.stickers)
        self.stickers.setCurrentRow(min(selected, len(annotation.stickers) - 1))
        self.pairs.clear()
        for ends in combinations(annotation.stickers, 2):
            item = QListWidgetItem("–".join(ends))
            item.setData(Qt.ItemDataRole.UserRole, ends)
            measured = scene_edits.find_pair(annotation, ends)
            item.setCheckState(Qt.CheckState.Checked if measured else Qt.CheckState.Unchecked)
            self.pairs.addItem(item)

    def _ask_name(self, step: str, text: str, edit: Callable[[Annotation, str], Annotation]) -> None:
        def use(name: str) -> None:
            edit(self._session.annotation, name)  # a refusal belongs in the prompt, where the name can be mended
            self._session.apply(step, lambda annotation: edit(annotation, name))

        self.fault.clear()
        TextPrompt(self, step, "The sticker's name:", "Save", use, text)

    def _add(self) -> None:
        self._ask_name("Add a sticker", free_sticker_name(self._session.annotation), scene_edits.add_sticker)

    def _rename(self) -> None:
        old = self.stickers.currentItem().text()
        self._ask_name(
            "Rename a sticker", old, lambda annotation, new: scene_edits.rename_sticker(annotation, old, new)
        )

    def _remove(self) -> None:
        self.fault.clear()
        sticker = self.stickers.currentItem().text()
        self._session.apply("Remove a sticker", partial(scene_edits.remove_sticker, sticker=sticker))

    def _toggle_pair(self, item: QListWidgetItem) -> None:
        self.fault.clear()
        edit = scene_edits.add_pair if item.checkState() == Qt.CheckState.Checked else scene_edits.remove_pair
        self._session.apply("Change the pairs", partial(edit, stickers=item.data(Qt.ItemDataRole.UserRole)))
