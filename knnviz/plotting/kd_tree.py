"""`plot_kd_tree`: the cells of a k-d tree, and those that the search for one query's neighbors visits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset, as_queries
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption, translate, translate_plural, use_language
from knnviz.limits import TREE_CELLS
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.scene import Scene
from knnviz.mesh.specs import MeshSpec
from knnviz.neighbors.fitting import fit_model
from knnviz.neighbors.kd_tree import Node, SearchTrace, build_tree, search_tree
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layers import Layer
from knnviz.plotting.layers.boundary import create_line_entry, draw_line
from knnviz.plotting.layers.points import draw_marks, get_ring_style
from knnviz.plotting.layers.regions import BOUNDARY_ZORDER, CELLS_ZORDER, MARKS_ZORDER, NO_LEGEND
from knnviz.plotting.legend import LegendEntry, create_marker_entry
from knnviz.plotting.plot import Plot
from knnviz.plotting.regions import get_axes_scales
from knnviz.plotting.renderers.subset import SubsetRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme
from knnviz.plotting.unit_balls import compute_unit_ball
from knnviz.plotting.viewport import get_viewport
from knnviz.projections.base import create_identity_projection
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

MINKOWSKI_METRICS = ("minkowski", "euclidean", "manhattan", "chebyshev")
"""The metrics under which a cell's nearest position is found by clipping each feature."""
DEFAULT_LEAF_COUNT = 32
MIN_DEFAULT_LEAF_SIZE = 3
VISITED_COLOR = (1, 0.82, 0.15)


@dataclass(frozen=True, eq=False)
class TreeSearch:
    """The tree of a model's training points, and its search for one query."""

    model: KNNModel
    root: Node
    query: Floats
    trace: SearchTrace

    @classmethod
    def from_model(cls, model: KNNModel, query: Floats, leaf_size: int | None = None) -> Self:
        """Build the tree of a model of two features, and search it for `query`, shape (2,)."""
        data = model.data
        check_choice("metric", model.params.metric, MINKOWSKI_METRICS)
        if data.feature_categories:
            raise InputError(
                t"plot_kd_tree requires numeric {Parameter('features')}; "
                t"got the categories of {data.feature_names[min(data.feature_categories)]!r}",
                parameter="features",
            )
        if leaf_size is None:  # Equal values make the halves uneven, so a leaf has some spare capacity.
            leaf_size = max(math.ceil(1.25 * len(data) / DEFAULT_LEAF_COUNT), MIN_DEFAULT_LEAF_SIZE)
        leaf_size = check_integer("leaf_size", leaf_size, 1)
        TREE_CELLS.check_count(math.ceil(len(data) / leaf_size))
        root = build_tree(data.points, leaf_size)
        return cls(model, root, query, search_tree(root, model, query))

    @property
    def outline(self) -> Floats:
        """The positions at the k-th distance from `query`, shape (n, 2)."""
        transform = self.model.metric_transform
        return self.query + self.trace.radius * transform.spread * compute_unit_ball(transform.power)


class KDTreeRenderer(SubsetRenderer):
    """Draws a search over the points. Those whose distance it did not compute are faint."""

    extra_layers = (
        Layer("skipped", draw="knnviz.plotting.renderers.subset:draw_faint_points", redraw_on="scene"),
        Layer("visited", draw=f"{__name__}:draw_visited_cells", redraw_on="viewport"),
        Layer("splits", draw=f"{__name__}:draw_splits", redraw_on="viewport"),
        Layer("outline", draw=f"{__name__}:draw_outline", redraw_on="scene"),
        Layer("neighbors", draw=f"{__name__}:draw_neighbors", redraw_on="scene"),
        Layer("query", draw=f"{__name__}:draw_query", redraw_on="scene"),
    )

    def __init__(
        self, ax: Axes, scene: Scene, plot_style: PlotStyle, search: TreeSearch, default_title: str
    ) -> None:
        self.search, is_measured = search, np.isin(np.arange(len(scene.data)), search.trace.measured_rows)
        super().__init__(ax, scene, plot_style, is_measured, default_title, regions=False)

    def get_legend_entries(self, *, classes: bool = True) -> list[LegendEntry]:
        theme, width = self.theme, 0.8 * self.theme.marker_size
        count = len(self.search.trace.neighbor_rows)
        with use_language(self.plot_style.language):
            neighbor_label = translate_plural(t"{count:,} neighbour", t"{count:,} neighbours", count)
            return [
                *super().get_legend_entries(classes=classes),
                create_marker_entry(translate("query"), _get_query_style(theme, 2 * width), theme.background),
                create_marker_entry(neighbor_label, get_ring_style(width, theme), theme.background),
                create_line_entry(translate("k-th distance"), _get_outline_style(theme), theme),
                LegendEntry(Patch(**_get_visited_style(theme)), translate("visited cell")),
                self.create_faint_entry(translate("skipped point")),
            ]

    def clip_bounds(self, node: Node) -> Floats:
        """Return the corners of the visible part of a cell, shape (2, 2)."""
        return node.bounds.clip(*np.transpose(get_viewport(self.ax)[:2]))


def draw_visited_cells(renderer: KDTreeRenderer) -> list[Artist]:
    corners = np.array([renderer.clip_bounds(leaf) for leaf in renderer.search.trace.visited_leaves])
    rectangles = np.dstack([corners[:, [0, 1, 1, 0], 0], corners[:, [0, 0, 1, 1], 1]])
    patch = PathPatch(Path.make_compound_path_from_polys(rectangles), **_get_visited_style(renderer.theme))
    patch.set(zorder=CELLS_ZORDER, gid="visited", in_layout=False, label=NO_LEGEND)
    return [renderer.ax.add_artist(patch)]


def draw_splits(renderer: KDTreeRenderer) -> list[Artist]:
    """Draw each split across its cell. Deeper splits are thinner and paler."""
    theme, nodes = renderer.theme, [node for node in renderer.search.root.iterate_nodes() if node.children]
    nodes.sort(key=lambda node: -node.depth)
    lines = LineCollection(
        [np.where(np.arange(2) == node.axis, node.value, renderer.clip_bounds(node)) for node in nodes],
        linewidths=[theme.line_width * max(2.2 * 0.72**node.depth, 0.4) for node in nodes] or None,
        colors=[theme.get_gray(max(0.85 - 0.08 * node.depth, 0.45)) for node in nodes],
    )
    lines.set(zorder=BOUNDARY_ZORDER - 0.05, gid="splits", in_layout=False, label=NO_LEGEND)
    return [renderer.ax.add_collection(lines, autolim=False)]


def draw_outline(renderer: KDTreeRenderer) -> list[Artist]:
    line_style = _get_outline_style(renderer.theme)
    return [draw_line(renderer.ax, renderer.search.outline, gid="outline", **line_style)]


def draw_neighbors(renderer: KDTreeRenderer) -> list[Artist]:
    positions = renderer.scene.positions[renderer.search.trace.neighbor_rows]
    return [draw_marks(renderer.ax, positions, get_ring_style(renderer.marker_width, renderer.theme))]


def draw_query(renderer: KDTreeRenderer) -> list[Artist]:
    theme = renderer.theme
    marker_style = _get_query_style(theme, 2.2 * max(renderer.marker_width, 0.7 * theme.marker_size))
    marker = draw_marks(renderer.ax, renderer.search.query[None], marker_style)
    halo = withStroke(linewidth=2 * theme.line_width, foreground=theme.background)
    marker.set(zorder=MARKS_ZORDER + 0.05, gid="query", path_effects=[halo])
    return [marker]


def _get_query_style(theme: Theme, width: float) -> dict[str, Any]:
    return {"marker": "*", "s": width**2, "facecolor": theme.foreground, "linewidth": 0}


def _get_outline_style(theme: Theme) -> dict[str, Any]:
    return {"color": theme.foreground, "linewidth": 1.1 * theme.line_width, "linestyle": (0, (4, 2))}


def _get_visited_style(theme: Theme) -> dict[str, Any]:
    return {"facecolor": tuple(mix_colors(theme.background, VISITED_COLOR, 0.25)), "linewidth": 0}


class KDTreePlot(Plot):
    """The result of `plot_kd_tree`.

    Attributes
    ----------
    neighbor_rows : array of int
        The 0-based positions in `X` of the k nearest rows and of any tied with the k-th, nearest first.
    distance_count, brute_force_count : int
        The number of points whose distance the search computed, and the number of all points.
    visited_cell_count, cell_count : int
        The number of leaves that the search visited, and the number of all leaves.
    artists : mapping
        "points", "skipped", "splits", "visited", "outline", "neighbors", "query" and "legend".
    alt_text : str
        A description for screen readers.
    """

    def __init__(self, renderer: KDTreeRenderer) -> None:
        super().__init__(renderer.ax)
        self.renderer, self.artists = renderer, renderer.artists
        data, search, summary = renderer.scene.data, renderer.search, renderer.default_title
        self.neighbor_rows = data.rows[search.trace.neighbor_rows]
        self.distance_count, self.brute_force_count = len(search.trace.measured_rows), len(data)
        self.visited_cell_count = count = len(search.trace.visited_leaves)
        self.cell_count = total = sum(not node.children for node in search.root.iterate_nodes())
        self.alt_text = translate_plural(
            t"{summary}. The search visits {count:,} of {total:,} cell.",
            t"{summary}. The search visits {count:,} of {total:,} cells.",
            total,
        )


@public_function(KNNParams, MeshSpec, PlotStyle)
def plot_kd_tree(
    X: Any,
    y: Any,
    *,
    query: Any,
    k: int | None = None,
    leaf_size: int | None = None,
    ax: Axes | None = None,
    metric: str = "minkowski",
    p: float | None = None,
    scale: str | None = None,
    features: Columns | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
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
    legend: bool | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> KDTreePlot:
    """Draw a k-d tree of two features, and the cells that it searches for the neighbors of one query.

    Parameters
    ----------
    y : sequence, or the name of a column of `X`
        The class of each row. With non-integer numbers, as for a regression, all points have one color.
    query : sequence or dict
        The point whose neighbors are searched, in data units.
    k : int, optional
        The number of neighbors to find. By default 5, or all rows if there are fewer.
    leaf_size : int, optional
        A cell with more points is split at the median. By default at least 3, for up to about 32 cells.
    metric : {"minkowski", "euclidean", "manhattan", "chebyshev"}
        The distance metric. The default is Euclidean unless `p` is set.
    legend : bool, optional
        False omits the legend.

    Returns
    -------
    KDTreePlot
        With `neighbor_rows`, `distance_count`, `brute_force_count`, `alt_text`, `artists`, `save` and `show`.

    Examples
    --------
    >>> plot = plot_kd_tree([[0, 0], [1, 1], [8, 0], [9, 1]], list("aabb"), query=[1, 2], k=1)
    >>> plot.neighbor_rows.tolist(), plot.distance_count, plot.brute_force_count
    ([1], 2, 4)
    """
    plot_style, mesh_spec = PlotStyle.from_arguments(locals()), MeshSpec.from_arguments(locals())
    check_choice("legend", plot_style.legend, (None, True, False))
    data = as_dataset(X, y, features, regression=None)
    if data.n_features != 2 or not isinstance(data.points, np.ndarray):
        raise InputError(
            t"plot_kd_tree requires 2 dense features; got {data.n_features:,}: "
            t"select two with {Parameter('features')}",
            parameter="features",
        )
    model = fit_model(data, k, KNNParams(metric=metric, p=p, scale=scale))
    return draw_kd_tree(
        TreeSearch.from_model(model, _convert_query(query, data), leaf_size), plot_style, mesh_spec, ax
    )


def draw_kd_tree(
    search: TreeSearch, plot_style: PlotStyle, mesh_spec: MeshSpec | None = None, ax: Axes | None = None
) -> KDTreePlot:
    """Draw `search`. The points of a regression have one color, since their values do not affect it."""
    data, count = search.model.data, len(search.trace.measured_rows)
    total = len(data)
    with use_language(plot_style.language):
        if data.classes is None:
            plot_style.check_regression()
            classes = np.array([translate("measured point")])
            data = replace(data, target=np.zeros(total, int), classes=classes, target_name=None)
        mesh_spec = (mesh_spec or MeshSpec()).with_defaults(get_axes_scales(ax))
        mesh = mesh_spec.create_mesh(np.vstack([data.points, search.query]))
        predictor = KNNPredictor(KNNModel(data, search.model.params))
        scene = Scene(data, predictor, create_identity_projection(data.feature_names), data.points, mesh)
        summary = translate_plural(
            t"k-d tree: {count:,} distance, brute force: {total:,}",
            t"k-d tree: {count:,} distances, brute force: {total:,}",
            count,
        )
        with prepare_axes(plot_style, ax) as axes:
            renderer = KDTreeRenderer(axes, scene, plot_style, search, summary)
        return KDTreePlot(renderer)


def _convert_query(query: Any, data: Dataset) -> Floats:
    if (queries := as_queries(query, data)).shape[0] != 1:
        raise InputError(f"query must be one point; got {queries.shape[0]:,}", parameter="query")
    return queries[0]
