"""Formulas, merged cells, escapes and number formats in .xlsx files."""

import threading
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from knnviz.errors import InputError
from knnviz.io.loader import load_data, load_test_data
from knnviz.io.prediction_input import read_prediction_input
from knnviz.io.read_options import ReadOptions

HEADER = ["length", "width", "tree"]
ROWS = [[5.1, 3.5, "oak"], [4.9, 3.25, "oak"], [6.2, 2.9, "elm"], [5.9, 3.0, "elm"]]
LABELS = ["oak", "oak", "elm", "elm"]


@pytest.fixture
def write_sheet(tmp_path):
    """Write rows with XlsxWriter, which uses shared strings as Excel does, and then call `edit_sheet`."""

    def write_rows(rows, edit_sheet=lambda workbook, sheet: None):
        with xlsxwriter.Workbook(tmp_path / "table.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            edit_sheet(workbook, sheet)
        return tmp_path / "table.xlsx"

    return write_rows


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
@pytest.mark.parametrize("column", ["width", "tree"])
def test_uncalculated_formulas_are_rejected(tmp_path, engine, column):
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(**{column: "=1+1"})
    frame.to_excel(path := tmp_path / "table.xlsx", index=False, engine=engine)
    for kwargs in ({}, {"target": "tree"}, {"target": "tree", "features": ["width"]}):
        with pytest.raises(InputError, match=f"'{column}' holds a formula.* row 2; .*recalculated and saved"):
            load_data(path, **kwargs)


def test_uncalculated_formulas_in_unused_cells_are_ignored(write_sheet):
    rows = [[*HEADER, "area"], *([*row, "=A2*B2"] for row in ROWS), ["=SUM(A2:A5)", "=SUM(B2:B5)", "Total"]]
    loaded = load_data(path := write_sheet(rows), "tree", ["length", "width"])
    assert loaded.data.points.tolist() == [row[:2] for row in ROWS]
    with pytest.raises(InputError, match="recalculated and saved"):  # predict would copy them as 0
        read_prediction_input(path, loaded, ReadOptions())


def test_cached_formula_results_are_read(write_sheet):
    def write_formulas(workbook, sheet):
        for index, value in enumerate([0, 1.5, 0, 2.5], 1):
            sheet.write_formula(index, 1, f"={value}", None, value)

    loaded = load_data(write_sheet([HEADER, *ROWS], write_formulas))
    assert loaded.data.points[:, 1].tolist() == [0, 1.5, 0, 2.5]


def test_zero_results_are_accepted_in_calculated_workbook(write_sheet):
    path = write_sheet(
        [HEADER, *([row[0], "=0", row[2]] for row in ROWS)],
        lambda workbook, _: setattr(workbook, "calc_on_load", False),
    )
    assert load_data(path).data.points[:, 1].tolist() == [0] * 4


def test_uncalculated_zeros_from_libreoffice_are_rejected(write_sheet, tmp_path):
    path = write_sheet([HEADER, *([row[0], "=1+1", row[2]] for row in ROWS)])
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name in original.namelist():
            content = original.read(name).replace(b' fullCalcOnLoad="1"', b"")
            saved.writestr(name, content.replace(b"Microsoft Excel", b"LibreOffice/25.2"))
    with pytest.raises(InputError, match="recalculated and saved"):
        load_data(tmp_path / "saved.xlsx")


def test_merged_labels_apply_to_every_row(write_sheet):
    def merge_cells(workbook, sheet):
        sheet.merge_range("A1:C2", "Trees of the park")
        sheet.merge_range("C4:C5", "oak")
        sheet.merge_range("C6:C7", "elm")
        sheet.merge_range("A9:C11", "Measured in May")

    loaded = load_data(write_sheet([[], [], HEADER, *(row[:2] for row in ROWS)], merge_cells))
    assert (loaded.labels.tolist(), loaded.dropped_row_count) == (LABELS, 0)
    assert loaded.feature_names == ("length", "width")


def test_header_merged_over_two_rows(write_sheet):
    def merge_cells(workbook, sheet):
        sheet.merge_range("A1:B1", "size")
        sheet.merge_range("C1:C2", "tree")

    loaded = load_data(write_sheet([[], HEADER[:2], *ROWS], merge_cells))
    assert (loaded.feature_names, loaded.target_name) == (("length", "width"), "tree")


def test_escaped_characters_are_decoded_once(write_sheet, tmp_path):
    labels = ["oak\r", "oak", "tile_x0012_y", "tile_x1024_y"]
    loaded = load_data(write_sheet([HEADER, *([1.5, 2.5, label] for label in labels)]), "tree")
    assert loaded.labels.tolist() == ["oak", "oak", *labels[2:]]
    prediction_input = read_prediction_input(loaded.source, loaded, ReadOptions())
    prediction_input.write(tmp_path / "out.xlsx", np.array(LABELS))
    assert load_data(tmp_path / "out.xlsx", "tree").labels.tolist() == loaded.labels.tolist()


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#NAME?", "#WERT!", "#ДЕЛ/0!", "#NV", "Err:502"])
def test_spreadsheet_errors_are_missing_values(write_workbook, error):
    loaded = load_data(write_workbook(a=[HEADER, *ROWS, [error, 1, "oak"], [1, 1, error]]))
    assert (loaded.labels.tolist(), loaded.dropped_row_count) == (LABELS, 2)


@pytest.mark.parametrize("label", ["#1", "#wow!", "#FF0000"])
def test_label_with_a_hash_is_a_class(write_workbook, label):
    assert load_data(write_workbook(a=[HEADER, *ROWS, [1, 1, label]])).labels[-1] == label


def test_percentages_match_between_a_workbook_and_a_text_file(write_workbook, write_file):
    workbook = openpyxl.load_workbook(
        path := write_workbook(a=[["share", "tree"], [0.25, "oak"], [0.5, "elm"]])
    )
    for cell in workbook.active["A"]:
        cell.number_format = "0%"
    workbook.save(path)
    csv_path = write_file("share,tree\n25%,oak\n50%,elm\n")
    for training_path, test_path in ((path, csv_path), (csv_path, path)):
        loaded = load_data(training_path, "tree")
        assert (
            read_prediction_input(test_path, loaded, ReadOptions()).queries.tolist()
            == loaded.data.points.tolist()
        )
        assert (
            load_test_data(test_path, loaded, ReadOptions()).data.points.tolist()
            == loaded.data.points.tolist()
        )


def test_reading_from_threads_leaves_the_warning_filters_unchanged(write_workbook):
    path, barrier = write_workbook(a=[HEADER, *ROWS * 200]), threading.Barrier(4)
    load_data(path)  # imports may add filters
    expected = list(warnings.filters)

    def count_rows(_):
        barrier.wait()
        return load_data(path).row_count

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_rows, range(12))) == [800] * 12
    assert warnings.filters == expected
