"""Writing tables as CSV, TSV or .xlsx, such that spreadsheets do not evaluate text as formulas."""

import csv
import errno
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.errors import InputError
from knnviz.formats import get_formats
from knnviz.formatting import format_value
from knnviz.io.number_formats import FormattedValue
from knnviz.io.number_parsing import is_numeral

_CURRENCY_AFTER_SIGN = re.compile(r"(?<=^[+-])[$€£¥₹₽](?=\d)")  # -$5.10 is a number
_MAX_CELL_LENGTH = 32_767
# Characters that XML cannot represent, and the underscore of literal text that matches their escape syntax.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def get_table_format(path: PathLike | None, *inputs: Any) -> str:
    """Validate the output `path` and return its format. None and "-" are standard output, as CSV."""
    if path is None or path == "-":
        return "csv"
    check_not_input(path, *inputs)
    return check_output_path(path, get_formats("table"))


def check_not_input(path: PathLike, *inputs: Any) -> None:
    """Raise `InputError` if `path` is the same file as an input, also through a link or standard input."""
    for source in inputs:
        is_same_file = False
        with suppress(OSError, TypeError, ValueError):  # one of the two is not an existing file
            source_stat = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).expanduser().stat()
            is_same_file = os.path.samestat(source_stat, Path(path).expanduser().stat())
        if is_same_file:
            raise InputError(f"cannot write {str(path)!r}: it is also an input; choose another name")


def write_table(
    path: PathLike | None,
    header: Sequence[str] | None,
    columns: Sequence[Sequence[Any]],
    *,
    separator: str = ",",
) -> None:
    """Write columns as .csv, .tsv or .xlsx, or as CSV to standard output if `path` is None or "-".

    None is an empty cell. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe in a
    text file, and is stored as a string in a workbook. `separator` applies to CSV only. A workbook also
    accepts `FormattedValue` cells.

    Examples
    --------
    >>> write_table("-", ["x", "note"], [[-1.5], ["=1+1"]])
    x,note
    -1.5,'=1+1
    """
    file_format = get_table_format(path)
    rows = chain([header] if header else [], zip(*columns, strict=True))
    if path is None or path == "-":
        _write_csv(sys.stdout, rows, separator)
        return
    with write_atomically(path) as temporary_path:
        if file_format == "xlsx":
            _write_workbook(temporary_path, rows)
            return
        # Excel requires a byte-order mark to read UTF-8. ASCII needs none, and is more portable without it.
        is_ascii = all(cell.isascii() for cell in chain(header or [], *columns) if isinstance(cell, str))
        with temporary_path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as stream:
            _write_csv(stream, rows, "\t" if file_format == "tsv" else separator)


def _write_csv(stream: IO[str], rows: Iterable[Sequence[Any]], separator: str) -> None:
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_escape_csv_cell, row) for row in rows)


def _escape_csv_cell(cell: Any) -> Any:
    """Normalize line breaks, and prefix an apostrophe to text that would be evaluated as a formula."""
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # `csv` quotes only its own line terminator
    text = cell.strip()
    if len(text) > 1 and text[0] in "=+-@" and not is_numeral(_CURRENCY_AFTER_SIGN.sub("", text)):
        return f"'{cell}"
    return cell


def _write_workbook(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def create_cell(value: Any) -> Any:
        value, number_format = value if isinstance(value, FormattedValue) else (value, None)
        if isinstance(value, str):
            cell = WriteOnlyCell(sheet, _escape_xlsx_text(value) or None)
            cell.data_type = "s" if value else "n"
        elif number_format:
            cell = WriteOnlyCell(sheet, value)
        else:
            return value
        if number_format:
            cell.number_format = number_format
        return cell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("table")
    try:
        for row in rows:
            sheet.append(list(map(create_cell, row)))
        workbook.save(path)
    except InputError:
        sheet.close()  # otherwise its open XML stream prints a traceback during garbage collection
        raise
    except Exception as error:
        # openpyxl uses lxml if it is installed, which reports a full disk as its own error, 'IO_ENOSPC'.
        if isinstance(code := getattr(errno, str(error).removeprefix("IO_"), None), int):
            raise OSError(code, os.strerror(code)) from None
        raise


def _escape_xlsx_text(text: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > _MAX_CELL_LENGTH:  # openpyxl would truncate it
        raise InputError(
            f"the cell {format_value(text)} has {len(escaped):,} characters, but the limit for a workbook "
            f"cell is {_MAX_CELL_LENGTH:,}; write a .csv file"
        )
    return escaped
