"""The numbers and sentences of a lecture follow `scoring`."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.model_selection.selection_split import SelectionSplit

KS = [1, 5, 41]
METRICS = {
    "balanced_accuracy": ("balanced accuracy", balanced_accuracy_score),
    "f1_macro": ("macro F1", lambda y, predicted: f1_score(y, predicted, average="macro")),
}


@pytest.mark.parametrize("scoring", METRICS)
def test_slides_report_the_scoring(scoring):
    label, compute_score = METRICS[scoring]
    y = np.repeat([0, 1], [180, 20])
    X = np.random.default_rng(0).normal(size=(200, 2)) + 1.5 * y[:, None]
    names = ["k", "sweep", "curve", "metrics", "scaling", "confusion"]
    deck = kv.lecture(X, y, slides=names, ks=KS, scoring=scoring, resolution=32)
    [(train, test)] = SelectionSplit.from_dataset(as_dataset(X, y)).test
    scores = kv.score_k(train.points, train.target, KS, scoring=scoring)
    middle, baseline = f"{1 - scores.cv_error[1]:.1%}", f"{1 - scores.baseline_error:.1%}"

    assert f"Euclidean: {middle}" in deck["metrics"].notes
    assert f"Majority class: {baseline}." in deck["metrics"].notes
    assert f"{label} {middle} unscaled" in deck["scaling"].footnote
    assert f"lowest, {scores.best_error:.1%}, at k = {scores.best_k}" in deck["curve"].title
    assert f"1 minus the {label}." in deck["curve"].footnote
    predicted = kv.KNNClassifier(scores.best_k).fit(train.points, train.target).predict(test.points)
    assert f"{label[1:]}: {compute_score(test.target, predicted):.1%}." in deck["confusion"].text
    assert f"gives {compute_score(test.target, 0 * predicted):.1%}" in deck["confusion"].text
    for name in names[:-1]:
        slide = deck[name]
        text = " ".join([slide.title, slide.text, slide.footnote, slide.notes, slide.alt]).lower()
        assert "accuracy" not in text.replace("balanced accuracy", "") and "% right" not in text


def test_unknown_scoring_is_refused():
    with pytest.raises(kv.InputError, match="scoring must be one of"):
        kv.lecture(*kv.datasets.pens(), scoring="recall")
