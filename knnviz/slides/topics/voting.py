"""The slides on weighted votes and on ties."""

from knnviz.i18n import translate
from knnviz.neighbors.params import KNNParams
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError
from knnviz.slides.example import Example
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import describe_measured_area, format_percent, join_paragraphs

WEIGHTS_KS = (15, 35, 75, 125)
"""Weights matter more among many neighbors, so these values are tried after the lecture's k."""
MIN_WEIGHTS_AREA, MIN_TIED_AREA = 0.06, 0.035
WEIGHT_FORMULAS = {"distance": r"w_i = 1\, /\, d_i", "gaussian": r"w_i = \exp(-d_i^2\, /\, 2h^2)"}


def build_weights_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    example = analysis.select_example(_select_weight_models)
    uniform, weighted = _select_weight_models(example) or _create_weight_models(example, WEIGHTS_KS[0])
    slide = Slide(
        translate("Weights give nearer neighbours more say"),
        translate("Weighted by distance, the prediction follows the closest points even when k is large."),
        join_paragraphs(
            translate(
                "With uniform weights, the farthest of the k neighbours counts as much as the nearest."
            ),
            translate(
                "Ask: what is the weight 1 / d at a training point? It is infinite, so that point "
                "decides alone."
            ),
        ),
        formula=WEIGHT_FORMULAS.get(str(weighted.weights), r"w_i = f(d_i)"),
    )
    return figure_factory.attach_panels(
        slide, example, {params.weights_name: params for params in (uniform, weighted)}
    )


def _select_weight_models(example: Example) -> tuple[KNNParams, KNNParams] | None:
    if not example.has_signal:
        return None
    if example.is_regression and example.data.n_features > 1:
        return None  # Two smooth surfaces look alike even if their values differ. Two curves do not.
    for k in (k for k in sorted({example.params.k, *WEIGHTS_KS}) if WEIGHTS_KS[0] <= k <= example.max_k):
        if example.has_visible_change(models := _create_weight_models(example, k), MIN_WEIGHTS_AREA):
            return models
    return None


def _create_weight_models(example: Example, k: int) -> tuple[KNNParams, KNNParams]:
    params = example.with_k(k)
    weighted = params.create_variant(weights="distance") if params.weights == "uniform" else params
    return params.create_variant(weights="uniform"), weighted


def build_ties_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    if analysis.is_regression:
        raise SlideNotApplicableError("a regression has no vote that can be tied")
    example = analysis.select_example(_select_tied_model)
    params = _select_tied_model(example) or example.with_k(2)
    scene = example.get_scene(params)
    k, area = params.k, format_percent(scene.regions.tied.mean())
    rules = {
        "nearest": translate("Our rule: the class with the nearest point wins."),
        "first": translate("Our rule: the first class in sorted order wins."),
        "last": translate("Our rule: the last class in sorted order wins."),
    }
    slide = Slide(
        translate(t"Ties: at k = {k}, the vote is tied on {area} of the map"),
        join_paragraphs(
            translate("In the hatched areas, the leading classes have equal votes."),
            rules[params.ties],
            translate("With two classes, an odd k avoids this.")
            if len(example.data.class_names) == 2
            else translate("With three or more classes, an odd k can tie too."),
        ),
        join_paragraphs(
            translate(
                "Ask: how would you break a tie? Collect: the nearest point, distance weights, "
                "another k, chance."
            ),
            translate(
                "Distances can tie too. Points tied for the last place share the remaining votes equally."
            ),
        ),
        alt=translate(t"Map of the decision regions. Tied votes, {area} of the map, are hatched."),
        footnote=describe_measured_area(),
    )
    return figure_factory.attach_map(slide, example, scene, hatch_ties=True)


def _select_tied_model(example: Example) -> KNNParams | None:
    """Return a model with uniform weights and visible ties: at k rounded down to even, or else at k = 2."""
    for k in (max(example.params.k // 2 * 2, 2), 2):
        params = example.params.create_variant(k=k, weights="uniform")
        if k <= len(example.data) and example.get_scene(params).regions.tied.mean() >= MIN_TIED_AREA:
            return params
    return None
