"""Reading a few values from an .npz without loading its arrays. Nothing is ever unpickled."""

import io
import math
import mmap
import struct
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from zlib_ng import zlib_ng

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release.png import InflateError

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_NPY_PREFIX_BYTES = 12
_MOST_NPY_HEADER_BYTES = 10_000
_BLOCK_BYTES = 2**17
_MOST_VALUES_SOUGHT = 32  # beyond that, mapping the file is quicker than a seek for each


class _Member:
    """The bytes of one file in the archive. A compressed one is inflated only as far as is asked for."""

    def __init__(self, file: BinaryIO, entry: zipfile.ZipInfo) -> None:
        file.seek(entry.header_offset)
        signature, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        if signature != b"PK\x03\x04" or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("an entry is not one that numpy writes")
        self._file, self._start = file, entry.header_offset + _LOCAL_HEADER.size + name_bytes + extra_bytes
        self._inflater = zlib_ng.decompressobj(-15) if entry.compress_type == zipfile.ZIP_DEFLATED else None
        self._consumed = self._inflated = 0

    def read(self, offset: int, count: int) -> bytes:
        """Each read must start at or after the end of the one before."""
        if self._inflater is None:
            self._file.seek(self._start + offset)
            return self._file.read(count)
        parts = []
        while self._inflated < offset + count:
            if not (compressed := self._inflater.unconsumed_tail):
                self._file.seek(self._start + self._consumed)
                compressed = self._file.read(_BLOCK_BYTES)
                self._consumed += len(compressed)
            block = self._inflater.decompress(compressed, min(offset + count - self._inflated, 4 * _BLOCK_BYTES))
            if not block and (self._inflater.eof or not compressed):
                raise ValueError("it is cut short")
            parts.append(block[max(offset - self._inflated, 0) :])
            self._inflated += len(block)
        return b"".join(parts)

    def span(self, offset: int, count: int) -> bytes | memoryview:
        """Like `read`, but an uncompressed file's pages are fetched only when they are touched."""
        if self._inflater:
            return self.read(offset, count)
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return memoryview(mapped)[self._start + offset :][:count]


@dataclass(frozen=True)
class StoredArray:
    """An array still on disk. It can be read once: whole, or at a tuple of index arrays."""

    shape: tuple[int, ...]
    dtype: np.dtype
    fortran_order: bool
    member: _Member
    data_offset: int

    def reshape(self, shape: tuple[int, ...]) -> StoredArray:
        """Only for adding or removing axes of length 1."""
        return replace(self, shape=shape)

    def copy(self) -> np.ndarray:
        content = self.member.read(self.data_offset, math.prod(self.shape) * self.dtype.itemsize)
        return np.frombuffer(content, self.dtype).reshape(self.shape, order="F" if self.fortran_order else "C")

    def __getitem__(self, indices: tuple[np.ndarray, ...]) -> np.ndarray:
        flat = np.ravel_multi_index(indices, self.shape, order="F" if self.fortran_order else "C")
        size = self.dtype.itemsize
        if flat.size > _MOST_VALUES_SOUGHT:
            count = int(flat.max()) + 1
            return np.frombuffer(self.member.span(self.data_offset, count * size), self.dtype, count)[flat]
        wanted = flat.ravel().tolist()
        values = {index: self.member.read(self.data_offset + index * size, size) for index in sorted(set(wanted))}
        return np.frombuffer(b"".join(map(values.__getitem__, wanted)), self.dtype).reshape(flat.shape)


class Archive(dict[str, StoredArray | None]):
    comment = b""


def write_npz(file: BinaryIO, arrays: dict[str, np.ndarray], comment: bytes) -> None:
    np.savez(file, **arrays)  # type: ignore[arg-type]
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = comment


@contextmanager
def open_npz(path: Path, keys: tuple[str, ...]) -> Iterator[Archive]:
    """Yield the archive's arrays by name; those outside `keys` are listed as None and left unread."""
    with path.open("rb") as file:
        try:
            directory, arrays = zipfile.ZipFile(file), Archive()
            arrays.comment = directory.comment
            for entry in directory.infolist():
                name = entry.filename.removesuffix(".npy")
                arrays[name] = _open_array(file, entry) if name in keys else None
            yield arrays
        except (zipfile.BadZipFile, InflateError, struct.error, ValueError, NotImplementedError, OSError) as error:
            raise PumpireError(f"{path} is not a whole .npz file ({error}); write it again with numpy.savez.") from None


def is_compressed(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist())
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return False  # reading it will say what is wrong


def _open_array(file: BinaryIO, entry: zipfile.ZipInfo) -> StoredArray:
    member = _Member(file, entry)
    prefix = member.read(0, _NPY_PREFIX_BYTES)
    length_bytes = 2 if prefix[6:7] == b"\x01" else 4
    data_offset = 8 + length_bytes + int.from_bytes(prefix[8 : 8 + length_bytes], "little")
    if not _NPY_PREFIX_BYTES < data_offset <= _MOST_NPY_HEADER_BYTES:
        raise ValueError(f"{entry.filename} is not an array")
    shape, fortran_order, dtype = _parse_header(prefix + member.read(len(prefix), data_offset - len(prefix)))
    if not dtype.hasobject and data_offset + math.prod(shape) * dtype.itemsize != entry.file_size:
        raise ValueError(f"{entry.filename} does not have the size that its header gives")
    return StoredArray(shape, dtype, fortran_order, member, data_offset)


@lru_cache(maxsize=64)  # a run's files share a few headers, and parsing one costs more than reading its values
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    stream, npy = io.BytesIO(header), np.lib.format
    try:
        return (npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0)(stream)
    except SyntaxError, TypeError, tokenize.TokenError:
        raise ValueError("an array's header is damaged") from None
