"""Exclusive access to matplotlib's process-wide state: rcParams, pyplot's figures and the text caches."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

from knnviz.plotting.matplotlib_adapter import get_render_lock

# `Figure.draw` holds this lock. Sharing it prevents a user's draw from reading another thread's rcParams,
# and a second lock could deadlock with it when an artist calls `lock_rc` while it is drawn.
_render_lock = get_render_lock()


@contextmanager
def lock_rc(overrides: Mapping[Any, Any] | None = None) -> Iterator[None]:
    """Lock matplotlib's global state, and apply `overrides` to rcParams until the block ends.

    Code that reads rcParams, or creates, measures or draws an artist, must run inside. It is reentrant,
    and works as a decorator. Unlike `rc_context`, it restores only the keys of `overrides`, so it does
    not undo what another thread has set meanwhile.
    """
    with _render_lock:
        original = {key: mpl.rcParams[key] for key in overrides or ()}
        try:
            mpl.rcParams.update(overrides or {})
            yield
        finally:
            mpl.rcParams.update(original)
