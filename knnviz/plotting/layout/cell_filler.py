"""Limits with which a map of the default aspect fills its cell in a figure of an explicit size."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from knnviz._typing import Floats
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.layout.context import LayoutContext
from knnviz.plotting.layout.engine import FittingLayoutEngine
from knnviz.plotting.viewport import get_viewport

MAX_EXTENSION = 2
"""The largest factor by which an axis range is extended. Beyond it, most of the map would be empty."""


class CellFiller:
    """Extends the x or y range of `axes`, which share their limits, to the shape of their cells.

    If that would exceed `MAX_EXTENSION` or the model's domain, the aspect becomes "auto" instead. The range
    is extended by the margins, so that autoscaling keeps it and explicit limits replace it.
    """

    def __init__(self, engine: FittingLayoutEngine, axes: list[Axes], ax: Axes) -> None:
        self._engine, self._axes, self._ax = engine, axes, ax
        self._base_margins = self._margins = ax.get_xmargin(), ax.get_ymargin()
        self._aspect = ax.get_aspect()
        self._state: tuple[Any, ...] = ()
        self._is_equal = False
        engine.fitters.append(self._fit_limits)
        engine.callbacks.append(self._apply_aspect)

    def _fit_limits(self, context: LayoutContext | None = None) -> None:
        """Extend the limits to the current cell. The aspect is "auto" while the layout sizes the cell."""
        ax, renderers = self._ax, find_renderers(self._axes)
        self._is_equal = False
        if not (renderers and ax.get_autoscale_on() and all(item.has_default_aspect for item in renderers)):
            return
        # An overlay or another scale resets the margins or the aspect. Any other change is the user's.
        state = len(renderers), get_viewport(ax).scales
        if state == self._state and (ax.margins(), ax.get_aspect()) != (self._margins, self._aspect):
            return
        self._state = state
        self._set_margins(self._base_margins)
        aspect = renderers[0].get_default_aspect()
        has_margins = all(all(renderer.scene.mesh.margins) for renderer in renderers)
        if aspect == "equal" and has_margins and self._engine.has_explicit_size:
            aspect, self._is_equal = "auto", self._extend_limits(renderers)
        self._set_aspect(aspect)

    def _apply_aspect(self) -> None:
        if self._is_equal:
            self._fit_limits()
        if self._is_equal:
            self._set_aspect("equal")

    def _extend_limits(self, renderers: list[Any]) -> bool:
        """Widen one margin for an equal aspect, and return True, unless the map must be stretched instead."""
        ax = self._ax
        cell = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        pixels_per_unit: Floats = np.divide(cell.size, np.abs(ax.viewLim.size))
        factors = pixels_per_unit / pixels_per_unit.min()
        if factors.max() > MAX_EXTENSION:
            return False
        self._set_margins(tuple((np.add(self._base_margins, 0.5) * factors - 0.5).tolist()))
        limits = get_viewport(ax)[:2]
        if all(np.array_equal(renderer.scene.clip_to_domain(*limits), limits) for renderer in renderers):
            return True
        self._set_margins(self._base_margins)
        return False

    def _set_margins(self, margins: Any) -> None:
        self._margins = margins
        for ax in self._axes:  # Each applies its own margins to the shared limits.
            ax.margins(*margins, tight=None)

    def _set_aspect(self, aspect: Any) -> None:
        for ax in self._axes:
            ax.set_aspect(aspect)
            ax.apply_aspect()
        self._aspect = self._ax.get_aspect()
