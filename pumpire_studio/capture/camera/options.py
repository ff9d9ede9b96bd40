"""Setting a RealSense camera's options, and reading back what is true of them. Runs in a child process."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import JsonValue

from pumpire_studio.capture.camera.devices import Settings
from pumpire_studio.capture.sdk import device_text, rs

_ATTEMPTS, _PAUSE_S = 3, 0.05
# What the Viewer may have left in the camera. HDR comes first, because it locks the exposure.
_DEPTH_AT_START = {
    **dict.fromkeys(("hdr_enabled", "emitter_on_off", "emitter_always_on", "inter_cam_sync_mode"), 0),
    **dict.fromkeys(("auto_exposure_limit_toggle", "auto_gain_limit_toggle"), 0),
    "enable_auto_exposure": 1,
}
_COLOR_AT_DEFAULT = ("brightness", "contrast", "gamma", "hue", "saturation", "sharpness", "backlight_compensation")
_RECORDED = (
    *_DEPTH_AT_START,
    *_COLOR_AT_DEFAULT,
    *("exposure", "gain", "auto_exposure_priority", "enable_auto_white_balance", "white_balance"),
    *("power_line_frequency", "emitter_enabled", "laser_power", "visual_preset", "stereo_baseline"),
)
# While its switch is on, each of these reports the last manual value and not the one in use.
_AUTOMATIC_WITH = {
    "exposure": "enable_auto_exposure",
    "gain": "enable_auto_exposure",
    "white_balance": "enable_auto_white_balance",
}
_DEPTH_TABLE = {"disparity_shift": "disparityShift", "clamp_min": "depthClampMin", "clamp_max": "depthClampMax"}
_WANTED_LEVEL, _LEVEL_SLACK_STOPS = 110, 0.2
_GAIN_RANGE_PER_STOP = 0.15  # under the true slope of any model, so that the loop never overshoots


class Options:
    """Raises the SDK's own RuntimeError where an option cannot be set."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._color, self._depth = (_sensor_of(device, kind) for kind in (rs.stream.color, rs.stream.depth))
        self._automatic: bool | None = None
        self._gain = 0.0

    def restore_defaults(self) -> None:
        """A camera keeps what another program set until it loses power, and calls any mixture "Custom"."""
        for name, value in _DEPTH_AT_START.items():
            if _read(self._depth, name) != value:
                _set(self._depth, name, value)
        _set(self._color, "enable_auto_white_balance", 1)
        for name in _COLOR_AT_DEFAULT:
            if span := _span(self._color, name):
                _set(self._color, name, span.default)
        # This restores the depth unit, the disparity shift and the stereo matcher's thresholds.
        _set(self._depth, "visual_preset", int(rs.rs400_visual_preset.default))

    def apply(self, settings: Settings) -> None:
        _set(self._color, "auto_exposure_priority", 0)  # or colour slows down in dim light
        automatic = settings.exposure_ms is None
        if automatic != self._automatic:  # each switch to manual flashes another exposure: on Windows, of a second
            _set(self._color, "enable_auto_exposure", automatic)
            self._automatic = automatic
            if not automatic and (span := _span(self._color, "gain")):
                self._gain = _set(self._color, "gain", span.default)
        if settings.exposure_ms is not None:
            # A colour sensor counts in tenths of a millisecond, and a stereo one (the D405's colour) in microseconds.
            per_ms = 1000 if self._color.supports(rs.option.depth_units) else 10
            _set(self._color, "exposure", settings.exposure_ms * per_ms)
        _set(self._depth, "emitter_enabled", settings.laser_mw > 0)
        if settings.laser_mw:
            _set(self._depth, "laser_power", settings.laser_mw)

    def steer_gain(self, color: np.ndarray) -> None:
        """One step towards a well-exposed image. Without automatic exposure, the camera leaves its gain alone."""
        stops = math.log2(_WANTED_LEVEL / max(color[::8, ::8].mean(), 1))
        if not self._automatic and abs(stops) > _LEVEL_SLACK_STOPS and (span := _span(self._color, "gain")):
            wanted = min(max(self._gain + stops * _GAIN_RANGE_PER_STOP * (span.max - span.min), span.min), span.max)
            if wanted != self._gain:
                self._gain = _set(self._color, "gain", wanted)

    @property
    def baseline_m(self) -> float:
        """A D435's, if the camera fails to give its own."""
        return abs(_read(self._depth, "stereo_baseline") or 50) / 1000

    def report(self) -> dict[str, JsonValue]:
        """What the camera says of itself now. None stands for a value that it failed to give."""
        report: dict[str, JsonValue] = {}
        for stream, sensor in (("color", self._color), ("depth", self._depth)):
            values = {name: _read(sensor, name) for name in _RECORDED if _may_have(sensor, name)}
            for name, value in values.items():
                switch = values.get(_AUTOMATIC_WITH.get(name, ""), 0)
                report[f"{stream}.{name}"] = None if switch is None else "automatic" if switch else value
        if device_text(self._device, "advanced_mode") == "YES":
            table = _or_none(lambda: rs.rs400_advanced_mode(self._device).get_depth_table())
            report |= {f"depth.{name}": getattr(table, field, None) for name, field in _DEPTH_TABLE.items()}
        return report


def retried[Result](transfer: Callable[[], Result]) -> Result:
    """A healthy camera fails the odd control transfer."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return transfer()
        except RuntimeError:
            time.sleep(_PAUSE_S)
    return transfer()


def _or_none[Result](transfer: Callable[[], Result]) -> Result | None:
    try:
        return retried(transfer)
    except RuntimeError:
        return None


def _sensor_of(device: Any, kind: Any) -> Any:
    for sensor in device.query_sensors():
        if any(profile.stream_type() == kind for profile in sensor.get_stream_profiles()):
            return sensor
    raise RuntimeError("Couldn't resolve requests")  # as the SDK would say next


def _may_have(sensor: Any, name: str) -> bool:
    return _or_none(lambda: sensor.supports(getattr(rs.option, name))) is not False


def _read(sensor: Any, name: str) -> float | None:
    return _or_none(lambda: sensor.get_option(getattr(rs.option, name))) if _may_have(sensor, name) else None


def _span(sensor: Any, name: str) -> Any:
    """None if the sensor has no such option."""
    option = getattr(rs.option, name)
    return retried(lambda: sensor.get_option_range(option) if sensor.supports(option) else None)


def _set(sensor: Any, name: str, value: float) -> float:
    """To the nearest value that the sensor takes, which is returned, if it has the option at all."""
    if span := _span(sensor, name):
        step = span.step or 1
        value = span.min + step * round((min(max(value, span.min), span.max) - span.min) / step)
        retried(lambda: sensor.set_option(getattr(rs.option, name), value))
    return value
