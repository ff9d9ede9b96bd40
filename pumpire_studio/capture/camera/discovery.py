"""Finding RealSense cameras, and saying why one cannot record. Runs in a child process."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pumpire_studio.capture.camera.devices import Camera
from pumpire_studio.capture.isolation import Link
from pumpire_studio.capture.sdk import device_text, offline_context, rs
from pumpire_studio.core.errors import PumpireError

UNPLUGGED = "The camera was unplugged, or stopped sending frames; check its cable."
_USB_2 = "The camera is on USB 2, which is too slow; plug it firmly into a USB 3 port, with a USB 3 cable and no hub."
_BUSY = "The camera is busy; close the RealSense Viewer, or whichever other program is using it."
_NO_PERMISSION = (
    "There is no permission to use the camera; on Linux install librealsense's udev rules (99-realsense-libusb.rules) "
    "and plug it in again, and on Windows allow camera access in the privacy settings."
)
_FAILED_TRANSFER = (
    "A command to the camera was lost on USB; plug it in again, straight into the computer, or try another cable."
)
_UNSUPPORTED = "The RealSense SDK no longer supports this model; recording needs a D400 camera, such as a D435."
_UNRECOGNISED = "The RealSense SDK does not recognise the camera; plug it in again, or upgrade pyrealsense2."
# The first match counts: a failed transfer says "busy" too, with no other program running.
_KNOWN_FAILURES = {
    "disconnected|no such device|no device|didn't arrive": UNPLUGGED,
    "permission|access.*denied|RS2_USB_STATUS_ACCESS|0x80070005": _NO_PERMISSION,
    "[gs]et_[xp]u|UVCIOC_CTRL|UVC_GET|VIDIOC_[GS]_(EXT_)?CTRL|control_transfer|0x8007001f": _FAILED_TRANSFER,
    "busy|already (opened|streaming)|is streaming|in use|be locked|lack of hardware resources|0xc00d3704": _BUSY,
    "power state": "The camera cannot be claimed; close other programs that use it and, on Linux, add its udev rules.",
    "resolve requests": "The camera offers no 1280×720 colour and depth at 30 fps; it must be a D400 model on USB 3.",
}


class Unresponsive(PumpireError):
    """A fault that resetting the camera may mend."""


@contextmanager
def failures_explained() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        text = " ".join(str(error).split())
        known = (advice for pattern, advice in _KNOWN_FAILURES.items() if re.search(pattern, text, re.IGNORECASE))
        advice = next(known, f"The camera failed ({text}); plug it in again and retry.")
        raise (Unresponsive if advice == _FAILED_TRANSFER else PumpireError)(advice) from None


def describe_camera(device: Any) -> Camera:
    on_usb_2 = (device_text(device, "usb_type_descriptor") or "").startswith("2")
    name = device_text(device, "name") or "RealSense"
    return Camera(name, device_text(device, "serial_number"), _USB_2 if on_usb_2 else None)


def watch_cameras(link: Link) -> None:
    """Send the list of cameras, now and at each change. Asking more often could disturb one that is streaming."""
    changed = threading.Event()
    with failures_explained():
        context = offline_context()
        context.set_devices_changed_callback(lambda _: changed.set())
        while True:
            link.send([camera for camera, _ in connected(context)] or unreachable_cameras(Path("/sys/bus/usb/devices")))
            changed.wait()
            changed.clear()


def connected(context: Any) -> list[tuple[Camera, Any]]:
    """Each camera with its SDK device, which is None if it could not be opened."""
    devices = context.query_devices(int(rs.product_line.any_intel))  # not the laptop's webcam
    found: list[tuple[Camera, Any]] = []
    for index in range(len(devices)):
        try:
            with failures_explained():
                found.append((describe_camera(device := devices[index]), device))
        except PumpireError as error:
            found.append((Camera("RealSense", problem=str(error)), None))
    return found


def unreachable_cameras(usb_devices: Path, nodes: Path = Path("/dev")) -> list[Camera]:
    """On Linux the SDK silently skips a camera that it does not know or may not open, but the kernel lists it."""
    cameras = []
    for product in usb_devices.glob("*/product"):
        with suppress(OSError):  # unplugged meanwhile
            if "RealSense" in (name := product.read_text(errors="replace").strip()):
                videos = [nodes / video.name for video in product.parent.glob("*/video4linux/*")]
                cameras.append(Camera(name, problem=_why_unreachable(name, videos)))
    return cameras


def _why_unreachable(name: str, videos: list[Path]) -> str:
    if re.search(r"[FRT]2\d\d|[SZ]R3\d\d|\bL?5[13]5\b", name):  # the F200, R200, T265, SR300, L515 and their kin
        return _UNSUPPORTED
    return _UNRECOGNISED if videos and all(os.access(video, os.R_OK | os.W_OK) for video in videos) else _NO_PERMISSION
