"""The layout engine, which selects the largest font scale at which a figure's text fits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure, FigureBase
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from knnviz._typing import Floats
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.layout.context import MIN_FONT_SIZE, FontScale, LayoutContext
from knnviz.plotting.layout.solver import LayoutSolver, find_panels
from knnviz.plotting.legend import FittedLegend
from knnviz.plotting.matplotlib_adapter import (
    MemoryFontRenderer,
    get_figure_texts,
    get_renderer,
    is_horizontal_colorbar,
    set_dpi_without_resizing,
)
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.theme import get_font_size, is_rc_customized

FIGURE_PADDING = 0.08
"""The distance between the edge of a figure and its contents, in inches. It is less in a small figure."""
LAYOUT_DPI = 200
"""The resolution at which text is measured if that of the output is unknown."""
FONT_STEP = 0.88
FALLBACK_FONT_SIZES = (5.3, 4.6, 4.0, 3.4, 2.8)
"""The sizes that are tried if text still overlaps at `MIN_FONT_SIZE`."""
PREFERRED_AREA_RATIO, PREFERRED_MIN_FONT_SIZE = 0.57, 7.0
"""Text shrinks toward this size until the panels have this fraction of their area without any text."""
MIN_AREA_RATIO = 0.46
"""The same for text down to `MIN_FONT_SIZE`."""
SET_FONT_AREA_RATIO = 0.3
"""The same for a font size that was selected for the figure's size, such as a journal's."""
FALLBACK_AREA_RATIO = 0.12
"""The same for text that is smaller than `MIN_FONT_SIZE`."""
SIZE_TOLERANCE = 0.03
"""In inches. A window rounds the figure size to pixels, which must not cause a new fit."""

_is_fit_deferred = ContextVar("is_fit_deferred", default=False)


class FittingLayoutEngine(ConstrainedLayoutEngine):
    """Lays out the panels of one gridspec, and fits their text to the figure whenever its size has changed.

    Text wraps, legends move, ticks thin out and, if that is not enough, fonts shrink. If the user adds
    artists that only constrained layout handles, such as a colorbar, that takes over the positions.

    Attributes
    ----------
    fitters : list of callable
        Called with the `LayoutContext` before each pass of a fit, to adapt the content of one type of figure.
    callbacks : list of callable
        Called after a fit, when the axes have their final size.
    colorbar : matplotlib.axes.Axes or None
        The axes of a colorbar for all panels.
    spanning_labels : list of Text
        See `LayoutContext`. A fitter wraps and positions them.
    has_explicit_size : bool
        Whether the user has set `figsize`, so that the maps adapt to their cells.
    is_deferred : bool
        Whether the figure was created in `defer_fit`.
    cell_size : ndarray or None
        The size of a panel in inches, if `fit_figure` resizes the figure to its contents.
    """

    def __init__(self, *, has_context: bool = False) -> None:
        super().__init__(compress=True, w_pad=FIGURE_PADDING, h_pad=FIGURE_PADDING)
        self.fitters: list[Callable[[LayoutContext], None]] = []
        self.callbacks: list[Callable[[], None]] = []
        self.spanning_labels: list[Text] = []
        self.colorbar: Axes | None = None
        self.font_scale, self.font_size = FontScale(), get_font_size()
        has_set_font = self.font_size <= 10 and any(map(is_rc_customized, ("font.size", "axes.labelsize")))
        has_set_font &= not has_context  # A context selects proportions, not a size in points.
        self.is_deferred = _is_fit_deferred.get()
        has_set_font |= self.is_deferred
        self.min_area_ratio = SET_FONT_AREA_RATIO if has_set_font else MIN_AREA_RATIO
        self._preferred_area_ratio = 0 if has_set_font else PREFERRED_AREA_RATIO
        self.has_explicit_size = False
        self.cell_size: Floats | None = None
        self._fitted_size: Floats | None = None
        self._had_overlap = False
        self._renderer: RendererAgg | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "fitters": [], "callbacks": []}  # They may refer to an unpicklable model.

    def keep_font_size(self) -> None:
        """Prefer the font size to large panels, in a figure whose size was derived from that font size."""
        self.min_area_ratio, self._preferred_area_ratio = SET_FONT_AREA_RATIO, 0
        self.has_explicit_size = False

    def invalidate_fit(self) -> None:
        """Make the next execution fit the text again."""
        self._fitted_size = None

    @lock_rc()
    def execute(self, fig: Figure) -> None:
        if self._run_layout(fig):  # The tick labels may be wider now.
            self._create_solver(fig, self.create_context(fig, is_refit=False)).solve_layout()

    def _run_layout(self, fig: Figure) -> bool:
        """Position the panels, and return whether a callback has changed their limits afterward."""
        for renderer in find_renderers(fig.axes):
            renderer.adapt_to_scales()
        if not find_panels(fig):
            return False
        if not self._can_solve(fig):
            self._execute_constrained(fig)
            return False
        if self._has_fitted_size(fig):
            context = self.create_context(fig, is_refit=False)
            self._create_solver(fig, context).solve_layout()
            if self._had_overlap or not context.has_overlap:
                return False
        return self._fit_fonts(fig)

    def _has_fitted_size(self, figure: Figure) -> bool:
        size = self._fitted_size
        return size is not None and bool(np.abs(figure.get_size_inches() - size).max() < SIZE_TOLERANCE)

    def update_fit(self, figure: Figure) -> None:
        """Make space for artists that were added after a fit. A size that the user has set is kept."""
        if self.cell_size is not None and self._has_fitted_size(figure) and self._can_solve(figure):
            self.fit_figure(figure)
        else:
            self.invalidate_fit()

    @lock_rc()
    def fit_figure(self, figure: Figure) -> None:
        """Fit the text to `figure` or, with a `cell_size`, resize `figure` so that its text is not scaled."""
        with self._use_dpi(figure, LAYOUT_DPI):
            if self.cell_size is None:
                if not _is_fit_deferred.get():
                    self._run_layout(figure)  # The next draw adapts the margins to any new limits.
                return
            self.font_scale.factor = 1
            context = self.create_context(figure, is_refit=True)
            self._create_solver(figure, context).solve_layout(self.cell_size * figure.dpi)
            self._finish_fit(figure, context)

    @lock_rc()
    def execute_at_dpi(self, figure: Figure, dpi: float = LAYOUT_DPI) -> None:
        """Lay out `figure` for output at `dpi`. Hinting changes the width of small text by up to 10%."""
        with self._use_dpi(figure, dpi):
            self.execute(figure)

    @contextmanager
    def _use_dpi(self, figure: Figure, dpi: float) -> Iterator[None]:
        figure_dpi = figure.dpi
        renderer = self._renderer = _get_measuring_renderer(dpi, figure_dpi)
        renderer.dpi = dpi
        set_dpi_without_resizing(figure, dpi)
        try:
            yield
        finally:
            set_dpi_without_resizing(figure, figure_dpi)
            self._renderer, renderer.dpi = None, figure_dpi  # Each `Text` keeps its last renderer.

    def get_font_rc(self) -> dict[str, float]:
        """Return the rcParams that give new text the current font scale."""
        return dict.fromkeys(("font.size", "axes.labelsize"), self.font_scale.scale_size(self.font_size))

    def get_region(self, figure: Figure) -> Bbox:
        """Return the box for all contents, in pixels: the engine's `rect` without the padding."""
        rect = Bbox.from_bounds(*self.get()["rect"]).transformed(figure.transFigure)
        return rect.padded(*-self._get_padding(figure))

    def _get_padding(self, figure: Figure) -> Floats:
        return np.multiply((self.get()["w_pad"], self.get()["h_pad"]), figure.dpi * self.font_scale.factor)

    def _fit_fonts(self, figure: Figure) -> bool:
        context = self._search_font_size(figure, allow_overlap=False)
        if context.has_overlap:  # No font size removes it, so it is no reason for illegible text.
            context = self._search_font_size(figure, allow_overlap=True)
        return self._finish_fit(figure, context)

    def _search_font_size(self, figure: Figure, *, allow_overlap: bool) -> LayoutContext:
        """Lay out `figure` at decreasing font sizes until its text fits, and return the last attempt."""
        min_size = min(MIN_FONT_SIZE, self.font_size)
        sizes = iter(size for size in FALLBACK_FONT_SIZES if size < min_size and not allow_overlap)
        size: float | None = self.font_size
        while size is not None:
            for ax in find_panels(figure):  # The result must not depend on previous attempts.
                ax.set_position(ax.get_subplotspec().get_position(figure))  # type: ignore[union-attr]
                ax.set_in_layout(True)
            self.font_scale.factor, self.font_scale.min_size = size / self.font_size, min(size, MIN_FONT_SIZE)
            context = self.create_context(figure, is_refit=True)
            area_ratio = self._create_solver(figure, context).solve_layout()
            if size <= min_size:
                if not context.has_overlap and area_ratio >= FALLBACK_AREA_RATIO:
                    break
                size = next(sizes, None)
                continue
            is_preferred_size = size > PREFERRED_MIN_FONT_SIZE
            min_area_ratio = max(self.min_area_ratio, self._preferred_area_ratio * is_preferred_size)
            has_defect = context.has_broken_text or (context.has_overlap and not allow_overlap)
            if not has_defect and area_ratio >= min_area_ratio:
                break
            step_count = 2 if area_ratio < 0.7 * min_area_ratio else 1
            size = max(size * FONT_STEP**step_count, PREFERRED_MIN_FONT_SIZE * is_preferred_size, min_size)
        return context

    def _finish_fit(self, figure: Figure, context: LayoutContext) -> bool:
        self._fitted_size, self._had_overlap = figure.get_size_inches(), context.has_overlap
        limits = [ax.viewLim.bounds for ax in figure.axes]
        for callback in self.callbacks:
            callback()
        return limits != [ax.viewLim.bounds for ax in figure.axes]

    def create_context(self, figure: Figure, *, is_refit: bool) -> LayoutContext:
        em = self.font_scale.scale_size(self.font_size) * figure.dpi / 72
        renderer = self._renderer or get_renderer(figure)
        slack = 0 if is_refit else 1.5 * float(self._get_padding(figure).min())
        return LayoutContext(renderer, self.font_scale, em, is_refit, slack, self.spanning_labels)

    def _create_solver(self, figure: Figure, context: LayoutContext) -> LayoutSolver:
        fitters = self.fitters if context.is_refit else []
        return LayoutSolver(figure, context, lambda: self.get_region(figure), fitters, self.colorbar)

    def _can_solve(self, figure: Figure) -> bool:
        specs: list[Any] = [ax.get_subplotspec() for ax in find_panels(figure)]
        return (
            all(spec.get_gridspec() is specs[0].get_gridspec() for spec in specs)
            and not (figure.subfigs or get_figure_texts(figure)[2])
            and not any(ax.get_label() == "<colorbar>" for ax in figure.axes)
            and all(isinstance(legend, FittedLegend) and legend.is_managed for legend in figure.legends)
        )

    def _execute_constrained(self, figure: Figure) -> None:
        """Run constrained layout in the part of the figure that the shared legend and colorbar leave free."""
        rect = self.get()["rect"]
        box = Bbox.from_bounds(*rect)
        legends = [item for item in figure.legends if isinstance(item, FittedLegend) and item.is_managed]
        for artist in filter(None, [*legends, self.colorbar]):
            extent = artist.get_window_extent(get_renderer(figure)).transformed(figure.transFigure.inverted())
            if isinstance(artist, FittedLegend):
                side = artist.side
            else:
                side = "bottom" if is_horizontal_colorbar(artist) else "right"
            if side == "right":
                box.x1 = min(box.x1, extent.x0)
            elif side == "bottom":
                box.y0 = max(box.y0, extent.y1)
        self.set(rect=box.bounds)
        try:
            super().execute(figure)
        finally:
            self.set(rect=rect)


@lru_cache(maxsize=8)
def _get_measuring_renderer(dpi: float, figure_dpi: float) -> RendererAgg:
    """Return a renderer without pixels. It is reused, since matplotlib caches text sizes by renderer."""
    return MemoryFontRenderer(1, 1, dpi)


def get_engine(figure: FigureBase) -> FittingLayoutEngine | None:
    """Return the engine of a figure from `create_figure`, or None for a user's figure."""
    engine = figure.figure.get_layout_engine()
    return engine if isinstance(engine, FittingLayoutEngine) else None


@contextmanager
def defer_fit() -> Iterator[None]:
    """Create figures whose `figsize` was derived from the font size, and which the caller lays out once.

    Their engines prefer that font size to large panels, and `fit_figure` has no effect in the block.
    """
    token = _is_fit_deferred.set(True)
    try:
        yield
    finally:
        _is_fit_deferred.reset(token)


@contextmanager
def freeze_layout(figure: Figure, dpi: float = LAYOUT_DPI) -> Iterator[None]:
    """Run the layout engine once, for output at `dpi`, and disable it in the block.

    Otherwise `savefig` draws twice.
    """
    # With either of these set, `set_layout_engine(None)` would select an engine.
    with lock_rc({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        engine = figure.get_layout_engine()
        if isinstance(engine, FittingLayoutEngine):
            engine.execute_at_dpi(figure, dpi)
        elif engine is not None:
            engine.execute(figure)
        figure.set_layout_engine(None)
        try:
            yield
        finally:
            figure.set_layout_engine(engine)
