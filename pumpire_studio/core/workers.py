"""Threads for compressing, decoding and hashing, all of which release the interpreter's lock."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

_MOST_WORKERS = 8  # each holds a frame or two, and the disk is the limit by then


@contextmanager
def workers(most: int = _MOST_WORKERS) -> Iterator[Executor]:
    """Work that has not started is dropped when the block ends, so that an error or a cancel is prompt."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, most))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
