"""Writing tables as CSV, TSV and .xlsx."""

import openpyxl
import pytest

from knnviz.errors import InputError
from knnviz.io.writer import write_table

CELLS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-1.5", "+3", "-", "#N/A", "ирис"]


def test_csv_escapes_formula_text(tmp_path):
    write_table(tmp_path / "out.csv", ["=name"], [CELLS])
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["'=name", *(f"'{cell}" for cell in CELLS[:5]), *CELLS[5:]]


def test_workbook_stores_formula_text_as_string(tmp_path):
    write_table(tmp_path / "out.xlsx", ["=name"], [[*CELLS, "bell\a", -1.5]])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["=name", *CELLS, "bell_x0007_", -1.5]
    assert [cell.data_type for cell in cells] == ["s"] * 12 + ["n"]


def test_tsv_and_standard_output(tmp_path, capsys):
    write_table(tmp_path / "out.tsv", ["a", "b"], [[1], [None]])
    write_table("-", ["a", "b"], [[1], [None]])
    assert (tmp_path / "out.tsv").read_bytes() == b"a\tb\n1\t\n"
    assert capsys.readouterr().out == "a,b\n1,\n"


def test_failed_write_preserves_existing_file(write_file):
    path = write_file("old")
    with pytest.raises(ValueError, match="shorter"):
        write_table(path, ["a", "b"], [[1, 2], [1]])
    assert path.read_text() == "old"


def test_cell_too_long_for_a_workbook_is_not_truncated(tmp_path):
    with pytest.raises(InputError, match="40,000 characters"):
        write_table(tmp_path / "out.xlsx", ["note"], [["a" * 40_000]])
    assert not list(tmp_path.iterdir())
