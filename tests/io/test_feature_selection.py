"""Numeric columns that the default feature selection must exclude, and similar ones that it must keep."""

import io

import numpy as np
import pandas as pd
import pytest

from knnviz.errors import InputError
from knnviz.io.loader import load_data, load_test_data
from knnviz.io.read_options import ReadOptions

CODES = np.repeat(np.arange(4), [9, 8, 7, 6])
LABELS = np.array(["ash", "elm", "fir", "oak"])[CODES]
SIZES = np.random.default_rng(0).uniform(1, 9, 30).round(2)
SAMPLE_NUMBERS = np.concatenate([np.arange(1, count + 1) for count in np.bincount(CODES)])


@pytest.fixture(params=["sorted", "shuffled"])
def load_columns(request):
    """Return a function that loads a CSV file of `columns`, `size` and `kind`, sorted or shuffled."""

    def load_table(columns, target="kind", header=True, **kwargs):
        frame = pd.DataFrame(columns | {"size": SIZES, "kind": LABELS})
        frame = frame.sample(frac=1, random_state=0) if request.param == "shuffled" else frame
        return load_data(io.StringIO(frame.to_csv(index=False, header=header)), target, **kwargs)

    return load_table


@pytest.mark.parametrize(
    "columns",
    [
        {"code": CODES},
        {"code": np.array([0.5, -2, 7, 1.25])[CODES]},
        {"code": np.where(np.arange(30) == 3, np.nan, CODES)},
        {f"d{code}": (code == CODES).astype(int) for code in range(4)},
        {f"d{code}": (code == CODES).astype(int) for code in range(1, 4)},
        {"isOak": (CODES == 3).astype(int)},
        {"kind_group": CODES // 2},
    ],
)
def test_recoded_target_is_excluded_unless_requested(load_columns, columns):
    loaded = load_columns(columns)
    assert loaded.feature_names == ("size",)
    assert f"left out column {min(columns)!r}: a recoding of the target" in loaded.get_summary_lines()
    assert load_columns(columns, features=list(columns)).feature_names == tuple(columns)


def test_class_constant_traits_are_features(load_columns):
    columns = {"needles": (CODES == 2).astype(int), "acorns": (CODES == 3).astype(int), "rank": CODES // 2}
    assert load_columns(columns).feature_names == (*columns, "size")


def test_class_constant_feature_is_kept_in_small_table(write_file):
    assert load_data(write_file("a,b,c\n0,0,no\n0,1,no\n1,0,yes\n1,1,yes\n"), "c").feature_names == ("a", "b")


def test_transformed_regression_target_is_excluded(load_columns):
    columns = {"copy": SIZES, "log_size": np.log(SIZES), "x": SIZES / 2, "size_before": SIZES[::-1]}
    assert load_columns(columns, "size", regression=True).feature_names == ("x", "size_before")


@pytest.mark.parametrize("name", ["Sample Number", "No.", "Plant No"])
def test_per_class_counter_is_excluded(load_columns, name):
    loaded = load_columns({"mass": SIZES[::-1], name: SAMPLE_NUMBERS})
    assert loaded.excluded_columns == {name: "a row number or ID"}


def test_per_class_counter_is_not_selected_as_target():
    text = pd.DataFrame({"Sample Number": SAMPLE_NUMBERS, "size": SIZES}).to_csv(index=False)
    with pytest.raises(InputError, match="no column looks like a class label"):
        load_data(io.StringIO(text))


def test_per_group_counter_is_excluded(load_columns):
    loaded = load_columns({"Sample": np.arange(30) // 2 + 1, "site": ["north", "south"] * 15})
    assert loaded.feature_names == ("size",)


@pytest.mark.parametrize(("name", "values"), [("Number", SIZES.astype(int)), ("dose", SAMPLE_NUMBERS)])
def test_counts_and_levels_are_features(load_columns, name, values):
    assert load_columns({name: values}).feature_names == (name, "size")


def test_row_counter_with_gaps_is_excluded(load_columns):
    assert load_columns({"n": np.arange(30) * 3 // 2}).feature_names == ("size",)


def test_long_ids_with_short_outlier_are_excluded(load_columns):
    loaded = load_columns({"a": [9999, *range(857_005, 9_000_000, 290_001)]}, target=2, header=False)
    assert loaded.excluded_columns == {"feature 0": "a row number or ID"}


def test_sparse_column_drops_no_rows(load_columns):
    loaded = load_columns({"mean size": [SIZES.mean(), *[None] * 29]})
    assert (loaded.row_count, loaded.excluded_columns) == (30, {"mean size": "missing in most rows"})


def test_numeric_na_value_matches_any_notation(load_columns):
    loaded = load_columns({"mass": [-999.0, *SIZES[1:]]}, options=ReadOptions(na_values="-999"))
    assert (loaded.dropped_row_count, loaded.data.points.min()) == (1, SIZES[1:].min())


def test_numeric_na_value_in_the_target(write_file):
    loaded = load_data(
        write_file("size,grade\n1.5,1.0\n2.5,2.0\n3.5,-9.0\n"), "grade", options=ReadOptions(na_values="-9")
    )
    assert loaded.data.classes.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [(("oak", "elm"), ("OAK", "Elm."), ["oak", "elm"]), (("1", "3+"), ("1", "1"), ["1", "1"])],
)
def test_test_labels_match_training_spelling(training, test, expected):
    template = "size,kind\n1.5,{}\n2.5,{}\n"
    loaded = load_data(io.StringIO(template.format(*training)), "kind")
    assert (
        load_test_data(io.StringIO(template.format(*test)), loaded, ReadOptions()).labels.tolist() == expected
    )


def test_positional_test_set_with_extra_column_is_rejected():
    loaded = load_data(io.StringIO("1,1.5\n2,2.5\n1,3.5\n2,4.5\n"), 0)
    with pytest.raises(InputError, match="the test rows have 3 columns"):
        load_test_data(io.StringIO("1,2,1.5\n2,1,2.5\n"), loaded, ReadOptions())
