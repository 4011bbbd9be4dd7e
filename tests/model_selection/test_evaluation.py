import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnviz as kv


def test_metrics_match_scikit_learn():
    X, y = kv.datasets.blobs(4, 30, spread=1.2)
    result = kv.evaluate(X, y, k=7, scale="standard", ties="first", seed=3)
    is_test = np.isin(np.arange(len(y)), result.test.rows)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(7)).fit(X[~is_test], y[~is_test])
    y_true, y_pred = y[is_test], model.predict(X[is_test])
    assert (result.n_train, result.n_test) == (90, 30)
    assert result.accuracy == metrics.accuracy_score(y_true, y_pred) < 1
    assert result.confusion.tolist() == metrics.confusion_matrix(y_true, y_pred).tolist()
    expected = metrics.precision_recall_fscore_support(y_true, y_pred, average=None)
    assert result.table.to_numpy() == pytest.approx(np.transpose(expected))


def test_split_matches_score_k():
    X, y = kv.datasets.moons()
    error = kv.score_k(X, y, [3], cv=0.3, seed=4).best_error
    assert kv.evaluate(X, y, k=3, test_size=0.3, seed=4).accuracy == pytest.approx(1 - error)


def test_a_class_never_predicted_has_no_precision():
    result = kv.evaluate([0, 10, 20], list("abc"), k=1, test=([1, 2], list("ab")))
    exported = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (exported["precision"], exported["recall"]) == ([0.5, None, None], [1, 0, None])
    assert exported["confusion"] == [[1, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert repr(result).startswith("Accuracy 50.0%: 1 of 2 test rows")
    assert repr(result).splitlines()[1:8] == [
        "Baseline 50.0%, by always predicting the majority class.",
        "The model does not beat always predicting the majority class.",
        "The model never predicts class 'b'.",
        "",
        "   precision  recall     f1  support",
        "a      0.500   1.000  0.667        1",
        "b          -   0.000  0.000        1",
    ]
    assert repr(result).endswith("   a  b  c\na  1  0  0\nb  1  0  0\nc  0  0  0")


def test_a_class_of_one_row_stays_in_training():
    for seed in range(10):
        assert kv.evaluate(range(9), list("aaaabbbbc"), seed=seed).support[2] == 0


def test_default_k_is_limited_to_training_rows():
    assert kv.evaluate(*kv.datasets.pens()).params.k == 3


@pytest.mark.parametrize(
    ("options", "message"), [({"k": 4}, "from 1 to 3"), ({"test_size": 25}, "between 0 and 1")]
)
def test_invalid_input_raises(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.evaluate(*kv.datasets.pens(), **options)
