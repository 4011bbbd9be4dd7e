from itertools import permutations

import numpy as np
import pytest

import knnviz as kv


def fit_classifier(X, y, k, **params):
    return kv.KNNClassifier(k, **params).fit(X, y)


def test_pens_example():
    model = fit_classifier([[7, 7], [7, 4], [3, 4], [1, 4]], ["BAD", "BAD", "GOOD", "GOOD"], 3)
    distance, rows = model.kneighbors([[3, 7]])
    assert model.predict([[3, 7]]).tolist() == ["GOOD"]
    assert model.predict_proba([[3, 7]])[0] == pytest.approx([1 / 3, 2 / 3])
    assert distance[0] == pytest.approx([3, 13**0.5, 4])
    assert rows.tolist() == [[2, 3, 0]]


def test_iris_and_digits_examples():
    model = fit_classifier(*kv.datasets.iris(), 1)
    assert model.predict([[3, 5, 4, 2], [5, 4, 3, 2]]).tolist() == ["virginica", "versicolor"]
    X, y = kv.datasets.digits()
    assert fit_classifier(X.drop(99), y.drop(99), 3).predict(X.loc[[99]]).tolist() == [1]


@pytest.mark.parametrize(("near_label", "far_label"), [("red", "blue"), ("blue", "red")])
def test_nearest_class_wins_tie_regardless_of_label(near_label, far_label):
    data = [[1], [2], [3], [4]], [near_label, near_label, far_label, far_label], 4
    assert fit_classifier(*data).predict([[0]]).tolist() == [near_label]
    assert fit_classifier(*data, ties="first").predict([[0]]).tolist() == ["blue"]
    assert fit_classifier(*data, ties="last").predict([[0]]).tolist() == ["red"]


@pytest.mark.parametrize("rows", list(permutations([(-1, "L"), (1, "R"), (5, "R")])))
def test_equidistant_classes_are_ranked_by_next_points(rows):
    model = fit_classifier([[x, 0] for x, _ in rows], [label for _, label in rows], 1)
    assert model.predict_proba([[0, 0]])[0] == pytest.approx([0.5, 0.5], abs=2e-16)
    assert model.predict_proba([[0, 0]]).argmax() == 1
    assert model.predict([[0, 0]]).tolist() == ["R"]


def test_search_expands_to_first_asymmetric_point():
    x = np.r_[np.arange(1.0, 300), -np.arange(1.0, 300)]
    labels = ["a"] * 299 + ["b"] * 299
    assert fit_classifier(x[:, None], labels, 2).predict([[0]]).tolist() == ["a"]
    x[-1] += 0.5
    assert fit_classifier(x[:, None], labels, 2).predict([[0]]).tolist() == ["b"]


def test_rounding_does_not_break_a_tie():
    assert fit_classifier([[0.1], [0.3]], [0, 1], 1).predict_proba([[0.2]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("zero_column_count", [0, 63])
def test_large_offsets_keep_small_differences(zero_column_count):
    X = np.pad([[1.7e9], [1.7e9 + 3], [1.7e9 + 2]], ((0, 0), (0, zero_column_count)))
    model = fit_classifier(X[:2], ["a", "b"], 1)
    assert model.predict(X[2:]).tolist() == ["b"]
    assert model.kneighbors(X[2:], 2)[0].tolist() == [[1, 2]]


def test_unsigned_integers_do_not_wrap():
    assert fit_classifier(np.uint8([[0], [17]]), [0, 17], 1).predict(np.uint8([[16]])).tolist() == [17]


def test_only_zero_distances_vote_with_distance_weights():
    model = fit_classifier([[0, 0], [0, 0], [1, 0]], ["a", "b", "b"], 3, weights="distance")
    assert model.predict_proba([[0, 0]])[0] == pytest.approx([0.5, 0.5], abs=2e-16)


def test_duplicates_vote_in_proportion_to_label_counts():
    model = fit_classifier(np.ones((1200, 2)), ["a"] * 300 + ["b"] * 900, 3)
    assert model.predict_proba([[0, 0], [1, 1]]).tolist() == [[0.25, 0.75]] * 2
    assert len(model.model_.unique_points) == 2


def test_duplicate_is_nearest_neighbor_of_excluded_row():
    model = fit_classifier([[0, 0], [0, 0], [9, 9]], ["a", "b", "c"], 1)
    assert model.predict(None).tolist()[:2] == ["b", "a"]
    assert model.kneighbors(return_distance=False)[:2].tolist() == [[1], [0]]


@pytest.mark.parametrize(("metric", "zero_vector"), [("cosine", [0, 0, 0]), ("correlation", [0.1, 0.1, 0.1])])
def test_a_row_without_direction_is_at_distance_one(metric, zero_vector):
    model = fit_classifier([zero_vector, [1, 2, 3], [3, 1, 2]], ["none", "a", "b"], 1, metric=metric)
    assert model.kneighbors([zero_vector], 3)[0][0] == pytest.approx([0, 1, 1])
    distance, rows = model.kneighbors([[1, 2, 4]], 3)
    assert distance[rows == 0] == pytest.approx([1])


def test_predictions_are_independent_of_units():
    X, y = kv.datasets.iris()
    sepals, queries = X.to_numpy()[:, :2], np.mgrid[40:80, 20:45].reshape(2, -1).T
    for metric in ("euclidean", "manhattan", "chebyshev"):
        centimeter_predictions = fit_classifier(sepals, y, 4, metric=metric).predict(queries / 10)
        assert (
            centimeter_predictions
            == fit_classifier((sepals * 10).round(), y, 4, metric=metric).predict(queries)
        ).all()


@pytest.mark.parametrize("scale", [None, "standard"])
def test_large_constant_feature_does_not_widen_tolerance(scale):
    model = fit_classifier([[1.7e18, 0], [1.7e18, 1]], ["a", "b"], 1, scale=scale)
    assert model.predict_proba([[1.7e18, 0.6]]).tolist() == [[0, 1]]


def test_query_above_max_coordinate_raises():
    with pytest.raises(kv.InputError, match=r"1e\+200 is too far"):
        fit_classifier([[0, 0], [1, 1]], ["a", "b"], 1).predict([[1e200, 0]])
