"""The slides that introduce the data and the idea."""

import numpy as np

from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.formatting import format_number, join_items
from knnviz.i18n import localize_number, translate, translate_plural
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.query_selection import select_example_query
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import (
    MAX_LISTED_ITEMS,
    join_paragraphs,
    join_sentences,
    quote_class_name,
    quote_name,
)

IDEA_ROW_COUNT, IDEA_K = 16, 3


def build_title_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    model = analysis.full.params.description
    return Slide(
        title=translate("k-nearest neighbours"),
        text=translate("Regression by similarity")
        if analysis.is_regression
        else translate("Classification by similarity"),
        notes=join_paragraphs(
            translate(
                "Today's plan: the algorithm in five steps, the choices that it leaves to us, where "
                "it fails, "
                "and how to test it."
            ),
            translate(t"Unless a slide says otherwise, the model is: {model}."),
        ),
        is_cover=True,
    )


def build_data_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    data, example, splits = analysis.full.data, analysis.main, analysis.full.splits
    point_count, feature_count, class_count = len(data), data.n_features, len(data.class_names)
    points = translate_plural(t"{point_count:,} example", t"{point_count:,} examples", point_count)
    features = translate_plural(t"{feature_count:,} feature", t"{feature_count:,} features", feature_count)
    if analysis.is_regression:
        target = quote_name(data.target_name or translate("target"))
        # A line can break after a hyphen, but not after a minus sign.
        low, high = (
            localize_number(format_number(value).replace("-", "−"))
            for value in (data.target.min(), data.target.max())
        )
        title = translate(t"The data: {points}, {features}")
        summary = translate(t"The values run from {low} to {high}.")
        text = join_paragraphs(
            translate(t"Each point is an example whose value of {target} we know."),
            summary,
            translate("The task: predict that value for a new point."),
        )
    else:
        counts = np.bincount(data.target, minlength=class_count)
        sizes = join_items(
            [f"{quote_class_name(data, code)} ({counts[code]})" for code in data.class_order],
            MAX_LISTED_ITEMS,
        )
        classes = translate_plural(t"{class_count:,} class", t"{class_count:,} classes", class_count)
        title = translate(t"The data: {points}, {features}, {classes}")
        summary = translate(t"The classes and their sizes: {sizes}.")
        text = join_paragraphs(
            translate("Each point is an example whose class we know."),
            translate("Its features give its position."),
            translate("The task: predict the class of a new point."),
        )
    names = join_items([quote_name(name) for name in data.feature_names], MAX_LISTED_ITEMS)
    slide = Slide(
        title,
        text,
        notes=join_paragraphs(
            translate("Say what one point represents, and what was measured."),
            translate("Ask: if I point at a new position, what would you predict there, and why?"),
            summary,
            translate(t"The features: {names}."),
            translate("Examples with a missing value are left out.")
            if data.input_row_count > len(data)
            else "",
            splits.duplicates_note if splits else "",
        ),
        alt=join_sentences(translate("Scatter plot of the data."), summary),
    )
    return figure_factory.attach_map(slide, example, example.scene, regions=False)


def build_idea_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    example = analysis.select_example(lambda item: item.has_exact_map and item.has_signal).take_sample(
        IDEA_ROW_COUNT, IDEA_K
    )
    if analysis.is_regression:
        assumption = translate("Similar examples tend to have similar values.")
        rule = translate(
            "So, for a new point (the star), average the values of the known points nearest to it."
        )
    else:
        assumption = translate("Similar examples tend to have the same class.")
        rule = translate("So, for a new point (the star), let the known points nearest to it vote.")
    slide = Slide(
        translate("The idea: ask your neighbours"),
        join_paragraphs(assumption, rule, translate("That is the whole method.")),
        notes=join_paragraphs(
            translate(
                "Start from everyday reasoning: to price a flat, we look at similar flats that were sold."
            ),
            translate(
                "Ask: what do we still have to decide? Collect: how many neighbours, and what “near” means."
            ),
        ),
        alt=translate("A new point among the known points, with lines to its three nearest neighbours."),
        footnote=example.note,
    )
    query_result = select_example_query(example.model)
    # On a regression curve, only the last step puts the star at the neighbors' mean.
    step = ExplanationStep.VOTE if analysis.is_regression else ExplanationStep.READ
    figure_factory.attach_steps({step: slide}, example, query_result, has_table=False)
    return slide
