"""`plot_bias_variance`: the boundaries of many resampled training sets, in one panel for each k."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz import limits
from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_test_set
from knnviz.data.generators import generate_table
from knnviz.errors import InputError, Parameter
from knnviz.formatting import select_error_format
from knnviz.i18n import LanguageOption, translate, translate_plural
from knnviz.mesh.ensemble import DEFAULT_SAMPLE_COUNT, Ensemble, EnsembleScene, select_scene_rows
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.layers.captions import get_option_notes
from knnviz.plotting.panel_grid import create_panel_grid
from knnviz.plotting.panel_plot import PanelPlot
from knnviz.plotting.renderers.ensemble import BoundaryEnsembleRenderer, CurveEnsembleRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

MAX_SAMPLES = 200
RESOLUTION, COARSE_RESOLUTION, CURVE_RESOLUTION = 192, 128, 512
MAX_FINE_K = 100
"""A larger k, like a view of wide data, makes cells costly, and gets `COARSE_RESOLUTION`."""


class BiasVariancePlot(PanelPlot):
    """The result of `plot_bias_variance`.

    Attributes
    ----------
    axes : array of matplotlib.axes.Axes
        Indexed by row and column; None where the last row is not full. `ax` is the first.
    ks : list of int
        The k of each panel, in row-major order.
    variance : array of shape (ks,)
        The estimated probability that two models of independent training sets predict different classes
        for a new point; for regression, the variance of their predictions.
    error : array of shape (ks,)
        The error rate of one model at new points; for regression, its mean squared error.
    samples : list of (points, labels)
        The training set of each model.
    alt_text : str
    """

    ks: list[int]
    variance: Floats
    error: Floats
    samples: list[tuple[Floats, Any]]
    alt_text: str

    def __repr__(self) -> str:
        return f"<BiasVariancePlot of {len(self.samples)} samples, k = {self.ks}>"


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported={"ax": "it creates its own figure", "model": "it fits a model to each sample"},
)
def plot_bias_variance(
    X: Any,
    y: Any = None,
    *,
    k: int | Iterable[int] | None = None,
    n_samples: int = DEFAULT_SAMPLE_COUNT,
    seed: int = 0,
    bayes: Callable[[Floats], Any] | None = None,
    regression: bool | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    view: Any = None,
    at: Mapping[Any, Any] | None = None,
    resolution: Resolution | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    ncols: int | None = None,
    palette: str | Sequence[Any] | None = None,
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    points: bool = True,
    legend: bool | None = None,
    caption: bool = True,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> BiasVariancePlot:
    """Overlay the boundaries of models fitted to many training sets, in one panel for each k.

    The spread of the lines is the variance. The fills show the class that most models predict, so their
    difference from the Bayes boundary is the bias. A regression on one feature gets curves and their mean.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or callable
        The features, from which bootstrap samples are drawn; from a random 2,000 rows at most, or 400
        with more than two features. Or a function ``X(seed=...)`` that returns a new sample ``(X, y)`` of
        one distribution, such as `datasets.mixture`; the points of its first sample are drawn.
    k : int or sequence of int, optional
        The k of each panel. By default three that suit the number of rows and of classes: 1, 15 and 75 for
        200 rows of two classes.
    n_samples : int, default 15
        The number of training sets, from 2 to 200.
    seed : int, default 0
        The random seed of the samples.
    bayes : callable, optional
        A function of points, shape (n, n_features), that is drawn dashed. For two classes, the true
        probability of the second, whose 0.5 contour is the Bayes boundary. For regression, the true mean.
    resolution : int or (nx, ny), optional
        The number of mesh cells along each axis of a panel. By default 192; 128 for k above 100
        or a view of wide data; 512 for one feature.
    ncols : int, optional
        The number of panels in a row. By default, the panels wrap to suit `figsize`.
    legend : bool, optional
        False omits the legend.
    caption : bool, default True
        Whether to describe the samples and the numbers below the panels.

    Returns
    -------
    BiasVariancePlot
        With `ks`, `variance`, `error`, `samples`, `alt_text`, `axes`, `artists`, `save` and `show`.

    Examples
    --------
    >>> import knnviz as kv
    >>> plot = plot_bias_variance(kv.datasets.mixture, n_samples=5, resolution=32)
    >>> plot.ks, bool(plot.variance[0] > plot.variance[-1])
    ([1, 15, 75], True)
    """
    spec, plot_style = SceneSpec.from_arguments(locals() | {"k": None}), PlotStyle.from_arguments(locals())
    check_choice("legend", plot_style.legend, (None, True, False))
    check_choice("caption", caption, (True, False))
    n_samples, seed = check_integer("n_samples", n_samples, 2, MAX_SAMPLES), check_integer("seed", seed, 0)
    ncols = None if ncols is None else check_integer("ncols", ncols, 1)
    requested_ks = (
        [] if k is None else [check_integer("k", item, 1) for item in limits.PANELS.to_bounded_list(k)]
    )
    if k is not None and not requested_ks:
        raise InputError("k is empty; pass at least one value", parameter="k")

    tables = _generate_tables(X, y, n_samples, seed) if callable(X) else [(X, y)]
    first_points, first_target = tables[0]
    scene = relabel_scene(build_scene(first_points, first_target, spec), plot_style)
    if scene.classes is None and not scene.projection.is_1d:
        raise InputError(
            t"a regression requires one feature, whose curves can be overlaid; "
            t"got {scene.data.n_features} features: select one with {Parameter('features')}",
            parameter="features",
        )
    for requested_k in requested_ks:
        scene.knn_model.check_k(requested_k)
    if callable(X):
        datasets = [as_test_set(points, target, scene.data) for points, target in tables]
        ensemble = Ensemble.from_datasets(datasets, scene.knn_model.params, requested_ks)
    else:
        ensemble = Ensemble.from_bootstrap(scene.data, scene.knn_model.params, requested_ks, n_samples, seed)
    return draw_bias_variance(
        scene, ensemble, plot_style, resolution=resolution, ncols=ncols, caption=caption
    )


def draw_bias_variance(
    scene: Scene,
    ensemble: Ensemble,
    plot_style: PlotStyle,
    *,
    resolution: Resolution | None = None,
    ncols: int | None = None,
    caption: bool = True,
) -> BiasVariancePlot:
    """Draw `ensemble` in the projection and the limits of `scene`, which has its data or its first sample."""
    notes = _describe_ensemble(scene, ensemble) + get_option_notes(scene, plot_style)
    notes += filter(None, [scene.encoding_note])
    if ensemble.source_rows is not None:
        scene = select_scene_rows(scene, ensemble.source_rows)
    scene = scene.with_mesh(scene.mesh.with_resolution(_select_resolution(scene, ensemble, resolution)))
    limits.MESH_CELLS.check_count(scene.mesh.nx * scene.mesh.ny * len(ensemble.ks) * len(ensemble.samples))
    scene, is_regression = EnsembleScene.from_scene(scene, ensemble), scene.classes is None
    titles = [_format_titles(*row, is_regression) for row in zip(ensemble.ks, *ensemble.scores, strict=True)]
    panel_style = replace(plot_style, legend=False, title="", boundary=False, disagreement=False)
    renderer_class = CurveEnsembleRenderer if is_regression else BoundaryEnsembleRenderer
    with create_panel_grid(plot_style, len(ensemble.ks), scene=scene, ncols=ncols) as grid:
        renderers = [
            renderer_class(ax, scene.with_k(k), panel_style, caption=False, is_static=True)
            for ax, k in zip(grid.axes, ensemble.ks, strict=True)
        ]
        for renderer, forms in zip(renderers, titles, strict=True):
            renderer.title = grid.set_panel_title(renderer.ax, *forms)
        entries = [] if plot_style.legend is False else renderers[0].get_legend_entries()
        legend = grid.add_legend(entries, None if is_regression else scene.data.target_name)
        if caption:
            grid.set_footnote(" ".join(notes))
    plot = BiasVariancePlot(grid, renderers, legend, None)
    plot.ks, (plot.variance, plot.error) = list(ensemble.ks), ensemble.scores
    plot.samples = [(model.data.points, model.data.labels) for model in ensemble.models]
    subject = translate("Overlaid curves.") if is_regression else translate("Overlaid decision boundaries.")
    plot.alt_text = " ".join([subject, *notes, *(forms[0].replace("\n", ": ") + "." for forms in titles)])
    return plot


def _select_resolution(scene: Scene, ensemble: Ensemble, resolution: Resolution | None) -> Resolution:
    if scene.projection.is_1d:
        return CURVE_RESOLUTION if resolution is None else np.ravel(resolution)[0], 1
    is_costly = max(ensemble.ks) > MAX_FINE_K or not scene.projection.is_identity
    return (COARSE_RESOLUTION if is_costly else RESOLUTION) if resolution is None else resolution


def _generate_tables(generate_sample: Callable[..., Any], y: Any, sample_count: int, seed: int) -> list[Any]:
    if y is not None:
        raise InputError("y must be omitted if X is a function, which returns (X, y)", parameter="y")
    seeds = np.random.default_rng(seed).choice(2**31, sample_count, replace=False).tolist()
    return [generate_table(generate_sample, sample_seed) for sample_seed in seeds]


def _format_titles(k: int, variance: float, error: float, is_regression: bool) -> tuple[str, str, str]:
    """Return the title of a panel, and its forms for narrower panels."""
    heading = f"k = {k}"
    if np.isnan(variance):
        return heading, heading, heading
    if is_regression:
        variance_format, error_format = select_error_format(variance), select_error_format(error)
        scores = translate(t"variance {variance:{variance_format}}, error {error:{error_format}}")
        short_scores = translate(t"variance {variance:{variance_format}}")
    else:
        scores = translate(t"disagreement {variance:.1%}, error {error:.1%}")
        short_scores = translate(t"disagreement {variance:.1%}")
    return f"{heading}\n{scores}", f"{heading}\n{scores}", f"{heading}\n{short_scores}"


def _describe_ensemble(scene: Scene, ensemble: Ensemble) -> list[str]:
    """Return sentences on the projection, the samples and the numbers in the titles."""
    notes = [f"{translate(description)}."] if (description := scene.projection.description) else []
    count, row_count, total_count = len(ensemble.samples), len(ensemble.data), len(scene.data)
    if ensemble.source_rows is None:
        notes.append(
            translate_plural(
                t"Each panel has {count} model, fitted to a new sample.",
                t"Each panel has {count} models, fitted to new samples.",
                count,
            )
        )
    else:
        notes.append(
            translate_plural(
                t"Each panel has {count} model, fitted to a bootstrap sample.",
                t"Each panel has {count} models, fitted to bootstrap samples.",
                count,
            )
        )
    if row_count < total_count:
        notes.append(translate(t"The points are a random subset: {row_count:,} of {total_count:,}."))
    if scene.classes is None:
        return [*notes, translate("The variance and the squared error are estimated on held-out points.")]
    return [
        *notes,
        translate("Colours show their majority."),
        translate("Disagreement estimates how often two independent models differ."),
    ]
