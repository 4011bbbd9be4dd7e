"""`plot_regions` and `plot_points`: the figures of one classifier, with and without its regions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.missing_values import impute_medians
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.regions import Regions
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene, frame_positions, frame_test_set
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MODEL_CONFLICTS, MeshSpec, SceneSpec
from knnviz.neighbors.fitting import fit_model
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.figure import DEFAULT_FIGURE_SIZE, prepare_axes
from knnviz.plotting.layers import LAYERS
from knnviz.plotting.plot import Plot
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.overlay import OverlayRenderer, find_overlaid_renderers
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function

LINE_FIGURE_SIZE = (7.0, 1.7)
MIN_HEIGHT_PER_CLASS = 0.2
"""In inches, for a one-dimensional projection, which draws each class at its own height."""
FIGURE_SIZES = {"line": LINE_FIGURE_SIZE, "embedding": (7.0, 6.4)}
"""The figure sizes that differ from the default, by `Projection.kind`."""


class MapPlot(Plot):
    """The result of `plot_regions` or `plot_points`: the figure and its computed values."""

    def __init__(self, renderer: ClassificationRenderer) -> None:
        super().__init__(renderer.ax)
        self.renderer = renderer
        self._scene = renderer.scene

    @property
    def artists(self) -> Mapping[str, Any]:
        """The matplotlib artists by name: "regions", "boundary", "points", "legend", and the other layers."""
        return self.renderer.artists

    @property
    def regions(self) -> Regions | None:
        """The class of every cell of the mesh around the data; None if only points were drawn."""
        return self._scene.exact_regions if self.renderer.has_regions else None

    @property
    def agreement(self) -> float | None:
        """For a view of wide data, the fraction of points at which the regions agree with the model."""
        return self._scene.agreement if self.renderer.has_regions else None

    @property
    def class_agreement(self) -> dict[Any, float] | None:
        """`agreement` among the points that the model assigns to each class, by class label."""
        return self._scene.class_agreement if self.renderer.has_regions else None


@public_function(SceneSpec, KNNParams, MeshSpec, PlotStyle, exclusive=MODEL_CONFLICTS)
def plot_regions(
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
    bayes: Callable[[Floats], Any] | None = None,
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
) -> MapPlot:
    """Draw the decision regions of a k-nearest-neighbors classifier under its training points.

    Parameters
    ----------
    y : sequence, or the name of a column of `X`
        The class of each row. With `model` it is optional: the points then show the model's predictions.

    Returns
    -------
    MapPlot
        With `figure`, `ax`, `artists`, `regions`, `agreement`, `save` and `show`.

    Examples
    --------
    >>> plot = plot_regions([[0, 0], [0, 1], [3, 0], [3, 1]], ["cat", "cat", "dog", "dog"], k=1)
    >>> plot.regions.codes.shape
    (1024, 1024)
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    spec = replace(spec, regression=False).with_mesh_defaults(get_axes_scales(ax))
    scene = _build_scene_for_axes(X, y, spec, plot_style, ax, regions=True)
    if scene.is_target_predicted and misclassified and test is None:
        raise InputError(
            t"{Parameter('misclassified')} needs true labels; pass {Parameter('y')} or {Parameter('test')}",
            parameter="misclassified",
        )
    return _draw_scene(scene, plot_style, ax, regions=True)


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    exclusive=MODEL_CONFLICTS,
    unsupported={
        layer.option: "it requires a model; use plot_regions" for layer in LAYERS if layer.needs_model
    },
)
def plot_points(
    X: Any,
    y: Any = None,
    *,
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
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    test: tuple[Any, Any] | None = None,
    bayes: Callable[[Floats], Any] | None = None,
    points: bool = True,
    within: float | Mapping[Any, float] | None = None,
    boundary: bool = True,
    legend: bool | str | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> MapPlot:
    """Draw only the points, with the same colors, markers and limits as `plot_regions`.

    Parameters
    ----------
    y : sequence, or the name of a column of `X`
        The class of each row.
    boundary_kws : dict, optional
        Keywords of `matplotlib.lines.Line2D` for the boundary of `bayes`, including its `label`.

    Returns
    -------
    MapPlot
        With `figure`, `ax`, `artists`, `save` and `show`. Its `regions` and `agreement` are None.

    Examples
    --------
    >>> plot_points([[0, 0], [3, 1]], ["cat", "dog"], title="Pets")
    <MapPlot 'Pets'>
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    spec = replace(spec, regression=False).with_mesh_defaults(get_axes_scales(ax))
    if boundary_kws and bayes is None:
        raise InputError(
            t"{Parameter('boundary_kws')} requires {Parameter('bayes')}, since plot_points draws no other "
            t"boundary; use plot_regions with {Parameter('fill', False)}",
            parameter="boundary_kws",
        )
    scene = _build_scene_for_axes(X, y, spec, plot_style, ax, regions=False)
    return _draw_scene(scene, plot_style, ax, regions=False)


def get_axes_scales(ax: Axes | None) -> MeshSpec:
    """Return the nonlinear scales of `ax`, as defaults for `xscale` and `yscale`."""
    if not isinstance(ax, Axes):
        return MeshSpec()
    xscale, yscale = (
        None if axis.get_scale() == "linear" else AxisScale.from_axis(axis) for axis in (ax.xaxis, ax.yaxis)
    )
    return MeshSpec(xscale=xscale, yscale=yscale)


def get_shared_categories(ax: Axes | None) -> dict[str, tuple[Any, ...]]:
    """Return, by feature name, the bands of the earlier plots that share an axis with `ax`."""
    if not isinstance(ax, Axes):
        return {}
    siblings = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    projections = [renderer.scene.projection for renderer in find_renderers(list(siblings))]
    axes = [axis for item in projections for axis in zip(item.axis_names, item.axis_categories, strict=True)]
    return dict(sorted(axes, key=lambda axis: len(axis[1])))  # Each plot extends the earlier bands.


def _build_scene_for_axes(
    X: Any, y: Any, spec: SceneSpec, plot_style: PlotStyle, ax: Axes | None, *, regions: bool
) -> Scene:
    """Build a scene. In an overlay of the same features, the earlier projection replaces an automatic one."""
    test, spec = plot_style.test, replace(spec, shared_categories=get_shared_categories(ax))
    if earlier := find_overlaid_renderers(ax, plot_style):
        scene, predictor = earlier[-1].scene, None
        if spec.model is not None:
            predictor = as_predictor(spec.model, n_jobs=spec.n_jobs)
        scene_data = SceneData.from_spec(X, y, predictor, spec, test, requires_y=not regions)
        if scene_data.is_automatic and scene_data.data.feature_names == scene.data.feature_names:
            model = predictor or fit_model(scene_data.data, spec.k, spec.params, quiet=not regions)
            predictor, data = as_predictor(model).align(scene_data.data)
            positions = scene.positions
            if not np.array_equal(data.points, scene.data.points, equal_nan=True):
                positions = scene.projection.project(impute_medians(data, data).points)
            scene = Scene(
                data,
                predictor,
                scene.projection,
                positions,
                scene.mesh,
                n_jobs=spec.n_jobs,
                is_target_predicted=scene_data.is_target_predicted,
                allows_refinement=spec.allows_refinement,
            )
            return frame_test_set(frame_positions(scene, scene.positions, spec.mesh), test, spec.mesh)
    return build_scene(X, y, spec, test=test, quiet=not regions, requires_y=not regions)


def _draw_scene(scene: Scene, plot_style: PlotStyle, ax: Axes | None, *, regions: bool) -> MapPlot:
    width, height = FIGURE_SIZES.get(scene.projection.kind, DEFAULT_FIGURE_SIZE)
    if scene.projection.is_1d:
        height = max(height, MIN_HEIGHT_PER_CLASS * len(np.asarray(scene.classes)))
    with prepare_axes(plot_style, ax, (width, height)) as axes:
        renderer = OverlayRenderer(axes, scene, plot_style, regions=regions)
    return MapPlot(renderer)
