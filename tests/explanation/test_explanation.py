"""The values of an explanation, and the validation of its input."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import knnviz as kv
from knnviz.formatting import format_numbers

PENS = kv.datasets.pens()


def test_pens_example_matches_hand_calculation():
    explanation = kv.explain(*PENS, (3, 7), k=3)
    assert (explanation.prediction, explanation.votes, explanation.ties) == (
        "GOOD",
        {"GOOD": 2, "BAD": 1},
        [],
    )
    assert explanation.table.to_dict("list") == {
        "row": [2, 3, 0, 1],
        "durability": [3, 1, 7, 7],
        "strength": [4, 4, 7, 4],
        "distance": [3, pytest.approx(13**0.5), 4, 5],
        "rank": [1, 2, 3, 4],
        "class": ["GOOD", "GOOD", "BAD", "BAD"],
        "weight": [1, 1, 1, 0],
        "status": ["in", "in", "in", "out"],
    }


@given(
    st.lists(
        st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.sampled_from("abc")), min_size=2, max_size=40
    ),
    st.sampled_from(["euclidean", "manhattan", "chebyshev", "cosine"]),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from(["nearest", "first", "last"]),
    st.booleans(),
    st.data(),
)
def test_explanation_matches_classifier(rows, metric, weights, ties, leave_out, data):
    X, y = np.array([row[:2] for row in rows]) * 0.1, np.array([row[2] for row in rows])
    k, options = data.draw(st.integers(1, len(X) - 1)), {"metric": metric, "weights": weights, "ties": ties}
    query_option = {"row": 0} if leave_out else {"query": X[0] + (0.1, 0)}
    explanation = kv.explain(X, y, k=k, **options, **query_option)
    query = X[:1] if leave_out else X[:1] + np.array([0.1, 0])
    train_rows = slice(1 if leave_out else 0, None)
    model = kv.KNNClassifier(k, **options).fit(X[train_rows], y[train_rows])
    assert explanation.prediction == model.predict(query)[0]
    votes = np.array([explanation.votes[label] for label in model.classes_])
    assert votes / votes.sum() == pytest.approx(model.predict_proba(query)[0])
    class_weights = explanation.table.groupby("class")["weight"].sum().reindex(model.classes_, fill_value=0)
    assert class_weights.to_numpy() == pytest.approx(votes)
    is_tied = np.isclose(votes, votes.max()).sum() > 1
    assert any("vote is tied" in sentence for sentence in explanation.ties) == is_tied
    for tie_break in explanation.query_result.get_tie_breaks() if ties == "nearest" else ():
        if tie_break.depth is None:
            assert explanation.query_result.winner < tie_break.other_class
        else:
            assert tie_break.winner_distance < tie_break.other_distance


def test_distance_weights_are_inverse_distances():
    explanation = kv.explain(*PENS, (3, 7), k=3, weights="distance")
    assert explanation.votes == pytest.approx({"GOOD": 1 / 3 + 13**-0.5, "BAD": 1 / 4})


def test_row_indexes_input_table_and_is_excluded():
    with pytest.warns(kv.KnnvizWarning, match="left out 1 of 5") as caught:
        explanation = kv.explain([[np.nan], [0], [0], [3], [7]], list("aabcc"), row=2, k=1)
        explanation.plot()
    assert len(caught) == 1
    assert (explanation.prediction, explanation.table["row"].tolist()) == ("a", [1, 3, 4])
    assert "Row 2 is left out of its own neighbours; its true class is b." in str(explanation)
    with pytest.warns(kv.KnnvizWarning), pytest.raises(kv.InputError, match="row 0 has a missing value"):
        kv.explain([[np.nan], [0], [1]], list("aab"), row=0)


def test_many_ties_are_aggregated_with_total_weight_preserved():
    explanation = kv.explain(np.ones((1200, 2)), ["a"] * 800 + ["b"] * 400, (1, 2), k=3)
    assert len(explanation.table) < 30 and len(str(explanation).splitlines()) < 40
    assert explanation.table.groupby("class")["weight"].sum().to_dict() == pytest.approx({"a": 2, "b": 1})
    table = kv.explain(np.ones((1200, 2)), np.linspace(0, 1, 1200), (1, 2), k=3).table
    assert np.average(table["value"], weights=table["weight"]) == pytest.approx(0.5)


def test_large_k_prints_nearest_rows_and_rows_around_rank_k():
    explanation = kv.explain(*kv.datasets.moons(500), (0, 0), k=500)
    assert len(explanation.table) == 503 and len(str(explanation).splitlines()) < 40
    assert all(fragment in str(explanation) for fragment in ("479 more", " 500 ", " 501 "))


def test_sparse_data_stays_sparse_and_lists_common_terms():
    X = sparse.csr_array(
        ([1.0, 2, 1, 1, 5], ([0, 0, 1, 1, 2], [7, 90_000, 7, 8, 9])), shape=(50_000, 100_000)
    )
    vocabulary = [f"word{number}" for number in range(100_000)]
    explanation = kv.explain(X, ["x", "y"] * 25_000, row=0, k=1, metric="cosine", feature_names=vocabulary)
    assert explanation.prediction == "y"
    assert list(explanation.table)[:3] == ["row", "word7", "distance"]
    assert explanation.table["distance"][0] == pytest.approx(1 - 10**-0.5)


def test_table_of_wide_data_selects_features():
    explanation = kv.explain(*kv.datasets.digits(), row=99, k=3)
    assert explanation.prediction == 1 and type(explanation.prediction) is int
    assert explanation.table.shape == (6, 10) and "all 64 features" in str(explanation)
    assert max(map(len, str(explanation).splitlines())) <= 100


def test_regression_predicts_mean_of_neighbors():
    explanation = kv.explain([1, 2, 4, 9], [0.5, 1.5, 4.0, 9.0], 2, k=3)
    assert (explanation.prediction, explanation.votes, explanation.table["value"].tolist()) == (
        2,
        {},
        [1.5, 0.5, 4, 9],
    )
    assert kv.explain([1, 2, 4], [1, 2, 9], 2, k=2, regression=True).prediction == 1.5


def test_feature_with_reserved_column_name_gets_suffix():
    table = kv.explain(pd.DataFrame({"weight": [60, 80], "rank": [9, 7]}), ["a", "b"], (61, 9), k=1).table
    assert table["weight (feature)"].tolist() == [60, 80] and table["weight"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.7e9, 1.7e9 + 3], ["1700000000", "1700000003"]),
        ([0.1 + 0.2, 0.3], ["0.3", "0.3"]),
        ([1e-6, 2], ["0.000001", "2"]),
        ([1e-30, 2], ["1e-30", "2"]),
        ([1.5e200, -0.0], ["1.5e+200", "0"]),
    ],
)
def test_distinct_numbers_are_formatted_differently(values, expected):
    assert format_numbers(values) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "got neither"),
        ({"query": (3, 7), "row": 1}, "got both"),
        ({"query": [(3, 7), (1, 1)]}, "one query; got 2"),
        ({"query": (3, 7, 1)}, "each of the 2 features"),
        ({"row": 4}, "from 0 to 3"),
        ({"row": 0, "k": 4}, "from 1 to 3"),
        ({"row": 0, "metrc": "cosine"}, "did you mean 'metric'"),
        ({"row": 0, "image_shape": (8, 8)}, "2 values in all"),
        ({"row": 0, "feature_names": ["a"]}, "each of 2 features; got 1"),
    ],
)
def test_invalid_input_raises(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.explain(*PENS, **options)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"query": [(3, 7), (1, 1)]}, "query"),
        ({"row": 0, "feature_names": ["a"]}, "feature_names"),
    ],
)
def test_error_records_invalid_parameter(options, parameter):
    with pytest.raises(kv.InputError) as error:
        kv.explain(*PENS, **options)
    assert error.value.parameter == parameter


def test_text_output_imports_no_large_library():
    code = (
        "import sys, numpy, knnviz\n"
        "result = knnviz.explain(numpy.eye(30), [0, 1] * 15, row=0, view='tsne')\n"
        "str(result), result.to_latex(), result.to_markdown(), result._repr_html_(), result.steps\n"
        "print({'matplotlib', 'sklearn', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_tied_rows_of_different_classes_share_rank():
    explanation = kv.explain([0] * 21 + [1], [*"a" * 10, *"b" * 12], 0, k=5)
    assert explanation.table["rank"].tolist() == [1] * 21 + [22]
