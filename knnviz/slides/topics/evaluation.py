"""The slides on the final test, and the summary."""

from functools import partial

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.i18n import translate, translate_plural
from knnviz.model_selection.evaluation import Evaluation
from knnviz.model_selection.scoring import ACCURACY
from knnviz.model_selection.selection_split import can_test_classes
from knnviz.model_selection.splits import DEFAULT_TEST_SIZE, CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.slides import drawing
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError, SlideUnavailableError
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import (
    describe_baseline,
    format_score,
    join_paragraphs,
    join_sentences,
    quote_class_name,
)


def build_confusion_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    if analysis.is_regression:
        raise SlideNotApplicableError("a regression has no classes; its test is the slide 'predictions'")
    full, splits = analysis.full, _get_test_splits(analysis)
    has_reserved_rows = bool(analysis.selection_split and analysis.selection_split.test)
    # Without reserved rows, the test rows influenced the best k, so the lecture's k is tested instead.
    params = _get_best_params(analysis) if has_reserved_rows else full.params
    _check_k(params, splits)
    report, scorer = Evaluation.from_splits(splits, params, full.scorer), full.scorer
    k, correct, total, accuracy = params.k, report.n_correct, report.n_test, report.accuracy
    score_name, score = translate(scorer.label), report.score
    title = translate(t"The final test at k = {k}: {correct:,} of {total:,} correct ({accuracy:.1%})")
    mistake = _describe_most_common_error(report, full.data)
    slide = Slide(
        title,
        join_paragraphs(
            translate("The diagonal of the confusion matrix counts the correct predictions."),
            mistake,
            "" if scorer == ACCURACY else translate(t"Test {score_name}: {score:.1%}."),
            describe_baseline(1 - report.baseline_score, scorer),
            *report.caveats,
        ),
        join_paragraphs(
            translate("Rows are the true classes, and columns are the predictions."),
            translate(
                "Ask: are all mistakes equally costly? And would another test set give the same numbers?"
            ),
            *report.split_notes,
        ),
        alt=join_sentences(translate("Confusion matrix."), f"{title}.", mistake),
        footnote=translate("The test examples took no part in training, or in choosing k."),
    )
    return figure_factory.attach_figure(
        slide, partial(drawing.draw_confusion_matrix, report), full.plot_style
    )


def build_predictions_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    if not analysis.is_regression:
        raise SlideNotApplicableError(
            "it is for regression; the test of a classifier is the slide 'confusion'"
        )
    full, params = analysis.full, _get_best_params(analysis)
    splits = _get_test_splits(analysis) if analysis.test_data else full.splits
    if splits is None:
        raise SlideUnavailableError("one row cannot be validated")
    _check_k(params, splits)
    pairs = [(test.target, KNNModel(train, params).predict(test.points)) for train, test in splits]
    true_values, predicted = np.concatenate(pairs, axis=1)
    mean_error = (
        float(np.mean((true_values - predicted) ** 2)) if analysis.test_data else full.get_error(params)
    )
    k, error, method = params.k, format_score(mean_error, full.scorer), splits.description
    slide = Slide(
        translate(t"Evaluation at k = {k}: the mean squared error is {error}"),
        join_paragraphs(
            translate("Each point is predicted by a model that has not seen it."),
            translate("The nearer to the diagonal, the better."),
            describe_baseline(splits.compute_baseline_error(full.scorer), full.scorer),
        ),
        translate(
            "Ask: where are the errors largest? A mean of neighbours pulls extreme values towards the middle."
        ),
        alt=translate("Scatter plot of the predicted against the true values."),
        footnote=translate("The test examples took no part in training, or in choosing k.")
        if analysis.test_data
        else translate(t"Scores: {method}. The same splits chose k, so a final test needs new data."),
    )
    draw = partial(
        drawing.draw_predictions, true_values, predicted, full.data.target_name or translate("value")
    )
    return figure_factory.attach_figure(slide, draw, full.plot_style)


def build_summary_slide(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Slide:
    slide = Slide(
        translate("Summary"),
        join_paragraphs(
            translate("Predict from the k nearest points."),
            translate("Choose k by cross-validation."),
            translate("Scale the features, and drop useless ones."),
            translate("Training is free, but prediction is costly."),
            translate("Test on unseen data, against a baseline."),
        ),
        translate(
            "Ask each student to name one problem where they would use this method, and one where "
            "they would not."
        ),
    )
    return figure_factory.attach_map(slide, analysis.main, analysis.main.scene)


def _get_best_params(analysis: LectureAnalysis) -> KNNParams:
    """Return the parameters with the best k, unless the user has set k or no k can be selected."""
    full = analysis.full
    return full.with_k(full.scores.best_k) if full.spec.k is None and full.scores else full.params


def _get_test_splits(analysis: LectureAnalysis) -> CVSplits:
    data, split = analysis.full.data, analysis.selection_split
    if analysis.test_data is not None:
        return CVSplits.from_test_set(data, analysis.test_data)
    if split is None or not can_test_classes(data):
        raise SlideUnavailableError(f"a quarter of {len(data):,} rows is too few to test every class")
    return split.test or CVSplits.from_holdout(data, DEFAULT_TEST_SIZE, analysis.seed)


def _check_k(params: KNNParams, splits: CVSplits) -> None:
    if params.k > splits.max_k:
        raise SlideUnavailableError(f"k = {params.k} is over the {splits.max_k:,} training rows")


def _describe_most_common_error(report: Evaluation, data: Dataset) -> str:
    """Describe the largest off-diagonal entry of the confusion matrix."""
    error_counts = report.confusion * (1 - np.eye(len(report.classes), dtype=int))
    if not (count := int(error_counts.max())):
        return translate("This test set has no mistakes.")
    codes = np.unravel_index(error_counts.argmax(), error_counts.shape)
    true_name, predicted_name = (quote_class_name(data, int(code)) for code in codes)
    return translate_plural(
        t"In {count:,} case, {true_name} is mistaken for {predicted_name}.",
        t"In {count:,} cases, {true_name} is mistaken for {predicted_name}.",
        count,
    )
