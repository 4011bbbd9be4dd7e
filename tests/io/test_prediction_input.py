"""Reading rows to predict, and writing them with their predictions."""

import datetime

import numpy as np
import openpyxl
import pytest

from knnviz.errors import InputError
from knnviz.io.loader import load_data
from knnviz.io.prediction_input import read_prediction_input
from knnviz.io.read_options import ReadOptions

TREES = "tree,length,width,age\noak,5.1,3.5,1.5\noak,4.9,3.25,2.5\nelm,6.2,2.9,3.5\nelm,5.9,3,4.5\n"


@pytest.fixture
def training_data(write_file):
    return load_data(write_file(TREES, "trees.csv"), features=["age", "length"])


def read_input(path, training_data):
    return read_prediction_input(path, training_data, ReadOptions())


def write_and_read(prediction_input, path):
    """Write a constant prediction to `path`, and return the rows or lines of that file."""
    prediction_input.write(
        path, np.array(["oak"] * len(prediction_input.queries)), np.full(len(prediction_input.queries), 0.6)
    )
    if path.suffix == ".xlsx":
        return list(openpyxl.load_workbook(path).active.values)
    return path.read_text("utf-8-sig").splitlines()


def test_input_rows_and_columns_are_preserved(write_file, training_data, tmp_path):
    text = 'id,LENGTH,note,age\n007,1.50,"a, b",2\n008,,NA,2\n,,,\n009,tall,,2\n010,-3,None,4\n'
    prediction_input = read_input(write_file(text), training_data)
    assert prediction_input.queries.tolist() == [[2, 1.5], [4, -3]]
    assert write_and_read(prediction_input, tmp_path / "out.csv") == [
        "id,LENGTH,note,age,predicted tree,vote share",
        '007,1.50,"a, b",2,oak,0.6',
        "008,,NA,2,,",
        ",,,,,",
        "009,tall,,2,,",
        "010,-3,None,4,oak,0.6",
    ]
    assert prediction_input.get_summary_lines()[0] == "new rows: 2 labelled, 3 left empty"
    assert "'tall' in line 5" in prediction_input.get_summary_lines()[1]


@pytest.mark.parametrize("row", ["ash,1.5,9,2", ",1.5,9,2", "1.5,9,2", "2,1.5", "2 1.5", "2;1,5"])
def test_rows_without_header_match_by_position(write_file, training_data, row):
    assert read_input(write_file(row), training_data).queries.tolist() == [[2, 1.5]]


def test_training_data_without_header(write_file):
    training_data = load_data(write_file(TREES.partition("\n")[2], "trees.csv"), features=[3, 1])
    assert read_input(write_file("a,b,c\n1.5,9,2\n"), training_data).queries.tolist() == [[2, 1.5]]


@pytest.mark.parametrize(
    ("text", "values"),
    [("age\n1,5\n2,25\n", [1.5, 2.25]), ("age\n1.5\n\n2\n", [1.5, 2]), ("1.5\n2\n", [1.5, 2])],
)
def test_single_column(write_file, text, values):
    training_data = load_data(write_file(TREES, "trees.csv"), features="age")
    prediction_input = read_input(write_file(text), training_data)
    assert prediction_input.queries.ravel().tolist() == values
    assert len(prediction_input.is_complete) == text.removeprefix("age\n").count("\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lenght,age\n1,2\n", "no column 'length'; did you mean 'lenght'"),
        ("1,2,3,4,5\n", "have 5 columns"),
        ("length,age\n1,old\n", "'old' in line 2"),
    ],
)
def test_incompatible_rows_are_rejected(write_file, training_data, text, message):
    with pytest.raises(InputError, match=message):
        read_input(write_file(text), training_data)


def test_semicolons_and_decimal_commas_are_kept(write_file, training_data, tmp_path):
    prediction_input = read_input(write_file("age;length;vote share\n1,5;2;x\n"), training_data)
    assert write_and_read(prediction_input, tmp_path / "out.csv") == [
        "age;length;vote share;predicted tree;vote share 2",
        "1,5;2;x;oak;0,6",
    ]


def test_text_to_workbook(write_file, training_data, tmp_path):
    prediction_input = read_input(write_file("id;age;length\n007;1,5;-2\n"), training_data)
    assert write_and_read(prediction_input, tmp_path / "out.xlsx")[1] == ("007", 1.5, -2, "oak", 0.6)


def test_workbook_to_workbook(write_workbook, training_data, tmp_path):
    row = ("12", datetime.datetime(2024, 1, 5), 1.234, -2)
    prediction_input = read_input(write_workbook(a=[["id", "day", "age", "length"], row]), training_data)
    assert prediction_input.queries.tolist() == [[1.234, -2]]
    assert write_and_read(prediction_input, tmp_path / "out.xlsx")[1] == (*row, "oak", 0.6)


@pytest.mark.parametrize("name", ["table.csv", "trees.csv", "link.csv"])
def test_inputs_are_never_overwritten(write_file, training_data, tmp_path, name):
    path = write_file("age,length\n1,2\n")
    (tmp_path / "link.csv").symlink_to(path)
    original_content = (tmp_path / name).read_bytes()
    with pytest.raises(InputError, match="also an input"):
        write_and_read(read_input(path, training_data), tmp_path / name)
    assert (tmp_path / name).read_bytes() == original_content


@pytest.mark.parametrize("first_row", ["zed,unknown,unknown", "zed,tall,old", ",cm,years", "-,-,-", ",,"])
def test_invalid_first_row_below_header_is_kept(write_file, training_data, tmp_path, first_row):
    prediction_input = read_input(
        write_file(f"name,length,age\n{first_row}\namy,1.5,2\nbob,2.5,3\n"), training_data
    )
    assert write_and_read(prediction_input, tmp_path / "out.csv")[1:] == [
        f"{first_row},,",
        "amy,1.5,2,oak,0.6",
        "bob,2.5,3,oak,0.6",
    ]


@pytest.mark.parametrize("has_training_header", [True, False])
@pytest.mark.parametrize(
    "first_row", ["zed,unknown,unknown,unknown", "zed,NA,NA,NA", "zed,,,", "zed,tall,1,2"]
)
def test_invalid_first_row_is_not_a_header(write_file, first_row, has_training_header):
    training_data = load_data(
        write_file(TREES if has_training_header else TREES.partition("\n")[2], "trees.csv")
    )
    prediction_input = read_input(write_file(f"{first_row}\namy,1.5,2,3\nbob,2.5,3,4\n"), training_data)
    assert prediction_input.is_complete.tolist() == [False, True, True]


def test_interior_empty_workbook_row_is_kept(write_workbook, training_data):
    prediction_input = read_input(write_workbook(a=[["age", "length"], [1, 2], [], [3, 4]]), training_data)
    assert prediction_input.is_complete.tolist() == [True, False, True]


def test_ambiguous_column_order_is_rejected(write_file):
    training_data = load_data(write_file(TREES, "trees.csv"), features=["age", "width", "length"])
    with pytest.raises(InputError, match="order of the source or of features="):
        read_input(write_file("1.5,2.5,3.5\n"), training_data)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1E5", "2"], [("1E5", "General"), ("2", "General")]),
        (["$5.10", "$2"], [("$5.10", "General"), ("$2", "General")]),
        (["1.1", "1.10"], [("1.1", "General"), ("1.10", "General")]),
        (["1234567890123456789", "2"], [("1234567890123456789", "General"), ("2", "General")]),
        (["1.10", "2.5"], [(1.1, "0.00"), (2.5, "General")]),
        (["123456789012", "NA"], [(123456789012, "0"), ("NA", "General")]),
    ],
)
def test_text_cells_display_identically_in_workbook(write_file, training_data, tmp_path, texts, expected):
    prediction_input = read_input(
        write_file("code,age,length\n{},1.50,2\n{},1e-05,3\n".format(*texts)), training_data
    )
    write_and_read(prediction_input, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.number_format) for cell in sheet["A"][1:]] == expected
    assert [(cell.value, cell.number_format) for cell in sheet["B"][1:]] == [(1.5, "0.00"), (1e-5, "General")]


@pytest.mark.parametrize(
    ("value", "number_format", "expected_text"),
    [
        (123, "00000", "00123"),
        (0.12, "0%", "12%"),
        (0.12345, "0%", "12.345%"),
        (-5.1, '"$"0.00', "-$5.10"),
        (1.2345, "0.00", "1.2345"),
        (-5, "0;[Red]0", "-5"),
        (1e30, "0.00", "1e+30"),
        (True, "General", "TRUE"),
        (datetime.datetime(2024, 1, 5), "d-mmm", "2024-01-05"),
    ],
)
def test_number_formats_are_kept(
    write_workbook, training_data, tmp_path, value, number_format, expected_text
):
    workbook = openpyxl.load_workbook(path := write_workbook(a=[["code", "age", "length"], [value, 1.5, 2]]))
    workbook.active["A2"].number_format = number_format
    workbook.save(path)
    prediction_input = read_input(path, training_data)
    assert write_and_read(prediction_input, tmp_path / "out.csv")[1] == f"{expected_text},1.5,2,oak,0.6"
    write_and_read(prediction_input, tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.number_format) == (value, number_format)
