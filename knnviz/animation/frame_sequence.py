"""The frames of an animation and their timing, independent of the file format."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from knnviz import limits
from knnviz._typing import Array
from knnviz.animation.frame_renderer import FrameRenderer, get_pixel_size
from knnviz.errors import InputError
from knnviz.i18n import Language, get_language, translate, use_language
from knnviz.plotting.matplotlib_adapter import set_dpi_without_resizing, set_original_dpi
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.tick_labels import localize_ticks
from knnviz.progress import track_progress
from knnviz.validation import check_number

MAX_FPS = 50  # Browsers play a faster GIF at 10 frames per second.
MAX_FRAME_SECONDS = 600  # GIF stores a duration as a 16-bit count of centiseconds.


def describe_step(frame_index: int) -> str:
    number = frame_index + 1
    return translate(t"Step {number}")


@dataclass(frozen=True, eq=False)
class FrameSequence:
    """A figure and the function that updates it per frame. The layout is frozen on the first frame.

    Parameters
    ----------
    figure : Figure
        Its size and dpi at construction determine the frame size in pixels.
    durations : sequence of float
        The duration of each frame, in seconds.
    set_frame : callable
        ``set_frame(i)`` updates the figure to frame i, regardless of the current frame.
    get_animated_artists : callable, optional
        Returns the artists that `set_frame` modifies or creates: children of the figure or of its axes,
        or entire axes. All other artists are then rendered only once.
    describe_frame : callable, optional
        ``describe_frame(i)`` returns the alt text of frame i. It is called right after ``set_frame(i)``.
    colors : sequence of colors
        Colors that a GIF palette must contain exactly, regardless of their pixel counts.
    loop : bool
        Whether to restart after the last frame.
    """

    figure: Figure
    durations: Sequence[float]
    set_frame: Callable[[int], object]
    get_animated_artists: Callable[[], Iterable[Artist] | None] = lambda: None
    describe_frame: Callable[[int], str] = describe_step
    colors: Sequence[ColorType] = ()
    loop: bool = True
    language: Language = field(init=False, default_factory=get_language)
    """The language at construction, which is active whenever a frame is set, described or drawn."""
    size: tuple[int, int] = field(init=False)
    dpi: float = field(init=False)
    _size_inches: tuple[float, float] = field(init=False)

    @lock_rc()
    def __post_init__(self) -> None:
        check_durations(self.durations)
        figure = self.figure
        # A window multiplies the dpi by the pixel ratio of its screen.
        dpi = figure.dpi / figure.canvas.device_pixel_ratio
        set_original_dpi(figure, dpi)
        object.__setattr__(self, "dpi", dpi)
        object.__setattr__(self, "_size_inches", tuple(figure.get_size_inches()))
        object.__setattr__(self, "set_frame", lock_rc()(use_language(self.language)(self.set_frame)))
        object.__setattr__(self, "describe_frame", use_language(self.language)(self.describe_frame))
        with self.lock_figure():
            object.__setattr__(self, "size", get_pixel_size(figure))
            localize_ticks(figure.axes)  # Before the layout is frozen, since labels may become wider.
        self.set_frame(0)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")

    def __len__(self) -> int:
        return len(self.durations)

    @contextmanager
    def lock_figure(self) -> Iterator[None]:
        """Exclude other threads, and temporarily restore the frame size, which a window may have changed."""
        with lock_rc(), use_language(self.language):
            figure = self.figure
            previous_dpi, previous_size = figure.dpi, tuple(figure.get_size_inches())
            _resize_figure(figure, self.dpi, self._size_inches)
            try:
                yield
            finally:
                _resize_figure(figure, previous_dpi, previous_size)

    def iterate_frames(self) -> Iterator[int]:
        """Set each frame in turn and yield its index. A caller that draws it must hold `lock_figure`."""
        return self.map_frames(lambda frame_index: frame_index)

    def map_frames[T](self, capture_frame: Callable[[int], T]) -> Iterator[T]:
        """Set each frame in turn and yield `capture_frame(index)`. The lock is released between frames."""
        for frame_index in track_progress(range(len(self)), len(self), "Drawing frames"):
            with self.lock_figure():
                self.set_frame(frame_index)
                result = capture_frame(frame_index)
            yield result

    def create_renderer(self) -> FrameRenderer:
        with self.lock_figure():
            return FrameRenderer(self.figure)

    def render_frames(self) -> Iterator[Array]:
        """Yield each frame as opaque RGBA pixels, shape (height, width, 4)."""
        renderer = self.create_renderer()
        return self.map_frames(lambda _: renderer.render_frame(self.get_animated_artists()))

    def count_ticks(self, ticks_per_second: float | Fraction) -> list[int]:
        """Return each duration in clock ticks. End times are rounded, so that errors do not accumulate."""
        end_ticks = np.floor(np.cumsum([0, *self.durations]) * float(ticks_per_second) + 0.5 + 1e-6)
        return np.maximum(np.diff(end_ticks), 1).astype(int).tolist()

    @property
    def frame_rate(self) -> Fraction:
        """The lowest constant frame rate at which every duration is an integer number of frames."""
        durations = [Fraction(duration).limit_denominator(1000) for duration in set(self.durations)]
        denominator = math.lcm(*(duration.denominator for duration in durations))
        numerator_gcd = math.gcd(*(int(duration * denominator) for duration in durations))
        return min(Fraction(denominator, numerator_gcd), Fraction(MAX_FPS))


def _resize_figure(figure: Figure, dpi: float, size_inches: tuple[float, float]) -> None:
    """Set the dpi and size. Unlike `Figure.set_dpi`, this does not resize the figure's window."""
    if (figure.dpi, tuple(figure.get_size_inches())) != (dpi, size_inches):
        set_dpi_without_resizing(figure, dpi)
        figure.set_size_inches(size_inches, forward=False)


def get_frame_duration(fps: object) -> float:
    """Validate `fps` and return the duration of one frame, in seconds."""
    return 1 / check_number("fps", fps, above=0)


def check_durations(durations: Sequence[float]) -> None:
    """Raise `InputError` unless every output format supports the frame count and the `durations`."""
    if not len(durations):
        raise InputError("an animation needs at least one frame; got none")
    limits.FRAMES.check_count(len(durations))
    for duration in durations:
        if not 1 / MAX_FPS <= check_number("a frame's duration", duration) <= MAX_FRAME_SECONDS:
            raise InputError(
                f"a frame must last from {1 / MAX_FPS} to {MAX_FRAME_SECONDS} seconds "
                f"(fps at most {MAX_FPS}); got {duration:g} seconds"
            )
