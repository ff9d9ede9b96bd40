"""Finding RealSense cameras, and saying why one cannot record. Runs in a child process."""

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
_KNOWN_FAILURES = {
    "busy|already (opened|streaming)|is streaming|in use|be locked|lack of hardware resources|0xc00d3704": _BUSY,
    "permission|access.*denied|RS2_USB_STATUS_ACCESS|0x80070005": _NO_PERMISSION,
    "power state": "The camera cannot be claimed; close other programs that use it and, on Linux, add its udev rules.",
    "resolve requests": "The camera offers no 1280×720 colour and depth at 30 fps; it must be a D400 model on USB 3.",
    "disconnected|no such device|no device|didn't arrive": UNPLUGGED,
}


@contextmanager
def failures_explained() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        text = " ".join(str(error).split())
        known = (advice for pattern, advice in _KNOWN_FAILURES.items() if re.search(pattern, text, re.IGNORECASE))
        raise PumpireError(next(known, f"The camera failed ({text}); plug it in again and retry.")) from None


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


def unreachable_cameras(usb_devices: Path) -> list[Camera]:
    """On Linux the SDK silently skips a camera that it may not open, but the kernel still lists it."""
    names = []
    for product in usb_devices.glob("*/product"):
        with suppress(OSError):
            names.append(product.read_text(errors="replace").strip())
    return [Camera(name, problem=_NO_PERMISSION) for name in names if "RealSense" in name]
