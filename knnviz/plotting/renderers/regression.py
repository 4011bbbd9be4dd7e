"""The renderer of a regression scene: a step curve for one feature, and otherwise a colored surface."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colorbar import Colorbar, make_axes, make_axes_gridspec
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from knnviz._typing import Floats, Ints
from knnviz.errors import InputError, Parameter
from knnviz.i18n import mark_translatable, translate
from knnviz.mesh.grid import Mesh
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene import Scene
from knnviz.plotting import layers
from knnviz.plotting.layers.points import draw_points, draw_value_points
from knnviz.plotting.layers.position_groups import PositionGroups
from knnviz.plotting.layers.regions import MARKS_ZORDER, NO_LEGEND, draw_cells
from knnviz.plotting.legend import LegendEntry, create_marker_entry, label_colorbar
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.point_style import PointStyle
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.viewport import apply_limits

COLOR_LEVELS = 256
CURVE_LABEL = mark_translatable("prediction")


@dataclass(frozen=True, eq=False)
class ValueStyle:
    """The color scale that a surface, its points and its colorbar share.

    As in `ClassStyle`, `fills`, `colors` and `edges` are the RGB colors that a GIF's palette must include.
    """

    cmap: Colormap
    norm: Normalize

    @classmethod
    def from_range(cls, palette: Any, vmin: float, vmax: float) -> Self:
        colors = _resolve_colormap(palette)(np.linspace(0, 1, COLOR_LEVELS))
        return cls(ListedColormap(colors), Normalize(vmin, vmax))

    @property
    def fills(self) -> Floats:
        """Evenly spaced samples of the colormap, shape (64, 3)."""
        return self.cmap(np.linspace(0, 1, 64))[:, :3]

    @property
    def colors(self) -> Floats:
        """The first and last color of the colormap."""
        return self.fills[[0, -1]]

    @property
    def edges(self) -> Floats:
        """The outline colors of light and of dark points."""
        return np.array([(0.15, 0.15, 0.15), (1, 1, 1)])

    def to_levels(self, values: Floats) -> Any:
        """Return the index in `cmap` of each value, or -1 for a non-finite value, which is left blank."""
        levels = np.clip(np.ma.getdata(self.norm(values)) * COLOR_LEVELS, 0, COLOR_LEVELS - 1)
        return np.where(np.isfinite(values), levels, -1).astype(np.int16)


class RegressionRenderer(SceneRenderer):
    """Draws a step curve or a surface. The color scale and the limits depend on the targets, not on k."""

    is_regression = True
    style: ClassStyle | ValueStyle
    colorbar: Colorbar | None = None

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        *,
        regions: bool = True,
        caption: bool = True,
        is_static: bool = False,
        autoscale: bool = True,
        pinned_rows: Ints | None = None,
    ) -> None:
        self._is_curve = scene.projection.is_1d
        _check_regression_style(plot_style, is_curve=self._is_curve)
        test_values = scene.project_test_set(*plot_style.test)[1] if plot_style.test else np.empty(0)
        self._value_range = compute_value_range(scene, test_values)
        super().__init__(
            ax,
            scene,
            plot_style,
            regions=regions,
            caption=caption,
            is_static=is_static,
            autoscale=autoscale,
            pinned_rows=pinned_rows,
        )

    def get_legend_entries(self) -> list[LegendEntry]:
        if not (self._is_curve and self.has_regions):
            return []
        line_style: dict[str, Any] = {"marker": ""} | self._get_curve_style() | {"gid": None}
        curve_entry = LegendEntry(
            Line2D([], [], **line_style), str(line_style.get("label", translate(CURVE_LABEL)))
        )
        return [curve_entry, *self._create_point_entries(), *self._create_layer_entries()]

    def scatter_points(self, positions: Floats, target: Floats, *, is_test: bool) -> list[PathCollection]:
        style, width = self.style, self.marker_width
        if isinstance(style, ClassStyle):
            codes = np.zeros(len(positions), int)
            return draw_points(self.ax, positions, codes, style, 0.85 * width, hollow=is_test)
        point_style = PointStyle.from_plot_style(self.plot_style)
        return draw_value_points(
            self.ax, positions, target, style, width, is_test=is_test, point_style=point_style
        )

    def _configure_axes(self, autoscale: bool) -> None:
        super()._configure_axes(autoscale)
        if self._is_curve:
            yscale = self.scene.yscale or AxisScale.from_axis(self.ax.yaxis)
            corners = np.column_stack([self._value_range] * 2)
            mesh = Mesh.around(corners, resolution=1, ylim=self.scene.ylim, yscale=yscale)
            apply_limits(self.ax, 1, mesh.ylim, mesh.scales[1], mesh.margins[1] if autoscale else None)

    def _create_style(self) -> ClassStyle | ValueStyle:
        if self._is_curve:
            names = np.array([translate("training point"), translate(CURVE_LABEL)])
            return ClassStyle.from_labels(names, self.plot_style, self.theme.background)
        return ValueStyle.from_range(self.plot_style.palette, *self._value_range)

    def _update_style(self) -> None:
        """Extend the color scale: an external model may predict values beyond it in a wider viewport."""
        if isinstance(self.style, ValueStyle) and self.visible_scene is not self.scene:
            norm = self.style.norm
            value_range = compute_value_range(self.visible_scene, np.array(self._value_range))
            if value_range != (norm.vmin, norm.vmax):
                norm.vmin, norm.vmax = value_range
                self.redraw_points(self.scene)  # Their colors were computed with the previous scale.

    @cached_property
    def _has_stacks(self) -> bool:
        is_drawn = self.slice_filter.select_rows(self.scene.data)
        point_sets = [self.scene.positions[is_drawn]] if self.has_layer("points") else []
        if self.test_set:
            point_sets.append(self.test_set.positions)
        return any(len(PositionGroups.from_positions(positions).counts) for positions in point_sets)

    def _get_caption_text(self) -> str:
        if self._is_curve:
            return super()._get_caption_text()
        # A surface has a colorbar instead of a legend, so the caption explains the markers.
        notes = [
            (self.has_layer("disagreement"), translate("Crosses mark the others.")),
            (self.has_layer("test"), translate("Squares are test points.")),
            (
                self._has_stacks,
                translate("Larger markers show the count and mean of points at one position."),
            ),
        ]
        marker_text = " ".join(note for is_applicable, note in notes if is_applicable)
        return "\n".join(filter(None, [super()._get_caption_text(), marker_text]))

    def _draw_predictions(self) -> Artist:
        if isinstance(self.style, ClassStyle):
            return self._draw_curve()
        regions = self.visible_scene.regions
        cmap = self.style.cmap.with_extremes(under=self.theme.background)
        return draw_cells(self.ax, self.style.to_levels(regions.values), regions.mesh, cmap)

    def _draw_curve(self) -> Line2D:
        x_edges, values = self.visible_scene.mesh.x_edges, self.visible_scene.regions.values[0]
        # A value is constant across its cell, so the steps are vertical.
        line = Line2D(x_edges, np.r_[values, values[-1]], drawstyle="steps-post", marker="")
        line.set(in_layout=False, gid="curve", zorder=MARKS_ZORDER, solid_joinstyle="miter", snap=False)
        line.update(self._get_curve_style() | {"label": NO_LEGEND})
        self.ax.add_artist(line)
        return line

    def _get_curve_style(self) -> dict[str, Any]:
        return self._choose_line_style() | dict(self.plot_style.boundary_kws or {})

    def _choose_line_style(self) -> dict[str, Any]:
        return {
            "color": tuple(self.style.colors[1]),
            "linewidth": 2.2 * self.theme.line_width,
            "linestyle": "-",
        }

    def _create_point_entries(self) -> list[LegendEntry]:
        if isinstance(self.style, ClassStyle) and self.has_layer("points"):
            marker_style = self.style.get_marker_style(0, self.theme.marker_size)
            return [create_marker_entry(self.style.names[0], marker_style, None)]
        return []

    def _draw_legend(self) -> None:
        ax, style = self.ax, self.style
        if isinstance(style, ValueStyle) and self.plot_style.legend is not False:
            mappable = ScalarMappable(style.norm, style.cmap)
            self.colorbar = ax.figure.colorbar(mappable, _create_colorbar_axes(ax))
            label_colorbar(
                self.colorbar, self.scene.data.target_name or translate("target"), self.plot_style.legend_kws
            )
        self._add_legend(self.get_legend_entries())


def _check_regression_style(plot_style: PlotStyle, *, is_curve: bool) -> None:
    plot_style.check_regression(is_curve=is_curve)
    for name in (layer.option for layer in layers.LAYERS if layer.classification_only):
        if getattr(plot_style, name):
            raise InputError(
                t"{Parameter(name)} shows classes, and a regression has none; leave it out", parameter=name
            )
    if plot_style.legend == "regions":
        raise InputError("a regression's legend must be True or False; got 'regions'", parameter="legend")


def _create_colorbar_axes(ax: Axes) -> Axes:
    """Return inset axes for a colorbar, which stay adjacent to `ax` and of equal height at any aspect."""
    if not isinstance(ax.figure.figure.get_layout_engine(), ConstrainedLayoutEngine):
        # Called only for its side effect: it shrinks `ax` by the width of a colorbar.
        (make_axes_gridspec if ax.get_subplotspec() else make_axes)(ax)[0].remove()
    colorbar_ax = ax.inset_axes((1.03, 0, 0.045, 1))
    locator: Any = colorbar_ax.get_axes_locator()
    colorbar_ax.apply_aspect(locator(colorbar_ax, None))  # Its label wraps to its height.
    return colorbar_ax


def compute_value_range(scene: Scene, extra_values: Floats) -> tuple[float, float]:
    """Return the range of the targets, the predictions and `extra_values`, padded if it is empty.

    A mean of neighbors is within the range of the targets, but an external model's prediction may not be.
    """
    attainable = scene.attainable_values
    values = np.concatenate([scene.data.target, extra_values, attainable[np.isfinite(attainable)]])
    vmin, vmax = float(values.min()), float(values.max())
    padding = 0 if vmax - vmin > 1e-12 * abs(vmax) else abs(vmax) / 2 or 0.5
    return vmin - padding, vmax + padding


def _resolve_colormap(palette: Any) -> Colormap:
    if palette is None or (isinstance(palette, str) and palette in mpl.colormaps):
        return mpl.colormaps[palette or "viridis"]
    import seaborn

    try:
        colors = seaborn.color_palette(palette, as_cmap=True) if isinstance(palette, str) else palette
        return colors if isinstance(colors, Colormap) else LinearSegmentedColormap.from_list("", list(colors))
    except ValueError, KeyError, TypeError:
        expected = "a colormap such as 'viridis' or 'rocket', or a list of colors"
        message = f"a surface's palette must be {expected}; got {palette!r}"
        raise InputError(message, parameter="palette") from None
