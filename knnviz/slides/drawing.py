"""The drawing functions of slide figures. They are module-level functions, so that a deck can be pickled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knnviz._typing import Floats
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.k_sweep_figure import create_sweep_sequence
from knnviz.animation.k_sweep_frames import FrameTiming, SweepFrames
from knnviz.i18n import translate, use_language
from knnviz.mesh.scene import Scene
from knnviz.model_selection.evaluation import Evaluation
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting import confusion_matrix, error_curve
from knnviz.plotting.comparison_grid import ComparisonPanel, draw_comparison_grid
from knnviz.plotting.decorations import set_default_text
from knnviz.plotting.figure import prepare_axes, use_agg_canvas
from knnviz.plotting.layers.boundary import create_line_entry, get_dashed_style
from knnviz.plotting.layers.points import compute_marker_width, draw_points
from knnviz.plotting.layout import get_engine
from knnviz.plotting.layout.engine import defer_fit
from knnviz.plotting.legend import create_legend
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme
from knnviz.slides.example import Example
from knnviz.slides.text_formatting import format_score

SWEEP_TIMING = FrameTiming(seconds=0.7, pause=1.5, loop=True)


def create_unfitted[T](create: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Call `create` so that its figure has no window, and is laid out only by `finalize_layout`."""
    with use_agg_canvas(), defer_fit(), lock_rc({"axes.titlesize": "medium"}):
        return create(*args, **kwargs)


def draw_fitted_figure(draw: Callable[[PlotStyle], Any], plot_style: PlotStyle) -> Figure:
    """Return the figure of the plot or axes that `draw` creates, in its final layout."""
    return finalize_layout(create_unfitted(draw, plot_style).figure.figure)


def finalize_layout(figure: Figure) -> Figure:
    """Lay out `figure` with the largest text that fits, then disable its layout engine."""
    if engine := get_engine(figure):
        engine.invalidate_fit()
        engine.execute_at_dpi(figure)
        figure.set_layout_engine("none")
    return figure


def call_with_style(call: Callable[..., Any], plot_style: PlotStyle) -> Any:
    """Call a public plotting function with those options of `plot_style` that apply to any data."""
    return call(context=plot_style.context, dark=plot_style.dark, figsize=plot_style.figsize)


def draw_map(scene: Scene, plot_style: PlotStyle, *, regions: bool = True) -> Any:
    """Draw `scene` without a title or caption, which the slide has."""
    renderer_class = RegressionRenderer if scene.classes is None else ClassificationRenderer
    with prepare_axes(plot_style) as ax:
        renderer_class(ax, scene, replace(plot_style, title=""), regions=regions, caption=False)
    return ax


def draw_panels(panels: Sequence[ComparisonPanel], plot_style: PlotStyle) -> Any:
    comparison = draw_comparison_grid(panels, len(panels), plot_style, "")
    # The footnote names a fitted projection, so its axis labels are removed to enlarge the maps.
    projection = panels[0].scene.projection
    if not (projection.has_feature_axes or projection.kind == "dominant"):
        for panel_plot in comparison.maps:
            panel_plot.ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    return comparison


def draw_error_curve(scores: KScores, plot_style: PlotStyle) -> Any:
    return error_curve.plot_error_curve(scores, plot_style, None, True, None)


def draw_confusion_matrix(report: Evaluation, plot_style: PlotStyle) -> Any:
    # The slide's title contains the accuracy.
    return confusion_matrix.plot_confusion_matrix(
        report, replace(plot_style, title=report.params.description)
    )


def draw_predictions(true_values: Floats, predicted: Floats, target_name: str, plot_style: PlotStyle) -> Any:
    """Draw the predictions of a regression against the true values, with the diagonal."""
    with prepare_axes(plot_style) as ax:
        theme = Theme.from_axes(ax, plot_style)
        with theme.apply_rc():
            style = ClassStyle.from_labels(np.array(["point"]), plot_style, theme.background)
            positions = np.column_stack([true_values, predicted])
            width = compute_marker_width(len(positions), theme, plot_style)
            draw_points(ax, positions, np.zeros(len(positions), int), style, width)
            ends, line_style = [positions.min(), positions.max()], get_dashed_style(theme)
            ax.plot(ends, ends, marker="", **line_style)
            set_default_text(ax.xaxis.label, translate(t"true {target_name}"))
            set_default_text(ax.yaxis.label, translate(t"predicted {target_name}"))
            entry = create_line_entry(translate("perfect prediction"), line_style, theme)
            create_legend(ax, [entry], legend_kws={"loc": "upper left"})
    return ax


def create_sweep(
    example: Example, ks: list[int], scores: KScores, size: tuple[int, int], plot_style: PlotStyle
) -> FrameSequence:
    """Animate `example` over `ks`, with a pause at the best k of `scores`."""
    sweep_scene = example.scene.prepare_sweep(ks)
    frames = SweepFrames(
        [sweep_scene],
        ks,
        plot_style,
        SWEEP_TIMING,
        lambda: scores.splits,
        bayes_error=None,
        default_scores=[scores],
        title_provider=partial(_format_sweep_title, example, scores),
    )
    return create_sweep_sequence(frames, size, curve=False)


def _format_sweep_title(example: Example, scores: KScores, scene: Scene) -> str:
    """Return k, and the score if `scores` belong to `example`. Otherwise it would suggest another best k."""
    params = scene.knn_model.params
    if scores is not example.scores:
        return f"k = {params.k}"
    with use_language(example.plot_style.language):
        k, score_name = params.k, translate(example.scorer.label)
        score = format_score(example.get_error(params), example.scorer)
        return translate(t"k = {k}: {score_name} {score}")
