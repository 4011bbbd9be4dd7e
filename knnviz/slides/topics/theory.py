"""The slides on bias and variance, on the size of the training set, and on dimensionality."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from knnviz import datasets
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.n_sweep import animate_n
from knnviz.data.row_order import sample_rows
from knnviz.errors import suppress_warnings
from knnviz.i18n import translate, translate_plural
from knnviz.model_selection.dimensionality import DimensionalityScores
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT
from knnviz.plotting.bias_variance import plot_bias_variance
from knnviz.plotting.dimensionality import draw_dimensionality
from knnviz.plotting.style import PlotStyle
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError
from knnviz.slides.drawing import call_with_style
from knnviz.slides.example import Example, generate_built_in
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import join_paragraphs, join_sentences

SAMPLE_COUNT = 11
ENSEMBLE_RESOLUTION = 128
NOISE_COUNTS = (0, 1, 10, 100, 1000)
MAX_DIMENSIONALITY_ROWS = 500
MIN_LOST_GAIN = 0.25
"""Noise features visibly harm a model if they remove this fraction of its lead over the baseline."""


def build_bias_variance_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    # Bias is the distance from the true function, which only generated data has.
    generate_sample: Callable[..., tuple[Any, Any]]
    truth: Callable[..., Any]
    if analysis.is_regression:
        generate_sample, truth, ks = datasets.wave, np.sin, [1, 5, 19]
    else:
        generate_sample, truth, ks = datasets.mixture, datasets.mixture_probability, [1, 15, 121]
    slide = Slide(
        translate("Small k has high variance, large k has high bias"),
        translate("Variance: the lines differ between samples. Bias: they all miss the dashed truth."),
        join_paragraphs(
            translate(
                "Imagine collecting the data again and again. "
                "Each thin line is the model from one such sample."
            ),
            translate(
                "Ask: which panel would you bet on for a new sample? The best k balances both kinds of error."
            ),
        ),
        alt=translate(
            "Models from many training sets, overlaid for several values of k, with the true one dashed."
        ),
        footnote=translate("A built-in example, since measuring bias requires knowing the truth."),
    )
    call = partial(
        plot_bias_variance,
        partial(generate_built_in, generate_sample),
        k=ks if figure_factory.is_wide else ks[::2],
        bayes=truth,
        n_samples=SAMPLE_COUNT,
        resolution=analysis.full.spec.mesh.resolution or ENSEMBLE_RESOLUTION,
        ncols=figure_factory.max_panel_count,
        points=analysis.is_regression,
        caption=False,
        legend_kws={"loc": "outside lower center"},
    )
    return figure_factory.attach_figure(
        slide, partial(call_with_style, call), analysis.full.plot_style, is_wide=True
    )


def build_sample_size_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    if analysis.is_regression:
        raise SlideNotApplicableError("it shows the Bayes boundary between classes")
    slide = Slide(
        translate("With more data, we approach the best possible boundary"),
        join_paragraphs(
            translate("The dashed Bayes boundary has the lowest possible error."),
            translate("The method converges to it if k grows with the number of points n, but more slowly."),
        ),
        translate("Ask: why must k grow? With a fixed k, the noise of a few labels never averages out."),
        alt=translate("Animation of the decision regions as the training set grows."),
        footnote=translate("A built-in example whose Bayes boundary is known."),
        formula=r"k \to \infty, \quad k / n \to 0",
    )
    return figure_factory.attach_animation(
        slide, partial(_create_growth_sequence, analysis.full.spec.mesh.resolution), analysis.full
    )


def _create_growth_sequence(resolution: Any, size: tuple[int, int], style: PlotStyle) -> FrameSequence:
    options: dict[str, Any] = {"context": style.context, "dark": style.dark, "figsize": style.figsize}
    return animate_n(
        *datasets.mixture(1500),
        bayes=datasets.mixture_probability,
        size=size,
        resolution=resolution,
        **options,
    ).frame_sequence


def build_dimensionality_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    for example in filter(_can_add_noise, [analysis.full, *analysis.built_in_examples]):
        scores = _score_noise_features(example, analysis.seed)
        first_error, last_error = scores.error[[0, -1]]
        if last_error - first_error >= MIN_LOST_GAIN * (scores.splits.baseline_error - first_error):
            break
    count = len(scores.splits.data)
    plot_style = PlotStyle(context=example.plot_style.context, dark=example.plot_style.dark)
    slide = Slide(
        translate("The curse of dimensionality: everything is far away"),
        translate("As we add useless features, the nearest point is hardly nearer than the farthest."),
        join_paragraphs(
            translate("Every feature adds to the distance, whether or not it carries information."),
            translate(
                "Ask: what can we do about it? Collect: select features, reduce the dimension, get more data."
            ),
        ),
        alt=translate(
            "As noise features are added, the nearest and farthest distances converge, and the error grows."
        ),
        footnote=join_sentences(
            example.note,
            translate_plural(
                t"Random features are added to {count:,} training point.",
                t"Random features are added to {count:,} training points.",
                count,
            ),
        ),
    )
    return figure_factory.attach_figure(
        slide, partial(draw_dimensionality, scores, caption=False), plot_style, is_wide=True
    )


def _can_add_noise(example: Example) -> bool:
    """Return whether `example` has a lead to lose, and a distance that extends to more features."""
    params = example.params
    is_extensible = not (example.data.feature_categories or params.fits_covariance or params.metric_params)
    return is_extensible and example.has_signal


def _score_noise_features(example: Example, seed: int) -> DimensionalityScores:
    assert example.splits is not None
    data = example.splits.data
    data = data.take_rows(sample_rows(data, MAX_DIMENSIONALITY_ROWS))
    k = min(example.params.k, len(data) // 4)
    with suppress_warnings():  # `lecture` has already emitted those about the data.
        return DimensionalityScores.from_dataset(
            data, example.params, k, NOISE_COUNTS, DEFAULT_FOLD_COUNT, seed
        )
