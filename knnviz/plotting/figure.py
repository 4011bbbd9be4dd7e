"""The creation of figures and axes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends import backend_registry
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from knnviz import limits
from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.i18n import use_language
from knnviz.plotting.fonts import TrueTypeFigure
from knnviz.plotting.layout import FittingLayoutEngine, get_engine
from knnviz.plotting.layout.user_axes import stabilize_margins
from knnviz.plotting.legend import check_legend_kws
from knnviz.plotting.matplotlib_adapter import MemoryFontCanvas
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import get_font_size, get_rc_overrides, is_rc_customized
from knnviz.plotting.tick_labels import localize_ticks

DEFAULT_FIGURE_SIZE = (6.4, 4.8)

_is_agg_forced = ContextVar("is_agg_forced", default=False)


class FittedFigure(TrueTypeFigure):
    """The class of every figure from `create_figure`."""

    def tight_layout(self, *, rect: Any = None, **paddings: Any) -> None:
        """Run the figure's own layout, within `rect`: (left, bottom, right, top). `paddings` are ignored.

        matplotlib's would remove the `FittingLayoutEngine`, and leave no space for legends and captions.
        A figure whose layout is disabled, such as the explorer's, does not change.
        """
        if engine := get_engine(self):
            if rect is not None:
                engine.set(rect=Bbox.from_extents(*rect).bounds)
                engine.invalidate_fit()
            engine.execute_at_dpi(self)


@contextmanager
def use_agg_canvas() -> Iterator[None]:
    """Create figures on an Agg canvas: pyplot is not imported, and no window or notebook shows them."""
    token = _is_agg_forced.set(True)
    try:
        yield
    finally:
        _is_agg_forced.reset(token)


@contextmanager
def create_figure(plot_style: PlotStyle, size: tuple[float, float] = DEFAULT_FIGURE_SIZE) -> Iterator[Figure]:
    """Yield an empty figure with a `FittingLayoutEngine`. The rcParams of `plot_style` apply in the block.

    `size` is in inches for 10-point text, and grows with larger text. `plot_style.figsize` overrides it.
    """
    # Outside the overrides: in a notebook, pyplot's first figure sets rcParams that must not be restored.
    figure = _create_empty_figure()
    try:
        _check_legend_options(plot_style)
        with lock_rc(get_rc_overrides(plot_style)), use_language(plot_style.language):
            scale = get_size_scale()
            width, height = plot_style.figsize or (size[0] * scale, size[1] * scale)
            limits.IMAGE_PIXELS.check_count(width * height * figure.dpi**2)
            figure.set_size_inches(width, height)
            figure.set(facecolor=mpl.rcParams["figure.facecolor"], edgecolor=mpl.rcParams["figure.edgecolor"])
            figure.set_layout_engine(engine := FittingLayoutEngine(has_context=bool(plot_style.context)))
            engine.has_explicit_size = bool(plot_style.figsize)
            yield figure
            localize_ticks(figure.axes)
            for ax in figure.axes:
                _freeze_tick_size(ax)
            engine.invalidate_fit()  # The block may have run the engine before it added all artists.
    except BaseException:
        close_figure(figure)
        raise


@contextmanager
def prepare_axes(
    plot_style: PlotStyle, ax: Axes | None = None, size: tuple[float, float] = DEFAULT_FIGURE_SIZE
) -> Iterator[Axes]:
    """Yield `ax`, or the axes of a new figure that is resized to fit its contents when the block ends."""
    if ax is not None:
        if not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes; got a {type(ax).__name__}", parameter="ax")
        _check_legend_options(plot_style)
        with lock_rc(), use_language(plot_style.language):
            other_axes = set(ax.figure.axes) - {ax}
            yield ax
            localize_ticks(set(ax.figure.axes) - other_axes)  # It includes a new colorbar.
            stabilize_margins(ax)
            if engine := get_engine(ax.figure):
                engine.update_fit(ax.figure.figure)
        return
    has_rc_size = is_rc_customized("figure.figsize")
    with create_figure(plot_style, size) as figure:
        if has_rc_size and not plot_style.figsize:
            figure.set_size_inches(mpl.rcParams["figure.figsize"])
        ax = figure.add_subplot()
        new_engine: Any = figure.get_layout_engine()
        if not (has_rc_size or plot_style.figsize):
            new_engine.cell_size = figure.get_size_inches() * ax.get_position(original=True).size
        yield ax
    new_engine.fit_figure(figure)


def get_size_scale() -> float:
    """Return the factor by which a default figure grows with the current font size."""
    return float(max(get_font_size() / 10, 1) ** 0.6)


def finish_layout(figure: Figure, cell_size: Floats | None = None) -> None:
    """Fit the text to `figure` or, with the `cell_size` of its panels in inches, the figure to the text."""
    engine: Any = figure.get_layout_engine()
    engine.cell_size = cell_size
    engine.fit_figure(figure)


def _check_legend_options(plot_style: PlotStyle) -> None:
    """Validate `legend_kws` here, since the style of a panel has them together with ``legend=False``."""
    if check_legend_kws(plot_style.legend_kws) and plot_style.legend is False:
        message = t"{Parameter('legend_kws')} requires a legend; got {Parameter('legend', False)}"
        raise InputError(message, parameter="legend_kws")


@lock_rc()
def _create_empty_figure() -> Figure:
    if _is_agg_forced.get() or _is_gui_outside_main_thread():
        return MemoryFontCanvas(FittedFigure()).figure
    import matplotlib.pyplot as plt

    return plt.figure(FigureClass=FittedFigure)


def _is_gui_outside_main_thread() -> bool:
    """Whether pyplot would create a window in a worker thread, where GUI toolkits raise or crash."""
    if threading.current_thread() is threading.main_thread():
        return False
    canvas_class = backend_registry.load_backend_module(mpl.get_backend()).FigureCanvas
    return canvas_class.required_interactive_framework is not None


@lock_rc()
def close_figure(figure: Figure) -> None:
    if figure.canvas.manager is not None:
        import matplotlib.pyplot as plt

        plt.close(figure)


def _freeze_tick_size(ax: Axes) -> None:
    """Fix the tick label size, since ticks are created at draw time, when other rcParams may be active."""
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_tick_params(labelsize=axis.get_major_ticks(1)[0].label1.get_fontsize())
