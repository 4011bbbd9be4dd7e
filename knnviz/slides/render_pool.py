"""Worker processes that render the figures of a deck while the main process builds and writes its slides.

Only the command line uses them. A library cannot start processes safely, and its caller may edit the deck.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from knnviz.errors import KnnvizError
from knnviz.slides.rendering import PdfPage, PdfPageBuffer
from knnviz.slides.slide import Slide, SlideImage
from knnviz.slides.translation import Phrases

MAX_WORKER_COUNT = 4
"""With more workers, the main process does not build slides fast enough to occupy them."""
PRELOADED_MODULES = ("knnviz.slides.deck", "scipy.spatial")
"""Every process needs these, and a forked worker inherits them."""
MIN_PDF_BATCH_SIZE = 5
"""The figures of a batch share their embedded fonts, which take about 0.1 s and 20 kB each."""


class BatchResult(NamedTuple):
    outputs: list[Any]
    """For each image, the contents of its file or its list of `PdfPage`."""
    warnings: list[Any]
    stderr: str


@dataclass(frozen=True)
class PendingImage:
    """An image that a worker renders, in the format of the pool and without phrases."""

    wait_for_outputs: Callable[[], list[Any]]
    index: int

    def render_image(self, phrases: Phrases) -> bytes:
        return bytes(self.wait_for_outputs()[self.index])

    def render_pdf_pages(self, phrases: Phrases, buffer: PdfPageBuffer) -> Iterator[PdfPage]:
        yield from self.wait_for_outputs()[self.index]

    def iterate_texts(self) -> Iterator[str]:
        return iter(())


class RenderPool:
    """Replaces the image of each slide with a `PendingImage`, in batches."""

    def __init__(self, executor: ProcessPoolExecutor, directory: Path, *, is_pdf: bool) -> None:
        self._executor, self._directory, self._is_pdf = executor, directory, is_pdf
        self._batch_count = 0
        self._queued_slides: list[Slide] = []

    def add_slides(self, slides: Iterable[Slide]) -> None:
        """Queue `slides` in one batch, since they may share a figure."""
        self._queued_slides += [slide for slide in slides if slide.image]
        if not self._is_pdf or len(self._queued_slides) >= MIN_PDF_BATCH_SIZE:
            self.submit_batch()

    def submit_batch(self) -> None:
        slides, self._queued_slides = self._queued_slides, []
        if not slides:
            return
        # Not through the executor's pipes: it would pickle the images while this thread adds to their caches,
        # and it hangs if a worker is killed halfway through sending a large result.
        self._batch_count += 1
        path = self._directory / f"{self._batch_count}.pickle"
        path.write_bytes(pickle.dumps([slide.image for slide in slides]))
        future = self._executor.submit(_render_batch, path, is_pdf=self._is_pdf)
        wait_for_outputs = cache(partial(_wait_for_outputs, future, path))
        for index, slide in enumerate(slides):
            slide.image = PendingImage(wait_for_outputs, index)


active_pool: ContextVar[RenderPool | None] = ContextVar("active_pool", default=None)


@contextmanager
def use_render_pool(*, is_pdf: bool) -> Iterator[None]:
    """Render the figures of a deck that the block builds and saves in worker processes, if any can start."""
    worker_count = min(os.process_cpu_count() or 1, MAX_WORKER_COUNT)
    with ExitStack() as stack:
        if worker_count > 1 and threading.active_count() == 1:  # A fork could copy another thread's locks.
            for name in PRELOADED_MODULES:
                import_module(name)
            stack.enter_context(threadpool_limits(1, "blas"))  # Its idle threads would occupy the cores.
            with suppress(OSError, NotImplementedError):  # A sandbox may provide no semaphores.
                stack.enter_context(active_pool.set(stack.enter_context(_start_pool(worker_count, is_pdf))))
        yield


@contextmanager
def _start_pool(worker_count: int, is_pdf: bool) -> Iterator[RenderPool]:
    # On macOS, system libraries do not survive a fork.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    executor = ProcessPoolExecutor(worker_count, context, _initialize_worker)
    directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    try:
        with _ignore_interrupts():  # The workers inherit this, so that only the main process reports Ctrl-C.
            for _ in range(worker_count):  # A worker starts only when there is a task for it.
                executor.submit(int)
        yield RenderPool(executor, Path(directory.name), is_pdf=is_pdf)
    except BrokenExecutor as error:
        raise KnnvizError(
            "a worker process was killed, possibly because memory ran out; "
            "set PYTHON_CPU_COUNT=1 to render the slides in one process"
        ) from error
    finally:
        with _ignore_interrupts():  # A second Ctrl-C would leave the user's data in `directory`.
            executor.kill_workers()
            directory.cleanup()


@contextmanager
def _ignore_interrupts() -> Iterator[None]:
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _initialize_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It is not inherited on Windows.
    for number in signal.valid_signals():  # The handlers that raise `KeyboardInterrupt` print a traceback.
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # A collection would copy the memory that the worker shares with its parent.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the main process is killed. The worker would otherwise wait for tasks forever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _render_batch(path: Path, *, is_pdf: bool) -> None:
    """Replace the pickled images in `path` with their pickled `BatchResult`."""
    images: list[SlideImage] = pickle.loads(path.read_bytes())
    outputs: list[Any]
    # Without a terminal, a worker shows no progress bar of its own.
    with warnings.catch_warnings(record=True) as records, redirect_stderr(StringIO()) as stderr:
        if is_pdf:
            buffer = PdfPageBuffer()
            lazy_pages = [image.render_pdf_pages({}, buffer) for image in images]
            outputs = [list(pages) for pages in lazy_pages]
        else:
            outputs = [image.render_image({}) for image in images]
    result = BatchResult(outputs, [record.message for record in records], stderr.getvalue())
    path.write_bytes(pickle.dumps(result))


def _wait_for_outputs(future: Future[None], path: Path) -> list[Any]:
    """Return the outputs of a batch, and repeat its diagnostics in this process."""
    future.result()
    result: BatchResult = pickle.loads(path.read_bytes())
    print(result.stderr, end="", file=sys.stderr)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=1)
    return result.outputs
