"""ARFF, Orange, .xls and .ods files, and whitespace-separated text."""

from itertools import groupby

import pandas as pd
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from knnviz.errors import InputError
from knnviz.io.loader import load_data, load_test_data
from knnviz.io.prediction_input import read_prediction_input
from knnviz.io.read_options import ReadOptions

HEADER = ["length", "width", "tree"]
ROWS = [[5.1, 3.5, "oak"], [4.9, 3, "oak"], [6.2, 2.9, "elm"], [5.9, 1.234, "elm"]]
PERCENT_ROWS = [[3, 0.125, 0.5, "oak"], [4, 0.25, 0.25, "elm"]]
ARFF = """% trees
@RELATION 'park trees'

@ATTRIBUTE\t'leaf length'\tREAL
@attribute "age" integer % in years
@attribute 'soil' { 'wet clay' , "sand, dry", löss }
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute class{oak,elm}
@DATA
% spring
1.5, 2.5, 'wet clay', 'it\\'s tall', 2024-01-05, oak

?,3,"sand, dry",b,2024-01-06,oak
3.5,4,"sand, dry",?,2024-01-07,elm
"""
ORANGE = (
    "size\tsite\tplot\tweight\tkind\tsick\n"
    "c\tnorth\\ side south\td\tcontinuous\td\t0 1\n"
    "\t\t\tmeta\t\tclass\n"
    + "1.5\tsouth\t1\t7\toak\t0\n2.5\tsouth\t2\t8\telm\t1\n3.5\tnorth side\t3\t9\toak\t1\n"
    * 4
)


def assert_has_rows(loaded):
    assert (loaded.feature_names, loaded.target_name) == (("length", "width"), "tree")
    assert loaded.data.points.tolist() == [row[:2] for row in ROWS]
    assert loaded.labels.tolist() == [row[2] for row in ROWS]


def test_xls_with_merged_labels_and_description_sheet(tmp_path):
    workbook = xlwt.Workbook()
    workbook.add_sheet("about").write(0, 0, "Trees of the park")
    sheet = workbook.add_sheet("data")
    for index, row in enumerate([HEADER, *(row[:2] for row in ROWS)]):
        for column, value in enumerate(row):
            sheet.write(index + 1, column + 1, value)
    sheet.write_merge(2, 3, 3, 3, "oak")
    sheet.write_merge(4, 5, 3, 3, "elm")
    workbook.save(tmp_path / "table.xls")
    assert_has_rows(load_data(tmp_path / "table.xls"))


def test_ods_with_merged_labels(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).set_index(["tree", "length"])  # pandas merges the outer level
    frame.to_excel(tmp_path / "table.ods", startrow=2, startcol=2, merge_cells=True)
    assert_has_rows(load_data(tmp_path / "table.ods"))


def test_empty_worksheet_is_rejected(write_workbook):
    with pytest.raises(InputError, match="the file is empty"):
        load_data(write_workbook(a=[]))


@pytest.mark.parametrize("line_terminator", ["\n", "\r\n"])
def test_arff(write_file, line_terminator):
    loaded = load_data(write_file(ARFF.replace("\n", line_terminator)))
    assert (loaded.feature_names, loaded.target_name) == (("leaf length", "age"), "class")
    assert (loaded.data.points.tolist(), loaded.dropped_row_count) == ([[1.5, 2.5], [3.5, 4]], 1)
    assert list(loaded.excluded_columns) == ["soil", "note", "day"]


def test_arff_nominal_feature_keeps_declared_categories(write_file):
    loaded = load_data(write_file(ARFF), "class", ["soil"])
    assert loaded.data.feature_categories == {0: ("wet clay", "sand, dry", "löss")}
    assert loaded.data.points.ravel().tolist() == [0, 1, 1]


def test_sparse_arff(write_file):
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute class {no,yes}\n@data\n"
    loaded = load_data(write_file(header + "{0 1.5, 2 yes}\n{1 2.5}\n"))
    assert (loaded.data.points.tolist(), loaded.labels.tolist()) == ([[1.5, 0], [0, 2.5]], ["yes", "no"])


@pytest.mark.parametrize(("old", "new"), [("07,elm", "07,ash"), ("3.5,4,", "3.5,"), ("3.5,4", "3.5,4x")])
def test_arff_error_names_the_line(write_file, old, new):
    with pytest.raises(InputError, match="line 15"):
        load_data(write_file(ARFF.replace(old, new)))


def test_orange_header(write_file):
    loaded = load_data(path := write_file(ORANGE))
    assert (loaded.target_name, loaded.feature_names, loaded.row_count) == ("sick", ("size",), 12)
    assert loaded.excluded_columns["weight"] == "marked as metadata"
    assert loaded.excluded_columns["plot"] == "declared as categories"
    categories = load_data(path, features=["site", "plot"]).data.feature_categories
    assert categories == {0: ("north side", "south"), 1: ("1", "2", "3")}


@pytest.mark.parametrize("header", ["length\twidth tree\n", "length\twidth\ttree\n", ""])
def test_mixed_tabs_and_spaces(write_file, header):
    loaded = load_data(write_file(header + "".join(f'{x}   {y}\t"red {tree}"\n' for x, y, tree in ROWS)))
    assert loaded.data.points.tolist() == [row[:2] for row in ROWS]
    assert loaded.data.classes.tolist() == ["red elm", "red oak"]


def test_spaces_inside_tab_separated_cells(write_file):
    loaded = load_data(write_file("dry mass\ttree kind\n950,5\toak\n1 234,5\tred oak\n2 000,5\tred elm\n"), 1)
    assert loaded.data.points.ravel().tolist() == [950.5, 1234.5, 2000.5]


def write_xls_percentages(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("data")
    for row, values in enumerate([["width", "low", "high", "tree"], *PERCENT_ROWS]):
        for column, value in enumerate(values):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str="0.0%" if column else "General"))
    workbook.save(path)


def write_ods_percentages(path):
    """Write equal neighbouring cells once, with a repeat count, as LibreOffice does."""
    document, table = OpenDocumentSpreadsheet(), Table(name="data")
    document.spreadsheet.addElement(table)
    for values in [["width", "low", "high", "tree"], *PERCENT_ROWS]:
        table.addElement(row := TableRow())
        for value, group in groupby(values):
            if isinstance(value, str):
                cell, text = TableCell(valuetype="string"), value
            elif isinstance(value, int):
                cell, text = TableCell(valuetype="float", value=value), str(value)
            else:
                cell, text = TableCell(valuetype="percentage", value=value), f"{value:.1%}"
            cell.setAttribute("numbercolumnsrepeated", len(list(group)))
            cell.addElement(P(text=text))
            row.addElement(cell)
    document.save(path)


@pytest.mark.parametrize(
    ("name", "write_percentages"),
    [("table.xls", write_xls_percentages), ("table.ods", write_ods_percentages)],
)
def test_percentages_match_those_of_a_text_file(tmp_path, write_file, capsys, name, write_percentages):
    write_percentages(path := tmp_path / name)
    csv_path = write_file("width,low,high,tree\n3,12.5%,50%,oak\n4,25%,25%,elm\n")
    for training_path, test_path in ((path, csv_path), (csv_path, path)):
        loaded = load_data(training_path, "tree")
        expected = loaded.data.points.tolist()
        assert load_test_data(test_path, loaded, ReadOptions()).data.points.tolist() == expected
        new_rows = read_prediction_input(test_path, loaded, ReadOptions())
        assert new_rows.queries.tolist() == expected
    new_rows.write("-", loaded.labels)
    assert capsys.readouterr().out.splitlines()[1:] == ["3,12.5%,50.0%,oak,oak", "4,25.0%,25.0%,elm,elm"]


def test_ods_booleans_that_libreoffice_saves_as_formulas(tmp_path):
    document, table = OpenDocumentSpreadsheet(), Table(name="data")
    document.spreadsheet.addElement(table)
    for length, is_sick in [(1.5, True), (2.5, False), (3.5, True)]:
        table.addElement(row := TableRow())
        row.addElement(TableCell(valuetype="float", value=length))
        row.addElement(
            TableCell(valuetype="float", value=int(is_sick), formula=f"of:={str(is_sick).upper()}()")
        )
    document.save(tmp_path / "table.ods")
    assert load_data(tmp_path / "table.ods", -1).labels.tolist() == ["True", "False", "True"]
