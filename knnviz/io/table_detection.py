"""Locating the table in a file: its header and data rows, without titles, footers and margins."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Self

import numpy as np

from knnviz._typing import Bools, Ints
from knnviz.data.column_lookup import clean_text, normalize_name
from knnviz.errors import InputError
from knnviz.formatting import format_value
from knnviz.io.cells import Cells
from knnviz.io.header_detection import find_header, find_header_keeping_rows
from knnviz.io.number_parsing import is_numeral
from knnviz.io.read_options import ReadOptions
from knnviz.io.row_classification import TableSample

SAMPLE_SIZE = 200

_SUMMARY_LABELS = frozenset(
    {"total", "totals", "grand total", "sum", "mean", "average", "median", "standard deviation"}
    | {"summe", "gesamt", "mittelwert", "moyenne", "promedio", "итого"}
)
_AMBIGUOUS_SUMMARY_LABELS = frozenset(
    {"sd", "std", "stdev", "std dev", "variance", "min", "minimum", "max", "maximum", "count"}
)
"""These mark a footer row only below another footer row: Max may be a person, and SD a state."""


@dataclass(frozen=True, eq=False)
class RawTable:
    """The header and the unparsed data rows of a table."""

    cells: Cells
    header: tuple[str, ...] | None
    title_lines: tuple[str, ...]
    """The lines above the data, except the header."""
    options: ReadOptions
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.cells.text)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The column names with normalized whitespace; ``feature <index>`` for an unnamed column."""
        header = self.header or [""] * self.cells.text.shape[1]
        names = (" ".join(clean_text(name).split()) for name in header)
        return tuple(name or f"feature {index}" for index, name in enumerate(names))

    @property
    def is_filled(self) -> Bools:
        return self.cells.is_filled

    @cached_property
    def _candidate_rows(self) -> Ints:
        return _sample_rows(np.arange(len(self)), 10 * SAMPLE_SIZE)

    def sample_filled_rows(self, column: int) -> Ints:
        """Return a sorted, seeded sample of the non-empty rows of `column`. Columns share most of them."""
        rows = self._candidate_rows[self.is_filled[self._candidate_rows, column]]
        if len(rows) < SAMPLE_SIZE:
            rows = _sample_rows(np.flatnonzero(self.is_filled[:, column]), SAMPLE_SIZE)
        return np.sort(rows[:SAMPLE_SIZE])

    def trim_columns(self) -> Self:
        """Return the table without leading and trailing columns that are empty and unnamed."""
        has_name = np.array([bool(name) for name in self.header or [""]])
        first, last = np.flatnonzero(self.is_filled.any(axis=0) | has_name)[[0, -1]]
        header = self.header and self.header[first : last + 1]
        return replace(self, cells=self.cells.select_columns(first, last + 1), header=header)

    def drop_non_data_rows(self) -> Self:
        """Return the table without empty rows, and without footer rows of summary statistics or comments."""
        rows = np.flatnonzero(self.is_filled.any(axis=1))
        reversed_rows = map(int, rows[:0:-1])  # the first row is never a footer
        footer_labels = list(takewhile(bool, map(self._find_footer_label, reversed_rows)))
        while footer_labels and _normalize_label(footer_labels[-1]) in _AMBIGUOUS_SUMMARY_LABELS:
            footer_labels.pop()
        notes = [
            f"skipped {self.cells.format_location(int(row))} ({format_value(label)}), below the table"
            for row, label in zip(rows[::-1], footer_labels, strict=False)
        ]
        rows = rows[: len(rows) - len(footer_labels)]
        cells = self.cells if len(rows) == len(self) else self.cells.select_rows(rows)
        return replace(self, cells=cells, notes=(*self.notes, *notes))

    def _find_footer_label(self, row: int) -> str:
        """Return the row's comment or summary label, if it does not occur above in its column; else ""."""
        cells = [cell.strip() for cell in self.cells.text[row].tolist()]
        is_single_cell = self.is_filled[row].sum() == 1 < self.is_filled[0].sum()
        is_comment = is_single_cell and not any(map(is_numeral, cells))
        summary_labels = _SUMMARY_LABELS | _AMBIGUOUS_SUMMARY_LABELS
        for column, cell in enumerate(cells):
            is_candidate = cell and (is_comment or _normalize_label(cell) in summary_labels)
            if is_candidate and not (self.cells.text[:row, column] == cell).any():
                return cell
        return ""


def _sample_rows(rows: Ints, count: int) -> Ints:
    """Return up to `count` of `rows`, in random order if there are more than `SAMPLE_SIZE`."""
    if len(rows) <= SAMPLE_SIZE:
        return rows
    return np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)


def _normalize_label(cell: str) -> str:
    return normalize_name(cell).rstrip(":")


def detect_table(
    cells: Cells, options: ReadOptions, expected_names: Collection[str] = (), *, keep_all_rows: bool = False
) -> RawTable:
    """Split `cells` into title lines, header and data. A row with all `expected_names` is the header.

    With `keep_all_rows`, rows of units or placeholders at the top of the table are kept as data.
    """
    if cells.declarations:
        return RawTable(cells, tuple(column.name for column in cells.declarations), (), options, cells.notes)
    first_filled_row = int(cells.is_filled.any(axis=1).argmax())
    cells = cells.select_rows(slice(first_filled_row, None))
    sample = TableSample(cells, expected_names)
    header_index, start = (find_header_keeping_rows if keep_all_rows else find_header)(sample, options.header)
    body = cells.select_rows(slice(start, None))
    if not body.is_filled.any():
        raise InputError("the file has no rows of data; it must have one row of numbers for each point")
    title_lines = {
        index: " ".join(filter(None, row.texts))
        for index, row in sample.rows.items()
        if index < start and index != header_index
    }
    # Lines above a header can only be a title. Other skipped lines may be data or names: report them.
    notes = [
        f"skipped {cells.format_location(index)} ({format_value(line)}), above the data"
        for index, line in title_lines.items()
        if header_index is None or index > header_index
    ]
    header = None
    if header_index is not None:
        header_cells = sample.rows[header_index].texts[: cells.widths[header_index]]
        header = _align_header(header_cells, body, sample.width)
    if not cells.is_workbook:
        _check_row_widths(body, len(header) if header else sample.width)
    column_count = body.text.shape[1]
    padded_header = header and (*header, *[""] * column_count)[:column_count]
    return RawTable(body, padded_header, tuple(title_lines.values()), options, (*cells.notes, *notes[:3]))


def _align_header(names: list[str], body: Cells, width: int) -> tuple[str, ...]:
    """Return the header with one name per column, for the header conventions of NumPy and R."""
    if names[0] == "#" and len(names) > width:  # NumPy writes its header as a comment
        return tuple(names[1:])
    if not body.is_workbook and len(names) == width - 1 and body.is_filled[:, width - 1].any():
        row_names = [cell for cell in body.text[:, 0].tolist() if cell]
        is_counter = row_names[:2] in (["0", "1"], ["1", "2"])
        may_be_index = is_counter or body.separator == " " or not is_numeral(row_names[0])
        if may_be_index and len(set(row_names)) == len(row_names):  # R omits the name of its index column
            return ("", *names)
    return (names[0].removeprefix("# "), *names[1:])


def _check_row_widths(body: Cells, width: int) -> None:
    """Reject a data row with more than `width` cells, which usually has an unquoted separator."""
    for row in np.flatnonzero(body.is_filled[:, width:].any(axis=1)).tolist():
        if any(map(is_numeral, body.text[row].tolist())):
            raise InputError(
                f"{body.format_location(row)} has {body.widths[row]} cells but the table has {width} "
                f"columns; a cell that contains {body.separator!r} must be in double quotes"
            )
