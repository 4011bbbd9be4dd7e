"""`plot_probabilities`: one panel for each class, colored by that class's probability."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize

from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.i18n import LanguageOption, localize_number
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.regions import Regions
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MODEL_CONFLICTS, MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.colors import is_dark
from knnviz.plotting.layers.captions import get_caption
from knnviz.plotting.panel_grid import create_panel_grid
from knnviz.plotting.panel_plot import PANEL_RESOLUTION, PanelPlot
from knnviz.plotting.renderers.probability import ProbabilityRenderer
from knnviz.plotting.renderers.regression import COLOR_LEVELS, ValueStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

RAMP_ENDS = {False: "#4a4e7c", True: "#b4b9dc"}
"""The color of probability 1, by whether the background is dark. Class colors stand out from it."""
MIN_SIDE_COLORBAR_WIDTH = 4
"""In a narrower figure, the colorbar is below the panels. In inches."""


class ProbabilityPlot(PanelPlot):
    """The result of `plot_probabilities`.

    Attributes
    ----------
    axes : array of matplotlib.axes.Axes
        Indexed by row and column; None where the last row is not full. `ax` is the first.
    classes : list
        The class label of each panel, in row-major order.
    regions : Regions
        Its `shares` hold the probabilities, shape (ny, nx, classes), in the order of `regions.classes`.
    agreement : float or None
        For a view of wide data, the fraction of points at which its predicted class is the model's.
    """

    maps: list[ProbabilityRenderer]  # type: ignore[assignment]
    regions: Regions
    agreement: float | None
    classes: list[Any]

    def __repr__(self) -> str:
        return f"<ProbabilityPlot of {len(self.classes)} classes>"


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    exclusive=MODEL_CONFLICTS,
    unsupported={
        "ax": "it creates its own figure",
        **dict.fromkeys(("fill", "shade"), "the color of each cell shows a probability"),
    },
)
def plot_probabilities(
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
    model: Any = None,
    n_jobs: int | None = None,
    view: Any = None,
    at: Mapping[Any, Any] | None = None,
    resolution: Resolution | None = None,
    step: Step | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    ncols: int | None = None,
    cmap: str | Colormap | None = None,
    palette: str | Sequence[Any] | None = None,
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    hatch_ties: bool = False,
    misclassified: bool = False,
    disagreement: bool | None = None,
    test: tuple[Any, Any] | None = None,
    bayes: Callable[[Floats], Any] | None = None,
    points: bool = True,
    within: float | Mapping[Any, float] | None = None,
    fade: bool | None = None,
    boundary: bool = True,
    legend: bool | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> ProbabilityPlot:
    """Draw each class's probability in its own panel, on one scale from 0 to 1.

    For k-nearest neighbors, the probability is the class's fraction of the vote. A `model` must have
    ``predict_proba``, or return probabilities. The points of the other classes are small and gray.

    Parameters
    ----------
    y : sequence, or the name of a column of `X`
        The class of each row.
    resolution : int or (nx, ny), optional
        The number of mesh cells along each axis of a panel. By default 512.
    ncols : int, optional
        The number of panels in a row. By default, the panels wrap to suit `figsize`.
    cmap : str or matplotlib.colors.Colormap, optional
        The colormap of the probabilities. By default, one hue whose lightness changes uniformly.
    fade : bool, optional
        Whether to fade the areas far from every point. By default False: they resemble a low probability.
    legend : bool, optional
        False omits the colorbar and the legend.

    Returns
    -------
    ProbabilityPlot
        With `figure`, `axes`, `classes`, `regions`, `artists`, `save` and `show`.

    Examples
    --------
    >>> plot = plot_probabilities([[0, 0], [1, 0], [2, 0], [9, 0]], list("aabb"), k=4, resolution=8)
    >>> plot.classes, plot.regions.shares[0, 0].tolist()
    (['a', 'b'], [0.5, 0.5])
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    check_choice("legend", plot_style.legend, (None, True, False))
    if ncols is not None:
        ncols = check_integer("ncols", ncols, 1)
    if not (cmap is None or isinstance(cmap, Colormap) or (isinstance(cmap, str) and cmap in mpl.colormaps)):
        raise InputError(
            t"{Parameter('cmap')} must be a matplotlib colormap, such as 'viridis'; got {format_value(cmap)}",
            parameter="cmap",
        )
    spec = replace(spec, regression=False).with_mesh_defaults(MeshSpec(PANEL_RESOLUTION))
    scene = relabel_scene(build_scene(X, y, spec, test=plot_style.test), plot_style)
    try:
        scene.predictor.predict_vote_fractions(scene.data.points[:1])
    except InputError as error:
        raise InputError(
            t"{Parameter('model')} must have predict_proba; {scene.title or 'this function'} gives no "
            t"probabilities: wrap it in CalibratedClassifierCV, or use plot_regions",
            parameter="model",
        ) from error
    title = scene.title if title is None else title
    return _draw_panels(scene, replace(plot_style, title=title, fade=bool(fade)), cmap, ncols)


def _draw_panels(
    scene: Scene, plot_style: PlotStyle, cmap: str | Colormap | None, ncols: int | None
) -> ProbabilityPlot:
    classes, codes = np.asarray(scene.classes), scene.data.class_order
    panel_style = replace(plot_style, legend=False, title="")
    with create_panel_grid(plot_style, len(codes), scene=scene, ncols=ncols) as grid:
        value_style = _create_value_style(cmap, Theme.from_axes(grid.axes[0], plot_style))
        scene_cache: list[Scene] = []
        renderers = [
            ProbabilityRenderer(ax, scene, panel_style, code, value_style, scene_cache)
            for ax, code in zip(grid.axes, codes, strict=True)
        ]
        for renderer in renderers:
            renderer.title = grid.set_panel_title(renderer.ax, renderer.style.names[renderer.class_code])
        legend = colorbar = None
        if plot_style.legend is not False:
            entries = {entry.label: entry for item in renderers for entry in item.get_legend_entries()}
            legend = grid.add_legend(list(entries.values()))
            mappable = ScalarMappable(value_style.norm, value_style.cmap)
            is_narrow = bool(plot_style.figsize and plot_style.figsize[0] < MIN_SIDE_COLORBAR_WIDTH)
            is_horizontal = is_narrow and not plot_style.legend_kws  # They may position the legend there.
            colorbar = grid.add_colorbar(mappable, scene.confidence_label, is_horizontal=is_horizontal)
            if is_horizontal:
                colorbar.set_ticks([0, 0.5, 1], labels=["0", localize_number("0.5"), "1"])
        if caption := "\n".join(filter(None, [get_caption(scene, plot_style), scene.encoding_note])):
            grid.set_footnote(caption)
    plot = ProbabilityPlot(grid, renderers, legend, colorbar)
    plot.regions = scene.exact_regions
    plot.agreement, plot.classes = scene.agreement, classes[codes].tolist()
    return plot


def _create_value_style(cmap: str | Colormap | None, theme: Theme) -> ValueStyle:
    if cmap is None:  # Lightness is nearly linear in sRGB, so this ramp is uniform, in gray too.
        end_colors: Any = [theme.background, RAMP_ENDS[is_dark(theme.background)]]
        cmap = LinearSegmentedColormap.from_list("", end_colors)
    return ValueStyle(mpl.colormaps.get_cmap(cmap).resampled(COLOR_LEVELS), Normalize(0, 1))
