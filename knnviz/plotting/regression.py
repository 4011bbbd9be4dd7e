"""`plot_regression`: the curve or the surface of a regressor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from knnviz.data.column_lookup import Columns
from knnviz.i18n import LanguageOption
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.regions import Regions
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MODEL_CONFLICTS, MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.figure import DEFAULT_FIGURE_SIZE, prepare_axes
from knnviz.plotting.layers import LAYERS
from knnviz.plotting.plot import Plot
from knnviz.plotting.regions import get_axes_scales, get_shared_categories
from knnviz.plotting.renderers.artists import ArtistMapping
from knnviz.plotting.renderers.overlay import CurveOverlayRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import CLASS_OPTIONS, PlotStyle
from knnviz.signatures import public_function

CURVE_FIGURE_SIZE = (6.4, 4.0)
CLASSIFICATION_OPTIONS = (
    *CLASS_OPTIONS,
    "fill",
    *(layer.option for layer in LAYERS if layer.classification_only),
)


class RegressionPlot(Plot):
    """The result of `plot_regression`: the figure and its computed values."""

    def __init__(self, renderer: RegressionRenderer) -> None:
        super().__init__(renderer.ax)
        self.renderer = renderer

    @property
    def artists(self) -> Mapping[str, Any]:
        """The matplotlib artists by name: "curve" or "regions" (a surface), "points", "legend" and others."""
        return ArtistMapping(self.renderer)

    @property
    def regions(self) -> Regions:
        """The predictions on the mesh, in its `values`."""
        return self.renderer.scene.exact_regions

    @property
    def agreement(self) -> float | None:
        """For a view of wide data, the fraction of points at which the surface is close to the model."""
        return self.renderer.scene.agreement


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    exclusive=MODEL_CONFLICTS,
    unsupported=dict.fromkeys(CLASSIFICATION_OPTIONS, "it applies only to classification"),
)
def plot_regression(
    X: Any,
    y: Any = None,
    *,
    k: int | None = None,
    ax: Axes | None = None,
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
    at: Mapping[Any, float] | None = None,
    resolution: Resolution | None = None,
    step: Step | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    palette: str | Sequence[Any] | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    disagreement: bool | None = None,
    test: tuple[Any, Any] | None = None,
    points: bool = True,
    within: float | Mapping[Any, float] | None = None,
    fade: bool | None = None,
    boundary: bool = True,
    legend: bool | str | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> RegressionPlot:
    """Draw a k-nearest-neighbors regression: a step curve for one feature, and otherwise a surface.

    Curves on one `ax` get distinct line styles, and share their points and legend.

    Parameters
    ----------
    y : sequence of numbers, or the name of a column of `X`
        The value of each row.
    k : int, optional
        The number of neighbors that are averaged. By default 5, or all rows if there are fewer.
    palette : str or list of colors, optional
        The colormap of a surface, or the colors of the points and the curve.
    legend : bool, optional
        False omits the legend of a curve, or the colorbar of a surface.

    Returns
    -------
    RegressionPlot
        With `figure`, `ax`, `artists`, `regions`, `agreement`, `save` and `show`.

    Examples
    --------
    >>> plot = plot_regression([0, 1, 2], [1.0, 3.0, 7.0], k=2, resolution=4)
    >>> plot.regions.values
    array([[2., 2., 5., 5.]])
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    spec = replace(spec, regression=True).with_mesh_defaults(get_axes_scales(ax))
    scene = build_scene(
        X, y, replace(spec, shared_categories=get_shared_categories(ax)), test=plot_style.test
    )
    figure_size = CURVE_FIGURE_SIZE if scene.projection.is_1d else DEFAULT_FIGURE_SIZE
    with prepare_axes(plot_style, ax, figure_size) as axes:
        renderer_class = CurveOverlayRenderer if scene.projection.is_1d else RegressionRenderer
        renderer = renderer_class(axes, scene, plot_style)
    return RegressionPlot(renderer)
