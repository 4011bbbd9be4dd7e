"""The merged cells and the percentages of an .ods worksheet, which python-calamine does not report."""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np

from knnviz._typing import Array

_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

type CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The 0-based (row, column) of the first and the last cell."""


def read_ods_metadata(content: bytes, sheet_name: str, values: Array) -> tuple[list[CellRange], Array]:
    """Return the first column of each range that merges rows, and the percent formats of `values`.

    LibreOffice saves an imported boolean as a formula with a numeric result, which is converted in `values`.
    """
    merged_ranges: list[CellRange] = []
    number_formats = np.full(values.shape, None)
    document = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
    if not any(marker in document for marker in (b"rows-spanned", b"percentage", b"=TRUE()", b"=FALSE()")):
        return merged_ranges, number_formats
    tables = ElementTree.fromstring(document).iter(f"{_TABLE}table")
    table = {table.get(f"{_TABLE}name"): table for table in tables}[sheet_name]
    row = 0
    for row_element in table.iter(f"{_TABLE}table-row"):
        column, next_row = 0, row + _get_count(row_element, "rows-repeated")
        for cell in row_element:
            next_column = column + _get_count(cell, "columns-repeated")
            if (row_count := _get_count(cell, "rows-spanned")) > 1:
                merged_ranges.append(((row, column), (row + row_count - 1, column)))
            if cell.get(_VALUE_TYPE) == "percentage":
                number_formats[row:next_row, column:next_column] = _infer_percent_format(cell)
            if (formula := cell.get(f"{_TABLE}formula")) in ("of:=TRUE()", "of:=FALSE()"):
                values[row:next_row, column:next_column] = formula == "of:=TRUE()"
            column = next_column
        row = next_row
    return merged_ranges, number_formats


def _infer_percent_format(cell: ElementTree.Element) -> str:
    """Return an Excel format with as many decimals as the cell displays."""
    match = re.search(r"[.,](\d+)\s*%", "".join(cell.itertext()))
    return f"0.{'0' * len(match[1])}%" if match else "0%"


def _get_count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
