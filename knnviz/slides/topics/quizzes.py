"""The two questions for the room. Each has its answer on the next slide."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.formatting import format_number
from knnviz.i18n import localize_number, translate, translate_plural
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.model_selection.scoring import ACCURACY
from knnviz.model_selection.splits import DEFAULT_TEST_SIZE, CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.query_result import QueryResult
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.example import Example
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import describe_baseline, format_error, join_paragraphs, quote_class_name

MIN_TEST_ERROR_COUNT, MAX_ROWS = 3, 600
QUIZ_POINTS = [(7, 5), (2, 4), (5, 5), (1, 2), (5, 2), (8, 3)]
QUIZ_CLASSES, QUIZ_VALUES = ["A", "B", "A", "B", "B", "A"], [12, 4, 10, 2, 7, 11]
QUIZ_QUERY = (4, 4)


def build_training_quiz(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Sequence[Slide]:
    example = analysis.select_example(_fits_only_training_rows)
    model, test = _split_example(example)
    holdout = _create_holdout(example)
    predicted, total = model.predict(test.points), len(test)
    if analysis.is_regression:
        error = format_error(float(np.mean((predicted - test.target) ** 2)), example.scorer)
        outcome = translate(t"On new points, the mean squared error is {error}, not 0.")
        baseline = describe_baseline(holdout.compute_baseline_error(example.scorer), example.scorer)
    else:
        count = int(np.count_nonzero(predicted != test.target))
        outcome = translate_plural(
            t"Of {total:,} new point (hollow), it gets {count:,} wrong (ringed).",
            t"Of {total:,} new points (hollow), it gets {count:,} wrong (ringed).",
            total,
        )
        baseline_count = round(holdout.compute_baseline_error(ACCURACY) * total)
        baseline = translate(t"Predicting the majority class gets {baseline_count:,} wrong.")
    question = Slide(
        translate("Question: is k = 1 the perfect model?"),
        join_paragraphs(
            translate("With k = 1, every training point is predicted correctly."),
            translate("Why? And will new points be predicted as well?"),
        ),
        translate("Give the room two minutes to discuss this in pairs, then take a vote."),
    )
    answer = Slide(
        translate("Answer: no, it has only memorised the data"),
        join_paragraphs(
            translate("Each training point is its own nearest neighbour."),
            outcome,
            baseline,
            translate("Always judge a model on data that it has not seen."),
        ),
        translate(
            "Fitting the noise in the training data is called overfitting. Ask: how could we reduce it?"
        ),
    )
    # The mesh of all rows gives both slides the same limits.
    scene = replace(example.scene.with_data(model.data), predictor=KNNPredictor(model))
    style = example.plot_style
    options: dict[str, Any] = {}
    if style.legend is None and not (style.legend_kws or analysis.is_regression):
        options["legend_kws"] = {"loc": "outside lower center"}  # The map then has one shape on both slides.
    return [
        figure_factory.attach_map(question, example, scene, test=None, **options),
        figure_factory.attach_map(
            answer,
            example,
            scene,
            test=(test.points, test.labels),
            misclassified=not analysis.is_regression,
            **options,
        ),
    ]


def _create_holdout(example: Example) -> CVSplits:
    assert example.splits is not None
    return CVSplits.from_holdout(example.splits.data, DEFAULT_TEST_SIZE, seed=0)


def _split_example(example: Example) -> tuple[KNNModel, Dataset]:
    """Return a 1-NN model of most of the validation rows of `example`, and the others."""
    [(train, test)] = _create_holdout(example)
    return KNNModel(train, example.with_k(1)), test


def _fits_only_training_rows(example: Example) -> bool:
    if not (example.has_exact_map and example.can_compare_scores and len(example.data) <= MAX_ROWS):
        return False
    model, test = _split_example(example)
    # Coincident rows with different targets would give 1-NN a training error.
    is_memorized = np.allclose(model.predict(model.data.points), model.data.target, rtol=1e-9, atol=0)
    return bool(
        is_memorized and np.count_nonzero(model.predict(test.points) != test.target) >= MIN_TEST_ERROR_COUNT
    )


def build_prediction_quiz(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Sequence[Slide]:
    y = QUIZ_VALUES if analysis.is_regression else QUIZ_CLASSES
    note = translate("A small example to work by hand, with Euclidean distance.")
    example = Example.from_built_in(QUIZ_POINTS, y, analysis.full, note)
    data = replace(example.data, feature_names=("x1", "x2"), rows=example.data.rows + 1)
    example = example.with_model(KNNModel(data, example.with_k(3)))
    query = np.array([QUIZ_QUERY], float)
    results = [QueryResult.from_query(example.model.with_k(k), query) for k in (1, 3)]
    first, second = (
        localize_number(format_number(result.winner))
        if analysis.is_regression
        else quote_class_name(data, result.winner)
        for result in results
    )
    question = Slide(
        translate("Question: what is the prediction for the star?"),
        translate("Work it out for k = 1, and then for k = 3."),
        translate("Allow three minutes. Hint: to rank the distances, the square root is not needed."),
        alt=translate("Six points and a query, with a table of their coordinates."),
        footnote=note,
    )
    answer = Slide(
        translate(t"Answer: {first} for k = 1, but {second} for k = 3"),
        translate("The nearest point alone decides at k = 1. At k = 3, the next two outweigh it."),
        translate("Ask: which answer is right? We cannot tell from one point: only validation can choose k."),
        alt=translate("The query's three nearest points, and a table of their distances."),
        footnote=note,
    )
    slides = {ExplanationStep.CHOOSE: question, ExplanationStep.VOTE: answer}
    return figure_factory.attach_steps(slides, example, results[-1], shows_targets=True)
