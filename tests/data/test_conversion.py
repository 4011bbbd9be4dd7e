"""Conversion and validation of features, labels, queries and column names."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from knnviz.data.column_lookup import find_column
from knnviz.data.conversion import as_dataset, as_points, as_queries, as_test_set
from knnviz.errors import InputError, KnnvizWarning

POINTS = [[0, 0], [0, 1], [3, 0], [3, 1]]
COLUMNS = {"a": [0, 0, 3, 3], "b": [0, 1, 0, 1], "pet": ["dog", "dog", "cat", "cat"]}
FRAME_TYPES = [pd.DataFrame, pl.DataFrame, dict]


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pl.Series, pd.Categorical])
@pytest.mark.parametrize(
    "pair", [(1, 2), (-1, 1), (99, 100), (False, True), ("cat", "dog"), (1.0, 2.0), (0, 10**12)]
)
def test_classes_keep_their_values_and_type(convert, pair):
    data = as_dataset(POINTS, convert([pair[1], pair[1], pair[0], pair[0]]))
    assert data.classes.tolist() == list(pair)
    assert list(map(type, data.classes.tolist())) == list(map(type, pair))
    assert data.target.tolist() == [1, 1, 0, 0]


def test_labels_at_int8_limits():
    labels = np.array([-128, 127] * 200, dtype=np.int8)
    data = as_dataset(np.arange(400), labels)
    assert data.classes[data.target].tolist() == labels.tolist()


def test_mixed_labels_are_not_converted_to_text():
    assert as_dataset(POINTS, ["1", 1, "b", 10]).classes.tolist() == [1, 10, "1", "b"]


@pytest.mark.parametrize("frame_type", FRAME_TYPES)
def test_frames_provide_feature_names_and_target_column(frame_type):
    data = as_dataset(frame_type(COLUMNS), " Pet", ["B", 0])
    assert (data.feature_names, data.has_feature_names, data.target_name) == (("b", "a"), True, "pet")
    assert data.points.tolist() == [[0, 0], [1, 0], [0, 3], [1, 3]]


@pytest.mark.parametrize("table", [POINTS, np.array(POINTS, dtype=np.uint8), pd.DataFrame(POINTS)])
def test_unnamed_features(table):
    data = as_dataset(table, [0, 0, 1, 1])
    assert (data.feature_names, data.has_feature_names) == (("feature 0", "feature 1"), False)
    assert data.points.dtype == np.float64
    assert data.points.tolist() == POINTS


def test_columns_named_by_numbers():
    data = as_dataset(pd.DataFrame(POINTS, columns=[2019, 2020]), [0, 0, 1, 1], [2020])
    assert (data.feature_names, data.points.ravel().tolist()) == (("2020",), [0, 1, 0, 1])


def test_target_column_in_list_of_rows():
    data = as_dataset([[0.1, 7, "bad"], [3, 4, "good"]], 2)
    assert (data.points.tolist(), data.classes.tolist()) == ([[0.1, 7], [3, 4]], ["bad", "good"])


@pytest.mark.parametrize("convert", [np.asarray, lambda X: pd.DataFrame(X, copy=False), sparse.csr_array])
def test_dataset_does_not_share_memory_with_inputs(convert):
    X, y = convert(np.array(POINTS, float)), np.array([0.5, 1, 2, 3])
    data = as_dataset(X, y, regression=True)
    source = X.data if sparse.issparse(X) else np.asarray(X)
    for points in (data.points, as_test_set(X, y, data).points, as_queries(X, data)):
        assert not np.shares_memory(points.data if sparse.issparse(points) else points, source)
    assert not np.shares_memory(data.target, y)


def test_sparse_stays_sparse():
    terms = sparse.coo_matrix(([1, 2, np.nan], ([0, 1, 2], [5, 50_000, 7])), shape=(3, 100_000))
    with pytest.warns(KnnvizWarning, match="1 of 3"):
        data = as_dataset(terms, list("abc"))
    assert isinstance(data.points, sparse.csr_array)
    assert (data.points.nnz, data.points[1, 50_000]) == (2, 2)
    assert as_queries(data.points[0], data).shape == (1, 100_000)


@pytest.mark.parametrize(
    "labels",
    [
        [5, None, 7, 9],
        pd.array([5, None, 7, 9]),
        pd.Series([5, None, 7, 9], dtype="Int64"),
        pl.Series([5, None, 7, 9]),
    ],
)
def test_incomplete_rows_are_dropped_with_one_warning(labels):
    with pytest.warns(KnnvizWarning, match="left out 2 of 4 rows") as caught:
        data = as_dataset([[0, 0], [0, 1], [3, np.nan], [3, 1]], labels)
    assert len(caught) == 1
    assert (data.rows.tolist(), data.classes.tolist(), data.target.tolist()) == ([0, 3], [5, 9], [0, 1])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": pd.array([1, None, 2])}),
        pd.DataFrame({"a": [1, pd.NA, 2]}),
        pl.DataFrame({"a": [1, None, 2]}),
        np.ma.masked_array([1, 99, 2], [0, 1, 0]),
    ],
)
def test_missing_value_representations(table):
    assert as_points(table).tolist() == [[1], [2]]


def test_regression_is_inferred_from_non_integer_target():
    assert as_dataset(POINTS, [0.5, 1, 2, 3], regression=None).classes is None
    assert as_dataset(POINTS, [0.0, 1, 2, 3], regression=None).classes.tolist() == [0, 1, 2, 3]
    assert as_dataset(POINTS, [4, 1, 2, 3], regression=True).target.tolist() == [4, 1, 2, 3]


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (POINTS, [0.5, 1, 2, 3], {}, "continuous.*plot_regression or KNNRegressor"),
        (POINTS, list("abcd"), {"regression": True}, "text such as 'a'"),
        (POINTS, [0, 1, 2, np.inf], {}, "inf"),
        (POINTS, [0, 1], {}, "4 rows but y has 2"),
        (POINTS, None, {}, "one label for each row.*None"),
        (POINTS, POINTS, {}, r"shape \(4, 2\)"),
        (POINTS, [0, None, 1, 1], {"missing": "error"}, "row 1, y is NaN"),
        ([[0, 1], [np.nan, 2]], [0, 1], {"missing": "error"}, "row 1, column 'feature 0' is NaN"),
        ([[0, -np.inf]], [0], {}, "row 0, column 'feature 1' is -inf"),
        ([[np.nan]], [0], {}, "at least one must be complete"),
        ([], [], {}, "no rows"),
        ([[1, 2], [3]], [0, 1], {}, "differ in length"),
        ("iris.csv", "species", {}, "array, a list of rows or a frame.*iris.csv"),
        (np.ones((2, 2), dtype=complex), [0, 1], {}, "complex"),
        (pd.DataFrame(COLUMNS), "a", {}, "column 'pet' holds text such as 'dog'"),
        (pl.DataFrame(COLUMNS), "a", {}, "column 'pet' holds text such as 'dog'"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), [0], {}, "column 'day' holds datetime"),
        (pd.DataFrame(POINTS, columns=["a", "a"]), [0, 0, 1, 1], {}, "two columns are called 'a'"),
        (COLUMNS, "pet", {"features": ["a", "pet"]}, "is the target"),
        (COLUMNS, "pet", {"features": ["a", 0]}, "given twice"),
        (COLUMNS, "pet", {"features": []}, "no features"),
    ],
)
def test_invalid_data_raises_input_error(X, y, options, message):
    with pytest.raises(InputError, match=message):
        as_dataset(X, y, **options)


@pytest.mark.parametrize(
    "query",
    [
        [3, 7],
        (3, 7),
        np.array([3, 7]),
        [[3, 7]],
        {"pet": "cat", "B": 7, "a": 3},
        [{"b": 7, "a": 3}],
        pd.Series({"b": 7, "a": 3, "pet": "cat"}),
        pd.Series([3, 7]),
        pl.Series([3, 7]),
        pd.DataFrame({"b": [7], "pet": ["cat"], "a": [3]}),
        pl.DataFrame({"b": [7], "a": [3]}),
    ],
)
def test_query_input_types(query):
    assert as_queries(query, as_dataset(COLUMNS, "pet")).tolist() == [[3, 7]]


def test_queries_of_one_feature():
    data = as_dataset([1, 2], ["a", "b"])
    assert as_queries(3, data).tolist() == [[3]]
    assert as_queries([3, 4], data).tolist() == [[3], [4]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ([1, 2, 3], "2 features.*got 3"),
        ({"a": 1}, "no column 'b'"),
        ([[1, 2], [1, None]], "row 1, column 'b'"),
    ],
)
def test_invalid_query_raises_input_error(query, message):
    with pytest.raises(InputError, match=message):
        as_queries(query, as_dataset(COLUMNS, "pet"))


@pytest.mark.parametrize(
    ("column", "expected"), [(" WIDTH ", 0), ("0", 1), (0, 0), ("2", 2), ("x", 3), ("X", 2)]
)
def test_find_column(column, expected):
    assert find_column(column, ["width", "0", "X", "x"]) == expected


@pytest.mark.parametrize(
    ("column", "message"),
    [("widht", "did you mean 'width'"), ("zzz", "are 'width', 'a', 'a'"), (3, "from 0 to 2"), ("a", "1, 2")],
)
def test_invalid_column_raises_input_error(column, message):
    with pytest.raises(InputError, match=message):
        find_column(column, ["width", "a", "a"])


def test_loading_csv_imports_no_slow_library(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x,y,kind\n1.5,2,a\n2.5,3,b\n")
    script = (
        "import sys; from knnviz.io.loader import load_data; from knnviz.data.conversion import as_dataset;"
        "source = load_data(sys.argv[1]); as_dataset(source.X, source.y);"
        "print({'pandas', 'polars', 'scipy', 'sklearn', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


LEVELS = ("low", "medium", "high", "unused")
RATINGS = ["high", "low", "medium", "low"]


@pytest.mark.parametrize(
    "y",
    [
        pd.Categorical(RATINGS, LEVELS),
        pd.Categorical(RATINGS, LEVELS, ordered=True),
        pd.CategoricalIndex(RATINGS, LEVELS),
        pd.Series(pd.Categorical(RATINGS, LEVELS)),
        pd.DataFrame({"y": pd.Categorical(RATINGS, LEVELS)}),
        pl.Series(RATINGS, dtype=pl.Enum(LEVELS)),
    ],
)
def test_categories_keep_declared_order(y):
    data = as_dataset(POINTS, y)
    assert data.classes.tolist() == ["high", "low", "medium"]
    assert data.categories == data.take_rows(np.array([1])).select_features([0]).categories == LEVELS
    assert as_test_set(POINTS, RATINGS, data).categories == LEVELS


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": [0, 1, 2, None], "y": pd.Categorical(RATINGS, LEVELS)}),
        pl.DataFrame({"a": [0, 1, 2, None], "y": pl.Series(RATINGS, dtype=pl.Enum(LEVELS))}),
        {"a": [0, 1, 2, None], "y": pd.Categorical(RATINGS, LEVELS)},
    ],
)
def test_categories_of_target_column_with_incomplete_rows(X):
    with pytest.warns(KnnvizWarning, match="left out 1"):
        assert as_dataset(X, "y").categories == LEVELS


@pytest.mark.parametrize("convert", [pd.Series, lambda y: y])
@pytest.mark.parametrize(
    "y",
    [
        pd.cut([1, 7, 20, 200], [0, 5, 10, 100, 1000]),
        pd.Categorical([3, 1, 2, 3], [3, 2, 1]),
        pd.Categorical(pd.to_datetime(["2021", "2020", "2021", "2019"]).as_unit("ns")),
    ],
)
def test_categories_equal_classes(convert, y):
    data = as_dataset(POINTS, convert(y))
    assert [data.categories.index(label) for label in data.labels.tolist()] == y.codes.tolist()


@pytest.mark.parametrize("y", [RATINGS, pd.Series(RATINGS), pl.Series(RATINGS, dtype=pl.Categorical)])
def test_no_categories_without_declared_order(y):
    assert as_dataset(POINTS, y).categories == ()
