"""A short test of everything that recording depends on, worded for a bug report."""

import os
import platform
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from pumpire_studio.capture.camera.devices import DEFAULT_FRAMES, FPS, NO_CAMERA, Camera, Settings, list_cameras
from pumpire_studio.capture.camera.guidance import DARKEST_LEVEL
from pumpire_studio.capture.camera.recorder import STARTING_PATIENCE_S
from pumpire_studio.capture.camera.streaming import Meter, open_stream
from pumpire_studio.capture.isolation import CLEANUP_PATIENCE_S, IsolatedJob, Link
from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.scenes.recording import Frame, RecordingInfo, frame_bytes, frames_that_fit

_TEST_FRAMES = 2 * FPS
_SIZE = Camera.size
_FRAME_BYTES = frame_bytes(_SIZE)
_LEAST_DEPTH_SHARE = 0.5
_DEPTH_STEP = 0.05  # between neighbours, as a share of the depth
_FEWEST_EDGE_PIXELS = 100
_FARTHEST_SHIFT, _ALLOWED_SHIFT = 0.04, 0.008  # of the width; stereo fattens near things by about the second
_CLEAR_PEAK = 1.5

Verdict = Literal["ok", "warning", "FAILED", "not run"]


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    text: str

    def __str__(self) -> str:
        return f"{self.verdict:8} {self.subject:11} {self.text}"


def examine(folder: Path, cameras: list[Camera] | None = None) -> Iterator[Finding]:
    """By default, every camera that is plugged in. No finding holds a path, a serial number or an image."""
    yield Finding("Software", "ok", _versions())
    try:
        cameras = list_cameras() if cameras is None else cameras
        if not cameras:
            raise PumpireError(NO_CAMERA)
    except PumpireError as error:
        cameras = []
        yield from _camera_failed(str(error))
    for camera in cameras:
        yield from _examine_apart(camera)
    yield _disk(folder)


def _versions() -> str:
    installed = {
        name: next(iter(metadata.distributions(name=name)), None) for name in ("pumpire-studio", "pyrealsense2")
    }
    versions = [f"{name} {found.version if found else 'not installed'}" for name, found in installed.items()]
    system = f"{platform.system()} {platform.release()} on {platform.machine()}, {os.cpu_count()} cores"
    return ", ".join([*versions, f"Python {platform.python_version()}", system])


def _examine_apart(camera: Camera) -> Iterator[Finding]:
    try:
        if camera.problem:
            raise PumpireError(camera.problem)
        child = IsolatedJob(f"{__name__}:examine_camera", camera)
        try:
            findings = child.receive(STARTING_PATIENCE_S)
        finally:
            child.close(CLEANUP_PATIENCE_S)
        if not findings:
            raise PumpireError("Its software stopped answering; plug the camera in again.")
        yield from findings
    except PumpireError as error:
        yield from _camera_failed(f"{camera.name}: {error}", camera.serial)


def _camera_failed(why: str, serial: str | None = None) -> Iterator[Finding]:
    yield Finding("Camera", "FAILED", _anonymous(why, serial))
    for subject in ("USB", "Settings", "Frame rate", "Light", "Depth", "Alignment"):
        yield Finding(subject, "not run", "")


def _anonymous(message: str, serial: str | None = None) -> str:
    """The SDK's and Python's own words may name files, and a folder's name may hold spaces."""
    message = re.sub(r"(?<![\w/])(?:[A-Za-z]:\\|\\\\|/(?!dev/))(?:[^/\\\n'\"]*[/\\])*[^\s'\")]*", "<path>", message)
    return message.replace(serial, "<serial>") if serial else message


def examine_camera(link: Link, camera: Camera) -> None:
    """In a child process."""
    stream = open_stream(link, camera, Settings())
    for _ in range(stream.warm_up_frames):
        stream.read()
    info, meter, samples = stream.describe(), Meter(), []
    stream.begin(DEFAULT_FRAMES)
    began = time.thread_time()
    for number in range(_TEST_FRAMES):
        meter.count(frame := stream.read())
        if number % (_TEST_FRAMES // 4) == 0:
            samples.append(frame)
    work_ms = 1000 * (time.thread_time() - began) / _TEST_FRAMES
    steady = meter.fps > 0.9 * FPS and not meter.dropped
    rate = f"{meter.fps:.1f} fps, {meter.dropped} dropped in {_TEST_FRAMES}, {work_ms:.0f} ms of work each"
    link.send(
        [
            *_description(info, stream.least_range_m),
            _judged("Frame rate", rate, steady, "close other programs, or try another port and cable"),
            *_images(samples),
            alignment(samples),
        ]
    )


def _judged(subject: str, text: str, good: bool, remedy: str) -> Finding:
    return Finding(subject, "ok", text) if good else Finding(subject, "warning", f"{text}; {remedy}")


def _description(info: RecordingInfo, least_range_m: float) -> Iterator[Finding]:
    device, settings = info.device, dict(info.device.settings)
    depth = f"depth in units of {info.depth_scale * 1000:g} mm, from {least_range_m:.2f} m"
    model = f"{device.name}, firmware {device.firmware or 'unknown'}, {info.size[0]}×{info.size[1]}, {depth}"
    yield _judged("Camera", model, not settings.pop("was_reset", False), "it answered only after a reset")
    usb = settings.pop("usb", None)
    yield Finding("USB", "ok", str(usb)) if usb else Finding("USB", "not run", "the camera does not say")
    listed = ", ".join(
        f"{name}={f'{value:g}' if isinstance(value, float) else value}" for name, value in settings.items()
    )
    finding = _judged("Settings", listed, None not in settings.values(), "None could not be read")
    if "system_time" in settings.values():
        remedy = "frames are timed by their arrival: turn on the camera's metadata, as the manual says"
        finding = replace(finding, verdict="warning", text=f"{finding.text}; {remedy}")
    yield finding


def _images(frames: list[Frame]) -> Iterator[Finding]:
    level = np.mean([frame.color.mean() for frame in frames])
    yield _judged("Light", f"mean level {level:.0f} of 255", bool(level >= DARKEST_LEVEL), "add light")
    share = np.mean([frame.depth.astype(bool).mean() for frame in frames])
    yield _judged(
        "Depth", f"in {share:.0%} of the image", bool(share > _LEAST_DEPTH_SHARE), "face a wall, 1 to 2 m away"
    )


def alignment(frames: list[Frame]) -> Finding:
    """How far sideways, along the camera's baseline, the steps in depth lie from the edges in colour."""
    width = frames[0].depth.shape[1]
    reach = round(_FARTHEST_SHIFT * width)
    shifts, found = np.arange(-reach, reach + 1), []
    for frame in frames:
        smooth = cv2.GaussianBlur(frame.color, (0, 0), width / 640)
        edges = np.abs(cv2.Sobel(smooth, cv2.CV_32F, 1, 0)).max(axis=2)
        rows, columns = np.nonzero(frame.depth[:, reach:-reach])
        depths = frame.depth[rows, columns + reach].astype(np.float32)
        # Across the shadow beside a near thing, the edge is where that thing ends.
        steps = np.flatnonzero((np.abs(np.diff(np.log(depths))) > _DEPTH_STEP) & (np.diff(rows) == 0))
        nearer = steps + (depths[steps + 1] < depths[steps])
        found.append(edges[rows[nearer, None], columns[nearer, None] + reach + shifts])
    strengths = np.sqrt(np.concatenate(found))
    if len(strengths) < _FEWEST_EDGE_PIXELS:
        return Finding("Alignment", "not run", "no outline is in view; face some things in front of a wall")
    profile = strengths.mean(axis=0)
    if profile.max() <= _CLEAR_PEAK * profile.min():
        return Finding("Alignment", "warning", "depth's outlines match none in colour; try again, away from glass")
    shift = abs(shifts[profile.argmax()])
    text = f"depth's outlines lie {shift} px from colour's"
    return _judged("Alignment", text, shift <= _ALLOWED_SHIFT * width, "hold the camera still, or have it recalibrated")


def _disk(folder: Path) -> Finding:
    needed = _FRAME_BYTES * FPS / 1e6
    try:
        if (room := frames_that_fit(folder, _SIZE)) < DEFAULT_FRAMES:
            return Finding("Disk", "FAILED", f"room for {room} frames, and a scene has {DEFAULT_FRAMES}")
        frame = os.urandom(_FRAME_BYTES)  # zeros might be compressed
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            began = time.perf_counter()
            for _ in range(_TEST_FRAMES):
                file.write(frame)
            os.fsync(file.fileno())
            speed = _TEST_FRAMES * _FRAME_BYTES / 1e6 / (time.perf_counter() - began)
    except OSError as error:
        return Finding("Disk", "FAILED", error.strerror or _anonymous(explain(error)))
    text = f"{speed:.0f} MB/s where recording needs {needed:.0f}, and room for {room // DEFAULT_FRAMES} scenes"
    return _judged("Disk", text, speed >= needed, "a long take will drop frames, so use an internal SSD")
