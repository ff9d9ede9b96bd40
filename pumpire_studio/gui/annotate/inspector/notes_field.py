"""A scene's private notes."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFocusEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.review.edits.scene_edits import set_notes

_SAVE_AFTER_MS = 1500


class NotesField(QPlainTextEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(placeholderText="Private: never released", tabChangesFocus=True)
        self._session = session
        self._shown: str | None = None
        """The stored notes that the text stands for, which may differ from it in trailing space."""
        self.setFixedHeight(58)
        self.setAccessibleName("Notes")
        self._pause = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._pause.timeout.connect(self.commit)
        self.textChanged.connect(self._pause.start)
        session.drafts.append(self.commit)
        session.opened.connect(self._show_stored)
        session.edited.connect(self._refresh)

    def start_typing(self) -> None:
        self.setFocus()
        self.moveCursor(QTextCursor.MoveOperation.End)

    def commit(self) -> str:
        session = self._session
        if session.is_open and self.document().isModified():
            if not session.apply("Write a note", partial(set_notes, notes=self.toPlainText())):
                return "The notes cannot be saved as they stand."
            self.document().setModified(False)
            self._shown = session.annotation.notes
        return ""

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.commit()
        super().focusOutEvent(event)

    def _refresh(self) -> None:
        if self._shown != self._session.annotation.notes and not self.document().isModified():
            self._show_stored()

    def _show_stored(self) -> None:
        self._shown = self._session.annotation.notes
        self.setPlainText(self._shown)
