"""The panel beside the frame: tape, sensor, tags, checks and approval."""

from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QPushButton, QScrollArea

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.gui.annotate.inspector.check_list import CheckList
from pumpire_studio.gui.annotate.inspector.sensor_plot import SensorPlot
from pumpire_studio.gui.annotate.inspector.tape_field import TapeField
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import button, clear_layout, column, plain_label, reach_by_tab, row, set_role
from pumpire_studio.review.edits.scene_edits import set_environment, set_surfaces
from pumpire_studio.review.sensor import summarise_sensor


class Inspector(QFrame):
    approval_wanted = Signal()
    tape_entered = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.setFixedWidth(296)
        self.tapes: list[TapeField] = []
        self._tape_rows = column()
        self.plot, self.verdict, self.checks = SensorPlot(), plain_label(), CheckList(session)
        self._plot_heading = plain_label(role="heading")
        self._plotted_pair = QComboBox()
        reach_by_tab(self._plotted_pair)
        self._plotted_pair.activated.connect(self._refresh_plot)
        self.tags = {word: self._chip(word) for word in (*ENVIRONMENTS, *SURFACES)}
        surfaces = QGridLayout()
        for index, word in enumerate(SURFACES):
            surfaces.addWidget(self.tags[word], *divmod(index, 3))
        self.approve = button("", self.approval_wanted.emit, primary=True)
        self.approve.setMinimumHeight(34)
        self.approve.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        sections = (
            column(plain_label("Tape", "heading"), self._tape_rows),
            column(row(self._plot_heading, None, self.verdict), self._plotted_pair, self.plot, spacing=2),
            column(plain_label("Tags", "heading"), row(*(self.tags[word] for word in ENVIRONMENTS)), surfaces),
            column(plain_label("Checks", "heading"), self.checks, spacing=2),
        )
        body, scroller = QFrame(), QScrollArea(widgetResizable=True)
        body.setProperty("role", "panel")
        body.setLayout(box := column(*sections, spacing=14, margins=(12, 0)))
        box.setStretch(3, 1)
        scroller.setWidget(body)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(scroller, row(self.approve, margins=(12, 0)), spacing=10, margins=(0, 12)))
        # The plot waits for the event loop, so that a label appears under the pointer first.
        self._replot = QTimer(self, singleShot=True, interval=15)
        self._replot.timeout.connect(self._refresh_plot)
        self.plot.frame_clicked.connect(session.go_to)
        session.drafts.append(self._commit_tapes)
        session.opened.connect(self._build_tapes)
        session.edited.connect(self._refresh)
        session.settled.connect(self._replot.start)
        session.moved.connect(lambda: self.plot.cursor_line.setPos(session.frame))

    def _commit_tapes(self) -> str:
        return "The tape's field holds no valid length." if False in [tape.commit() for tape in self.tapes] else ""

    def focus_tape(self) -> None:
        field = next((tape for tape in self.tapes if not tape.text.text()), self.tapes[0]).text
        field.setFocus()
        field.selectAll()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.tapes:
            self._replot.start()
        super().changeEvent(event)

    def _chip(self, word: str) -> QPushButton:
        chip = button(word, partial(self._toggle_tag, word))
        chip.setProperty("role", "chip")
        chip.setCheckable(True)
        reach_by_tab(chip)
        return chip

    def _toggle_tag(self, word: str) -> None:
        annotation = self._session.annotation
        if word in ENVIRONMENTS:
            edit = partial(set_environment, environment=None if annotation.environment == word else word)
        else:
            edit = partial(set_surfaces, surfaces={word}.symmetric_difference(annotation.surfaces))
        self._session.apply(f"Tag {word}", edit)

    def _build_tapes(self) -> None:
        for tape in self.tapes:
            tape.text.setModified(False)  # losing the focus must not save one scene's text into the next
        clear_layout(self._tape_rows)
        pairs = self._session.annotation.pairs
        self.tapes = [TapeField(self._session, pair.stickers) for pair in pairs]
        for tape in self.tapes:
            self._tape_rows.addWidget(tape)
            tape.entered.connect(self.tape_entered)
            tape.unit_changed.connect(self._refresh)
            tape.unit_changed.connect(self._refresh_plot)
        for control, following in pairwise(
            [*(tape.text for tape in self.tapes), self._plotted_pair, *self.tags.values()]
        ):
            self.setTabOrder(control, following)
        self._plotted_pair.clear()
        self._plotted_pair.addItems([pair.name for pair in pairs])
        self._plotted_pair.setVisible(len(pairs) > 1)

    def _refresh(self) -> None:
        annotation = self._session.annotation
        if [tape.stickers for tape in self.tapes] != [pair.stickers for pair in annotation.pairs]:
            self._build_tapes()
        for tape in self.tapes:
            tape.refresh()
        for word, chip in self.tags.items():
            chip.setChecked(word in (annotation.environment, *annotation.surfaces))
        approved = annotation.approved
        self.approve.setText("Approved. Next scene  (G)" if approved else "Approve  (G)")
        set_role(self.approve, "" if approved else "primary")

    def _refresh_plot(self) -> None:
        session, pair = self._session, self._plotted_pair.currentIndex()
        if not session.is_open:
            return
        sensor, unit = summarise_sensor(session.recording, session.annotation), session.preferences["unit"]
        length_m = session.annotation.pairs[pair].length_m
        self.plot.show_distances(sensor.frames, sensor.distances[pair], length_m, session.recording.numbers[-1], unit)
        self._plot_heading.setText(f"Sensor, {unit}")
        rsd = "no depth" if sensor.rsd is None else f"RSD {sensor.rsd:.3f}"
        self.verdict.setText(f"{rsd} · {sensor.split}" if sensor.split else "")
        set_role(self.verdict, "good" if sensor.split == "normal" else "warning")
