"""The software camera as a live one, in the recorder's child process. Its serial number names what goes wrong with it.

The SDK's pipeline and options are the real ones. Only what needs USB is stood in for: listing, resetting, and the
failure of a transfer. What is done to the camera is logged in the home folder.
"""

import itertools
import os
import threading
import time
from collections import Counter
from pathlib import Path

import cv2

from pumpire_studio.capture.camera import realsense
from pumpire_studio.capture.camera.guidance import Guide
from pumpire_studio.capture.sdk import rs
from tests.capture.footage import MISHAP_AT, Footage
from tests.capture.software_camera import SoftwareCamera
from tests.capture.tour import Tour

FAILED_TRANSFER = "get_xu(...). xioctl(UVCIOC_CTRL_QUERY) failed Last Error: Device or resource busy"
# The lowest, highest, step and default.
OPTIONS = {
    "color.enable_auto_exposure": (0, 1, 1, 1),
    "color.auto_exposure_priority": (0, 1, 1, 1),
    "color.exposure": (1, 10000, 1, 166),
    "color.gain": (0, 128, 1, 64),
    "color.sharpness": (0, 100, 1, 50),
    "depth.enable_auto_exposure": (0, 1, 1, 1),
    "depth.emitter_enabled": (0, 2, 1, 1),
    "depth.emitter_on_off": (0, 1, 1, 0),
    "depth.laser_power": (0, 360, 30, 150),
    "depth.visual_preset": (0, 5, 1, 0),
}
LEFT_BY_THE_VIEWER = {"depth.enable_auto_exposure": 0, "depth.emitter_on_off": 1, "color.sharpness": 100}


def open_camera(camera, cleanups):
    live = LiveCamera(camera)
    realsense.connected = lambda context: [(camera, live.software.device)]
    realsense._RESET_TAKES_S = 0.05
    if live.mishap in ("asleep", "dead"):
        realsense._FIRST_FRAME_PATIENCE_S = 1
    if live.mishap == "misguided":
        Guide.look = None
    threading.Thread(target=live.film, daemon=True).start()
    stream = realsense.open_camera(camera, cleanups)
    if live.mishap == "fussy":
        apply, allowance = stream.apply, iter(range(2))
        stream.apply = lambda settings: (next(allowance), apply(settings))
    return stream


def log(event):
    with (Path.home() / "camera.log").open("a") as file:
        print(event, file=file)


class LiveCamera:
    def __init__(self, camera):
        self.mishap, self.was_reset = camera.serial, False
        if self.mishap == "tour":
            self.footage = Tour(camera.size)
            self.software = self.footage.camera
        else:
            self.footage = Footage(camera.size)
            self.software = SoftwareCamera(camera.size, usb="2.1" if self.mishap == "usb2" else "3.2")
        for name, values in OPTIONS.items():
            sensor, option = self.option(name)
            span = rs.option_range()
            span.min, span.max, span.step, span.default = values
            sensor.add_option(option, span, True)
        self.software.depth.sensor.add_read_only_option(rs.option.stereo_baseline, 95 if self.mishap == "D455" else 50)
        for name, value in {**LEFT_BY_THE_VIEWER, "color.gain": 0}.items():
            rs.options.set_option(*self.option(name), value)
        if self.mishap == "busy":
            self.software.color.sensor.open(self.software.color.profile)
            self.software.color.sensor.start(lambda frame: None)
        self._get, self._set, self._stop = rs.options.get_option, rs.options.set_option, rs.pipeline.stop
        self._transfers = Counter()
        rs.options.get_option = lambda sensor, option: self.transfer(self._get, sensor, option)
        rs.options.set_option = lambda sensor, option, value: self.transfer(self._set, sensor, option, value)
        rs.pipeline.stop = lambda pipeline: self.stop(pipeline)
        rs.device.hardware_reset = lambda device: self.reset()

    def option(self, name):
        stream, option = name.split(".")
        return getattr(self.software, stream).sensor, getattr(rs.option, option)

    def transfer(self, send, sensor, option, *value):
        self._transfers[len(value)] += 1
        fails = {
            "flaky": self._transfers[len(value)] % 5 == 0,
            "unreadable": not value and option in (rs.option.laser_power, rs.option.stereo_baseline),
            "no preset": value and option == rs.option.visual_preset,
            "deaf": value and option == rs.option.laser_power,
        }
        if fails.get(self.mishap):
            raise RuntimeError(FAILED_TRANSFER)
        return send(sensor, option, *value)

    def stop(self, pipeline):
        if self.mishap == "unstoppable":
            threading.Event().wait()
        self._stop(pipeline)
        log("stopped")

    def reset(self):
        self.was_reset = True
        log("reset")

    def color(self, number):
        image = self.footage.color(number)
        if self.mishap != "dim" or self._get(*self.option("color.enable_auto_exposure")):
            return image
        exposure, gain = (self._get(*self.option(name)) for name in ("color.exposure", "color.gain"))
        return cv2.convertScaleAbs(image, alpha=exposure / 1000 * 2 ** (gain / 32))

    def film(self):
        mishap, streams = self.mishap, (self.software.color, self.software.depth)
        while mishap == "asleep" and not self.was_reset:
            time.sleep(0.01)
        while mishap == "dead" or not all(stream.sensor.get_active_streams() for stream in streams):
            time.sleep(0.01)
        began = time.monotonic()
        for number in itertools.count(1):
            time.sleep(max(began + number / 30 - time.monotonic(), 0))
            if number == MISHAP_AT and mishap == "unplugged":
                return
            if number == MISHAP_AT and mishap == "crash":
                os.abort()
            time_ms = (1e12 if mishap == "new clock" and number > 8 else 5000) + number * 1000 / 30
            if mishap != "lossy" or number % 10 != 0:
                self.software.color.push(self.color(number), number, time_ms)
            if mishap != "lossy" or number % 10 != 5:
                self.software.depth.push(self.footage.depth(number), number + 77, time_ms + 3)
