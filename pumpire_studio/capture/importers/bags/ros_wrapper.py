"""Recordings of the RealSense ROS wrapper's topics, read through `rosbags`."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader

from pumpire_studio.capture.importers.bags.depth_pose import depth_to_color, pose_between
from pumpire_studio.capture.importers.calibration.settling import Answers, Calibration, CalibrationNeeded
from pumpire_studio.capture.importers.registration import DepthCamera, aligned
from pumpire_studio.capture.importers.source import Source
from pumpire_studio.capture.pairing import Pairer, usual_period
from pumpire_studio.capture.pixels import check_size, decode_color, decode_depth, to_rgb
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scenes.recording import Device, Frame

_COLOR_TOPIC = re.compile(r"((?:.*/)?)color/image_(?:rect_)?raw(?:/compressed)?")
_ALIGNED_TOPIC = "aligned_depth_to_color/image_raw"
_UNALIGNED_TOPIC = "depth/image_rect_raw"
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
    except PumpireError, PermissionError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).removesuffix(".")[:200] or type(error).__name__
        raise PumpireError(
            f"{path} is truncated or damaged ({cause}); copy it again or, if its recorder was cut off, repair it "
            "with `rosbag reindex` (.bag), `sqlite3 .recover` (.db3) or `mcap recover`."
        ) from None


@dataclass(frozen=True)
class _Topics:
    """One camera's. Raw images are preferred to compressed ones, and aligned depth to unaligned."""

    prefix: str
    color: str
    depth: str

    @classmethod
    def among(cls, names: list[str], path: Path) -> _Topics:
        found = f"its topics are {', '.join(names[:12]) or 'all empty'}{', ...' * (len(names) > 12)}"
        if not (colors := [match for name in names if (match := _COLOR_TOPIC.fullmatch(name))]):
            raise PumpireError(f"{path} holds no colour frames under color/image_raw; {found}.")
        prefix, *others = prefixes = sorted({match[1] for match in colors})
        if others:
            raise PumpireError(f"{path} holds several cameras ({', '.join(prefixes)}); import a copy with only one.")
        depths = (
            prefix + name + way for name in (_ALIGNED_TOPIC, _UNALIGNED_TOPIC) for way in ("", "/compressedDepth")
        )
        if not (depth := next((name for name in depths if name in names), None)):
            raise PumpireError(f"{path} holds no depth frames under {_UNALIGNED_TOPIC} or {_ALIGNED_TOPIC}; {found}.")
        return cls(prefix, colors[0][0], depth)


class _Bag:
    def __init__(self, reader: AnyReader, path: Path) -> None:
        self._reader, self.path = reader, path
        self.counts = {name: topic.msgcount for name, topic in sorted(reader.topics.items()) if topic.msgcount}
        self.topics = _Topics.among(list(self.counts), path)

    def messages(self, *topics: str) -> Iterator[tuple[str, Any]]:
        if connections := [connection for connection in self._reader.connections if connection.topic in topics]:
            with damage_reported(self.path):
                for connection, _, raw in self._reader.messages(connections):
                    yield connection.topic, self._reader.deserialize(raw, connection.msgtype)

    def first(self, topic: str) -> Any:
        """Of one of the camera's topics; None if it was not recorded."""
        return next((message for _, message in self.messages(self.topics.prefix + topic)), None)

    def lens(self, *streams: str) -> dict[str, Any]:
        """ROS 1 names the matrix and the distortion K and D, and ROS 2 k and d. Uncalibrated, K is all zeros."""
        info = next(filter(None, (self.first(f"{stream}/camera_info") for stream in streams)), None)
        fields = {name.lower(): value for name, value in vars(info).items()} if info else {}
        wanted = ("width", "height", "k", "d", "distortion_model")
        return {name: fields[name] for name in wanted} if any(fields.get("k", ())) else {}

    def frames(self, notes: list[str]) -> Iterator[Frame]:
        streams = self.topics.color, self.topics.depth
        samples = (itertools.islice(self.messages(topic), _SAMPLED_FOR_RATE) for topic in streams)
        pairer: Pairer[Any] = Pairer(usual_period(*([_time(image) for _, image in sample] for sample in samples)))
        latest: dict[str, float] = {}
        repeats = 0
        for topic, image in self.messages(*streams):
            repeats += latest.get(topic) == _time(image)
            latest[topic] = _time(image)
            if pair := pairer.add("color" if topic == self.topics.color else "depth", _time(image), image):
                with damage_reported(self.path):
                    frame = Frame(_color(pair[1], self.path), _depth(pair[2], self.path), pair[0])
                yield frame
        notes.extend(pairer.conclude(self.path))
        if repeats:
            notes.append(f"Left out for bearing the same time as the image before: {repeats} images.")


@contextmanager
def open_wrapper(reader: AnyReader, path: Path, answers: Answers, waiting: Callable[[], object]) -> Iterator[Source]:
    bag = _Bag(reader, path)
    with damage_reported(path):
        color, depth = (next(bag.messages(topic))[1] for topic in (bag.topics.color, bag.topics.depth))
        size, depth_size = _color(color, path).shape[1::-1], _depth(depth, path).shape[::-1]
    is_aligned = _ALIGNED_TOPIC in bag.topics.depth
    stated: dict[str, object] = {"color": bag.lens("color", "aligned_depth_to_color"), "depth_scale": _MILLIMETRES}
    notes: list[str] = []
    if not is_aligned:
        with damage_reported(path):
            transforms = [each for _, message in bag.messages("/tf_static") for each in message.transforms]
            from_tf = pose_between(depth.header.frame_id, color.header.frame_id, transforms)
            pose, notes = depth_to_color(bag.first("extrinsics/depth_to_color"), from_tf)
        stated |= {"depth": bag.lens("depth"), "depth_to_color": pose}
    calibration = Calibration(path, answers, stated)
    count = min(bag.counts[bag.topics.color], bag.counts[bag.topics.depth])
    source = Source(calibration.describe(size, Device(name="ROS recording")), bag.frames(notes), count, notes)
    if is_aligned:
        notes += [_DISTORTION_DOUBT] if source.info.distortion else []
        yield source
        return
    lens, pose = calibration.depth_lens(depth_size), calibration.depth_to_color()
    if lens is None or pose is None:
        lacking = "depth/camera_info" if lens is None else "extrinsics/depth_to_color or /tf_static"
        raise CalibrationNeeded({"depth_camera": f"{path} holds unaligned depth, and no {lacking} to align it by"})
    with aligned(source, DepthCamera(lens, pose), waiting) as source:
        yield source


def _time(image: Any) -> float:
    return image.header.stamp.sec + image.header.stamp.nanosec * 1e-9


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
