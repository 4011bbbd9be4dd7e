"""Processing arrays in blocks on several cores. NumPy and SciPy release the GIL, so threads suffice."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import Any

import numpy as np

# With more threads, the GIL, which is held between array operations, is the bottleneck.
THREAD_COUNT = min(8, os.process_cpu_count() or 1)

_blas_lock = RLock()


@cache
def raise_malloc_thresholds() -> None:
    """Allocate and free 30 MB, once per process, so that glibc keeps freed memory for reuse.

    glibc returns freed memory to the system until one large block has been freed (see mallopt(3)).
    Mapping it again for every block of work would take up to a third of the run time.
    """
    np.empty(30 * 2**20, np.uint8)


def split_into_blocks(total: int, max_size: int) -> list[slice]:
    """Split ``range(total)`` into slices of nearly equal length, at most `max_size`."""
    count = max(1, -(-total // max(1, max_size)))
    return [slice(total * index // count, total * (index + 1) // count) for index in range(count)]


def map_in_threads[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `function` to `items` in a thread pool, and return the results in order."""
    if len(items) < 2 or THREAD_COUNT < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(THREAD_COUNT)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the queued items


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, so that it does not compete with `map_in_threads` for the cores.

    The limit is process-wide, hence the lock: an overlapping caller would save 1 as the count to restore.
    """
    with _blas_lock, _get_blas_controller().limit(limits=1):
        yield


@cache
def _get_blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
