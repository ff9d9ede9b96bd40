"""Recording into a scene that survives a kill or a full disk at any moment.

The whole of frames.h5 is laid out first, with every slot empty, and HDF5 never writes to it again. Pixels then go
straight to their bytes, and a frame's number last of all, so the file is always valid and never shows half a frame.
"""

import os
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Self

import h5py
import numpy as np

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import file_lock, staged_folder
from pumpire_studio.scenes.recording import (
    EMPTY_SLOT,
    FRAMES_FILE,
    SPARE_BYTES,
    Frame,
    RecordingInfo,
    check_room,
    checked_images,
    slot_layout,
)
from pumpire_studio.scenes.scene import LOCK_FILE, UNFINISHED_FILE, check_new_scene, write_annotation

_FLUSH_EVERY_S = 0.5


class LiveScene:
    """The folder appears with the first frame. Once this is closed, or killed, opening the scene finishes it."""

    def __init__(self, folder: Path, info: RecordingInfo, capacity: int, details: Annotation | None = None) -> None:
        """`details` holds what is known beforehand, such as the tape, under any recording's id."""
        check_new_scene(folder)
        check_room(folder, info.size, capacity)
        self.count, self.capacity = 0, capacity
        self._folder, self._intrinsics = folder, info.intrinsics
        self._file: IO[bytes] | None = None
        self._closing = threading.Event()
        self._flush_failure: OSError | None = None
        with ExitStack() as self._held:
            self._staging = self._held.enter_context(staged_folder(folder))
            with file_lock(self._staging / LOCK_FILE):  # refuses a drive without locks before the take, not in it
                self._offsets = _lay_out(self._staging / FRAMES_FILE, info, capacity)
            write_annotation(self._staging, (details or Annotation.blank("")).but(recording_id=info.recording_id))
            (self._staging / UNFINISHED_FILE).write_bytes(os.urandom(SPARE_BYTES // 2))  # zeros might be compressed
            self._held = self._held.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def append(self, frame: Frame) -> None:
        if self.count == self.capacity:
            raise PumpireError(f"The recording is full at {self.capacity} frames.")
        self._check_flushing()
        if self._file:
            self._write(self._file, frame)
        else:
            with (self._staging / FRAMES_FILE).open("rb+") as file:
                self._write(file, frame)
            self._publish()

    def close(self) -> None:
        self._closing.set()
        with suppress(OSError, _NothingRecorded), self._held:  # what could not be written, `append` has reported
            if not self._file:
                raise _NothingRecorded  # so that the staged folder is discarded
        self._check_flushing()

    def _check_flushing(self) -> None:
        """The system tells only once that it lost what it had accepted, so a later flush would not."""
        failure, self._flush_failure = self._flush_failure, None
        if failure:
            raise failure

    def _write(self, file: IO[bytes], frame: Frame) -> None:
        values = checked_images(frame, self._intrinsics, self.count)
        values |= {"timestamp": np.array([frame.timestamp], "<f8"), "number": np.array([self.count], "<i8")}
        for name, value in values.items():
            file.seek(self._offsets[name] + self.count * value.nbytes)
            file.write(value.data)
            file.flush()
        self.count += 1

    def _publish(self) -> None:
        self._held.close()  # Windows cannot rename a folder that has an open file
        self._held.enter_context(file_lock(self._folder / LOCK_FILE))
        if not (self._folder / UNFINISHED_FILE).exists():
            raise PumpireError(f"Another program opened {self._folder} just as its recording began.")
        self._file = self._held.enter_context((self._folder / FRAMES_FILE).open("rb+"))
        # Through a descriptor of its own: on Windows, fsync holds up every write through the one that it is given.
        flushed = self._held.enter_context((self._folder / FRAMES_FILE).open("rb+"))
        flusher = threading.Thread(target=self._keep_flushing, args=(flushed.fileno(),), daemon=True)
        flusher.start()
        self._held.callback(flusher.join)

    def _keep_flushing(self, descriptor: int) -> None:
        """So that a flat battery costs little, and stopping does not wait for gigabytes to reach the disk."""
        while not self._closing.wait(_FLUSH_EVERY_S):
            try:
                os.fsync(descriptor)
            except OSError as error:
                self._flush_failure = error


class _NothingRecorded(Exception):
    pass


def _lay_out(path: Path, info: RecordingInfo, capacity: int) -> dict[str, int]:
    """Create the file without writing its images, and return where each dataset's bytes begin."""
    offsets = {}
    with h5py.File(path, "x", locking=False) as file:
        file.attrs["info"] = info.model_dump_json()
        for name, (shape, kind) in slot_layout(info.intrinsics).items():
            allocated = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            allocated.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            dataset = file.create_dataset(name, (capacity, *shape), kind, dcpl=allocated, fill_time="never")
            offsets[name] = dataset.id.get_offset()
        file["timestamp"][:], file["number"][:] = np.nan, EMPTY_SLOT
    return offsets
