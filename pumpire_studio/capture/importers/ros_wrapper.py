"""Recordings of the RealSense ROS wrapper's topics, read through `rosbags`."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection

from pumpire_studio.capture.importers.calibration import Calibration, CalibrationOverride, Size, lens_from_entries
from pumpire_studio.capture.importers.source import Source
from pumpire_studio.capture.pairing import Pairer, usual_period
from pumpire_studio.capture.pixels import check_size, decode_color, decode_depth, to_rgb
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, Frame

_COLOR_TOPIC = re.compile(r"((?:.*/)?)color/image_(?:rect_)?raw(?:/compressed)?")
_DEPTH_TOPIC = "aligned_depth_to_color/image_raw"
_MILLIMETRES = 0.001  # the wrapper converts every camera's depth to these
_COMPRESSED_DEPTH_HEADER = 12
_SAMPLED_FOR_RATE = 20
_DISTORTION_DOUBT = (
    "The colour lens distorts, which the wrapper may have ignored when it aligned depth; "
    "near the corners, depth can then lie several pixels off."
)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """`rosbags` lets through whatever its parsers and decompressors raise on a damaged file."""
    try:
        yield
    except (PumpireError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).removesuffix(".")[:200] or type(error).__name__
        raise PumpireError(
            f"{path} is truncated or damaged ({cause}); copy it again or, if its recorder was cut off, repair it "
            "with `rosbag reindex` (.bag), `sqlite3 .recover` (.db3) or `mcap recover`."
        ) from None


def wrapper_source(reader: AnyReader, path: Path, override: CalibrationOverride) -> Source:
    color, depth, camera_info = _find_topics(reader, path)

    def messages(*topics: list[Connection]) -> Iterator[tuple[bool, Any]]:
        """Each with whether it is colour."""
        with damage_reported(path):
            for connection, _, raw in reader.messages([connection for topic in topics for connection in topic]):
                yield connection.topic == color[0].topic, reader.deserialize(raw, connection.msgtype)

    def frames() -> Iterator[Frame]:
        samples = (itertools.islice(messages(topic), _SAMPLED_FOR_RATE) for topic in (color, depth))
        pairer: Pairer[Any] = Pairer(usual_period(*([_time(image) for _, image in sample] for sample in samples)))
        for is_color, image in messages(color, depth):
            if pair := pairer.add("color" if is_color else "depth", _time(image), image):
                with damage_reported(path):
                    frame = Frame(_color(pair[1], path), _depth(pair[2], path), pair[0])
                yield frame
        notes.extend(pairer.conclude(path))

    with damage_reported(path):
        height, width = _color(next(messages(color))[1], path).shape[:2]
        own = Calibration(depth_scale=_MILLIMETRES)
        if camera_info and override.intrinsics is None:
            own = _calibration(next(messages(camera_info))[1], (width, height), path)
    notes = [_DISTORTION_DOUBT] if own.distortion else []
    count = min(sum(connection.msgcount for connection in topic) for topic in (color, depth))
    return Source(override.describe(path, (width, height), own, Device(name="ROS recording")), frames(), count, notes)


def _find_topics(reader: AnyReader, path: Path) -> tuple[list[Connection], list[Connection], list[Connection]]:
    """Colour, aligned depth and the colour camera's info. Raw images are preferred to compressed ones."""
    topics = {name: topic.connections for name, topic in sorted(reader.topics.items()) if topic.msgcount}
    colors = [match for name in topics if (match := _COLOR_TOPIC.fullmatch(name))]
    if not colors:
        raise PumpireError(f"{path} holds no colour frames: none of its topics ends in color/image_raw.")
    prefixes = sorted({match[1] for match in colors})
    if len(prefixes) > 1:
        raise PumpireError(f"{path} holds several cameras ({', '.join(prefixes)}); filter it down to one.")
    depth_topic = prefixes[0] + _DEPTH_TOPIC
    if not (depth := topics.get(depth_topic) or topics.get(f"{depth_topic}/compressedDepth")):
        raise PumpireError(
            f"{path} holds no depth aligned to colour; record {depth_topic}, which the wrapper publishes "
            "when launched with align_depth.enable:=true."
        )
    infos = (topics.get(f"{prefixes[0]}{stream}/camera_info") for stream in ("color", "aligned_depth_to_color"))
    return topics[colors[0][0]], depth, next(filter(None, infos), [])


def _time(image: Any) -> float:
    return image.header.stamp.sec + image.header.stamp.nanosec * 1e-9


def _calibration(camera_info: Any, size: Size, path: Path) -> Calibration:
    """ROS 1 names the matrix and the distortion K and D, and ROS 2 k and d."""
    entries = {name.lower(): value for name, value in vars(camera_info).items()}
    lens = lens_from_entries(entries, size, path) if any(entries["k"]) else Calibration()
    return Calibration(lens.intrinsics, lens.distortion, _MILLIMETRES)


def _rows(image: Any, path: Path) -> np.ndarray:
    check_size(image.width, image.height, f"An image in {path}")
    return image.data.reshape(image.height, image.step)


def _color(image: Any, path: Path) -> np.ndarray:
    if not hasattr(image, "encoding"):
        return decode_color(image.data.tobytes(), f"A colour image in {path}")
    return to_rgb(_rows(image, path), image.width, image.encoding.lower())


def _depth(image: Any, path: Path) -> np.ndarray:
    encoding = image.encoding if hasattr(image, "encoding") else image.format.partition(";")[0]
    if encoding not in ("16UC1", "mono16"):
        raise PumpireError(f"{path} holds depth as {encoding}; only the wrapper's own 16-bit millimetres can be read.")
    if not hasattr(image, "encoding"):
        return decode_depth(image.data[_COMPRESSED_DEPTH_HEADER:].tobytes(), f"A depth image in {path}")
    return _rows(image, path)[:, : 2 * image.width].view(">u2" if image.is_bigendian else "<u2").astype(np.uint16)
