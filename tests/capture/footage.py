"""What the software camera films: simulated frames, each stamped with its number."""

import numpy as np

from pumpire_studio.capture.camera.devices import Camera
from pumpire_studio.simulation.simulator import SimulatedClip

SMALL = (160, 96)
MISHAP_AT = 55


def software_camera(mishap="steady", size=SMALL):
    return Camera("Software D435", mishap, size=size, opener="tests.capture.live_camera:open_camera")


def wait_for(recorder, condition):
    while not ((status := recorder.poll(0.1)) and condition(status)):
        assert not recorder.ended, recorder.fault
    return status


class Footage:
    def __init__(self, size):
        self._frames = list(SimulatedClip("plain", 1, 3, *size))

    def frame(self, number):
        return self._frames[number % 3]

    def color(self, number):
        image = self.frame(number).color.copy()
        image[0, 0] = image[-1, -1] = list(number.to_bytes(3))
        return image

    def depth(self, number):
        return self.frame(number).depth

    def numbers_in(self, recording):
        """Each recorded frame's stamp, or None where its colour is not bit for bit what was filmed."""
        images = (recording.original(number).color for number in recording.numbers)
        stamped = ((int.from_bytes(image[0, 0].tobytes()), image) for image in images)
        return [stamp if np.array_equal(image, self.color(stamp)) else None for stamp, image in stamped]
