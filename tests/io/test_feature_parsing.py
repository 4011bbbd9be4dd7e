"""Text columns as features, and columns that mix numbers and codes."""

import io

import pytest

from knnviz.data.conversion import as_dataset, as_test_set
from knnviz.errors import InputError, KnnvizWarning
from knnviz.io.loader import load_data, load_test_data
from knnviz.io.read_options import ReadOptions
from knnviz.io.reader import read_table

PEOPLE = (
    "sex,age,member,kind\nm,21,TRUE,a\nf,30,false,b\nF ,25,True,a\nf,26,TRUE,a\nNA,40,TRUE,b\nx,,TRUE,b\n"
)
TICKETS = [str(1000 + 37 * row) for row in range(20)]
AGES = [str(20 + row % 12) for row in range(20)]


def load_column(cells, features=None):
    rows = "".join(f"{cell},{row / 7},{'ab'[row % 2]}\n" for row, cell in enumerate(cells))
    return load_data(io.StringIO("value,size,kind\n" + rows), "kind", features)


def test_named_text_columns_are_returned_as_text():
    with pytest.warns(KnnvizWarning, match="left out 2 of 6 rows.*took 'F', 'f' as one category"):
        X, _ = read_table(io.StringIO(PEOPLE), target="kind", features=["sex", "age", "member"])
    expected = {"sex": list("mfff"), "age": [21, 30, 25, 26], "member": [True, False, True, True]}
    assert X.to_dict("list") == expected
    assert (X["sex"].cat.categories.tolist(), X["member"].dtype) == (["f", "m"], bool)


def test_test_file_uses_training_categories():
    loaded = load_data(io.StringIO(PEOPLE), "kind", ["sex", "member"])
    test = load_test_data(io.StringIO("member,sex,kind\nfalse,M,a\n"), loaded, ReadOptions())
    assert as_test_set(test.X, test.y, as_dataset(loaded.X, loaded.y)).points.tolist() == [[1, 0]]


def test_text_in_numeric_test_column_names_its_line():
    loaded = load_data(io.StringIO(PEOPLE), "kind", ["age"])
    with pytest.raises(InputError, match="'old' in line 2"):
        load_test_data(io.StringIO("age,kind\nold,a\n"), loaded, ReadOptions())


@pytest.mark.parametrize("header", ["", "cap,odor,kind\n"])
def test_table_without_numbers(header):
    rows = "flat,mild,edible\nbell,foul,toxic\nflat,mild,toxic\nflat,foul,edible\nbell,mild,edible\n"
    loaded = load_data(io.StringIO(header + rows), 2, [0, 1])
    assert (loaded.row_count, loaded.data.has_feature_names) == (5, bool(header))


@pytest.mark.parametrize(
    "cells", [["Z 17", *TICKETS], [*TICKETS, "LINE", "A/5. 21", "PC 175"], ["2", "3", "4", "5more"] * 5]
)
def test_mix_of_numbers_and_codes_is_excluded_unless_requested(cells):
    assert load_column(cells).excluded_columns["value"].startswith("a mix of numbers and codes, such as")
    assert load_column(cells, ["value"]).data.feature_categories == {0: tuple(sorted(set(cells)))}


@pytest.mark.parametrize("features", [None, ["value"]])
@pytest.mark.parametrize(
    "cells", [["1O37", *TICKETS], ["O37", *TICKETS], ["Z 17", *AGES], ["unknown", "unknown", *AGES]]
)
def test_typo_among_measurements_names_its_line(cells, features):
    with pytest.raises(InputError, match=f"holds '{cells[0]}' in line 2"):
        load_column(cells, features)


@pytest.mark.parametrize("cells", [["39.1 mm", "40 mm"], [f"{age}kg" for age in AGES]])
def test_measurements_with_units_are_not_categories(cells):
    with pytest.raises(InputError, match=f"holds '{cells[0]}' in line 2"):
        load_column(cells, ["value"])


def test_few_levels_with_units_are_categories():
    assert load_column(["1st", "2nd"] * 3, ["value"]).data.feature_categories == {0: ("1st", "2nd")}


def test_too_many_categories_are_rejected():
    with pytest.raises(InputError, match="has 300 categories"):
        load_column([f"name {row}" for row in range(300)], ["value"])
