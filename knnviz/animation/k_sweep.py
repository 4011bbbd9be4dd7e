"""`animate_k`: an animation of the decision regions over values of k."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from knnviz import limits
from knnviz._typing import Floats
from knnviz.animation.base import Animation
from knnviz.animation.frame_figure import check_frame_size
from knnviz.animation.frame_sequence import FrameSequence, check_durations, get_frame_duration
from knnviz.animation.k_sweep_figure import create_sweep_sequence
from knnviz.animation.k_sweep_frames import SWITCHED_PARAMETERS, FrameTiming, SweepFrames
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_test_set
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.model_selection.scoring import resolve_scoring
from knnviz.model_selection.selection_split import SelectionSplit, resolve_cv
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT, CVSplits
from knnviz.neighbors.fitting import DEFAULT_K
from knnviz.neighbors.params import DEPENDENT_PARAMETERS, KNNParams, Weights, expand_param_grid
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer, check_number

MAX_DEFAULT_K = 31


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported=dict.fromkeys(
        ("k", "model"), t"it fits one model for each value of {Parameter('ks', [1, 5, 15])}"
    ),
)
def animate_k(
    X: Any,
    y: Any = None,
    ks: Iterable[int] | None = None,
    *,
    resolution: Resolution = 512,
    metric: str | Sequence[str] = "minkowski",
    regression: bool | None = None,
    curve: bool = False,
    cv: Any = None,
    scoring: str | None = None,
    seed: int = 0,
    bayes_error: float | None = None,
    fps: float = 4,
    pause: float | None = None,
    loop: bool = True,
    size: tuple[int, int] | None = None,
    weights: Weights | Sequence[Weights] = "uniform",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | Sequence[str | None] | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    n_jobs: int | None = None,
    view: Any = None,
    at: Mapping[Any, float] | None = None,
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
) -> Animation:
    """Animate the decision regions over values of k. The axes, points and legend stay fixed.

    Parameters
    ----------
    ks : sequence of int, optional
        The value of k for each frame, in order. By default 1, 3 ... 31, or fewer for a small data set; with
        a curve or a pause, the best k of `lecture` is added.
    resolution : int or (nx, ny)
        The number of cells along each axis.
    metric : str or list of str
        By default Euclidean, or Minkowski if `p` is given.
        Several metrics play in sequence; an HTML page has a switch between them.
    weights : str, callable or list
        The weight of a neighbor's vote, as in `plot_regions`. A list is treated like a list of metrics.
    scale : {None, "standard", "minmax"} or list
        The scaling of the features, as in `plot_regions`. A list is treated like a list of metrics.
    regression : bool, optional
        Whether to predict values instead of classes. By default, if the target holds non-integer numbers.
    curve : bool
        Whether to draw the error curve beside the map, with a marker at the current k. An HTML page always
        has the curve.
    cv : int, "loo", float or scikit-learn splitter
        The validation splits. With `ks`, the curve is that of `score_k`; otherwise that of `lecture`.
        Without `cv`, the points in `test` are scored, but are not used to select the best k.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro"}, optional
        The score behind the curve and the best k, as in `score_k`. By default "accuracy".
    seed : int
        The random seed of the splits.
    bayes_error : float, optional
        The lowest achievable error, drawn on the curve.
    fps : float
        Frames per second, at most 50.
    pause : float, optional
        Extra seconds on the k with the lowest validation error. By default 1.5 with a curve, otherwise 0.
    loop : bool
        Whether to restart after the last frame.
    size : (width, height), optional
        The frame size in pixels; by default (960, 540). Text scales with it, so the layout is unchanged.
    title : str, optional
        The title of each frame, in which ``{k}`` is replaced by its k. By default a description of the
        model; ``""`` for no title.

    Returns
    -------
    Animation
        It plays in a notebook, and has the methods `save` and `to_matplotlib`.

    Examples
    --------
    >>> pets = [[0, 0], [0, 1], [3, 0], [3, 1]], ["cat", "cat", "dog", "dog"]
    >>> animate_k(*pets, [1, 2, 3], fps=2).durations
    [0.5, 0.5, 0.5]
    """
    spec = SceneSpec.from_arguments(locals() | dict.fromkeys([*SWITCHED_PARAMETERS, *DEPENDENT_PARAMETERS]))
    plot_style = PlotStyle.from_arguments(locals())
    check_choice("curve", curve, (True, False))
    timing = _create_timing(fps, pause, loop)
    switches = {
        name: _to_nonempty_list(name, values)
        for name, values in zip(SWITCHED_PARAMETERS, (metric, weights, scale), strict=True)
    }
    switch_sizes = tuple(map(len, switches.values()))
    requested_ks = None if ks is None else [check_integer("k", k, 1) for k in _to_nonempty_list("ks", ks)]
    k_count = MAX_DEFAULT_K // 2 + 1 if requested_ks is None else len(requested_ks)
    limits.FRAMES.check_count(math.prod(switch_sizes) * k_count)
    frame_size = None if size is None else check_frame_size(size)
    if bayes_error is not None:
        check_number("bayes_error", bayes_error, minimum=0)

    # All frames share one projection, which is selected at the requested k nearest to the default.
    projection_k = None if requested_ks is None else min(requested_ks, key=lambda k: abs(k - DEFAULT_K))
    constants: dict[str, list[Any]] = {
        "p": [p],
        "metric_params": [metric_params],
        "bandwidth": [bandwidth],
        "ties": [spec.params.ties],
    }
    first_params, *other_params = expand_param_grid(switches | constants)
    first_scene = build_scene(X, y, replace(spec, k=projection_k, params=first_params), test=plot_style.test)
    first_scene = relabel_scene(first_scene, plot_style)
    first_k = first_scene.knn_model.params.k
    other_scenes = [first_scene.with_params(replace(params, k=first_k)) for params in other_params]
    data = first_scene.data
    resolve_scoring(scoring, data.classes is None)
    frame_ks = requested_ks or _get_default_ks(len(data))
    scenes = [scene.prepare_sweep(frame_ks) for scene in (first_scene, *other_scenes)]

    test_set = as_test_set(*plot_style.test, data) if plot_style.test else None
    seed = check_integer("seed", seed, 0)
    sweep = SweepFrames(
        scenes,
        frame_ks,
        plot_style,
        timing,
        partial(_create_splits, data, cv, seed, test_set, reserve_test_rows=ks is None),
        bayes_error,
        scoring=scoring,
        has_default_ks=ks is None,
        switch_sizes=switch_sizes,
    )
    if curve or cv is not None:
        _ = sweep.splits  # Report an invalid `cv` now instead of in `save`.
    return Animation(
        partial(_create_sequence, sweep, frame_size, curve), page_source=sweep, title=sweep.heading
    )


def _create_sequence(sweep: SweepFrames, size: tuple[int, int] | None, curve: bool) -> FrameSequence:
    return create_sweep_sequence(
        sweep.with_best_frames if curve or sweep.timing.pause else sweep, size, curve
    )


def _create_splits(
    data: Dataset, cv: Any, seed: int, test: Dataset | None, *, reserve_test_rows: bool
) -> CVSplits:
    """Return the validation splits of `score_k` or, if `reserve_test_rows`, those of `lecture`."""
    if test is not None and (cv is None or cv == DEFAULT_FOLD_COUNT):
        return CVSplits.from_cv(data, resolve_cv(cv, data), seed=seed, test=test)
    if reserve_test_rows:
        return SelectionSplit.from_dataset(data, cv, seed=seed, test=test).validation
    return CVSplits.from_cv(data, DEFAULT_FOLD_COUNT if cv is None else cv, seed=seed)


def _create_timing(fps: Any, pause: Any, loop: Any) -> FrameTiming:
    check_choice("loop", loop, (True, False))
    frame_seconds = get_frame_duration(fps)
    pause_seconds = 0 if pause is None else check_number("pause", pause, minimum=0)
    check_durations([frame_seconds, frame_seconds + pause_seconds])
    return FrameTiming(frame_seconds, pause, loop)


def _to_nonempty_list(parameter: str, values: Any) -> list[Any]:
    if not (items := limits.FRAMES.to_bounded_list(values)):
        raise InputError(f"{parameter} is empty; pass at least one value", parameter=parameter)
    return items


def _get_default_ks(row_count: int) -> list[int]:
    """Return values of k that a fold can score. Odd values are preferred: two classes then rarely tie."""
    max_k = min(max(3 * row_count // 4, 1), MAX_DEFAULT_K)
    return list(range(1, max_k + 1, 2 if max_k >= 9 else 1))
