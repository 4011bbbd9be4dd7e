import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.model_selection import prediction_errors
from knnviz.model_selection.leave_one_out import LeaveOneOutModel
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams

KS = [1, 2, 4, 9]
SCALERS = {None: "passthrough", "standard": StandardScaler(), "minmax": MinMaxScaler()}


def make_data(row_count=83, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, row_count, p=[0.2, 0.5, 0.3])
    return rng.normal(y[:, None], 1, (row_count, 3)) * [1, 3, 9], y


def run_grid_search(model, X, y, cv, scale=None, groups=None, **options):
    pipeline = make_pipeline(SCALERS[scale], model)
    grid = {f"{pipeline.steps[-1][0]}__n_neighbors": KS}
    search = model_selection.GridSearchCV(
        pipeline, grid, cv=cv, return_train_score=True, refit=False, **options
    )
    return search.fit(X, y, groups=groups).cv_results_


@pytest.mark.parametrize(
    ("cv", "scale", "options"),
    [
        (model_selection.StratifiedKFold(5), None, {}),
        (model_selection.StratifiedKFold(3), "standard", {"weights": "distance"}),
        (model_selection.KFold(4), "minmax", {"metric": "manhattan"}),
        (model_selection.ShuffleSplit(3, train_size=0.4, test_size=0.2, random_state=1), "standard", {}),
        (model_selection.TimeSeriesSplit(3), None, {"metric": "cosine"}),
    ],
)
def test_equals_grid_search(cv, scale, options):
    X, y = make_data()
    expected = run_grid_search(KNeighborsClassifier(**options), X, y, cv, scale)
    scores = kv.score_k(X, y, KS, cv=cv, scale=scale, ties="first", **options)
    assert scores.cv_error == pytest.approx(1 - expected["mean_test_score"])
    assert scores.train_error == pytest.approx(1 - expected["mean_train_score"])
    assert scores.cv_std == pytest.approx(expected["std_test_score"])
    assert scores.fold_errors[1] == pytest.approx(1 - expected["split1_test_score"])
    assert scores.best_k == KS[expected["rank_test_score"].argmin()]


def test_regression_equals_grid_search():
    X, y = make_data()
    values = y + X[:, 0] / 7
    expected = run_grid_search(KNeighborsRegressor(), X, values, 5, scoring="neg_mean_squared_error")
    scores = kv.score_k(X, values, KS, cv=model_selection.KFold(5))
    assert scores.measure == "mean squared error"
    assert scores.cv_error == pytest.approx(-expected["mean_test_score"])
    assert scores.train_error == pytest.approx(-expected["mean_train_score"])


def test_regression_flag_treats_integers_as_values():
    assert kv.score_k([0, 1, 3], [0, 10, 40], [1], cv="loo", regression=True).cv_error == pytest.approx(
        [1100 / 3]
    )


@given(st.lists(st.integers(0, 3), min_size=21, max_size=60), st.integers(2, 6))
def test_folds_are_a_stratified_partition(y, fold_count):
    splits = list(CVSplits.from_cv(as_dataset(np.arange(len(y)), y), fold_count))
    assert sorted(row for _, validation in splits for row in validation.rows) == list(range(len(y)))
    assert all(sorted([*train.rows, *validation.rows]) == list(range(len(y))) for train, validation in splits)
    counts = np.array([np.bincount(validation.target, minlength=4) for _, validation in splits])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_groups_stay_aligned_when_rows_are_dropped():
    X, y = make_data()
    groups, is_complete = np.arange(len(y)) % 7, np.arange(len(y)) % 41 != 0
    cv = model_selection.GroupKFold(3)
    expected = run_grid_search(
        KNeighborsClassifier(), X[is_complete], y[is_complete], cv, groups=groups[is_complete]
    )
    X[~is_complete] = np.nan
    with pytest.warns(kv.KnnvizWarning, match="left out 3"):
        scores = kv.score_k(X, y, KS, cv=cv, groups=groups, ties="first")
    assert scores.cv_error == pytest.approx(1 - expected["mean_test_score"])


@pytest.mark.parametrize("scale", SCALERS)
def test_leave_one_out_equals_grid_search(scale):
    X, y = make_data(24)
    expected = run_grid_search(KNeighborsClassifier(), X, y, model_selection.LeaveOneOut(), scale)
    for cv in ("loo", model_selection.LeaveOneOut()):
        scores = kv.score_k(X, y, KS, cv=cv, scale=scale, ties="first")
        assert scores.cv_error == pytest.approx(1 - expected["mean_test_score"])
        assert scores.cv_std is None


@settings(max_examples=250)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(2, 40), st.integers(1, 4)),
    distribution=st.sampled_from(["normal", "lattice", "outliers", "offset"]),
    scale=st.sampled_from(["standard", "standard", "minmax", None]),
    metric=st.sampled_from(["euclidean", "manhattan", "chebyshev", "cosine"]),
    weights=st.sampled_from(["uniform", "distance"]),
    regression=st.booleans(),
    has_duplicates=st.booleans(),
)
def test_leave_one_out_equals_a_fit_for_each_row(
    seed, shape, distribution, scale, metric, weights, regression, has_duplicates
):
    rng, row_count = np.random.default_rng(seed), shape[0]
    X = {
        "normal": rng.normal(size=shape),
        "lattice": rng.integers(0, 3, shape) / 10,
        "outliers": rng.standard_cauchy(shape) * (rng.random(shape) < 0.5),
        "offset": 1.7e9 + rng.integers(0, 30, shape),
    }[distribution]
    if has_duplicates:
        X = X[rng.integers(0, row_count, row_count)]
    data = as_dataset(X, rng.integers(0, 3, row_count), regression=regression)
    splits = CVSplits.from_cv(data, "loo", has_duplicates=has_duplicates)
    assume(len(splits) > 1)
    params, ks = KNNParams(1, weights, metric, scale=scale), range(1, min(splits.max_k + 1, 7))
    expected = [KNNModel(train, params).predict_for_ks(validation.points, ks) for train, validation in splits]
    model = LeaveOneOutModel(data.take_rows(splits.row_groups.order), params, splits.row_groups.sizes)
    assert model.predict_rows(np.arange(row_count), ks) == pytest.approx(np.hstack(expected), abs=1e-4)


def test_repeated_test_rows_are_all_counted():
    X, y = make_data()
    X = X[:, :1].round()
    predictions = kv.KNNClassifier(9).fit(X[:50], y[:50]).predict(X[50:])
    scores = kv.score_k(X[:50], y[:50], [9], test=(X[50:], y[50:]))
    assert scores.best_error == pytest.approx(np.mean(predictions != y[50:]))


def test_leave_one_out_keeps_coincident_rows():
    assert kv.score_k([0, 0, 5, 5], list("abab"), [1], cv="loo").cv_error.tolist() == [1]


def test_hold_out_is_seeded_and_stratified():
    X, y = kv.datasets.iris()
    validation = [next(iter(kv.score_k(X, y, [1], cv=0.2, seed=seed).splits))[1] for seed in (0, 0, 1)]
    assert np.bincount(validation[0].target).tolist() == [10, 10, 10]
    assert validation[0].rows.tolist() == validation[1].rows.tolist() != validation[2].rows.tolist()


@pytest.mark.parametrize("features", [[0, 1, 2], [2, 0], [2, 1, 0]])
def test_features_apply_to_test_set(features):
    (X, y), (X_test, y_test) = make_data(), make_data(40, seed=1)
    model = KNeighborsClassifier(4).fit(X[:, features], y)
    frame, frame_test = (
        pd.DataFrame(x, columns=list("abc")).assign(y=c) for x, c in ((X, y), (X_test, y_test))
    )
    for arguments, test in [
        ((X, y), (X_test, y_test)),
        ((frame, "y"), (frame_test[list("ycab")], "y")),
        ((frame.to_numpy(), 3), (frame_test.to_numpy(), 3)),
    ]:
        scores = kv.score_k(*arguments, [4], test=test, features=features, ties="first")
        assert scores.cv_error == pytest.approx([1 - model.score(X_test[:, features], y_test)])
        assert scores.train_error == pytest.approx([1 - model.score(X[:, features], y)])


def test_sorted_rows_do_not_bias_errors():
    X, y = kv.datasets.wave(200, noise=0.25)
    assert kv.score_k(X, y).best_error == pytest.approx(0.25**2, rel=0.3)
    X, y = kv.datasets.spirals()
    assert kv.score_k(X, y).best_error < 0.05
    assert kv.score_k(X, y, ties="first").best_error < 0.05


def test_best_k_is_smallest_of_tied_ks():
    scores = kv.score_k([0, 1, 2, 3, 10, 11, 12, 13], list("aaaabbbb"), [7, 3, 2, 3], cv="loo")
    assert (scores.ks.tolist(), scores.best_k, scores.best_ks) == ([7, 3, 2], 2, [2, 3])
    assert scores.cv_error.tolist() == [1, 0, 0]


def test_default_ks_depend_on_row_count():
    assert kv.score_k(*kv.datasets.pens()).ks.tolist() == [1, 2, 3]
    assert kv.score_k(*kv.datasets.iris()).ks.tolist() == list(range(1, 38))
    ks = kv.score_k(*kv.datasets.moons(2500)).ks
    assert len(ks) <= 50 and ks[0] == 1 and ks[-1] == 200


def test_k_above_training_size_is_skipped_with_warning():
    with pytest.warns(kv.KnnvizWarning, match="left out k = 121, 150: .* only 120 rows"):
        assert kv.score_k(*kv.datasets.iris(), [120, 121, 150]).ks.tolist() == [120]


def test_class_smaller_than_fold_count_is_noted_and_validated():
    X, y = make_data()
    scores = kv.score_k(X, np.where(np.arange(len(y)) < 2, "rare", y.astype(str)), KS)
    assert "'rare'" in scores.notes[0]
    assert sorted(row for _, validation in scores.splits for row in validation.rows) == list(range(len(y)))


def test_sparse_input_matches_dense():
    X, y = make_data()
    sparse_scores, dense_scores = (
        kv.score_k(rows, y, KS, metric="cosine") for rows in (sparse.csr_array(X), X)
    )
    assert sparse_scores.cv_error == pytest.approx(dense_scores.cv_error)


def test_block_size_bounds_memory(monkeypatch):
    X, y = make_data(600)
    expected = kv.score_k(X, y, range(1, 600, 3), cv="loo").cv_error
    monkeypatch.setattr(prediction_errors, "MAX_BLOCK_PREDICTIONS", 200 * 40)
    tracemalloc.start()
    block_errors = kv.score_k(X, y, range(1, 600, 3), cv="loo").cv_error
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert block_errors.tolist() == expected.tolist()
    assert peak < 600 * 600 * 8


def test_mixture_error_is_bounded_by_bayes_error():
    scores = kv.score_k(*kv.datasets.mixture(500), test=kv.datasets.mixture(10_000), ks=[1, 31])
    bayes = kv.datasets.mixture_bayes_error()
    assert bayes - 0.005 < scores.cv_error[1] < bayes + 0.02 < scores.cv_error[0] < 2 * bayes


def test_results_print_and_export():
    scores = kv.score_k(*make_data(), KS)
    assert "train_error" not in vars(scores)
    assert scores.table.columns.tolist() == ["k", "train_error", "cv_error", "cv_std"]
    exported = json.loads(json.dumps(scores.to_dict(), allow_nan=False))
    assert (exported["ks"], exported["best_k"], exported["cv_error"]) == (
        KS,
        scores.best_k,
        scores.cv_error.tolist(),
    )
    [best_line] = [line for line in repr(scores).splitlines() if line.endswith("best")]
    assert best_line.split()[0] == str(scores.best_k) and f"{scores.best_error:.4f}" in best_line


def test_scoring_imports_no_slow_library():
    code = (
        "import sys, knnviz as kv; repr(kv.score_k(range(20), [0, 1] * 10));"
        "kv.evaluate(range(8), [0, 1] * 4);"
        "print(*{'matplotlib', 'sklearn', 'pandas'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": []}, "ks is empty"),
        ({"ks": [0]}, "from 1 to 83"),
        ({"ks": [2.5]}, "got 2.5"),
        ({"ks": range(1, 10**12)}, "got 84"),
        ({"ks": [80]}, "from 1 to 66"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 1.5}, "between 0 and 1"),
        ({"cv": 0.999}, "leaves none"),
        ({"cv": "five"}, "'loo'"),
        ({"cv": model_selection.GroupKFold(2)}, "cannot split"),
        ({"cv": model_selection.GroupKFold(2), "groups": [0, 1]}, "each row"),
        ({"groups": range(83)}, "to be a splitter"),
        ({"test": 3}, "a pair"),
        ({"test": make_data(), "cv": 1}, "at least 2"),
        ({"seed": -1}, "seed"),
        ({"k": 3}, "unknown option 'k'"),
    ],
)
def test_invalid_input_raises(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.score_k(*make_data(), **options)
