import numpy as np
import pytest
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(60, 2)), RNG.integers(0, 2, 60)
FOLDS = np.arange(60) % 3


def compute_expected_error(points, labels, cv):
    return pytest.approx(1 - cross_val_score(KNeighborsClassifier(3), points, labels, cv=cv).mean())


@pytest.mark.parametrize(
    "create_cv",
    [
        lambda: list(KFold(4).split(X)),
        lambda: KFold(4).split(X),
        lambda: [(train.tolist(), test.tolist()) for train, test in KFold(4).split(X)],
        lambda: [(np.arange(60) // 15 != fold, np.arange(60) // 15 == fold) for fold in range(4)],
    ],
    ids=["arrays", "generator", "lists", "masks"],
)
def test_cv_takes_explicit_splits(create_cv):
    assert kv.score_k(X, Y, [3], cv=create_cv()).cv_error[0] == compute_expected_error(X, Y, KFold(4))
    assert 1 - kv.compare(X, Y, k=[3, 5], cv=create_cv()).accuracy["k = 3"] == compute_expected_error(
        X, Y, KFold(4)
    )


@pytest.mark.parametrize("cv", [PredefinedSplit(FOLDS), list(PredefinedSplit(FOLDS).split())], ids=type)
def test_splits_refer_to_the_rows_before_any_were_dropped(cv):
    dropped, points = [0, 7, 59], X.copy()
    points[dropped, 0] = np.nan
    with pytest.warns(kv.KnnvizWarning, match="3 "):
        scores = kv.score_k(points, Y, [3], cv=cv)
    points, labels, folds = (np.delete(values, dropped, axis=0) for values in (X, Y, FOLDS))
    assert scores.cv_error[0] == compute_expected_error(points, labels, PredefinedSplit(folds))


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([([0, 1], [60])], "index 60 is out of bounds"),
        ([([0, 1], [])], "empty split"),
        ([1, 2], "cannot split"),
    ],
)
def test_invalid_splits_are_refused(cv, message):
    with pytest.raises(kv.InputError, match=message):
        kv.score_k(X, Y, [1], cv=cv)


def test_whole_numbers_may_be_floats():
    actual = kv.score_k(X, Y, np.linspace(1, 5, 3), cv=5.0, seed=1.0)
    assert actual.to_dict() == kv.score_k(X, Y, [1, 3, 5], cv=5, seed=1).to_dict()
    assert kv.plot_regions(X, Y, k=2.0, resolution=50).ax.get_title() == "k = 2"
    assert str(kv.explain(X, Y, (0, 0), k=2.0)) == str(kv.explain(X, Y, (0, 0), k=2))
    assert kv.evaluate(X, Y, k=2.0).to_dict() == kv.evaluate(X, Y, k=2).to_dict()
