"""A progress bar for long computations."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DELAY_SECONDS = 1

_start_time: ContextVar[float | None] = ContextVar("start_time", default=None)


@contextmanager
def share_progress_delay() -> Iterator[None]:
    """Count the delay of every bar in the block from its start, so that many short passes also show one."""
    with _start_time.set(_start_time.get() or time.monotonic()):
        yield


def track_progress[Item](items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    """Wrap `items` in a progress bar that appears after one second, only in a terminal or a notebook."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if not in_notebook and not (sys.stderr and sys.stderr.isatty()):
        return items
    # The text bar works in every notebook; `tqdm.notebook` requires ipywidgets and its front end.
    from tqdm import tqdm

    elapsed = time.monotonic() - start_time if (start_time := _start_time.get()) else 0
    return tqdm(items, total=total, desc=label, delay=max(DELAY_SECONDS - elapsed, 0), leave=False)
