"""The slides on the predictions at all positions."""

from knnviz.i18n import translate, translate_plural
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import describe_baseline, format_score, join_paragraphs

VORONOI_ROW_COUNT = 40


def build_regions_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    example = analysis.main
    k = example.params.k
    if analysis.is_regression:
        title = translate(t"Predict everywhere: the fit for k = {k}")
        text = join_paragraphs(
            translate("Repeat the five steps at every position."),
            translate("The prediction changes where one neighbour replaces another."),
            translate("We assumed no formula: the data give the shape."),
        )
    else:
        title = translate(t"Vote everywhere: the decision regions for k = {k}")
        text = join_paragraphs(
            translate("Repeat the five steps at every position, and colour it by the winner."),
            translate("The decision boundary is where the winner changes."),
            translate("We assumed no formula: the data give its shape."),
        )
    notes = join_paragraphs(
        translate("This picture is the model. A method without a fixed formula is called non-parametric."),
        translate("Ask: where do you trust it least? Look for mixed areas, and for areas without data."),
    )
    return figure_factory.attach_map(Slide(title, text, notes), example, example.scene)


def build_voronoi_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    example = analysis.select_example(
        lambda item: item.is_planar and not item.params.is_angular and len(item.data) > 2
    )
    sample = example.take_sample(VORONOI_ROW_COUNT, 1)
    slide = Slide(
        translate("With k = 1, every point has its own cell"),
        join_paragraphs(
            translate("A point's Voronoi cell holds all positions for which it is the nearest point."),
            translate("The whole cell gets that point's value.")
            if analysis.is_regression
            else translate(
                "The whole cell gets that point's class, so the boundary follows the edges of cells."
            ),
        ),
        join_paragraphs(
            translate("Each edge is equally far from the two points on either side of it."),
            translate("Ask: what happens to this map if one label is wrong? Its whole cell is wrong."),
        ),
    )
    return figure_factory.attach_map(slide, sample, sample.scene, voronoi=True)


def build_projection_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    full = analysis.full
    if analysis.main is full:
        raise SlideNotApplicableError("the slide 'regions' already shows all features")
    count, comparison, baseline = full.data.n_features, "", ""
    if full.can_compare_scores:
        score_name = translate(full.scorer.label)
        pair_score, full_score = (
            format_score(item.get_error(item.params), item.scorer) for item in (analysis.main, full)
        )
        comparison = translate(
            t"Validation {score_name}: {full_score}, against {pair_score} with two features."
        )
        baseline = describe_baseline(full.baseline_error, full.scorer)
    slide = Slide(
        translate_plural(
            t"The same rule works with {count:,} feature",
            t"The same rule works with all {count:,} features",
            count,
        ),
        join_paragraphs(
            translate("The distance just has more terms. To draw it, we project the points onto a plane."),
            comparison,
            baseline,
        ),
        join_paragraphs(
            translate("The model measures distances in all features. Only the picture is two-dimensional."),
            translate(
                "Ask: do more features always help? We return to this with the curse of dimensionality."
            ),
        ),
    )
    return figure_factory.attach_map(slide, full, full.scene)
