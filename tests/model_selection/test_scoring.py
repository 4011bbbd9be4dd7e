"""The parameter `scoring`, compared with scikit-learn."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from knnviz.model_selection import prediction_errors
from knnviz.model_selection.score_report import ScoreReport
from knnviz.model_selection.scoring import SCORINGS
from knnviz.neighbors.params import KNNParams

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
KS = [1, 2, 5, 20]
CLASS_MEANS = ["balanced_accuracy", "f1_macro"]


def create_imbalanced_data(class_sizes=(80, 20, 3), separation=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(len(class_sizes)).repeat(class_sizes))
    return rng.normal(size=(len(y), 2)) + separation * y[:, None], y


def compute_reference_error(scoring, y, predictions):
    class FixedClassifier(DummyClassifier):
        def predict(self, X):
            return predictions

    return 1 - get_scorer(scoring)(FixedClassifier().fit(y, y), y, y)


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("cv", [5, 0.3, KFold(7)])
def test_errors_equal_cross_val_score(scoring, cv):
    X, y = create_imbalanced_data()
    scores = kv.score_k(X, y, KS, cv=cv, scoring=scoring, ties="first")
    options = {"cv": list(scores.splits.index_pairs), "scoring": scoring}
    is_weighted = scoring == "accuracy" and cv == 5
    weights = scores.splits.row_counts if is_weighted else None
    for index, k in enumerate(KS):
        expected = cross_validate(KNeighborsClassifier(k), X, y, return_train_score=True, **options)
        assert scores.fold_errors[:, index] == pytest.approx(1 - expected["test_score"])
        assert scores.cv_error[index] == pytest.approx(
            1 - np.average(expected["test_score"], weights=weights)
        )
        assert scores.train_error[index] == pytest.approx(1 - expected["train_score"].mean())
    baseline_scores = cross_val_score(DummyClassifier(), X, y, **options)
    assert scores.baseline_error == pytest.approx(1 - np.average(baseline_scores, weights=weights))


@pytest.mark.parametrize("scoring", SCORINGS)
def test_leave_one_out_pools_predictions_across_blocks(scoring, monkeypatch):
    monkeypatch.setattr(prediction_errors, "MAX_BLOCK_PREDICTIONS", 20)
    X, y = create_imbalanced_data((30, 10, 3))
    scores = kv.score_k(X, y, [1, 5], cv="loo", scoring=scoring, ties="first")
    for k, error in zip(scores.ks, scores.cv_error, strict=True):
        predictions = cross_val_predict(KNeighborsClassifier(k), X, y, cv=LeaveOneOut())
        assert error == pytest.approx(compute_reference_error(scoring, y, predictions))
    assert scores.baseline_error == pytest.approx(compute_reference_error(scoring, y, 0 * y))


@pytest.mark.parametrize("scoring", CLASS_MEANS)
def test_scoring_selects_k_and_scores_the_test_set(scoring):
    (X, y), (X_test, y_test) = (create_imbalanced_data((270, 30), 1, seed) for seed in (0, 1))
    scores = kv.score_k(X, y, [1, 101], test=(X_test, y_test), scoring=scoring)
    assert (scores.best_k, kv.score_k(X, y, [1, 101]).best_k) == (1, 101)
    predictions = KNeighborsClassifier(1).fit(X, y).predict(X_test)
    assert scores.best_error == pytest.approx(compute_reference_error(scoring, y_test, predictions))


def test_equal_row_weighted_totals_are_not_a_tie_for_class_means():
    scores = kv.score_k(*create_imbalanced_data(), [1, 3], cv=KFold(2), scoring="f1_macro")
    scores.fold_errors[:] = [[0.51, 0], [0, 0.52]]  # The folds have 52 and 51 rows.
    assert scores.best_ks == [1]


@pytest.mark.parametrize("scoring", CLASS_MEANS)
def test_errors_do_not_depend_on_row_order_or_labels(scoring):
    X, y = create_imbalanced_data((21, 21, 21, 8))
    first = kv.score_k(X, y, KS, scoring=scoring)
    second = kv.score_k(X[::-1], 3 - y[::-1], KS, scoring=scoring)
    assert first.to_dict() == second.to_dict()


def test_caveats_follow_the_scoring():
    X, y = create_imbalanced_data((270, 30), 0)
    constant_scores = kv.score_k(X, y, [101], scoring="balanced_accuracy")
    assert constant_scores.baseline_error == constant_scores.best_error == 0.5
    assert "does not beat always predicting the majority class in balanced accuracy" in repr(constant_scores)
    # Accuracy is below the baseline here, although the model has learned the minority class.
    X, y = create_imbalanced_data((900, 100), 1)
    assert "does not beat" in kv.score_k(X, y, [1]).caveats[0]
    assert kv.score_k(X, y, [1], scoring="balanced_accuracy").caveats == ()


def test_macro_f1_of_random_labels_is_compared_with_guessing():
    scores = kv.score_k(*create_imbalanced_data((200, 200), 0), [5], scoring="f1_macro")
    assert scores.best_error < scores.baseline_error - 0.1
    assert "random guessing" in scores.caveats[0]


@pytest.mark.filterwarnings("ignore:.*dominates the distance")
def test_report_uses_the_scoring_throughout():
    X, y = create_imbalanced_data((150, 50))
    X = np.c_[X, 1000 * np.random.default_rng(1).normal(size=len(X))]
    report = ScoreReport.from_table(X, y, KNNParams(), has_scale=False, regression=False, scoring="f1_macro")
    evaluation, result = report.evaluation, json.loads(json.dumps(report.to_dict()))
    expected = compute_reference_error("f1_macro", evaluation.test.target, evaluation.predicted)
    assert result["test_error"] == pytest.approx(expected)
    assert (result["scoring"], result["measure"]) == ("f1_macro", "macro F1 error")
    assert repr(report.scores).startswith("Macro F1 error (5-fold")
    assert f"Macro F1 {1 - expected:.1%}; baseline" in report.test_summary
    assert report.standardized.scoring == "f1_macro" and "macro F1 error falls" in report.scaling_note


@pytest.mark.parametrize("scoring", ["f1", 1, len])
def test_unknown_scoring_is_refused(scoring):
    with pytest.raises(kv.InputError, match="scoring must be one of 'accuracy', 'balanced_accuracy'"):
        kv.score_k(*create_imbalanced_data(), scoring=scoring)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_regression_refuses_scoring(scoring):
    with pytest.raises(kv.InputError, match="requires classes") as error:
        kv.score_k(*kv.datasets.wave(), scoring=scoring)
    assert error.value.parameter == "scoring"


def test_scoring_table_does_not_import_numpy():
    code = "import sys, knnviz.model_selection.scoring; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
