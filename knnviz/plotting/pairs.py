"""The regions of every pair of features, in a triangular grid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from matplotlib.ticker import MaxNLocator

from knnviz import limits
from knnviz._typing import Array, Floats
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset, as_test_set
from knnviz.data.dataset import Dataset
from knnviz.data.encoding_text import describe_encodings
from knnviz.data.table import Table
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption, translate
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.scene_data import to_dense
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.category_axis import set_category_ticks
from knnviz.plotting.figure import create_figure, get_size_scale
from knnviz.plotting.layers.regions import get_hatch_style
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.panel_grid import PanelGrid
from knnviz.plotting.plot import Plot
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.seaborn_adapter import create_pair_grid
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import get_rc_overrides
from knnviz.plotting.viewport import apply_limits
from knnviz.signatures import public_function

PANEL_SIZE = 2.1
"""The side of a panel in inches, in a grid of up to five features. Larger grids have smaller panels."""
AXES_FRACTION = 0.86
"""The part of that side that is not text or a gap."""
PANEL_RESOLUTION = 400
BIN_COUNT = 20
UNSUPPORTED_OPTIONS = ("model", "view", "at", "step", "xlim", "ylim", "bayes", "aspect")

type ColumnPair = tuple[int, int]


class PairsPlot(Plot):
    """The result of `plot_pairs`.

    Attributes
    ----------
    grid : seaborn.PairGrid
        Its `axes` are indexed by row and column; those above the diagonal are None.
    maps : dict
        The `ClassificationRenderer` of each (x, y) pair of feature names. Its `scene` has the `regions`.
    """

    def __init__(
        self, axes: Array, points: Floats, maps: dict[tuple[str, str], ClassificationRenderer]
    ) -> None:
        super().__init__(axes[1, 0])
        self._axes, self._points, self.maps = axes, points, maps

    @cached_property
    def grid(self) -> Any:
        # On first use, since importing seaborn takes longer than drawing the figure.
        return create_pair_grid(self._axes, self._points)

    def __repr__(self) -> str:
        return f"<PairsPlot of {len(self._axes)} features>"


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported=dict.fromkeys(
        UNSUPPORTED_OPTIONS, "each pair has its own model and limits; use plot_regions"
    ),
)
def plot_pairs(
    X: Any,
    y: Any = None,
    *,
    k: int | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    n_jobs: int | None = None,
    resolution: Resolution | None = None,
    margin: float = DEFAULT_MARGIN,
    xscale: str | None = None,
    yscale: str | None = None,
    palette: str | Sequence[Any] | None = None,
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    fill: bool | str = True,
    shade: bool = False,
    hatch_ties: bool = False,
    voronoi: bool = False,
    misclassified: bool = False,
    disagreement: bool | None = None,
    test: tuple[Any, Any] | None = None,
    points: bool = True,
    boundary: bool = True,
    legend: bool | str | None = None,
    title: str | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> PairsPlot:
    """Draw the regions of a model of each pair of features, with each feature's histogram on the diagonal.

    Parameters
    ----------
    features : sequence of str or int, optional
        The columns of `X` to pair, at most 14. By default all but `y`.
    resolution : int or (nx, ny), optional
        The number of mesh cells along each axis of a panel. By default 400.
    legend : bool, optional
        False omits the legend.

    Returns
    -------
    PairsPlot
        With `figure`, `grid`, `maps`, `save` and `show`.

    Examples
    --------
    >>> X = {"a": [0, 1, 5, 6], "b": [1, 0, 6, 5], "c": [2, 3, 2, 3]}
    >>> list(plot_pairs(X, ["no", "no", "yes", "yes"], k=1).maps)
    [('a', 'b'), ('a', 'c'), ('b', 'c')]
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    if plot_style.legend == "regions":
        raise InputError(
            t"the legend of a pair grid must be True or False; got {Parameter('legend', 'regions')}",
            parameter="legend",
        )
    data = as_dataset(X, y, features)
    if data.n_features < 2:
        raise InputError("plot_pairs needs at least two features; got one: use plot_regions")
    limits.PANELS.check_count(data.n_features * (data.n_features - 1) // 2)
    data = to_dense(data)
    # Validate the colors now, so that an error leaves no open figure.
    ClassStyle.from_dataset(data, plot_style, (1, 1, 1))
    test_data = to_dense(as_test_set(*plot_style.test, data)) if plot_style.test else None
    scenes = _build_pair_scenes(data, test_data, replace(spec, features=None, regression=False))
    with lock_rc(get_rc_overrides(plot_style)):
        return _draw_pair_grid(data, test_data, scenes, plot_style)


def _build_pair_scenes(data: Dataset, test_data: Dataset | None, spec: SceneSpec) -> dict[ColumnPair, Scene]:
    """Build the scene of each pair of columns. A feature has the same limits in all of them."""
    points = data.points if test_data is None else np.vstack([data.points, test_data.points])
    pairs = list(combinations(range(data.n_features), 2))
    ranges = np.ptp(data.points, axis=0)

    def get_range_ratio(pair: ColumnPair) -> float:
        return max(ranges[list(pair)]) / (min(ranges[list(pair)]) or np.inf)

    warned_pair = max(pairs, key=get_range_ratio)  # Warn about different units only once.
    scenes = {}
    for x, y in pairs:
        xlim = replace(spec.mesh, resolution=1, yscale=None).create_mesh(points[:, [x, x]]).xlim
        ylim = replace(spec.mesh, resolution=1, xscale=None).create_mesh(points[:, [y, y]]).ylim
        mesh_spec = MeshSpec(
            PANEL_RESOLUTION,
            xlim=None if x in data.feature_categories else xlim,
            ylim=None if y in data.feature_categories else ylim,
        )
        params = spec.params.select_features([x, y], data.n_features)
        pair_spec = replace(spec.with_mesh_defaults(mesh_spec), params=params)
        scenes[x, y] = build_scene(*_select_pair(data, x, y), pair_spec, quiet=(x, y) != warned_pair)
    return scenes


def _select_pair(data: Dataset, x_column: int, y_column: int) -> tuple[Any, Any]:
    """Return a table of two columns and the labels, in the form of a public function's `X` and `y`."""
    pair_data, labels = data.select_features([x_column, y_column]), data.labels
    if data.categories:
        import pandas as pd

        labels = pd.Categorical(labels, data.categories)
    return Table(pair_data.points, pair_data.feature_names, True, schema=pair_data.schema), labels


def _draw_pair_grid(
    data: Dataset, test_data: Dataset | None, scenes: dict[ColumnPair, Scene], plot_style: PlotStyle
) -> PairsPlot:
    feature_count = data.n_features
    grid_factor = max(min(1, 5 / feature_count) ** 0.5, 2.5 / feature_count)
    panel_size = np.full(2, PANEL_SIZE * grid_factor * get_size_scale())
    side_length = feature_count * PANEL_SIZE * grid_factor
    with create_figure(plot_style, (side_length, side_length)) as figure:
        axes = _add_triangular_axes(figure, feature_count)
        renderers = _draw_panels(axes, data, test_data, scenes, plot_style)
        renderer = next(iter(renderers.values()))
        if plot_style.title is None:
            plot_style = replace(plot_style, title=_format_title(renderer.scene.title))
        map_axes = [renderer.ax for renderer in renderers.values()]
        panel_grid = PanelGrid(figure, map_axes, plot_style, AXES_FRACTION * panel_size)
        if plot_style.legend is not False:
            panel_grid.add_legend(renderer.get_legend_entries(), data.target_name)
        if sentences := describe_encodings(data):
            panel_grid.set_footnote(" ".join(sentences))
    panel_grid.finish_layout()
    return PairsPlot(axes, data.points, renderers)


def _add_triangular_axes(figure: Figure, count: int) -> Array:
    """Return axes of shape (count, count), None above the diagonal. Columns share x, and rows share y."""
    grid_spec, axes = figure.add_gridspec(count, count), np.full((count, count), None)
    for row, column in np.transpose(np.tril_indices(count)).tolist():
        axes[row, column] = figure.add_subplot(
            grid_spec[row, column], sharex=axes[column, column], sharey=axes[row, 0]
        )
    return axes


def _draw_panels(
    axes: Array,
    data: Dataset,
    test_data: Dataset | None,
    scenes: dict[ColumnPair, Scene],
    plot_style: PlotStyle,
) -> dict[tuple[str, str], ClassificationRenderer]:
    feature_count = data.n_features
    renderers = {}
    for (x, y), scene in scenes.items():
        test = _select_pair(test_data, x, y) if test_data else None
        panel_style = replace(plot_style, legend=False, title="", aspect="auto", test=test)
        renderers[scene.projection.axis_names] = ClassificationRenderer(
            axes[y, x], scene, panel_style, caption=False
        )
    first_renderer = next(iter(renderers.values()))
    for column, name in enumerate(data.feature_names):
        # The last feature is the x axis of no pair.
        pair, axis_index = ((column, column + 1), 0) if column + 1 < feature_count else ((0, column), 1)
        mesh = scenes[pair].mesh
        xlim, xscale = (mesh.xlim, mesh.ylim)[axis_index], mesh.scales[axis_index]
        _draw_histogram(axes[column, column], data, column, xlim, xscale, first_renderer)
        set_literal_text(axes[-1, column].xaxis.label, name)
    for ax in filter(None, axes.flat):
        ax.label_outer()
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(locator := axis.get_major_locator(), MaxNLocator):
                locator.set_params(nbins=4)
    return renderers


def _draw_histogram(
    ax: Axes, data: Dataset, column: int, xlim: Interval, xscale: AxisScale, renderer: ClassificationRenderer
) -> None:
    """Draw one histogram per class. Heights are axes fractions, since the row's panels share the y axis."""
    values = data.points[:, column]
    edges = xscale.to_data(_compute_bin_edges(xscale.to_scaled(values), tuple(xscale.to_scaled(xlim))))
    counts = np.array(
        [np.histogram(values[data.target == code], edges)[0] for code in np.unique(data.target)]
    )
    apply_limits(ax, 0, xlim, xscale, None)
    if categories := data.feature_categories.get(column):
        set_category_ticks(ax.xaxis, categories)
    ax.set_autoscale_on(False)
    for code, heights in enumerate(0.92 * counts / counts.max()):
        color = renderer.style.colors[code]
        patch = StepPatch(
            heights,
            edges,
            transform=ax.get_xaxis_transform(),
            facecolor=(*color, 0.25),
            edgecolor=color,
            linewidth=1.5 * renderer.theme.line_width,
        )
        if renderer.plot_style.fill == "hatch":  # Without a face, which would cover the other classes.
            hatch_style = get_hatch_style(code, renderer.style, renderer.theme)
            patch.set(**hatch_style | {"facecolor": "none", "lw": patch.get_linewidth()})
        ax.add_artist(patch)
    ax.yaxis.set_visible(False)
    ax.grid(False)
    ax.spines[["top", "right", "left"]].set_visible(False)


def _compute_bin_edges(values: Floats, interval: Interval) -> Floats:
    """Return the edges of about `BIN_COUNT` bins per `interval`.

    The bin width is a multiple of the smallest gap between values, so that rounded values do not alias.
    """
    unique_values, length = np.unique(values), interval[1] - interval[0]
    width = min_gap = length / BIN_COUNT
    if len(unique_values) > 1:
        min_gap = max(float(np.diff(unique_values).min(initial=length)), width / 1000)
    width = min_gap * max(1, round(width / min_gap))
    edge_count = (np.ptp(unique_values) + min_gap / 2) // width + 2
    return unique_values[0] - min_gap / 2 + width * np.arange(edge_count)


def _format_title(model: str) -> str:
    return translate(t"A model of each pair of features, {model}")
