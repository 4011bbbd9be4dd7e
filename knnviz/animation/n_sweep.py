"""`animate_n`: an animation of the decision regions as the training set grows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz import limits
from knnviz._typing import Floats, Ints
from knnviz.animation.base import Animation
from knnviz.animation.frame_figure import check_frame_size, create_frame_figure, get_palette_colors
from knnviz.animation.frame_sequence import FrameSequence, check_durations, get_frame_duration
from knnviz.data.column_lookup import Columns
from knnviz.data.row_order import sample_rows
from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption, translate, translate_plural, use_language
from knnviz.mesh.ensemble import select_scene_rows
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.model_selection.resampling import round_to_odd, shuffle_rows
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.alt_text import describe_map
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.decorations import draw_caption
from knnviz.plotting.figure import finish_layout
from knnviz.plotting.layers.captions import get_option_notes
from knnviz.plotting.layers.points import compute_marker_width
from knnviz.plotting.layers.regions import MARKS_ZORDER
from knnviz.plotting.regions import LINE_FIGURE_SIZE
from knnviz.plotting.renderers.ensemble import BayesComparisonRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer, check_number

DEFAULT_NS = (
    10,
    15,
    20,
    30,
    50,
    70,
    100,
    150,
    200,
    300,
    500,
    700,
    1000,
    1500,
    2000,
    3000,
    5000,
    7000,
    10_000,
)
MAX_SCORED_ROWS = 2000
RESOLUTION = 512
MAX_FULL_SIZE_POINTS = 150
"""More points shrink faster than in other figures, so that the regions stay visible."""
FRAMES = replace(limits.FRAMES, remedy="use fewer values of ns")


class GrowthAnimation(Animation):
    """The result of `animate_n`.

    Attributes
    ----------
    ns, ks : list of int
        The number of training rows and the k of each frame.
    rows : array
        The positions in `X` of the training rows, in the order of their addition: a frame has ``rows[:n]``.
    bayes_agreement : array of shape (frames,), or None without `bayes`
        The fraction of all rows, or of a sample of 2,000, at which the model predicts the Bayes class.
    """

    ns: list[int]
    ks: list[int]
    rows: Ints
    bayes_agreement: Floats | None


@public_function(
    SceneSpec, KNNParams, MeshSpec, PlotStyle, unsupported={"model": "it fits one model for each frame"}
)
def animate_n(
    X: Any,
    y: Any = None,
    ns: Iterable[int] | None = None,
    *,
    k: int | None = None,
    seed: int = 0,
    bayes: Callable[[Floats], Any] | None = None,
    regression: bool | None = None,
    fps: float = 2,
    pause: float = 1.5,
    loop: bool = True,
    size: tuple[int, int] | None = None,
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
    points: bool = True,
    boundary: bool = True,
    legend: bool | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> GrowthAnimation:
    """Animate the decision regions as the training set grows. The axes, colors and legend stay fixed.

    Each frame adds random rows to those of the previous one, and keeps the proportions of the classes.

    Parameters
    ----------
    ns : sequence of int, optional
        The training rows of each frame. By default 10, 15, 20, 30, 50 ... up to all rows, or 10,000.
    k : int, optional
        The number of neighbors in every frame. By default it grows, as the odd number nearest to the square
        root of n: the regions converge to those of the Bayes classifier only if k grows too.
    seed : int, default 0
        The random seed of the order in which rows are added.
    bayes : callable, optional
        For two classes, a function from points of shape (n, n_features) to the true probability of the
        second class. The Bayes boundary is drawn dashed, and the title gives the agreement with it.
    fps : float, default 2
        Frames per second, at most 50.
    pause : float, default 1.5
        Extra seconds on the last frame.
    loop : bool, default True
        Whether to restart after the last frame.
    size : (width, height), optional
        The frame size in pixels; by default (960, 540). Text scales with it, so the layout is unchanged.
    resolution : int or (nx, ny), optional
        The number of cells along each axis. By default 512, or fewer for a costly view of wide data.
    legend : bool, optional
        False omits the legend.
    title : str, optional
        The title of each frame, in which ``{n}`` and ``{k}`` are replaced by their values. By default the
        number of rows and a description of the model; ``""`` for no title.

    Returns
    -------
    GrowthAnimation
        An `Animation` with `ns`, `ks`, `rows` and `bayes_agreement`.

    Examples
    --------
    >>> import knnviz as kv
    >>> animation = animate_n(*kv.datasets.mixture(), [10, 50, 200])
    >>> animation.ks
    [3, 7, 15]
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    check_choice("legend", plot_style.legend, (None, True, False))
    check_choice("loop", loop, (True, False))
    seed = check_integer("seed", seed, 0)
    duration = get_frame_duration(fps)
    check_durations([duration, duration + check_number("pause", pause, minimum=0)])
    frame_size = None if size is None else check_frame_size(size)
    scene = relabel_scene(build_scene(X, y, spec), plot_style)
    if resolution is None and scene.mesh.nx > RESOLUTION:
        scene = scene.with_mesh(scene.mesh.with_resolution((RESOLUTION, min(scene.mesh.ny, RESOLUTION))))
    k = None if k is None else scene.knn_model.params.k
    counts = _resolve_ns(ns, len(scene.data), k)
    ks = [k or round_to_odd(count**0.5) for count in counts]
    order = shuffle_rows(scene.data, seed)[: max(counts)]

    def get_scene(frame_index: int) -> Scene:
        return select_scene_rows(scene, order[: counts[frame_index]], ks[frame_index])

    agreement = None if bayes is None else _measure_agreement(scene, map(get_scene, range(len(ks))), bayes)

    def get_title(frame_index: int) -> str:
        count, params = counts[frame_index], replace(scene.knn_model.params, k=ks[frame_index])
        if title is not None:
            return title.replace("{n}", str(count)).replace("{k}", str(params.k))
        model = params.description
        heading = translate_plural(t"{count:,} point, {model}", t"{count:,} points, {model}", count)
        if agreement is None:
            return heading
        fraction = agreement[frame_index]
        return heading + "\n" + translate(t"agreement with the Bayes classifier: {fraction:.0%}")

    durations = [duration] * (len(ks) - 1) + [duration + pause]
    first, last = counts[0], counts[-1]
    animation = GrowthAnimation(
        lambda: _create_sequence(
            scene.prepare_sweep(set(ks)), get_scene, get_title, plot_style, frame_size, durations, loop
        ),
        title=translate(t"k-nearest neighbours, from n = {first:,} to {last:,}"),
    )
    animation.ns, animation.ks, animation.bayes_agreement = counts, ks, agreement
    animation.rows = scene.data.rows[order]
    return animation


def _resolve_ns(ns: Iterable[int] | None, row_count: int, k: int | None) -> list[int]:
    if ns is None:
        last = max(min(row_count, DEFAULT_NS[-1]), k or 1)
        # A small data set starts earlier. A frame of fewer than 2k rows would show little but one class.
        first = max(min(DEFAULT_NS[0], last // 4), 2, 2 * (k or 0))
        return [n for n in (2, 3, 5, 7, *DEFAULT_NS) if first <= n < last / 1.15] + [last]
    counts = [check_integer("ns", n, 1, row_count, "the number of rows") for n in FRAMES.to_bounded_list(ns)]
    FRAMES.check_count(len(counts))
    if not counts:
        raise InputError("ns is empty; pass at least one value", parameter="ns")
    if k is not None and min(counts) < k:
        raise InputError(t"ns must be at least {Parameter('k', k)}; got {min(counts)}", parameter="ns")
    return counts


def _measure_agreement(scene: Scene, frames: Iterable[Scene], bayes: Callable[[Floats], Any]) -> Floats:
    data = scene.data
    if len(data.class_keys) != 2 or data.n_features > 2:
        raise InputError(
            "bayes requires two classes and one or two features; "
            f"got {len(data.class_keys)} classes and {data.n_features} features",
            parameter="bayes",
        )
    points = data.points[sample_rows(data, MAX_SCORED_ROWS)]
    bayes_codes = np.ravel(bayes(points)) > 0.5
    if len(bayes_codes) != len(points):
        raise InputError(
            f"bayes must return one probability for each of {len(points):,} points; got {len(bayes_codes):,}",
            parameter="bayes",
        )
    return np.array([np.mean(frame.predictor.predict(points) == bayes_codes) for frame in frames])


def _create_sequence(
    scene: Scene,
    get_scene: Callable[[int], Scene],
    get_title: Callable[[int], str],
    plot_style: PlotStyle,
    size: tuple[int, int] | None,
    durations: list[float],
    loop: bool,
) -> FrameSequence:
    """The renderer starts on `scene`, which has all rows, so that its legend and limits suit every frame."""
    in_language = use_language(plot_style.language)

    @in_language
    def set_frame(frame_index: int) -> None:
        frame = get_scene(frame_index)
        renderer.plot_style = replace(renderer.plot_style, title=get_title(frame_index))
        marker_size = renderer.theme.marker_size * min((MAX_FULL_SIZE_POINTS / len(frame.data)) ** 0.2, 1)
        theme = replace(renderer.theme, marker_size=marker_size)
        renderer.marker_width = compute_marker_width(len(frame.data), theme, plot_style)
        with renderer.theme.apply_rc():
            renderer.set_scene(frame)
            renderer.redraw_points(frame)

    with use_language(plot_style.language), create_frame_figure(plot_style, size) as figure:
        ax = figure.add_subplot()
        renderer_class = RegressionRenderer if scene.classes is None else BayesComparisonRenderer
        style = replace(
            plot_style, title=get_title(-1), disagreement=False, legend=plot_style.legend is not False
        )
        if scene.classes is not None:
            style = replace(style, boundary_kws={"zorder": MARKS_ZORDER, **(style.boundary_kws or {})})
            if scene.projection.is_1d:
                ax.set_box_aspect(LINE_FIGURE_SIZE[1] / LINE_FIGURE_SIZE[0])
        # The usual caption has the agreement of a view, which is mostly noise for a few rows.
        renderer = renderer_class(ax, scene, style, caption=False)
        notes = [f"{translate(description)}."] if (description := scene.projection.description) else []
        if caption := " ".join(filter(None, [*notes, *get_option_notes(scene, style), scene.encoding_note])):
            draw_caption(ax, caption)
        finish_layout(figure)
        return FrameSequence(
            figure,
            durations,
            set_frame,
            get_animated_artists=lambda: [*renderer.animated_artists, *renderer.point_artists],
            describe_frame=in_language(lambda index: f"{get_title(index)}. {describe_map(renderer.scene)}"),
            colors=get_palette_colors(renderer),
            loop=loop,
        )
