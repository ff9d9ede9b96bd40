"""What the sensor makes of one pair. It is kept back until the pair's tape is typed, so that nobody copies it."""

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QComboBox, QWidget

from pumpire_studio.gui.annotate.inspector.sensor_plot import LEGEND, SensorPlot
from pumpire_studio.gui.annotate.session import Session
from pumpire_studio.gui.widgets.controls import column, plain_label, reach_by_tab, row, set_role
from pumpire_studio.gui.widgets.legends import Legend
from pumpire_studio.review.sensor import summarise_sensor
from pumpire_studio.scenes.recording import DamagedFrames


class SensorSection(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.plot, self.pair, self._legend = SensorPlot(), QComboBox(), Legend(LEGEND)
        self._heading, self.verdict = plain_label("Sensor", "heading"), plain_label()
        self.remark = plain_label(role="muted", wrap=True)
        self.verdict.setToolTip("The sensor's relative standard deviation. Above 0.1, a scene is in the hard split.")
        self.pair.setAccessibleName("Plotted pair")
        self.pair.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        reach_by_tab(self.pair)
        parts = (row(self._heading, None, self.verdict), self.pair, self.plot, self._legend, self.remark)
        self.setLayout(column(*parts, spacing=2))
        # The plot waits for the event loop, so that a label appears under the pointer first.
        self._replot = QTimer(self, singleShot=True, interval=15)
        self._replot.timeout.connect(self.refresh)
        self.pair.activated.connect(self.refresh)
        self.plot.frame_clicked.connect(session.go_to)
        session.opened.connect(self.refresh)
        session.settled.connect(self._replot.start)
        session.moved.connect(lambda: self.plot.cursor_line.setPos(session.frame))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._session.is_open:
            self._replot.start()
        super().changeEvent(event)

    def refresh(self) -> None:
        session = self._session
        if not session.is_open:
            return
        pairs, unit = session.annotation.pairs, session.preferences["unit"]
        if [pair.name for pair in pairs] != [self.pair.itemText(index) for index in range(self.pair.count())]:
            self.pair.clear()
            self.pair.addItems([pair.name for pair in pairs])
        self.pair.setVisible(several := len(pairs) > 1)
        try:
            sensor, lack = summarise_sensor(session.recording, session.annotation), "Shown once there are labels."
        except DamagedFrames:
            sensor, lack = summarise_sensor(session.recording, session.annotation, frames=[]), "Its depth is damaged."
        index = self.pair.currentIndex()
        length_m = pairs[index].length_m
        plotted = length_m is not None and sensor.split is not None
        for part in (self.plot, self._legend, self.verdict):
            part.setVisible(plotted)
        self._heading.setText(f"Sensor, {unit}" if plotted else "Sensor")
        if length_m and plotted:
            last_frame = session.recording.numbers[-1]
            self.plot.show_distances(sensor.frames, sensor.distances[index], length_m, last_frame, unit)
            self.verdict.setText(_spread(sensor.pair_rsds[index]) + f" · {sensor.split}" * (not several))
            set_role(self.verdict, "" if several else "good" if sensor.split == "normal" else "warning")
            self.remark.setText(f"All pairs: {_spread(sensor.rsd)} · {sensor.split}" * several)
        else:
            self.remark.setText(lack if length_m else "Shown once the tape is typed.")
        self.remark.setVisible(bool(self.remark.text()))


def _spread(rsd: float | None) -> str:
    return "no depth" if rsd is None else f"RSD {rsd:.3f}"
