"""The limits, scales and aspect of a plot's axes, and the mesh that matches them."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, LogLocator, NullLocator

from knnviz.mesh.grid import DEFAULT_MARGIN, Interval
from knnviz.mesh.scales import LINEAR, AxisScale
from knnviz.mesh.scene import Scene

MAX_EQUAL_ASPECT_RATIO = 3
"""Axis ranges within this ratio get an equal aspect, so that distances are not distorted."""


class Viewport(NamedTuple):
    """Ascending limits and the scales of both axes."""

    xlim: Interval
    ylim: Interval
    scales: tuple[AxisScale, AxisScale]

    @property
    def default_aspect(self) -> str:
        if not all(scale.is_linear for scale in self.scales):
            return "auto"
        ratio = np.ptp(self.ylim) / np.ptp(self.xlim)
        return "equal" if 1 / MAX_EQUAL_ASPECT_RATIO <= ratio <= MAX_EQUAL_ASPECT_RATIO else "auto"


def get_viewport(ax: Axes) -> Viewport:
    scales = AxisScale.from_axis(ax.xaxis), AxisScale.from_axis(ax.yaxis)
    return Viewport(ax.get_xbound(), ax.get_ybound(), scales)


def is_scaled_on_feature_axes(scene: Scene) -> bool:
    """Return whether `scale` applies to the axes' features, so that an equal aspect distorts distances."""
    return bool(scene.params and scene.params.scale) and scene.projection.has_feature_axes


def apply_limits(ax: Axes, axis_index: int, limits: Interval, scale: AxisScale, margin: float | None) -> None:
    """Make axis 0 (x) or 1 (y) show `limits`, which include `margin`, on `scale`.

    With `margin` None the limits are fixed. Otherwise they only take part in matplotlib's autoscaling, so
    that shared axes show all their data, a later change of scale gets its own margins, and limits set by
    the user are kept. An inverted axis stays inverted.
    """
    name, axis = "xy"[axis_index], (ax.xaxis, ax.yaxis)[axis_index]
    if not scale.is_linear and axis.get_scale() != scale.name:
        ax.set(**{f"{name}scale": scale.name})
        if scale.name == "log" and limits[1] < 100 * limits[0]:
            _use_plain_ticks(axis, is_within_decade=limits[1] < 10 * limits[0])
    if margin is None:
        ax.set(**{f"{name}bound": limits, f"autoscale{name}_on": False})
        return
    data_limits = scale.add_margin(*limits, -margin / (1 + 2 * margin))
    ax.update_datalim(np.column_stack([data_limits] * 2), updatex=name == "x", updatey=name == "y")
    if margin:
        ax.set(**{f"{name}margin": margin})
    else:  # Sticky edges suppress the margin for these limits alone, not for other data in shared axes.
        anchor = ax.add_line(Line2D([], [], label="_nolegend_", in_layout=False))
        getattr(anchor.sticky_edges, name).extend(limits)
    ax.autoscale_view(scalex=name == "x", scaley=name == "y")


def _use_plain_ticks(axis: Axis, *, is_within_decade: bool) -> None:
    """Label a short log axis with plain numbers: matplotlib's labels such as 2×10³ would overlap."""
    axis.set_major_locator(AutoLocator() if is_within_decade else LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def adapt_limits_to_scales(ax: Axes) -> None:
    """After a change of scale, redo the autoscaling and replace limits that the scale cannot display."""
    ax.autoscale_view()
    viewport = get_viewport(ax)
    axes = ax.xaxis, ax.yaxis
    for name, axis, limits, scale in zip("xy", axes, viewport[:2], viewport.scales, strict=True):
        if scale.count_invalid(limits):
            ax.set(**{f"{name}bound": scale.add_margin(*axis.limit_range_for_scale(*limits), DEFAULT_MARGIN)})


def fit_scene_to_viewport(scene: Scene, viewport: Viewport, coarsening: int = 1) -> Scene:
    """Return `scene` with a mesh that fills `viewport`, clipped to the model's domain.

    `coarsening` divides the number of cells on each axis.
    """
    if scene.projection.is_1d:  # One row of cells, drawn over the full height of the axes.
        viewport = Viewport(viewport.xlim, scene.mesh.ylim, (viewport.scales[0], LINEAR))
    mesh = scene.mesh.fit_to_view(*viewport)
    if mesh is not scene.mesh:
        xlim, ylim = scene.clip_to_domain(mesh.xlim, mesh.ylim)
        if xlim[0] >= xlim[1] or ylim[0] >= ylim[1]:  # The entire viewport is outside the domain.
            return scene
        mesh = scene.mesh.fit_to_view(xlim, ylim, viewport.scales)
    if coarsening > 1:
        mesh = mesh.with_resolution((max(mesh.nx // coarsening, 1), max(mesh.ny // coarsening, 1)))
    return scene if mesh is scene.mesh else scene.with_mesh(mesh)
