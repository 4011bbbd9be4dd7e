"""Reading one worksheet of an .xlsx, .xls or .ods workbook with python-calamine."""

import datetime
import io
import zipfile
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.column_lookup import find_column
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list
from knnviz.io.cells import UNCALCULATED, Cells, collect_cells
from knnviz.io.number_parsing import format_unambiguous_number, is_numeral
from knnviz.io.ods_metadata import read_ods_metadata
from knnviz.io.xls_metadata import read_xls_number_formats
from knnviz.io.xlsx_metadata import apply_xlsx_metadata
from knnviz.limits import WORKBOOK_BYTES

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx and .ods
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls, and any encrypted Excel workbook
WORKBOOK_SIGNATURES = (_ZIP_SIGNATURE, _OLE_SIGNATURE)

_SAMPLE_ROWS = 100
_MIN_TABLE_NUMERALS = 4


def read_workbook_cells(content: bytes, sheet: str | int | None) -> Cells:
    """Read the worksheet with the name or position `sheet`; by default, the one that contains a table."""
    from python_calamine import CalamineError, PasswordError, load_workbook

    try:
        members = (
            zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(_ZIP_SIGNATURE) else []
        )
        WORKBOOK_BYTES.check_count(sum(member.file_size for member in members))
        member_names = {member.filename for member in members}
        is_ods = "content.xml" in member_names
        worksheet = _select_worksheet(load_workbook(io.BytesIO(content)), sheet, load_merged_cells=not is_ods)
        values = _read_values(worksheet)
        merged_ranges = [] if is_ods else worksheet.merged_cell_ranges
        if is_ods:
            merged_ranges, number_formats = read_ods_metadata(content, worksheet.name, values)
        elif content.startswith(_OLE_SIGNATURE):
            number_formats = read_xls_number_formats(content, worksheet.name, values)
        elif "xl/workbook.xml" in member_names:
            values, number_formats = apply_xlsx_metadata(content, worksheet.name, values)
        else:
            raise InputError("the number formats of an .xlsb workbook cannot be read; save it as .xlsx")
    except InputError:
        raise
    except PasswordError:
        raise InputError("the workbook is encrypted; save it without a password") from None
    except (
        CalamineError,
        zipfile.BadZipFile,
        LookupError,
        OSError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"the file is not a readable .xlsx, .xls or .ods workbook ({error})") from None
    for (top, left), (bottom, _) in merged_ranges:
        _fill_merged_cells(values, number_formats, left, top, bottom + 1)
    cells = collect_cells((list(map(_format_cell, row)) for row in values.tolist()), None)
    return replace(cells, values=values, number_formats=number_formats)


def _select_worksheet(
    workbook: CalamineWorkbook, sheet: str | int | None, *, load_merged_cells: bool
) -> CalamineSheet:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [metadata for metadata in workbook.sheets_metadata if metadata.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        sheets = [metadata for metadata in sheets if metadata.visible == SheetVisibleEnum.Visible]
    else:
        sheets = [sheets[find_column(sheet, [metadata.name for metadata in sheets], noun="sheet")]]
    worksheets = [
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=load_merged_cells) for metadata in sheets
    ]
    counts = {worksheet: _count_numerals(worksheet) for worksheet in worksheets}
    names = [worksheet.name for worksheet, count in counts.items() if count >= _MIN_TABLE_NUMERALS]
    if len(names) > 1:
        raise InputError(
            t"several sheets hold a table: {format_list(names)}; choose one with {Parameter('sheet')}",
            parameter="sheet",
        )
    return max(worksheets, key=counts.__getitem__)


def _count_numerals(worksheet: CalamineSheet) -> int:
    """Count the numeric cells in the first `_SAMPLE_ROWS` rows."""
    rows = worksheet.to_python(nrows=_SAMPLE_ROWS)
    return sum(is_numeral(_format_cell(value)) for row in rows for value in row)


def _read_values(worksheet: CalamineSheet) -> Array:
    """Return the cells from A1 on as an object array: None if empty, and the text of an error."""
    from python_calamine import CellError

    def convert_value(value: Any) -> Any:
        if type(value) is float and value.is_integer() and abs(value) < 1e16:
            return int(value)
        return value.value if type(value) is CellError else value

    rows = worksheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return np.frompyfunc(convert_value, 1, 1)(np.array(rows, dtype=object, ndmin=2))


def _fill_merged_cells(values: Array, number_formats: Array, column: int, start: int, stop: int) -> None:
    """Repeat a merged cell's value in the rows that it spans. Empty rows, as under a title, stay empty."""
    if start < values.shape[0] and column < values.shape[1]:
        rows = start + np.flatnonzero(np.not_equal(values[start:stop], np.array(None)).any(axis=1))
        for table in (values, number_formats):
            table[rows, column] = table[start, column]


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return format_unambiguous_number(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if value is UNCALCULATED:  # a numeral, so that its row and column are detected as data and then rejected
        return "0"
    return "" if value is None else str(value).strip()
