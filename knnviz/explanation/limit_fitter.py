"""Extends the limits of a map with a fixed aspect, so that it fills its box in the layout."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from knnviz.plotting.layout import FittingLayoutEngine
from knnviz.plotting.layout.context import LayoutContext

MIN_CROP_FACTOR = 0.65
"""A zoomed map that is cropped by this factor still has a margin around the neighborhood."""
UNCROPPED_INCHES = 2.5
"""A zoomed map whose shorter side is smaller than this is cropped in proportion."""
RELATIVE_TOLERANCE = 0.01
"""A smaller change of the limits is skipped, since it would cost another layout pass."""


class LimitFitter:
    """Fits the limits of `ax` until the user changes them. `can_crop` lets a small map lose its padding.

    matplotlib's ``adjustable="datalim"`` would crop the data, and override later calls of `set_xlim`.
    """

    def __init__(self, ax: Axes, *, can_crop: bool) -> None:
        self._ax, self._can_crop = ax, can_crop
        self._initial_limits = self._fitted_limits = ax.viewLim.get_points().copy()
        self._aspect: Any = None
        """During a fit, the aspect to restore."""

    def register_with(self, engine: FittingLayoutEngine) -> None:
        engine.fitters.append(self._release_aspect)
        engine.callbacks.insert(0, self._restore_aspect)  # The other callbacks need the final limits.

    def _release_aspect(self, context: LayoutContext) -> None:
        """Let the layout give the axes any shape, and fit the limits to it, as they determine the ticks."""
        ax = self._ax
        is_unchanged = np.array_equal(ax.viewLim.get_points(), self._fitted_limits)
        if ax.get_aspect() != "auto" and is_unchanged and ax.get_xscale() == ax.get_yscale() == "linear":
            self._aspect = ax.get_aspect()
            ax.set_aspect("auto")
        if self._aspect:
            self._fit_limits()

    def _restore_aspect(self) -> None:
        if self._aspect:
            self._fit_limits()
            self._ax.set_aspect(self._aspect)
            self._ax.apply_aspect()
            self._aspect = None

    def _fit_limits(self) -> None:
        ax, (low, high) = self._ax, self._initial_limits
        inches = ax.figure.figure.get_size_inches() * ax.get_position(original=True).size
        crop_factor = np.clip(inches.min() / UNCROPPED_INCHES, MIN_CROP_FACTOR, 1) if self._can_crop else 1
        shape = inches / (1, self._aspect)
        spans = shape * (crop_factor * np.abs(high - low) / shape).max() * np.sign(high - low)
        if not np.allclose(spans, ax.viewLim.size, rtol=RELATIVE_TOLERANCE, atol=0):
            self._fitted_limits = (low + high) / 2 + np.outer([-0.5, 0.5], spans)
            ax.set(xlim=self._fitted_limits[:, 0], ylim=self._fitted_limits[:, 1])
