"""Ordinary PNG files, written faster than libpng does and read only as far as needed."""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
from zlib_ng import zlib_ng

from pumpire_studio.core.errors import PumpireError

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">IIBBBBB")
_GREY, _RGB = 0, 2
_SUB, _UP, _AVERAGE = 1, 2, 3
_TRIAL_ROW_STEP = 61  # a prime, so as not to fall in step with a camera's or a codec's blocks
_BLOCK_ROWS = 64
_WORTHWHILE_SAVING = 1.002

InflateError = cast(type[Exception], zlib_ng.error)  # its stub declares an instance


class Header(NamedTuple):
    width: int
    height: int
    bits: int
    colour_type: int
    compression: int = 0
    filter_method: int = 0
    interlaced: int = 0

    @property
    def is_depth(self) -> bool:
        return (self.bits, self.colour_type) == (16, _GREY)


def encode(image: np.ndarray) -> bytes:
    """From (H, W, 3) uint8 RGB or (H, W) uint16."""
    height, width = image.shape[:2]
    if image.ndim == 3:
        header, pixel_bytes, rows = Header(width, height, 8, _RGB), 3, image.reshape(height, -1)
    else:
        header, pixel_bytes, rows = Header(width, height, 16, _GREY), 2, image.astype(">u2").view(np.uint8)

    method, strategy = _best_coding(rows, pixel_bytes)
    first = _filtered(rows[:1], np.zeros_like(rows[:1]), _SUB, pixel_bytes)
    # A block at a time stays in the processor's cache between filtering and compressing.
    blocks = (rows[top : top + _BLOCK_ROWS + 1] for top in range(0, height - 1, _BLOCK_ROWS))
    lines = (_filtered(block[1:], block[:-1], method, pixel_bytes) for block in blocks)
    return _assemble(header, _deflate(chain([first], lines), strategy))


def _best_coding(rows: np.ndarray, pixel_bytes: int) -> tuple[int, int]:
    """The filter and the deflate strategy that suit a sample of the rows.

    Sensor noise leaves few repeats beyond runs, so no others are searched for. That also avoids the hashing that makes
    deflate's output differ between processors.
    """
    sample = rows[1::_TRIAL_ROW_STEP], rows[:-1:_TRIAL_ROW_STEP]
    trials = {method: _filtered(*sample, method, pixel_bytes) for method in (_SUB, _UP, _AVERAGE)}
    size, method = min((len(_deflate([lines], zlib_ng.Z_RLE)), method) for method, lines in trials.items())
    runs_help = size * _WORTHWHILE_SAVING < len(_deflate([trials[method]], zlib_ng.Z_HUFFMAN_ONLY))
    return method, zlib_ng.Z_RLE if runs_help else zlib_ng.Z_HUFFMAN_ONLY


def _filtered(rows: np.ndarray, above: np.ndarray, method: int, pixel_bytes: int) -> np.ndarray:
    """PNG scanlines: each row's filter type, then its bytes less their prediction."""
    lines = np.empty((len(rows), rows.shape[1] + 1), np.uint8)
    lines[:, 0] = method
    start, rest = lines[:, 1 : 1 + pixel_bytes], lines[:, 1 + pixel_bytes :]
    left, over = rows[:, :-pixel_bytes], above[:, pixel_bytes:]
    if method == _SUB:
        start[:], prediction = rows[:, :pixel_bytes], left
    elif method == _UP:
        start[:], prediction = rows[:, :pixel_bytes] - above[:, :pixel_bytes], over
    else:
        start[:] = rows[:, :pixel_bytes] - above[:, :pixel_bytes] // 2
        prediction = left ^ over  # their mean, without leaving eight bits
        prediction //= 2
        prediction += left & over
    np.subtract(rows[:, pixel_bytes:], prediction, out=rest)
    return lines


def _deflate(parts: Iterable[np.ndarray], strategy: int) -> bytes:
    compressor = zlib_ng.compressobj(2, zlib_ng.DEFLATED, 15, 9, strategy)
    return b"".join([*(compressor.compress(part.ravel().data) for part in parts), compressor.flush()])


def _assemble(header: Header, compressed: bytes) -> bytes:
    parts = [_SIGNATURE]
    for kind, body in ((b"IHDR", _HEADER.pack(*header)), (b"IDAT", compressed), (b"IEND", b"")):
        parts += [len(body).to_bytes(4), kind, body, zlib_ng.crc32(body, zlib_ng.crc32(kind)).to_bytes(4)]
    return b"".join(parts)


def read_header(content: bytes, source: object) -> Header:
    if not content.startswith(_SIGNATURE) or content[12:16] != b"IHDR" or len(content) < 16 + _HEADER.size:
        raise PumpireError(f"{source} is not a PNG image.")
    return Header(*_HEADER.unpack_from(content, 16))


def decode(content: bytes, source: object) -> np.ndarray:
    """(H, W) uint16 from a depth image, and (H, W, 3) uint8 RGB from any other. Check the header's size first."""
    import cv2  # scoring one of our own releases decodes nothing, and starts sooner without it

    list(_pixel_chunks(content, source))  # names the damage, where libpng would print to the terminal
    flags = cv2.IMREAD_UNCHANGED if read_header(content, source).is_depth else cv2.IMREAD_COLOR_RGB
    image = cv2.imdecode(
        np.frombuffer(content, np.uint8), flags if flags < 0 else flags | cv2.IMREAD_IGNORE_ORIENTATION
    )
    if image is None:
        raise _damaged(source)
    return image


def sample_depth(content: bytes, pixels: np.ndarray, source: object) -> np.ndarray:
    """A depth image's values at `pixels` (N, 2), which are columns and rows inside it."""
    header, (columns, rows) = read_header(content, source), pixels.T
    if header.interlaced:
        return decode(content, source)[rows, columns]
    shape = (int(rows.max()) + 1, 2 * header.width + 1)
    try:
        inflated = zlib_ng.decompressobj().decompress(b"".join(_pixel_chunks(content, source)), shape[0] * shape[1])
        lines = np.frombuffer(inflated, np.uint8).reshape(shape)
    except InflateError, ValueError:
        raise _damaged(source) from None
    # A row depends on those above it, back to one whose filter does not look up. Only these need unfiltering.
    numbers = np.arange(len(lines))
    starts = np.maximum.accumulate(np.where(lines[:, 0] <= _SUB, numbers, 0))
    last_wanted = np.full(len(lines), -1)
    np.maximum.at(last_wanted, starts[rows], rows)
    needed = numbers <= last_wanted[starts]
    excerpt = _assemble(header._replace(height=int(needed.sum())), zlib_ng.compress(lines[needed].data, 0))
    return decode(excerpt, source)[needed.cumsum()[rows] - 1, columns]


def _pixel_chunks(content: bytes, source: object) -> Iterator[memoryview]:
    view, start = memoryview(content), len(_SIGNATURE)
    while True:
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if end + 4 > len(view) or zlib_ng.crc32(view[start + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise _damaged(source)
        kind = content[start + 4 : start + 8]
        if kind == b"IEND":
            return
        if kind == b"IDAT":
            yield view[start + 8 : end]
        start = end + 4


def _damaged(source: object) -> PumpireError:
    return PumpireError(f"{source} is damaged or cut short.")
