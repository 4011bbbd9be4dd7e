"""The slides on the effect and the selection of k."""

from functools import partial

from knnviz.formatting import join_items
from knnviz.i18n import translate, translate_plural
from knnviz.model_selection.scoring import ACCURACY
from knnviz.plotting.alt_text import describe_curve
from knnviz.slides import drawing
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.example import Example
from knnviz.slides.figures import SlideFigureFactory, describe_validation
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import format_error, join_paragraphs, join_sentences

MIN_ROUGHNESS_RATIO = 1.35
"""One map looks rougher than another if its boundaries are longer by this factor."""
MAX_PANEL_K = 400
MIN_UNDERFIT_GAP = 0.08


def build_k_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    example = analysis.select_example(select_contrasting_ks)
    small_k, medium_k, large_k = select_contrasting_ks(example) or _get_default_ks(example)
    models = {
        translate(t"k = {small_k} (overfits)"): example.with_k(small_k),
        translate(t"k = {medium_k} (balanced)"): example.with_k(medium_k),
        translate(t"k = {large_k} (underfits)"): example.with_k(large_k),
    }
    slide = Slide(
        translate("Small k overfits, large k underfits"),
        translate("A small k follows the noise. A large k averages away the real structure."),
        join_paragraphs(
            translate("The data are the same in all panels. The scores are measured on held-out points."),
            translate(
                "Ask: what happens when k equals the number of points? Every position gets the same "
                "prediction."
            ),
        ),
    )
    if figure_factory.max_panel_count < len(models):
        del models[list(models)[1]]
    return figure_factory.attach_panels(slide, example, models)


def select_contrasting_ks(example: Example) -> tuple[int, int, int] | None:
    """Return a k that visibly overfits, the best k, and a k that underfits; None if there are no such ks."""
    if not (example.has_exact_map and example.can_compare_scores and example.scores):
        return None
    small_k, best_k, max_k = _get_default_ks(example)
    small, best = example.with_k(small_k), example.with_k(best_k)
    if not (example.is_worse(small, best) and _is_rougher(example, small_k, best_k)):
        return None
    larger_ks = (
        [] if example.ks else [min(example.max_k * tenths // 10 | 1, MAX_PANEL_K) for tenths in (5, 7, 9)]
    )
    for large_k in [max_k, *larger_ks]:
        if best_k < large_k <= example.max_k and example.is_worse(
            example.with_k(large_k), best, MIN_UNDERFIT_GAP
        ):
            return small_k, best_k, large_k
    return None


def _get_default_ks(example: Example) -> tuple[int, int, int]:
    assert example.scores is not None
    return int(example.scores.ks.min()), example.scores.best_k, int(example.scores.ks.max())


def _is_rougher(example: Example, k: int, reference_k: int) -> bool:
    roughness, reference = (example.measure_roughness(example.with_k(item)) for item in (k, reference_k))
    return roughness > MIN_ROUGHNESS_RATIO * reference


def build_sweep_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    def get_scored_example(example: Example) -> Example:
        return example if example.is_built_in or example is analysis.pca_example else analysis.full

    def shows_smoothing(example: Example) -> bool:
        if example.can_compare_scores and not example.has_signal:
            return False  # A map of noise stays ragged at any k.
        scores = get_scored_example(example).scores
        return scores is not None and _is_rougher(example, int(scores.ks.min()), int(scores.ks.max()))

    example = analysis.select_example(shows_smoothing)
    ks, scores = get_scored_example(example).sweep_ks, get_scored_example(example).scores
    assert scores is not None
    first_k, last_k, best_k = ks[0], ks[-1], scores.best_k
    slide = Slide(
        translate(t"From k = {first_k} to {last_k}, the fit gets smoother")
        if analysis.is_regression
        else translate(t"From k = {first_k} to {last_k}, the boundary gets smoother"),
        join_paragraphs(
            translate("The data stay the same. Only k changes."),
            translate("The more neighbours we ask, the less any single point matters."),
            translate("Which k would you choose?"),
        ),
        join_paragraphs(
            translate(
                "Let the animation run twice, and ask for a show of hands. "
                "Then: how could we decide by measuring?"
            ),
            translate(t"The animation pauses at k = {best_k}, which validation selects."),
        ),
        alt=translate(t"Animation of the predictions, from k = {first_k} to {last_k}."),
        footnote=join_sentences(
            example.note, describe_validation(example) if scores is example.scores else ""
        ),
    )
    return figure_factory.attach_sweep(slide, example, ks, scores)


def build_curve_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    full, scores = analysis.full, analysis.scores
    error, best_k, scorer = format_error(scores.best_error, full.scorer), scores.best_k, full.scorer
    other_ks = [str(k) for k in scores.best_ks if k != best_k]
    tied_ks, score_name = other_ks and join_items(other_ks, 3), translate(scorer.label)
    test_count = len(full.data) - len(scores.splits.data)
    slide = Slide(
        translate(t"Choosing k: the error is lowest, {error}, at k = {best_k}"),
        join_paragraphs(
            translate("Judge each k on points that the model has not seen."),
            translate("Training error is too optimistic: each point is its own neighbour."),
            translate(t"Equally good: k = {tied_ks}.") if tied_ks else "",
            *scores.caveats,
        ),
        join_paragraphs(
            translate(
                "Explain cross-validation: split the data into folds, and predict each from the "
                "others in turn."
            ),
            translate(
                "Ask: is the lowest error an honest estimate? It is optimistic, as we picked the "
                "best of many."
            ),
            *scores.notes,
        ),
        alt=describe_curve(scores, int(scores.ks.min())),
        footnote=join_sentences(
            translate("The model uses all features.") if full.data.n_features > 2 else "",
            translate(t"The error is 1 minus the {score_name}.")
            if scorer != ACCURACY and not scorer.is_regression
            else "",
            translate_plural(
                t"{test_count:,} example is reserved for the final test.",
                t"{test_count:,} examples are reserved for the final test.",
                test_count,
            )
            if test_count
            else "",
            scores.splits.duplicates_note,
        ),
    )
    return figure_factory.attach_figure(slide, partial(drawing.draw_error_curve, scores), full.plot_style)
