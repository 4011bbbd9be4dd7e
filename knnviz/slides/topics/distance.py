"""The slides on metrics and on the scaling of features."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from knnviz.formatting import SEMICOLON, join_parts
from knnviz.i18n import translate
from knnviz.neighbors.fitting import compute_spreads
from knnviz.neighbors.metrics import METRICS
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.plotting.unit_balls import plot_unit_balls
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.drawing import call_with_style
from knnviz.slides.example import Example
from knnviz.slides.feature_selection import MAX_CANDIDATE_FEATURES, rank_features, select_best_pair
from knnviz.slides.figures import SlideFigureFactory, describe_validation
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import (
    describe_baseline,
    describe_measured_area,
    format_percent,
    format_score,
    join_paragraphs,
    join_sentences,
    quote_name,
)

MIN_METRIC_AREA, MIN_SCALING_AREA = 0.07, 0.08
"""The fraction of the map that must change for the effect to be visible."""
METRIC_SAMPLE_SIZES = (20, 12)
MIN_SPREAD_RATIO = 1.5
MIN_SCALING_GAIN = 0.02
UNIT_FACTOR = 100


def build_distance_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    slide = Slide(
        translate("There are many ways to measure distance"),
        join_paragraphs(
            translate("The Minkowski distance has a parameter p."),
            translate("It sets the shape of a neighbourhood: a diamond, a circle or a square."),
        ),
        join_paragraphs(
            translate(
                "Manhattan adds the differences, Euclidean is a straight line, and Chebyshev takes "
                "the largest."
            ),
            translate("Ask: how far is (3, 4) from the origin in each? The answers are 7, 5 and 4."),
        ),
        alt=translate("The positions at distance 1 from a centre: a diamond, a circle and a square."),
        formula=r"d = \left(\sum_j\, |q_j - x_j|^p\right)^{1/p}",
    )
    draw = partial(call_with_style, partial(plot_unit_balls, (1, 2, math.inf)))
    return figure_factory.attach_figure(slide, draw, analysis.full.plot_style)


def build_metrics_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    def list_models(example: Example) -> dict[str, KNNParams]:
        """Return the lecture's metric, and the first others in `METRICS` that have a `symbol`."""
        first, lecture_params = example.params, analysis.full.params
        if example.is_built_in and not lecture_params.is_angular:
            first = first.create_variant(metric=lecture_params.metric, p=lecture_params.p)
        others = [
            example.params.create_variant(metric=name, p=None)
            for name, item in METRICS.items()
            if item.symbol
        ]
        models: dict[str, KNNParams] = {}
        for params in (first, *others):
            models.setdefault(params.metric_name, params)
        return dict(list(models.items())[: figure_factory.max_panel_count])

    def shows_difference(example: Example) -> bool:
        return example.data.n_features > 1 and example.has_visible_change(
            list_models(example).values(), MIN_METRIC_AREA
        )

    def iterate_candidates() -> Iterator[Example]:
        if analysis.full.params.is_angular:  # No other example has this metric.
            yield analysis.full
        for example in analysis.iterate_examples():
            if not example.is_regression:  # Smooth surfaces look alike even if their values differ.
                yield example
            if example.is_planar:  # Among few points, the boundaries show the shape of the metric.
                yield from (example.take_sample(size, 1) for size in METRIC_SAMPLE_SIZES)

    example = next(filter(shows_difference, iterate_candidates()), None)
    example = example or analysis.built_in_examples[-1].take_sample(METRIC_SAMPLE_SIZES[0], 1)
    models = list_models(example)
    area = format_percent(example.measure_changed_area(models.values()))
    slide = Slide(
        translate(t"The choice of distance changes {area} of the map"),
        translate("The data and k are the same. Another distance selects other neighbours."),
        join_paragraphs(
            translate("The distance is part of the model: like k, choose it by validation."),
            translate("Ask: where do the maps differ most? Usually where there are few points."),
            _describe_scores(analysis.full, list_models(analysis.full)),
        ),
        footnote=describe_measured_area(),
    )
    return figure_factory.attach_panels(slide, example, models, can_stretch=False)


def _describe_scores(full: Example, models: Mapping[str, KNNParams]) -> str:
    if not full.can_compare_scores:
        return ""
    items = [(name, format_score(full.get_error(params), full.scorer)) for name, params in models.items()]
    scores = join_parts((join_parts(item, ": ") for item in items), SEMICOLON)
    return join_sentences(translate(t"On our data, with all features: {scores}."), describe_validation(full))


def build_scaling_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    full = analysis.full
    candidates = _iterate_user_examples(analysis)
    example = next(filter(_shows_scaling_effect, candidates), None) or _change_unit(
        analysis.built_in_examples[-1]
    )
    unscaled, scaled = _get_scaling_models(example)
    spreads = compute_spreads(example.data.points)
    order = [index for index in np.argsort(spreads, kind="stable") if spreads[index]]
    narrow_name, wide_name = (quote_name(example.data.feature_names[order[index]]) for index in (0, -1))
    ratio = spreads[order[-1]] / spreads[order[0]]
    ratio, digits = float(f"{ratio:.2g}"), int(ratio < 9.95)
    is_minmax = scaled.scale == "minmax"
    slide = Slide(
        translate("Scale the features, or their units decide"),
        translate(t"{wide_name} varies {ratio:,.{digits}f} times as much as {narrow_name}, so it dominates."),
        join_paragraphs(
            translate("Scaling gives every feature an equal say. Fit it on the training data only."),
            translate("Ask: should the answer change if we measure in metres instead of centimetres?"),
            translate("Scaling gives noisy features an equal say too, so check it by validation."),
        ),
        footnote=_describe_full_scaling(full, example),
        formula=r"z = (x - x_{\min})\, /\, (x_{\max} - x_{\min})"
        if is_minmax
        else r"z = (x - \mu)\, /\, \sigma",
    )
    scaled_name = translate("min–max scaled") if is_minmax else translate("standardised")
    return figure_factory.attach_panels(
        slide, example, {translate("unscaled"): unscaled, scaled_name: scaled}
    )


def _get_scaling_models(example: Example) -> tuple[KNNParams, KNNParams]:
    return replace(example.params, scale=None), replace(
        example.params, scale=example.params.scale or "standard"
    )


def _iterate_user_examples(analysis: LectureAnalysis) -> Iterator[Example]:
    """Yield the user's map, and the best pair that includes the feature with the largest spread."""
    full = analysis.full
    if analysis.has_requested_map:
        yield full
    if full.data.n_features > 2 and len(features := rank_features(full)) > 1:
        spreads = compute_spreads(full.data.points)
        widest = max(features, key=lambda index: spreads[index])
        pairs = [(widest, index) for index in features[:MAX_CANDIDATE_FEATURES] if index != widest]
        scaled = full.with_model(KNNModel(full.data, _get_scaling_models(full)[1]))
        if pair := select_best_pair(scaled, pairs, translate("Shown on two of the features.")):
            yield pair


def _shows_scaling_effect(example: Example) -> bool:
    spreads, models = compute_spreads(example.data.points), _get_scaling_models(example)
    return bool(
        spreads.max() >= MIN_SPREAD_RATIO * spreads.min(initial=np.inf, where=spreads > 0)
        and (not example.can_compare_scores or example.is_worse(*models, MIN_SCALING_GAIN))
        and example.has_visible_change(models, MIN_SCALING_AREA)
    )


def _change_unit(example: Example) -> Example:
    """Return a built-in `example` whose first feature is in a much smaller unit."""
    data = replace(example.data, points=example.data.points * (UNIT_FACTOR, 1))
    assert example.splits is not None
    return replace(
        example.with_model(KNNModel(data, example.params)), splits=replace(example.splits, data=data)
    )


def _describe_full_scaling(full: Example, example: Example) -> str:
    """Report the effect of scaling on the model of all the user's features, unless it is `example`."""
    if example is full or not full.can_compare_scores or full.data.n_features < 2:
        return ""
    unscaled, scaled = (
        format_score(full.get_error(params), full.scorer) for params in _get_scaling_models(full)
    )
    score_name = translate(full.scorer.label)
    return join_sentences(
        translate(t"Our data, all features: {score_name} {unscaled} unscaled, {scaled} scaled."),
        # Otherwise the baseline in the footnote applies.
        describe_baseline(full.baseline_error, full.scorer) if example.is_built_in else "",
    )
