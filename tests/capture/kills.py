"""Killing a recording in mid-flight."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_RECORD = """
from pumpire_studio.capture.camera.recorder import record_scene
from tests.capture.footage import software_camera
record_scene({folder!r}, software_camera(size={size}), progress=lambda stage, done, total: print(done, flush=True))
"""


class Killed(NamedTuple):
    reported: int
    """The frame count last shown to the user."""
    filmed: int
    """The frames that the camera delivered between the scene's appearing and the kill."""


def record_and_kill(folder, size, delay_s, whole_group):
    """Kill the program `delay_s` after its scene has appeared: alone, or together with its camera process."""
    command = [sys.executable, "-c", _RECORD.format(folder=str(folder), size=size)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, process_group=0) as program:
        while not folder.exists():
            assert program.poll() is None
            time.sleep(0.002)
        began = time.monotonic()
        time.sleep(delay_s)
        (os.killpg if whole_group else os.kill)(program.pid, signal.SIGKILL)
        filmed = round(30 * (time.monotonic() - began))
        return Killed(max(map(int, program.stdout.read().split()), default=0), filmed)
