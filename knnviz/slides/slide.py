"""A slide, and the types of image that it can contain."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knnviz.animation.base import Animation
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.errors import InputError
from knnviz.i18n import get_language, use_language
from knnviz.plotting.figure import use_agg_canvas
from knnviz.plotting.plot import Plot
from knnviz.plotting.rc import lock_rc
from knnviz.slides.rendering import PdfPage, PdfPageBuffer, render_figure
from knnviz.slides.translation import Phrases, list_texts, translate_figure

MAX_ANIMATION_PAGES = 5
"""The number of frames of an animation that a PDF includes."""


class SlideImage(Protocol):
    def render_image(self, phrases: Phrases) -> bytes:
        """Return a PNG file or, for an animation, a GIF file."""

    def render_pdf_pages(self, phrases: Phrases, buffer: PdfPageBuffer) -> Iterable[PdfPage]:
        """Add the pages that the image occupies to `buffer`, and return them as a lazy iterable."""

    def iterate_texts(self) -> Iterator[str]:
        """Yield the texts in the image to which phrases apply."""


@dataclass(eq=False, slots=True)
class Slide:
    """The editable text of a slide.

    Attributes
    ----------
    title, text, footnote : str
        The visible text. Each line is a paragraph.
    notes : str
        The speaker notes.
    alt : str
        The description of the image for screen readers.
    formula : str
        Mathematics in matplotlib's mathtext, a subset of LaTeX, without dollar signs. Each line is centered.
    """

    title: str
    text: str = ""
    notes: str = field(default="", repr=False)
    alt: str = field(default="", repr=False)
    footnote: str = field(default="", repr=False)
    image: SlideImage | None = field(default=None, repr=False)
    is_cover: bool = field(default=False, repr=False)
    formula: str = field(default="", repr=False)


@dataclass(frozen=True)
class DeckContent:
    """The input of a deck writer."""

    slides: list[Slide]
    title: str
    phrases: Phrases
    dark: bool
    template_path: Path | None


class LazyValue[T]:
    """Calls `create` once, in the language that was active at construction. A pickle omits the result."""

    def __init__(self, create: Callable[[], T]) -> None:
        self._create, self._language = create, get_language()
        self._values: list[T] = []

    def __call__(self) -> T:
        with lock_rc(), use_language(self._language):
            if not self._values:
                self._values.append(self._create())
            return self._values[0]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_values": []}


@dataclass(frozen=True)
class StaticImage:
    """A figure that is drawn only when the deck is saved or previewed."""

    get_figure: Callable[[], Figure]

    def render_image(self, phrases: Phrases) -> bytes:
        return self._render_translated(phrases, partial(render_figure, file_format="png"))

    def render_pdf_pages(self, phrases: Phrases, buffer: PdfPageBuffer) -> Iterable[PdfPage]:
        return self._render_translated(phrases, buffer.add_figure)

    def iterate_texts(self) -> Iterator[str]:
        with lock_rc():
            texts = list_texts(self.get_figure())
        yield from texts

    def _render_translated[T](self, phrases: Phrases, render: Callable[..., T]) -> T:
        with lock_rc(), translate_figure(figure := self.get_figure(), phrases):
            # Translated text can be longer than the original, and extend beyond the figure.
            return render(figure, tight=bool(phrases))


class FigureSnapshot:
    """A figure that is rendered immediately, because its owner may change or close it before `Deck.save`."""

    def __init__(self, figure: Figure, *, tight: bool) -> None:
        self._png = render_figure(figure, "png", tight=tight)
        self._pdf = render_figure(figure, "pdf", tight=tight)

    def render_image(self, phrases: Phrases) -> bytes:
        return self._png

    def render_pdf_pages(self, phrases: Phrases, buffer: PdfPageBuffer) -> Iterable[PdfPage]:
        return [PdfPage(self._pdf, 0)]

    def iterate_texts(self) -> Iterator[str]:
        return iter(())


@dataclass(frozen=True)
class AnimatedImage:
    """An animation that is rendered only when the deck is saved or previewed."""

    get_frame_sequence: Callable[[], FrameSequence]

    def render_image(self, phrases: Phrases) -> bytes:
        with self._translate_frames(phrases) as frame_sequence:
            return Animation(lambda: frame_sequence).to_gif()

    def render_pdf_pages(self, phrases: Phrases, buffer: PdfPageBuffer) -> Iterable[PdfPage]:
        pages = []
        with self._translate_frames(phrases) as frame_sequence:
            for frame_index in _select_page_frames(frame_sequence):
                frame_sequence.set_frame(frame_index)
                pages.append(buffer.add_figure(frame_sequence.figure))
        return chain.from_iterable(pages)

    def iterate_texts(self) -> Iterator[str]:
        frame_sequence = self.get_frame_sequence()
        for texts in frame_sequence.map_frames(lambda _: list_texts(frame_sequence.figure)):
            yield from texts

    @contextmanager
    def _translate_frames(self, phrases: Phrases) -> Iterator[FrameSequence]:
        """Yield a frame sequence whose `set_frame` also applies `phrases`."""
        # The locks are held throughout, so that no other thread renders the translated figure.
        with (
            lock_rc(),
            (frame_sequence := self.get_frame_sequence()).lock_figure(),
            ExitStack() as translation,
        ):

            def set_translated_frame(frame_index: int) -> None:
                translation.close()  # restores the original text of the previous frame
                frame_sequence.set_frame(frame_index)
                translation.enter_context(translate_figure(frame_sequence.figure, phrases))

            set_translated_frame(0)
            yield replace(frame_sequence, set_frame=set_translated_frame) if phrases else frame_sequence


def _select_page_frames(frame_sequence: FrameSequence) -> list[int]:
    """Return evenly spaced frame indices that include the longest frame, which in a sweep is the best k."""
    indices = np.unique(np.linspace(0, len(frame_sequence) - 1, MAX_ANIMATION_PAGES).round().astype(int))
    longest_index = int(np.argmax(frame_sequence.durations))
    if longest_index not in indices:
        indices[1 + np.abs(indices[1:-1] - longest_index).argmin()] = longest_index
    return indices.tolist()


def capture_image(source: Any) -> SlideImage:
    """Convert the `figure` argument of `Deck.add` to a slide image."""
    if isinstance(source, Animation):
        return AnimatedImage(partial(getattr, source, "frame_sequence"))
    if type(source).__module__.startswith("knnviz.") and callable(getattr(source, "plot", None)):
        with use_agg_canvas():  # `source` is an explanation, scores or an evaluation
            source = source.plot()
    figure = source.figure.figure if isinstance(source, Axes) else getattr(source, "figure", None)
    if not isinstance(figure, Figure):
        raise InputError(
            "figure must be a knnviz plot or animation, or a matplotlib figure or axes; "
            f"got a {type(source).__name__}",
            parameter="figure",
        )
    # A knnviz plot fits inside its figure. In other figures, a legend may extend beyond the edge.
    return FigureSnapshot(figure, tight=not isinstance(source, Plot))
