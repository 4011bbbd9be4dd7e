"""`Animation`: a lazily rendered frame sequence that can be saved or displayed in a notebook."""

import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.writers.image_sequence import write_image_sequence
from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.formats import get_formats
from knnviz.html_fragments import create_image_tag
from knnviz.i18n import LanguageOption, resolve_language, translate, use_language


class Animation:
    """The frames of one figure. They are computed and rendered only when saved or displayed.

    Parameters
    ----------
    create_sequence : callable
        Returns the `FrameSequence`: the figure, the frame durations and the function that sets a frame.
    page_source : SweepFrames or ExplanationFigureBuilder, optional
        What an HTML page is built from. By default, the page plays the frames.
    title : str, optional
        The alt text, and the heading of the page.
    language : str or path, optional
        The language of the text that is generated later. By default, the active one.

    Examples
    --------
    >>> figure = Figure(figsize=(2, 1))
    >>> label = figure.text(0.5, 0.5, "")
    >>> animation = Animation(lambda: FrameSequence(figure, [0.5, 0.5, 2], set_frame=label.set_text))
    >>> len(animation), sum(animation.durations)
    (3, 3.0)
    """

    def __init__(
        self,
        create_sequence: Callable[[], FrameSequence],
        *,
        page_source: object = None,
        title: str | None = None,
        language: LanguageOption = None,
    ) -> None:
        self._create_sequence = create_sequence
        self.page_source = page_source
        self.language = resolve_language(language)
        with use_language(self.language):
            self.title = translate("k-nearest neighbours") if title is None else title

    @cached_property
    def frame_sequence(self) -> FrameSequence:
        with use_language(self.language):
            return self._create_sequence()

    @property
    def figure(self) -> Figure:
        """The figure that all frames are drawn on. Artists added to it appear in every frame."""
        return self.frame_sequence.figure

    @property
    def durations(self) -> list[float]:
        """The duration of each frame, in seconds."""
        return list(self.frame_sequence.durations)

    def __len__(self) -> int:
        return len(self.frame_sequence)

    def save(self, path: PathLike) -> list[Path]:
        """Write the animation. A save that fails or is interrupted changes no file.

        Parameters
        ----------
        path : str or path
            The extension selects the format: .gif, .mp4, .webp, or .html for an interactive page.
            ``k.png`` and ``k.pdf`` write one file per frame: ``k-0.pdf``, ``k-1.pdf`` and so on.

        Returns
        -------
        list of Path
            The files written.
        """
        formats = get_formats("video", "page", "frames")
        output_format = formats[check_output_path(path, formats)]
        output_path = Path(path).expanduser()
        if output_format.kind == "frames":
            return write_image_sequence(self.frame_sequence, output_path)
        with write_atomically(output_path) as temporary_path, use_language(self.language):
            resolve_name(output_format.writer)(self, temporary_path)
        return [output_path]

    def to_gif(self) -> bytes:
        """Return the animation encoded as a GIF."""
        with tempfile.TemporaryDirectory() as directory:
            return self.save(Path(directory, "animation.gif"))[0].read_bytes()

    def to_matplotlib(self) -> FuncAnimation:
        """Return a ``FuncAnimation`` of `figure`. Its frame rate is constant, so longer frames repeat."""
        sequence = self.frame_sequence
        frame_indices = np.repeat(np.arange(len(sequence)), sequence.count_ticks(sequence.frame_rate))
        set_frame: Any = sequence.set_frame
        return FuncAnimation(
            sequence.figure,
            set_frame,
            frame_indices.tolist(),
            interval=float(1000 / sequence.frame_rate),
            repeat=sequence.loop,
        )

    def __getstate__(self) -> dict[str, Any]:
        """Omit the figure and its callbacks from a pickle. The copy creates them again."""
        return {name: value for name, value in vars(self).items() if name != "frame_sequence"}

    def _repr_html_(self) -> str:
        return create_image_tag(self.to_gif(), "gif", self.title)

    def __repr__(self) -> str:
        return f"<Animation: {self.title}>"
