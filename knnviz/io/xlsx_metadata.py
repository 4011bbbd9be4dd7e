"""The number formats and formulas of an .xlsx worksheet, which openpyxl reads and python-calamine omits."""

import io
import re
import threading
import warnings
import zipfile
from collections import defaultdict
from contextlib import suppress

import numpy as np

from knnviz._typing import Array
from knnviz.io.cells import UNCALCULATED
from knnviz.limits import TABLE_CELLS

_WARNING_FILTERS_LOCK = threading.Lock()  # `catch_warnings` saves and restores process-wide state
_FORMULA_OR_FORMAT = re.compile(rb"""<(?:\w+:)?(?:f[\s/>]|xf\s[^>]*numFmtId=["'][1-9])""")
_CALCULATE_ON_LOAD = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")

type _FormulaRows = dict[int, list[int]]
"""For each column, the rows that have a formula."""


def apply_xlsx_metadata(content: bytes, sheet_name: str, values: Array) -> tuple[Array, Array]:
    """Return `values` with `UNCALCULATED` for formulas without a result, and their number formats."""
    number_formats = np.full(values.shape, None)
    archive = zipfile.ZipFile(io.BytesIO(content))
    part_names = [name for name in archive.namelist() if name.startswith(("xl/styles", "xl/worksheets/"))]
    if not any(_FORMULA_OR_FORMAT.search(archive.read(name)) for name in part_names):
        return values, number_formats  # fast path: openpyxl is several times slower than calamine
    with _WARNING_FILTERS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about unused styles and extensions
        formula_rows = _scan_cells(content, sheet_name, values, number_formats)
    # Formulas without a result may lie outside the range of the values.
    shape = np.max([values.shape, *((rows[-1] + 1, column + 1) for column, rows in formula_rows.items())], 0)
    TABLE_CELLS.check_count(shape.prod())
    padding = [(0, size) for size in shape - values.shape]
    values, number_formats = (
        np.pad(table, padding, constant_values=np.array(None)) for table in (values, number_formats)
    )
    _mark_uncalculated(values, formula_rows, archive)
    return values, number_formats


def _scan_cells(content: bytes, sheet_name: str, values: Array, number_formats: Array) -> _FormulaRows:
    """Store the format of each non-empty cell of `values` in `number_formats`, and locate the formulas."""
    from openpyxl import load_workbook

    sheet = load_workbook(io.BytesIO(content), read_only=True, keep_links=False)[sheet_name]
    sheet.reset_dimensions()  # the recorded dimensions may be wrong
    formula_rows = defaultdict(list)
    for row, cells in enumerate(sheet.iter_rows()):
        for column, cell in enumerate(cells):
            if cell.data_type == "f":
                formula_rows[column].append(row)
            with suppress(IndexError):  # a cell outside `values`, or an undefined style
                if values[row, column] is not None and (cell.number_format or "general").lower() != "general":
                    number_formats[row, column] = cell.number_format
    return formula_rows


def _mark_uncalculated(values: Array, formula_rows: _FormulaRows, archive: zipfile.ZipFile) -> None:
    """Replace absent and placeholder formula results in `values` with `UNCALCULATED`.

    XlsxWriter, and so pandas, stores 0 for each formula and requests a calculation on load. LibreOffice
    ignores the request and saves the zeros without it; then every formula of the sheet is 0.
    """
    zero_columns = {
        column
        for column, rows in formula_rows.items()
        if all(values[row, column] in (0, None) for row in rows)
    }
    app_path = zipfile.Path(archive, "docProps/app.xml")
    is_from_libreoffice = app_path.exists() and b"LibreOffice" in app_path.read_bytes()
    has_placeholders = _CALCULATE_ON_LOAD.search(archive.read("xl/workbook.xml")) or (
        is_from_libreoffice and len(zero_columns) == len(formula_rows)
    )
    for column, rows in formula_rows.items():
        for row in rows:
            if values[row, column] is None or (has_placeholders and column in zero_columns):
                values[row, column] = UNCALCULATED
