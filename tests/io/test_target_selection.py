"""Selection of the target among several candidates."""

import io

import numpy as np
import pandas as pd
import pytest

from knnviz.errors import InputError
from knnviz.io.loader import load_data

ROWS = np.arange(30)
COLUMNS = {"legs": ROWS % 3 * 2, "size": ROWS**2 / 7, "color": ["red", "tan"] * 15}


def load_columns(columns, target=None, header=True):
    return load_data(io.StringIO(pd.DataFrame(columns).to_csv(index=False, header=header)), target)


@pytest.mark.parametrize("name", ["class", "Type", "OUTCOME", "label", "target"])
def test_conventional_name_is_selected_and_reported(name):
    loaded = load_columns({name: ROWS % 4} | COLUMNS)
    assert loaded.target_name == name
    assert f"took column {name!r} as the target, because of its name" in loaded.notes[0]


def test_last_column_without_header_is_selected_and_reported():
    loaded = load_columns(COLUMNS | {"sick": ROWS // 15}, header=False)
    assert loaded.target_name == "column 3"
    assert "last in a file without a header" in loaded.notes[0]


@pytest.mark.parametrize(
    ("columns", "header", "expected"),
    [
        (COLUMNS | {"species": ROWS % 4, "year": ROWS // 15}, True, "'species', 'year', 'legs', 'color'"),
        ({"type": ROWS % 4, "class": ROWS % 2, "size": ROWS / 7}, True, "'type', 'class'"),
        ({"x": ROWS % 3, "y": ROWS % 4, "kind": ROWS // 15}, True, "3 columns"),
        ({"letter": list("ab") * 15, "u": ROWS % 3, "v": ROWS // 10}, False, "0, 1, 2"),
    ],
)
def test_ambiguous_candidates_are_listed_by_likelihood(columns, header, expected):
    with pytest.raises(InputError, match=expected):
        load_columns(columns, header=header)


@pytest.mark.parametrize("target", [-1, "-1"])
def test_negative_target_position(target):
    assert load_columns(COLUMNS, target).target_name == "color"
