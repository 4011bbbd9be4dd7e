"""Target and feature selection, and the report of excluded rows and columns."""

import datetime
import inspect
import io
import sys

import numpy as np
import pytest

from knnviz.data.conversion import as_dataset
from knnviz.errors import InputError, KnnvizWarning, Parameter
from knnviz.io.loader import load_data, load_test_data
from knnviz.io.read_options import ReadOptions
from knnviz.io.reader import read_table
from knnviz.limits import FILE_BYTES

TREES = "length,width,tree\n5.1,3.5,oak\n4.9,3.25,oak\n6.2,2.9,elm\n5.9,3,elm\n"
SHEET = [["length", "mass", "tree"], [5.1, 1.234, "oak"], [4.9, 3, "oak"], [6.2, 2.5, "elm"], [5.9, 4, "elm"]]
SIZES = np.random.default_rng(0).uniform(1, 9, 30).round(2)


def format_csv(**columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("target", ["kind", "y"])
def test_read_table_returns_writable_data(write_file, target):
    X, y = read_table(write_file("x,y,kind\n1.5,2.5,a\n3.5,0.5,b\n"), target=target, features=["x"])
    X.iloc[0, 0], y.iloc[0] = 9, y.iloc[1]
    assert (X["x"].tolist(), y.nunique()) == ([9, 3.5], 1)


def test_read_table(write_file):
    X, y = read_table(write_file(TREES), target=" TREE", features=["Width", "0"])
    assert X.to_dict("list") == {"width": [3.5, 3.25, 2.9, 3], "length": [5.1, 4.9, 6.2, 5.9]}
    assert (y.name, y.tolist()) == ("tree", ["oak", "oak", "elm", "elm"])


def test_file_objects_and_standard_input(monkeypatch, write_workbook):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TREES.encode("utf-16"))))
    for stream in [
        "-",
        io.StringIO(TREES),
        io.BytesIO(TREES.encode()),
        io.BytesIO(write_workbook(a=SHEET).read_bytes()),
    ]:
        assert read_table(stream)[0]["length"].tolist() == [5.1, 4.9, 6.2, 5.9]


def test_missing_values_are_counted_in_one_warning(write_file):
    path = write_file(TREES + "NA,1,oak\n?,1,oak\n,1,elm\n#DIV/0!,1,elm\n1,1,?\n1,1,\n7,7,ash\n")
    with pytest.warns(KnnvizWarning, match="left out 6 of 11 rows") as records:
        X, _ = read_table(path)
    assert (len(records), len(X)) == (1, 5)
    loaded = load_data(path)
    assert loaded.get_summary_lines()[2] == "rows: 5 used, 6 left out (missing values)"
    data = as_dataset(loaded.X, loaded.y)
    assert data.rows.tolist() == [0, 1, 2, 3, 10]
    assert (data.target_name, data.classes.tolist()) == ("tree", ["ash", "elm", "oak"])


def test_missing_value_in_unused_column_drops_no_row(write_file):
    assert load_data(write_file(TREES + "1,NA,oak\n"), features=["length"]).row_count == 5


def test_none_and_na_can_be_classes(write_file):
    path = write_file(TREES.replace("oak", "None").replace("elm", "NA"))
    loaded = load_data(path)
    assert loaded.data.classes.tolist() == ["NA", "None"]
    assert "took 'NA' in column 'tree' (2 of 4 rows) as a class" in loaded.notes[0]
    assert load_data(path, "tree", options=ReadOptions(na_values="NA")).row_count == 2


def test_na_label_is_missing_if_numeric_column_has_na(write_file):
    path = write_file(TREES + "NA,1,oak\n1,1,NA\n")
    loaded = load_data(path)
    assert loaded.data.classes.tolist() == ["elm", "oak"]
    assert "as missing" in loaded.notes[0]
    assert load_data(path, options=ReadOptions(na_values="")).data.classes.tolist() == ["NA", "elm", "oak"]


def test_custom_na_value(write_file):
    path = write_file(TREES + "-999,1,oak\n")
    assert load_data(path, options=ReadOptions(na_values=[-999])).dropped_row_count == 1


def test_label_spellings_are_merged(write_file):
    loaded = load_data(write_file(TREES + "1,1, Oak \n1,2,OAK\n1,3,café\n1,4,cafe\u0301\n"))
    assert loaded.data.classes.tolist() == ["café", "elm", "oak"]
    assert loaded.notes == ("took 'OAK', 'Oak', 'oak' as one class, 'oak'",)


def test_trailing_period_and_full_width_letters_are_normalized(write_file):
    assert load_data(write_file(TREES + "1,1,oak.\n1,2,ｅｌｍ\n")).data.classes.tolist() == ["elm", "oak"]


@pytest.mark.parametrize("names", [[f"{n // 2}{'.1' * (n % 2)}" for n in range(30)], [0, 1, 2] * 10])
def test_row_names_may_repeat(write_file, names):
    """R numbers the copies of a resampled row, and pandas keeps each index of concatenated frames."""
    loaded = load_data(write_file(format_csv(**{"": names}, size=SIZES, kind=list("ab") * 15)))
    assert (loaded.target_name, loaded.feature_names) == ("kind", ("size",))


@pytest.mark.parametrize("name", ["...1", "Student No", "student_number", "Roll No.", "Participant"])
def test_participant_numbers_are_ids(write_file, name):
    path = write_file(
        format_csv(**{name: [n * 37 % 101 for n in range(30)]}, size=SIZES, kind=list("ab") * 15)
    )
    assert load_data(path).excluded_columns == {name: "a row number or ID"}


def test_footer_statistics_are_not_classes(write_file):
    loaded = load_data(write_file(TREES + "5.5,3.2,Mean\n0.6,0.3,SD\n6.2,3.5,Max\n"))
    assert (loaded.data.classes.tolist(), len(loaded.notes)) == (["elm", "oak"], 3)
    assert load_data(write_file(TREES + "6.2,3.5,Max\n5.5,3.2,Mean\n")).labels[-1] == "Max"


def test_line_numbers_account_for_multiline_cells(write_file):
    with pytest.raises(InputError, match="'x' in line 7"):
        load_data(write_file(TREES.replace("width", '"width\n(cm)"') + "x,1,oak\n"))


def test_genotypes_are_not_merged(write_file):
    loaded = load_data(write_file(format_csv(size=SIZES, genes=["AA", "Aa", "aa"] * 10)))
    assert loaded.data.classes.tolist() == ["AA", "Aa", "aa"]
    assert "differ only in case" in loaded.notes[0]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["10", "9", "9.0"], [9, 10]),
        (["1", "2", "NA"], [1, 2]),
        (["+1", "-1", "+1"], ["+1", "-1"]),
        (["007", "7", "12"], ["007", "12", "7"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["+", "-", "-"], ["+", "-"]),
        (["None", "1", "2"], ["1", "2", "None"]),
    ],
)
def test_numeric_label_types(write_file, cells, classes):
    actual = load_data(write_file(format_csv(size=SIZES, grade=cells * 10))).data.classes.tolist()
    assert [(label, type(label)) for label in actual] == [(label, type(label)) for label in classes]


def test_target_in_first_column_without_header(write_file):
    text = format_csv(a=[1, 2, 3] * 10, b=SIZES, c=(SIZES * 20).astype(int)).partition("\n")[2]
    loaded = load_data(write_file(text))
    assert (loaded.target_name, loaded.row_count) == ("column 0", 30)
    assert loaded.feature_names == ("feature 1", "feature 2")


def test_small_integer_table(write_file):
    path = write_file("a,b,pen\n7,7,BAD\n7,4,BAD\n3,4,GOOD\n1,4,GOOD\n")
    assert load_data(path).feature_names == ("a", "b")


def test_multiple_target_candidates_are_listed(write_file):
    path = write_file(format_csv(species=list("abc") * 10, size=SIZES, year=[2007, 2008] * 15))
    with pytest.raises(InputError, match="2 columns could be a class label: 'species', 'year'"):
        load_data(path)
    assert load_data(path, features=["size", "year"]).target_name == "species"


def test_continuous_target(write_file):
    path = write_file(format_csv(size=SIZES, mass=SIZES[::-1]))
    with pytest.raises(InputError, match="no column looks like a class label among 'size', 'mass'"):
        load_data(path)
    with pytest.raises(InputError, match="continuous"):
        load_data(path, "mass")
    assert load_data(path, features="size", regression=True).labels.tolist() == SIZES[::-1].tolist()
    assert read_table(path, target="mass")[1].tolist() == SIZES[::-1].tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", range(30)),
        ("Unnamed: 0", range(0, 90, 3)),
        ("n", range(1, 31)),
        ("n", np.random.default_rng(0).permutation(30)),
        ("n", [*range(1, 11), *range(14, 34)]),
        ("Id", (SIZES * 1000).astype(int)),
        ("PassengerId", (SIZES * 1000).astype(int)),
        ("patient_id", [*range(500, 515)] * 2),
    ],
)
def test_ids_are_excluded_unless_requested(write_file, name, values):
    path = write_file(format_csv(**{name: values}, size=SIZES, kind=list("ab") * 15))
    loaded = load_data(path)
    assert loaded.feature_names == ("size",)
    assert list(loaded.excluded_columns.values()) == ["a row number or ID"]
    assert load_data(path, features=[0, 1]).data.points[:, 0].tolist() == list(values)


def test_long_ids_without_a_header(write_file):
    text = format_csv(a=(SIZES * 1e5).astype(int) + range(30), b=list("MB") * 15, c=SIZES).partition("\n")[2]
    assert load_data(write_file(text)).feature_names == ("feature 2",)


@pytest.mark.parametrize("name", ["acid", "salary", "humid"])
def test_measurements_are_not_ids(write_file, name):
    path = write_file(format_csv(**{name: (SIZES * 10_000).astype(int)}, size=SIZES, kind=list("ab") * 15))
    assert load_data(path).feature_names == (name, "size")


def test_text_columns(write_file):
    path = write_file(format_csv(who=[f"tree {n}" for n in range(30)], size=SIZES, kind=list("ab") * 15))
    with pytest.warns(KnnvizWarning, match=r"left out column 'who' \(text, such as 'tree 0'\)"):
        assert list(read_table(path)[0]) == ["size"]
    assert read_table(path, features=["who"])[0]["who"][29] == "tree 29"


def test_duplicate_column_names(write_file):
    path = write_file(TREES.replace("width", "length"))
    assert list(read_table(path)[0]) == ["length (column 0)", "length (column 1)"]


def test_workbook_with_notes_a_title_and_an_offset(write_workbook):
    path = write_workbook(notes=[["Measured", 2024]], data=[["Trees"], [], *([None, *row] for row in SHEET)])
    loaded = load_data(path, features=["length", "mass"])
    assert loaded.data.points.tolist() == [row[:2] for row in SHEET[1:]]


def test_workbook_with_numeric_and_text_numerals(write_workbook):
    rows = [*SHEET, [7, "4,5", "elm"]]
    assert load_data(write_workbook(data=rows)).data.points[:, 1].tolist() == [1.234, 3, 2.5, 4, 4.5]


def test_date_in_numeric_column_is_reported(write_workbook):
    with pytest.raises(InputError, match="'2024-01-05' in row 6"):
        load_data(write_workbook(data=[*SHEET, [datetime.datetime(2024, 1, 5), 1, "elm"]]))


def test_sheet_selection(write_workbook, write_file):
    path = write_workbook(spring=SHEET, autumn=SHEET[:-1])
    for sheet in ("Autumn", "1"):
        assert load_data(path, options=ReadOptions(sheet=sheet)).row_count == 3
    with pytest.raises(InputError, match="several sheets hold a table: 'spring', 'autumn'"):
        load_data(path)
    with pytest.raises(InputError, match="no sheet 'autum'; did you mean 'autumn'"):
        load_data(path, options=ReadOptions(sheet="autum"))
    with pytest.raises(InputError, match="has sheets"):
        load_data(write_file(TREES), options=ReadOptions(sheet="a"))


def test_built_in_names(write_file, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert load_data("pens", features=["1"]).feature_names == ("strength",)
    assert load_data("hills", "east", regression=True).feature_names == ("north",)
    with pytest.raises(InputError, match="neither a file nor a built-in data set: iris, "):
        load_data("irs")
    with pytest.raises(InputError, match=r"cannot read 'iris.csv': no such file"):
        load_data("iris.csv")
    write_file(TREES, name="pens")
    assert load_data("pens").target_name == "tree"


def test_oversized_file_is_rejected_before_reading(write_file):
    path = write_file(TREES)
    with path.open("r+b") as stream:
        stream.truncate(FILE_BYTES.maximum + 1)  # a sparse file, which uses no disk space
    with pytest.raises(InputError, match="200,000,001 bytes of file is over the limit"):
        load_data(path)


def test_integer_measurement_is_not_target_if_label_is_feature(write_file):
    rows = np.arange(180)
    path = write_file(format_csv(cultivar=rows % 3, alcohol=rows / 7, magnesium=70 + rows % 53))
    with pytest.raises(InputError, match="'cultivar' does, but is a feature"):
        load_data(path, features=["cultivar", "alcohol"])


def test_many_integer_classes_are_detected_in_large_table(write_file):
    rows = np.arange(1040)
    assert len(load_data(write_file(format_csv(width=rows / 7, letter=rows % 26))).data.classes) == 26


def test_read_table_documents_each_parameter():
    for name in inspect.signature(read_table).parameters:
        assert f"\n{name} : " in read_table.__doc__


def test_read_table_applies_read_options(write_file):
    path = write_file("1.200:niño\n950:b\n-9:b\n", encoding="cp850")
    with pytest.warns(KnnvizWarning, match="1 of 3 rows"):
        X, y = read_table(
            path, target=1, header=False, separator=":", decimal=",", encoding="cp850", na_values="-9"
        )
    assert (X["feature 0"].tolist(), y.tolist()) == ([1200, 950], ["niño", "b"])
    with pytest.raises(InputError, match="did you mean 'separator'"):
        read_table(path, seperator=":")


def test_notes_and_warning_keep_parameters(write_file):
    path = write_file(TREES.replace("elm", "NA") + ",1,oak\n")
    expected = Parameter("na_values", "NA")
    assert expected in load_data(path).get_summary_lines()[-1].parts
    with pytest.warns(KnnvizWarning, match="1 of 5 rows.*; took 'NA'") as records:
        read_table(path)
    assert expected in records[0].message.args[0].parts


def test_sheet_errors_keep_parameter(write_workbook, write_file):
    """The command line renames this parameter in errors about a second file."""
    for path, sheet, expected in [
        (write_workbook(spring=SHEET, autumn=SHEET), None, Parameter("sheet")),
        (write_file(TREES), "a", Parameter("sheet", "a")),
    ]:
        with pytest.raises(InputError) as excinfo:
            load_test_data(path, load_data("pens"), ReadOptions(sheet=sheet))
        assert expected in excinfo.value.message.parts
        assert excinfo.value.parameter == "sheet"
