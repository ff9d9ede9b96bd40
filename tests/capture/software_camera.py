"""A RealSense camera with no hardware, for the SDK's real pipeline, recorder and aligner."""

import threading
import time

import numpy as np

from pumpire_studio.capture.camera import discovery
from pumpire_studio.capture.sdk import SoftwareStream, offline_context, rs


def lens(width, height, focal_ratio, coefficients=(0, 0, 0, 0, 0)):
    made = rs.intrinsics()
    made.width, made.height, made.ppx, made.ppy = width, height, width / 2 + 1.25, height / 2 - 0.75
    made.fx, made.fy = width * focal_ratio, width * focal_ratio + 0.5
    made.model, made.coeffs = rs.distortion.inverse_brown_conrady, list(coefficients)
    return made


class SoftwareCamera:
    """Like a D435, its depth camera sees wider than its colour camera, from 15 mm beside it."""

    def __init__(
        self,
        size,
        depth_size=None,
        color_format="rgb8",
        rates=(30, 30),
        unit=0.001,
        usb="3.2",
        distortion=(),
        color_lens=None,
    ):
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.name, "Software D435")
        for field, text in {"serial_number": "0042", "firmware_version": "5.16", "usb_type_descriptor": usb}.items():
            self.device.register_info(getattr(rs.camera_info, field), text)
        depth_lens, color_lens = (
            lens(*(depth_size or size), 0.5),
            color_lens or lens(*size, 0.715, distortion or (0,) * 5),
        )
        self.depth = SoftwareStream(self.device, rs.stream.depth, rs.format.z16, depth_lens, rates[1], unit)
        self.color = SoftwareStream(
            self.device, rs.stream.color, getattr(rs.format, color_format), color_lens, rates[0]
        )
        pose = rs.extrinsics()
        cosine, sine = np.cos(0.01), np.sin(0.01)
        pose.rotation, pose.translation = [cosine, sine, 0, -sine, cosine, 0, 0, 0, 1], [0.015, 0.0002, 0.0003]
        self.depth.profile.register_extrinsics_to(self.color.profile, pose)
        self.device.create_matcher(rs.matchers.default)

    def take_pose_from(self, path):
        """A file keeps the pose to fewer digits, which moves the odd aligned pixel."""
        sensors = offline_context().load_device(str(path)).query_sensors()
        depth, color = (sensor.get_stream_profiles()[0] for sensor in sensors)
        self.depth.profile.register_extrinsics_to(self.color.profile, depth.get_extrinsics_to(color))
        return self

    def write(self, path, colors, depths, compress=False, before_closing=lambda: None):
        """Record (time in ms, image) lists with `rs.recorder`."""
        recorder = rs.recorder(str(path), self.device, compress)
        events = []
        sensors = dict(zip((self.depth, self.color), recorder.query_sensors(), strict=True))
        started = [(stream, images) for stream, images in ((self.color, colors), (self.depth, depths)) if images]
        for first_number, (stream, images) in zip((1, 500), started, strict=False):
            sensors[stream].open(stream.profile)
            sensors[stream].start(lambda frame: None)
            events += [(time_ms, number, stream, image) for number, (time_ms, image) in enumerate(images, first_number)]
        for time_ms, number, stream, image in sorted(events, key=lambda event: event[0]):
            stream.push(image, number, time_ms)
            time.sleep(0.002 + image.nbytes / 2e8)  # the recorder drops frames once 16 wait for the disk
        before_closing()
        for stream, _ in started:
            sensors[stream].stop()
            sensors[stream].close()
        return path

    def aligned_by_the_sdk(self, color, depths):
        """What a plain `rs.pipeline` and `rs.align` make of each depth image."""
        pipeline, align = rs.pipeline(offline_context()), rs.align(rs.stream.color)
        pipeline.set_device(self.device)
        pipeline.start()
        aligned = []
        for number, depth in enumerate([depths[0], *depths], 1):  # its syncer may split the first pair
            self.color.push(color, number, number * 1000 / 30)
            self.depth.push(depth, number, number * 1000 / 30)
            while number > 1 and (both := pipeline.wait_for_frames()).get_depth_frame().get_frame_number() < number:
                pass
            if number > 1:
                aligned.append(np.array(align.process(both).get_depth_frame().get_data()))
        pipeline.stop()
        return aligned


def watch_plugging(link, path):
    """In a watcher's child process. To the SDK, a file that is loaded or unloaded is a device that comes or goes."""
    context = offline_context()
    discovery.offline_context = lambda: context
    threading.Thread(target=discovery.watch_cameras, args=(link,), daemon=True).start()
    link.orders.get()
    device = context.load_device(path)  # noqa: F841 (the context holds it only weakly)
    link.orders.get()
    context.unload_device(path)
    link.orders.get()
