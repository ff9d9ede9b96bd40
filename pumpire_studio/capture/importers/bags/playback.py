"""Reading a file of the SDK or the Viewer, in a child process.

`rs.pipeline` loses a file's first frames and repeats stale ones, so this listens to the sensors themselves.
"""

import os
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pumpire_studio.capture.aligning import FrameAssembler
from pumpire_studio.capture.isolation import Link
from pumpire_studio.capture.sdk import RawImage, depth_unit, offline_context, rs
from pumpire_studio.core.errors import PumpireError

_READ_AHEAD = 6


def send_frames(link: Link, path: Path, name: str, depth_scale: float | None, images: int) -> None:
    """Send the recording's info, each frame, and last the notes. Without any depth unit, send only False.

    `images` is how many the file's index lists.
    """
    os.chdir(path.parent)  # on Windows, the SDK cannot open a path with an accent in it
    try:
        context = offline_context()
        device = context.load_device(path.name)
        color, depth = (_only_stream(device, kind, name) for kind in (rs.stream.color, rs.stream.depth))
        if depth[1].format() != rs.format.z16:
            raise PumpireError(f"{name} holds depth as {depth[1].format().name}; record it as Z16.")
        if not (depth_scale := depth_scale or depth_unit(device)):
            link.send(False)
            return
        assembler = FrameAssembler(device, color[1], depth[1], depth_scale)
        link.send(assembler.info)
        for image in _play(device, color, depth):
            images -= 1
            if frame := assembler.add(image):
                link.send(frame)
        if images > 0:  # the SDK meets damage by stopping, as if at the end
            raise PumpireError(f"{name} is damaged: {images} of its images cannot be read.")
        link.send(assembler.pairer.conclude(name))
    except RuntimeError as error:
        raise PumpireError(f"The RealSense SDK cannot read {name} ({' '.join(str(error).split())}).") from None


def _only_stream(device: Any, kind: Any, name: str) -> tuple[int, Any]:
    """Its sensor's index, and its profile."""
    found = [
        (index, profile.as_video_stream_profile())
        for index, sensor in enumerate(device.query_sensors())
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == kind
    ]
    word = "colour" if kind == rs.stream.color else "depth"
    if not found:
        raise PumpireError(f"{name} holds no {word} stream, and a scene needs both colour and depth.")
    if len({(profile.width(), profile.height(), profile.format()) for _, profile in found}) > 1:
        raise PumpireError(f"{name} holds several {word} streams; record it again without changing the resolution.")
    return found[0]


def _play(device: Any, *streams: tuple[int, Any]) -> Iterator[RawImage]:
    playback = device.as_playback()
    playback.set_real_time(False)
    images: queue.Queue[RawImage] = queue.Queue()
    room, resumed = threading.Semaphore(_READ_AHEAD), threading.Event()

    def arrived(frame: Any) -> None:
        images.put(RawImage.of(frame))
        if resumed.is_set():  # to wait any earlier would deadlock `resume`
            room.acquire()

    sensors = device.query_sensors()
    used = {index for index, _ in streams}  # a D405 has both streams on one sensor
    for index in used:
        sensors[index].open([profile for owner, profile in streams if owner == index])
    playback.pause()
    for index in used:
        sensors[index].start(arrived)
    playback.resume()
    resumed.set()
    while True:
        stopped = playback.current_status() == rs.playback_status.stopped
        with suppress(queue.Empty):
            yield images.get(timeout=0.02)
            room.release()
            continue
        if stopped:
            return
