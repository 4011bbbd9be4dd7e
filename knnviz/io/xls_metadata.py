"""The number formats of an .xls worksheet, which xlrd reads and python-calamine omits."""

import io

import numpy as np

from knnviz._typing import Array


def read_xls_number_formats(content: bytes, sheet_name: str, values: Array) -> Array:
    """Return the format of each non-empty cell of `values`, with None for General."""
    import xlrd

    try:
        workbook = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        sheet = workbook.sheet_by_name(sheet_name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise ValueError(error) from None
    formats = [workbook.format_map[style.format_key].format_str or "General" for style in workbook.xf_list]
    number_formats = np.full(values.shape, None)
    for row, column in np.argwhere(np.not_equal(values, np.array(None))).tolist():
        if (number_format := formats[sheet.cell_xf_index(row, column)]).lower() != "general":
            number_formats[row, column] = number_format
    return number_formats
