"""The job size (queries x points x features) below which a search is a plain NumPy scan.

This module uses only the standard library, so that a command can import it before it validates its output.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DEFAULT_SCAN_THRESHOLD = 2**15  # below this size, a scan takes less time than building a tree
IMPORT_SCAN_THRESHOLD = 2**22  # below this size, ten scans take less time than importing SciPy

scan_threshold = ContextVar("scan_threshold", default=DEFAULT_SCAN_THRESHOLD)


@contextmanager
def avoid_scipy_import() -> Iterator[None]:
    """Make each `NeighborSearch` that this thread creates in the block scan up to `IMPORT_SCAN_THRESHOLD`.

    This is for short-lived processes, in which importing SciPy would take longer than the searches.
    """
    with scan_threshold.set(IMPORT_SCAN_THRESHOLD):
        yield
