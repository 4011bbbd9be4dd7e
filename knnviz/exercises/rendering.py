"""Draws shapes with matplotlib's renderers."""

from collections.abc import Sequence
from typing import Any, cast

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from knnviz.exercises.document import Label, Polyline, Position
from knnviz.exercises.text_layout import get_font, measure_width
from knnviz.plotting.matplotlib_adapter import fix_pdf_kerning

RC_OVERRIDES: dict[str, Any] = {
    "savefig.bbox": None,
    "savefig.facecolor": "white",
    "savefig.transparent": False,
    "pdf.use14corefonts": False,
}


class _ShapeArtist(Artist):
    """All shapes of a page. One `Text` or `Line2D` per shape would take several times as long."""

    def __init__(self, shapes: Sequence[Polyline | Label], height: float) -> None:
        super().__init__()
        self._shapes, self._height = shapes, height

    def draw(self, renderer: RendererBase) -> None:
        fix_pdf_kerning(renderer)
        scale = cast(float, renderer.points_to_pixels(1.0))
        transform = Affine2D().translate(0, -self._height).scale(scale, -scale)
        for shape in self._shapes:
            context = renderer.new_gc()
            if isinstance(shape, Label):
                text, (_, y), _, font_size, is_bold = shape
                y = y if renderer.flipy() else self._height - y
                font = get_font("" if text.isascii() else text, font_size, is_bold)
                renderer.draw_text(context, scale * get_left_edge(shape), scale * y, text, font, 0)
            else:
                context.set_linewidth(shape.line_width)
                context.set_capstyle("round")
                context.set_foreground((shape.stroke_gray,) * 3 + (1.0,), isRGBA=True)
                fill_color = None if shape.fill_gray is None else (shape.fill_gray,) * 3
                renderer.draw_path(context, Path(shape.vertices), transform, fill_color)
            context.restore()


def get_left_edge(label: Label) -> float:
    width = measure_width(label.text, label.font_size, label.is_bold) if label.alignment else 0
    return label.position[0] - label.alignment * width


def create_figure(shapes: Sequence[Polyline | Label], size: Position) -> Figure:
    """Return a figure of `size` points that shows `shapes`. Call and save it in `lock_rc(RC_OVERRIDES)`."""
    figure = Figure((size[0] / 72, size[1] / 72), layout="none")  # type: ignore[arg-type]
    figure.add_artist(_ShapeArtist(shapes, size[1]))
    return figure
