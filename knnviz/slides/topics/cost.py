"""The slides on the cost of a prediction, and on reducing it."""

from dataclasses import replace
from functools import partial

from knnviz.i18n import translate, translate_plural
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.prototypes import condense_rows
from knnviz.plotting.kd_tree import MINKOWSKI_METRICS, TreeSearch, draw_kd_tree
from knnviz.plotting.prototypes import draw_prototypes
from knnviz.plotting.style import PlotStyle
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError
from knnviz.slides.example import Example
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.query_selection import select_example_query
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import join_paragraphs

MAX_TREE_ROWS, MAX_CONDENSED_ROWS = 150, 2_000
MAX_REMAINING_FRACTION = 0.5
"""A method visibly saves work if at most this fraction of the distances or points remains."""


def build_cost_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    for example in filter(_is_drawable, analysis.iterate_examples()):
        sample = example.take_sample(MAX_TREE_ROWS, min(example.params.k, MAX_TREE_ROWS))
        # The search does not depend on the classes, and a figure without them has a shorter legend.
        data = replace(sample.data, classes=None, target=sample.data.target.astype(float))
        search = TreeSearch.from_model(
            KNNModel(data, sample.params), select_example_query(sample.model).point
        )
        count, total = len(search.trace.measured_rows), len(data)
        if count <= MAX_REMAINING_FRACTION * total:
            break
    slide = Slide(
        translate("Lazy learning: no training, but costly predictions"),
        join_paragraphs(
            translate("Training only stores the data."),
            translate("A prediction compares n points in m features: O(nm) work."),
            translate_plural(
                t"A k-d tree skips distant cells. Here it computes {count:,} of {total:,} distance.",
                t"A k-d tree skips distant cells. Here it computes {count:,} of {total:,} distances.",
                total,
            ),
        ),
        join_paragraphs(
            translate(
                "The tree halves the data again and again. "
                "The search skips each cell that lies beyond the k-th neighbour."
            ),
            translate(
                "Ask: does that work with 100 features? Hardly: few cells can be skipped, so we use "
                "approximate search."
            ),
        ),
        alt=translate("The cells of a k-d tree. The search visits only those near the query."),
        footnote=sample.note,
    )
    plot_style = PlotStyle(context=sample.plot_style.context, dark=sample.plot_style.dark, title="")
    return figure_factory.attach_figure(slide, partial(draw_kd_tree, search), plot_style)


def build_prototypes_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    if analysis.is_regression:
        raise SlideNotApplicableError("condensing requires classes")
    for example in filter(_is_drawable, analysis.iterate_examples()):
        sample = example.take_sample(MAX_CONDENSED_ROWS, 1)
        is_kept = condense_rows(sample.model, seed=0)
        count, total = int(is_kept.sum()), len(is_kept)
        if count <= MAX_REMAINING_FRACTION * total:
            break
    slide = Slide(
        translate_plural(
            t"Condensing keeps {count:,} of {total:,} point",
            t"Condensing keeps {count:,} of {total:,} points",
            total,
        ),
        join_paragraphs(
            translate("Keep a point only if the points kept so far misclassify it."),
            translate("Points deep inside their class can go. Memory and time shrink with them."),
        ),
        translate("Ask: which points remain? Those near the boundary, and also the noisy ones."),
        alt=translate("The points that condensing keeps, and the boundaries before and after it."),
        footnote=sample.note,
    )
    plot_style = replace(sample.plot_style, title="")
    return figure_factory.attach_figure(slide, partial(draw_prototypes, sample.scene, is_kept), plot_style)


def _is_drawable(example: Example) -> bool:
    return (
        example.params.metric in MINKOWSKI_METRICS and not example.params.metric_params and example.is_planar
    )
