"""`compare`: one panel for each of several parameter values or models, on one or more data sets."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from knnviz import limits
from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list, format_value, join_parts
from knnviz.i18n import LanguageOption, defer_text
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene, frame_test_set, project_model
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT
from knnviz.neighbors.fitting import resolve_k
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import DEPENDENT_PARAMETERS, KNNParams, Weights, expand_param_grid
from knnviz.plotting.comparison_data import (
    NamedData,
    check_compatible,
    equalize_shapes,
    name_errors,
    parse_datasets,
)
from knnviz.plotting.comparison_grid import Comparison, draw_comparison_grid
from knnviz.plotting.comparison_models import fit_if_needed, infer_regression, reset_estimator
from knnviz.plotting.comparison_scores import (
    ComparisonPanel,
    Validation,
    format_footnote,
    format_summary,
)
from knnviz.plotting.panel_plot import PANEL_RESOLUTION
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.validation import check_integer

VARIABLE_PARAMETERS = ("k", "metric", "p", "weights", "bandwidth", "scale", "ties", "metric_params")
"""If two parameters vary, the one that is first here varies across the columns."""


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported={
        "model": t"pass {Parameter('models')} a dict of models by name",
        "ax": "it creates its own figure",
    },
)
def compare(
    X: Any,
    y: Any = None,
    *,
    models: Mapping[str, Any] | None = None,
    ncols: int | None = None,
    scores: bool = True,
    scoring: str | None = None,
    cv: Any = DEFAULT_FOLD_COUNT,
    seed: int = 0,
    k: int | Iterable[int] | None = None,
    weights: Weights | Iterable[Weights] | None = None,
    metric: str | Iterable[str] | None = None,
    p: float | Iterable[float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | Iterable[float] | None = None,
    scale: str | Iterable[str | None] | None = None,
    ties: str | Iterable[str] | None = None,
    features: Columns | None = None,
    regression: bool | None = None,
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
    test: tuple[Any, Any] | Mapping[Any, tuple[Any, Any]] | None = None,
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
) -> Comparison:
    """Draw a panel for each of several parameter values or models, with its validation score.

    A regression has a curve in each panel for one feature, and otherwise surfaces on one color scale.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or dict of (X, y)
        The features, one row per point. Without `y`, a dict of data sets by name, such as
        ``{"moons": (X, y), "circles": (X2, y2)}``, which each get one row of panels.
    models : dict, optional
        Additional panels, by name: estimators, fitted or not, or functions. Pass `k` to also draw kNN.
        Clones are validated if refitting reproduces the drawn model; otherwise the panel is labeled
        "not validated". With a dict of data sets, a clone of each estimator is fitted on each.
    ncols : int, optional
        The number of panels in a row. By default, the panels wrap to suit `figsize`.
    scores : bool
        False omits the scores and the baseline, and does not compute them.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro"}, optional
        The score of a classifier, by default "accuracy". A regression has the mean squared error.
    cv : int, "loo", float or scikit-learn splitter
        The validation splits, as in `score_k`. All panels use the same splits.
    seed : int
        The seed of the splits.
    k, weights, metric, p, bandwidth, scale, ties : value or list of values, optional
        As in `plot_regions`. One list gives a row of panels, and two give a grid.
    regression : bool, optional
        Whether `y` holds values instead of classes. By default, if `models` are regressors or, without
        estimators, if it holds non-integer numbers.
    test : (X, y) or dict, optional
        Test points, which are drawn hollow and are scored instead of the splits. With a dict of data sets,
        a dict of pairs with the same keys.
    resolution : int or (nx, ny), optional
        The number of mesh cells along each axis of a panel. By default 512.

    Returns
    -------
    Comparison
        With `figure`, `axes`, `scores`, `accuracy`, `baseline_error`, `panels`, `artists`, `save` and `show`.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 6], [6, 5]], list("aaabbb")
    >>> compare(X, y, k=[1, 5], cv="loo").accuracy
    {'k = 1': 1.0, 'k = 5': 0.0}
    """
    spec = SceneSpec.from_arguments(locals() | dict.fromkeys(VARIABLE_PARAMETERS))
    plot_style = PlotStyle.from_arguments(locals() | {"test": None})
    validation = Validation(scores, scoring, cv, seed)
    datasets = parse_datasets(X, y, test, plot_style)
    named_models = _check_models(models)
    param_grid = _parse_param_grid(
        k, metric, p, weights, bandwidth, scale, ties, None if metric_params is None else [metric_params]
    )
    if not param_grid and not named_models:
        raise InputError(
            t"there is nothing to compare; pass a list, such as {Parameter('k', [1, 5, 15])}, "
            t"or {Parameter('models')}"
        )
    knn_panel_count = math.prod(map(len, param_grid.values())) if param_grid else 0
    limits.PANELS.check_count(len(datasets) * (knn_panel_count + len(named_models)))
    varied_names = [name for name, values in param_grid.items() if len(values) > 1]
    if len(varied_names) > 2:
        raise InputError(f"panels can vary one or two parameters; got lists for {format_list(varied_names)}")
    if ncols is not None:
        ncols = check_integer("ncols", ncols, 1)
    if datasets[0].name is not None:
        if ncols is not None:
            raise InputError(
                t"each data set is one row of panels, so omit {Parameter('ncols')}; got {ncols}",
                parameter="ncols",
            )
        named_models = {name: reset_estimator(model) for name, model in named_models.items()}
    elif ncols is None and len(varied_names) == 2:
        ncols = len(param_grid[varied_names[0]])
    spec = replace(spec, regression=infer_regression(named_models, regression))
    spec = spec.with_mesh_defaults(MeshSpec(PANEL_RESOLUTION))

    base_scenes: list[Scene] = []
    for dataset in datasets:
        with name_errors(dataset.name):
            base_scenes.append(_build_base_scene(dataset, spec, param_grid, named_models))
            check_compatible(base_scenes[-1], base_scenes[0], plot_style)
    rows = []
    for dataset, scene in zip(datasets, equalize_shapes(base_scenes, spec.mesh, plot_style), strict=True):
        with name_errors(dataset.name):
            rows.append(validation.score_panels(*_create_panels(dataset, scene, param_grid, named_models)))
    panels = [panel for row in rows for panel in row.panels]
    comparison = draw_comparison_grid(panels, ncols, plot_style, format_footnote(rows))
    baselines = {row.name: row.baseline_error for row in rows if row.name is not None}
    comparison.baseline_error, comparison.summary = baselines or rows[0].baseline_error, format_summary(rows)
    return comparison


def _create_panels(
    dataset: NamedData, base_scene: Scene, param_grid: dict[str, list[Any]], named_models: dict[str, Any]
) -> tuple[list[ComparisonPanel], list[Any]]:
    """Return the unscored panels of one data set, and the model of each, which may be unfitted."""
    panel_params = _expand_param_grid(param_grid)
    data = base_scene.data
    if "k" not in param_grid:
        default_k = resolve_k(None, len(data))
        panel_params = [replace(params, k=default_k) for params in panel_params]
    knn_models = [KNNModel(data, params) for params in panel_params]
    fitted_models = [fit_if_needed(name, model, data) for name, model in named_models.items()]
    scenes = base_scene.with_models([*knn_models, *fitted_models])
    varied_names = [name for name, values in param_grid.items() if len(values) > 1]
    settings = [_format_params(params, varied_names) for params in panel_params]
    names = [
        *(defer_text(join_parts, ("kNN",) * bool(named_models) + labels) for labels in settings),
        *named_models,
    ]
    panels = [
        ComparisonPanel(
            name, scene, None, is_scored=False, dataset=dataset.name, test=dataset.test, settings=labels
        )
        for name, scene, labels in zip(names, scenes, settings + [()] * len(named_models), strict=True)
    ]
    return panels, [*knn_models, *named_models.values()]


def _check_models(models: Any) -> dict[str, Any]:
    if models is not None and not isinstance(models, Mapping):
        raise InputError(
            f"models must be a dict, such as {{'tree': model}}; got {format_value(models)}",
            parameter="models",
        )
    return {str(name): model for name, model in (models or {}).items()}


def _parse_param_grid(*arguments: Any) -> dict[str, list[Any]]:
    """Return the list of values for each of `VARIABLE_PARAMETERS` whose argument is not None."""
    param_grid = {}
    for name, argument in zip(VARIABLE_PARAMETERS, arguments, strict=True):
        if argument is not None:
            param_grid[name] = limits.PANELS.to_bounded_list(argument)
            if not param_grid[name]:
                raise InputError(f"{name} must have at least one value; got an empty list", parameter=name)
    return param_grid


def _expand_param_grid(param_grid: dict[str, list[Any]]) -> list[KNNParams]:
    """Return every combination of values, with the first parameter varying fastest."""
    return expand_param_grid(dict(reversed(param_grid.items()))) if param_grid else []


def _build_base_scene(
    dataset: NamedData, spec: SceneSpec, param_grid: dict[str, list[Any]], named_models: dict[str, Any]
) -> Scene:
    """Build the scene whose projection and mesh all panels of `dataset` use."""
    _, X, y, test = dataset
    if slice_data := SceneData.from_categorical_models(X, y, named_models.values(), spec, test):
        name, model = next(iter(named_models.items()))
        predictor = as_predictor(fit_if_needed(name, model, slice_data.data), n_jobs=spec.n_jobs)
        return frame_test_set(project_model(slice_data, predictor, spec), test, spec.mesh)
    panel_params = _expand_param_grid(param_grid)
    # If any panel may scale the features, so does the projection; otherwise one feature could dominate it.
    scaled_params = [params for params in panel_params if params.scale]
    candidates = scaled_params or panel_params or [KNNParams(scale="minmax")]
    middle_params = candidates[(len(candidates) - 1) // 2]
    spec = replace(spec, k=middle_params.k if "k" in param_grid else None, params=middle_params)
    return build_scene(X, y, spec, test=test)


def _format_params(params: KNNParams, varied_names: list[str]) -> tuple[str, ...]:
    """Return the `DeferredText` of each parameter that is varied or is not the default."""
    compared_names = [DEPENDENT_PARAMETERS.get(name, (name,))[0] for name in varied_names]
    return tuple(params.get_labels(compared_names).values())
