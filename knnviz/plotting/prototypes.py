"""`plot_prototypes`: the points that condensing or editing keeps, and the 1-NN boundary before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from knnviz._typing import Bools
from knnviz.data.column_lookup import Columns
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption, translate, translate_plural, use_language
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.prototypes import condense_rows, edit_rows
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.layers import Layer
from knnviz.plotting.layers.boundary import create_line_entry, draw_line
from knnviz.plotting.layers.geometry import trace_boundaries
from knnviz.plotting.layers.regions import BOUNDARY_ZORDER, create_outlines, stretch_if_1d
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.regions import MapPlot, get_axes_scales
from knnviz.plotting.renderers.subset import SubsetRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

METHODS = ("condensed", "edited")
DEFAULT_EDITING_K = 3


class PrototypeRenderer(SubsetRenderer):
    """Draws the regions of the kept rows, and the boundary of `full_scene`, which is fitted to all rows."""

    extra_layers = (
        Layer("removed", draw="knnviz.plotting.renderers.subset:draw_faint_points", redraw_on="scene"),
        Layer("original_boundary", draw=f"{__name__}:draw_original_boundary"),
    )

    def __init__(
        self, ax: Axes, full_scene: Scene, plot_style: PlotStyle, is_kept: Bools, default_title: str
    ) -> None:
        self.full_scene, model = full_scene, full_scene.knn_model
        # The scaling stays that of all rows: the selection is valid only under its distances.
        kept_model = KNNModel(model.data.take_rows(is_kept), model.params, model.metric_transform)
        scene = replace(full_scene, predictor=KNNPredictor(kept_model))
        super().__init__(ax, scene, plot_style, is_kept, default_title)

    def get_original_style(self) -> dict[str, Any]:
        theme = self.theme
        return {
            "color": theme.get_gray(0.62),
            "linewidth": 0.9 * theme.line_width,
            "linestyle": (0, (3, 1.6)),
        }

    def get_legend_entries(self, *, classes: bool = True) -> list[LegendEntry]:
        count = int((~self.is_selected).sum())
        with use_language(self.plot_style.language):
            removed_label = translate_plural(t"{count:,} removed point", t"{count:,} removed points", count)
            return [
                *super().get_legend_entries(classes=classes),
                self.create_faint_entry(removed_label),
                create_line_entry(translate("1-NN, kept points"), self.get_boundary_style(), self.theme),
                create_line_entry(translate("1-NN, all points"), self.get_original_style(), self.theme),
            ]

    def _choose_line_style(self) -> dict[str, Any]:
        return {"color": self.theme.foreground, "linewidth": 1.4 * self.theme.line_width, "linestyle": "-"}


def draw_original_boundary(renderer: PrototypeRenderer) -> list[Artist]:
    scene, mesh = renderer.full_scene, renderer.visible_scene.mesh
    regions = (scene if mesh is scene.mesh else scene.with_mesh(mesh)).regions
    line_style = {
        "gid": "original-boundary",
        "zorder": BOUNDARY_ZORDER - 0.05,
    } | renderer.get_original_style()
    line = draw_line(renderer.ax, trace_boundaries(regions.codes, regions.mesh), **line_style)
    line.set_outlines(create_outlines(renderer, regions.codes))
    return [stretch_if_1d(renderer, line)]


class PrototypePlot(MapPlot):
    """The result of `plot_prototypes`. Its `artists` include "removed" and "original_boundary".

    Attributes
    ----------
    kept_rows, removed_rows : array of int
        Ascending 0-based positions in `X`. A row with a missing value is in neither.
    regions : Regions
        The 1-NN predictions from the kept rows.
    alt_text : str
        A description for screen readers.
    """

    def __init__(self, renderer: PrototypeRenderer) -> None:
        super().__init__(renderer)
        rows = renderer.scene.data.rows
        self.kept_rows, self.removed_rows = rows[renderer.is_selected], rows[~renderer.is_selected]
        summary = renderer.default_title
        fraction = float((renderer.scene.regions.codes != renderer.full_scene.regions.codes).mean())
        self.alt_text = translate(t"{summary}. The 1-NN prediction changes on {fraction:.1%} of the map.")


@public_function(SceneSpec, KNNParams, MeshSpec, PlotStyle)
def plot_prototypes(
    X: Any,
    y: Any,
    *,
    method: str = "condensed",
    k: int | None = None,
    seed: int = 0,
    ax: Axes | None = None,
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    view: Any = None,
    resolution: Resolution | None = None,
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
    voronoi: bool = False,
    disagreement: bool | None = None,
    legend: bool | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> PrototypePlot:
    """Draw the points that a prototype selection rule keeps, and the 1-NN boundary before and after it.

    Parameters
    ----------
    y : sequence, or the name of a column of `X`
        The class of each row.
    method : {"condensed", "edited"}
        "condensed" is Hart's rule: it keeps a subset from which 1-NN classifies all other rows correctly,
        and takes up to 20,000 rows. "edited" is Wilson's rule: it removes each row that its `k` nearest
        other rows misclassify.
    k : int, optional
        For "edited", the number of neighbors that vote on each row. By default 3. The map always shows 1-NN.
    seed : int
        For "condensed", selects the order in which the rows are scanned. Their order in `X` has no effect.
    legend : bool, optional
        False omits the legend.

    Returns
    -------
    PrototypePlot
        With `kept_rows`, `removed_rows`, `alt_text`, `figure`, `ax`, `artists`, `regions`, `save` and `show`.

    Examples
    --------
    >>> plot = plot_prototypes([0, 1, 2, 3, 4, 10, 11, 12], list("aabaabbb"), method="edited")
    >>> plot.removed_rows.tolist()
    [2]
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    check_choice("method", method, METHODS)
    check_choice("legend", plot_style.legend, (None, True, False))
    seed = check_integer("seed", seed, 0)
    if method == "condensed" and k not in (None, 1):
        raise InputError(
            t"{Parameter('method', method)} always uses one neighbor; got {Parameter('k', k)}", parameter="k"
        )
    scene = build_scene(X, y, replace(spec, k=1, regression=False).with_mesh_defaults(get_axes_scales(ax)))
    model, total = scene.knn_model, len(scene.data)
    if method == "condensed":
        return draw_prototypes(scene, condense_rows(model, seed), plot_style, ax=ax)
    k = model.check_k(min(DEFAULT_EDITING_K, total - 1) if k is None else k, excludes_row=True)
    if not (is_kept := edit_rows(model.with_k(k))).any():
        raise InputError(
            t"editing with {Parameter('k', k)} removes all {total:,} rows, since the neighbors of each "
            t"vote for another class",
            parameter="k",
        )
    return draw_prototypes(scene, is_kept, plot_style, k, ax)


def draw_prototypes(
    scene: Scene, is_kept: Bools, plot_style: PlotStyle, k: int | None = None, ax: Axes | None = None
) -> PrototypePlot:
    """Draw the rows `is_kept` of a 1-NN `scene`. `k` is that of editing, and None for condensing."""
    count, total = int(is_kept.sum()), len(is_kept)
    with use_language(plot_style.language):
        if k is None:
            summary = translate_plural(
                t"Condensing keeps {count:,} of {total:,} point",
                t"Condensing keeps {count:,} of {total:,} points",
                total,
            )
        else:
            summary = translate_plural(
                t"Editing with k = {k} keeps {count:,} of {total:,} point",
                t"Editing with k = {k} keeps {count:,} of {total:,} points",
                total,
            )
        with prepare_axes(plot_style, ax) as axes:
            renderer = PrototypeRenderer(axes, scene, plot_style, is_kept, summary)
        return PrototypePlot(renderer)
