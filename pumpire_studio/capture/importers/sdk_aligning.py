"""Aligning depth from plain calibration, in a child process."""

import cv2
import numpy as np

from pumpire_studio.capture.aligning import Aligner
from pumpire_studio.capture.importers.calibration.lenses import Lens
from pumpire_studio.capture.isolation import Link

_SDK_BATCH = 8  # its x86 code takes so many pixels at a time


def align_each(link: Link, color: Lens, depth: Lens, depth_to_color: np.ndarray, depth_scale: float) -> None:
    """Send True once ready, and then answer each depth image with its aligned one."""
    pinhole = depth.intrinsics
    size = (pinhole.width + -pinhole.width % _SDK_BATCH, pinhole.height)
    aligner = Aligner.from_calibration(
        pinhole.but(width=size[0]), color.intrinsics, color.distortion, depth_to_color, depth_scale
    )
    distortion = np.array(depth.distortion or (0.0,) * 4)
    sources = cv2.initUndistortRectifyMap(pinhole.matrix, distortion, np.eye(3), pinhole.matrix, size, cv2.CV_32FC1)
    link.send(True)
    while True:
        link.send(aligner.align(cv2.remap(link.orders.get(), *sources, cv2.INTER_NEAREST)))
