"""The renderers of an `EnsembleScene`: its combined prediction, under a thin line for each model."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from knnviz.errors import InputError
from knnviz.i18n import translate
from knnviz.mesh.ensemble import EnsembleScene
from knnviz.plotting.layers import Layer
from knnviz.plotting.layers.boundary import create_line_entry, draw_line, get_dashed_style
from knnviz.plotting.layers.geometry import trace_boundaries
from knnviz.plotting.layers.points import compute_marker_width
from knnviz.plotting.layers.regions import MARKS_ZORDER, stretch_if_1d
from knnviz.plotting.layers.stack_legend import create_stack_entries
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle

MARKER_SCALE = 0.65


class EnsembleRenderer(SceneRenderer):
    """Draws a thin line for each model, over small points."""

    scene: EnsembleScene
    visible_scene: EnsembleScene

    def get_sample_style(self) -> dict[str, Any]:
        """Return the `Line2D` keywords of one model's line. More lines are more transparent."""
        alpha = min(1.5 / len(self.scene.ensemble.samples) ** 0.5, 0.8)
        return {"color": self.theme.get_gray(0.9), "linewidth": 0.9 * self.theme.line_width, "alpha": alpha}

    def _compute_marker_width(self) -> float:
        """Small points leave the lines visible."""
        theme = replace(self.theme, marker_size=MARKER_SCALE * self.theme.marker_size)
        return compute_marker_width(len(self.scene.data), theme, self.plot_style)

    def _create_layer_entries(self) -> list[LegendEntry]:
        """Omit the entries of stacked points, which are too small to show their counts."""
        stack_labels = {entry.label for entry in create_stack_entries(self.point_artists, self.theme)}
        return [entry for entry in super()._create_layer_entries() if entry.label not in stack_labels]

    def _create_sample_entry(self, label: str) -> LegendEntry:
        return create_line_entry(label, self.get_sample_style() | {"alpha": 0.7}, self.theme)


class BayesComparisonRenderer(ClassificationRenderer):
    """Draws the Bayes boundary above the points."""

    def get_bayes_style(self) -> dict[str, Any]:
        return get_truth_style(self)


class BoundaryEnsembleRenderer(EnsembleRenderer, BayesComparisonRenderer):
    extra_layers = (Layer("samples", draw=f"{__name__}:draw_sample_boundaries"),)

    def _create_boundary_entries(self) -> list[LegendEntry]:
        return [self._create_sample_entry(translate("boundary of one sample"))]


class CurveEnsembleRenderer(EnsembleRenderer, RegressionRenderer):
    """`plot_style.bayes` is the true regression function."""

    extra_layers: tuple[Layer, ...] = (Layer("samples", draw=f"{__name__}:draw_sample_curves"),)

    def __init__(self, ax: Axes, scene: EnsembleScene, plot_style: PlotStyle, **options: Any) -> None:
        self.true_function: Any = plot_style.bayes
        if self.true_function:
            self.extra_layers += (Layer("bayes", draw=f"{__name__}:draw_true_function"),)
        super().__init__(ax, scene, replace(plot_style, bayes=None), **options)

    def get_legend_entries(self) -> list[LegendEntry]:
        entries = [
            *self._create_point_entries(),
            self._create_sample_entry(translate("curve of one sample")),
            create_line_entry(translate("mean of the curves"), self._get_curve_style(), self.theme),
        ]
        if self.true_function:
            entries.append(create_line_entry(translate("true function"), get_truth_style(self), self.theme))
        return entries

    def _choose_line_style(self) -> dict[str, Any]:
        return super()._choose_line_style() | {"linewidth": 1.5 * self.theme.line_width}


def get_truth_style(renderer: SceneRenderer) -> dict[str, Any]:
    """Return the keywords of a dashed line that is distinct from the many thin lines below it."""
    line_style = get_dashed_style(renderer.theme)
    halo = withStroke(linewidth=2.2 * line_style["linewidth"], foreground=renderer.theme.background)
    return line_style | {"path_effects": [halo], "zorder": MARKS_ZORDER + 0.1}


def draw_sample_boundaries(renderer: BoundaryEnsembleRenderer) -> list[Artist]:
    scene, line_style = renderer.visible_scene, renderer.get_sample_style()
    return [
        stretch_if_1d(renderer, draw_line(renderer.ax, trace_boundaries(codes, scene.mesh), **line_style))
        for codes in scene.sample_codes
    ]


def draw_sample_curves(renderer: CurveEnsembleRenderer) -> list[Artist]:
    scene, line_style = renderer.visible_scene, renderer.get_sample_style()
    x = scene.mesh.x_edges.repeat(2)[1:-1]  # A value is constant across its cell.
    return [
        draw_line(renderer.ax, np.column_stack([x, values.repeat(2)]), **line_style)
        for values in scene.sample_codes
    ]


def draw_true_function(renderer: CurveEnsembleRenderer) -> list[Artist]:
    x = renderer.visible_scene.mesh.x_edges
    values = np.asarray(renderer.true_function(x[:, None]))
    if values.size != x.size:
        raise InputError(
            f"bayes must return one value for each of {x.size:,} points; got shape {values.shape}",
            parameter="bayes",
        )
    return [draw_line(renderer.ax, np.column_stack([x, values.ravel()]), **get_truth_style(renderer))]
