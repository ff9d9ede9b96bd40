"""A `.bag`, `.db3` or `.mcap` file as a source, whether the RealSense SDK or the ROS wrapper wrote it."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from pumpire_studio.capture.importers.bags.ros_wrapper import damage_reported, open_wrapper
from pumpire_studio.capture.importers.calibration.settling import Answers, Calibration, CalibrationNeeded
from pumpire_studio.capture.importers.source import Source, next_message
from pumpire_studio.capture.isolation import IsolatedJob
from pumpire_studio.capture.pairing import STREAMS
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Frame

_SDK_IMAGES = re.compile(r"/device_\d+/sensor_\d+/(Color|Depth)_\d+/image/data")
_EXTRINSICS = "float64[9] rotation\nfloat64[3] translation"  # ROS 2 up to Humble stores no definitions in a bag


class _QuotedPath(type(Path())):  # type: ignore[misc]
    """`rosbags` formats a path straight into SQLite's URI, where a # or a % would name another file."""

    def __format__(self, spec: str) -> str:
        return quote(bytes(self), safe="/\\: ")


@contextmanager
def open_bag(path: Path, answers: Answers, waiting: Callable[[], object]) -> Iterator[Source]:
    """`waiting` is called while nothing arrives, and may raise to give up."""
    with ExitStack() as stack:
        readable = stack.enter_context(_with_lower_case_suffix(path))
        with damage_reported(path):
            types = get_typestore(Stores.ROS2_HUMBLE)
            types.register(get_types_from_msg(_EXTRINSICS, "realsense2_camera_msgs/msg/Extrinsics"))
            reader = stack.enter_context(AnyReader([_QuotedPath(readable)], default_typestore=types))
        # The SDK opens some of the wrapper's files too, but takes their depth for colour.
        if "/file_version" not in reader.topics:
            yield stack.enter_context(open_wrapper(reader, path, answers, waiting))
            return
        counts = dict.fromkeys(STREAMS, 0)
        for connection in reader.connections:
            if images := _SDK_IMAGES.match(connection.topic):
                counts["color" if images[1] == "Color" else "depth"] += connection.msgcount
        for stream, word in zip(STREAMS, ("colour", "depth"), strict=True):
            if not counts[stream]:
                raise PumpireError(f"{path} holds no {word} frames, and a scene needs both colour and depth.")
        job = "pumpire_studio.capture.importers.bags.playback:send_frames"
        child = stack.enter_context(IsolatedJob(job, readable, str(path), answers.depth_scale, sum(counts.values())))
        yield _sdk_source(child, path, answers, min(counts.values()), waiting)


def _sdk_source(child: IsolatedJob, path: Path, answers: Answers, count: int, waiting: Callable[[], object]) -> Source:
    receive = partial(next_message, child, f"read {path}", waiting)

    def frames() -> Iterator[Frame]:
        while isinstance(message := receive(), Frame):
            yield message
        notes.extend(message)

    if not (own := receive()):
        raise CalibrationNeeded({"depth_scale": f"{path} does not state its depth unit"})
    notes: list[str] = []
    stated = own.intrinsics.model_dump() | {"distortion": own.distortion, "depth_scale": own.depth_scale}
    info = Calibration(path, answers, stated).describe(own.size, own.device)
    return Source(info, frames(), count, notes)


@contextmanager
def _with_lower_case_suffix(path: Path) -> Iterator[Path]:
    """Both readers choose a format by the exact suffix."""
    if path.is_dir() or path.suffix.islower():
        yield path
        return
    if sys.platform == "win32":  # it ignores case, and most of its accounts may not link
        yield path.with_suffix(path.suffix.lower())
        return
    with tempfile.TemporaryDirectory() as folder:
        (link := Path(folder, f"recording{path.suffix.lower()}")).symlink_to(path.resolve())
        yield link
