"""Weka's ARFF format, parsed by liac-arff."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from knnviz.errors import InputError
from knnviz.io.cells import Cells, ColumnDeclaration, collect_cells
from knnviz.limits import TABLE_CELLS

_ATTRIBUTE = re.compile(
    r"""(?i)@attribute\s+(?:(['"])(?P<quoted>.*?)(?<!\\)\1|(?P<name>[^\s{]+))\s*(?P<type>\{.*})?"""
)


def is_arff(lines: Iterable[str]) -> bool:
    """Return whether the first line that is neither empty nor a % comment starts an ARFF header."""
    first_line = next((line for line in map(str.strip, lines) if line and not line.startswith("%")), "")
    return first_line.lower().startswith("@relation")


def read_arff_cells(text_lines: Iterable[str]) -> Cells:
    """Return the data rows, with a declaration for each attribute."""
    import arff

    lines = {number: line.strip() for number, line in enumerate(text_lines, 1)}
    lines = {number: line for number, line in lines.items() if line and not line.startswith("%")}
    names: list[str] = []
    for number, line in lines.items():
        # liac-arff rejects dates and some quoted names, and truncates the values of `integer` attributes.
        if match := _ATTRIBUTE.match(line):
            names.append(match["name"] or match["quoted"].replace("\\", ""))
            lines[number] = f"@attribute column{number} {match['type'] or 'string'}"
        elif is_arff([line]):
            lines[number] = "@relation table"
    TABLE_CELLS.check_count(len(lines) * len(names))  # a sparse file omits its zeros
    line_numbers = np.array(list(lines))
    try:
        table = arff.load(lines.values())
    except arff.ArffException as error:
        error.line = line_numbers[error.line - 1]
        raise InputError(f"the ARFF file is not valid: {error}") from None
    cells = collect_cells(([value or "?" for value in row] for row in table["data"]), ",")
    declarations = tuple(
        ColumnDeclaration(name, tuple(categories) if isinstance(categories, list) else None)
        for name, (_, categories) in zip(names, table["attributes"], strict=True)
    )
    return replace(cells, line_numbers=line_numbers[-len(cells.text) :], declarations=declarations)
