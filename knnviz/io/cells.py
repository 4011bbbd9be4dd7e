"""The cells of a file as strings, before header detection and type inference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Self

import numpy as np

from knnviz._typing import Array, Bools, Ints
from knnviz.errors import InputError
from knnviz.io.lazy_text import DelimitedFile, LazyText
from knnviz.limits import TABLE_CELLS

_BATCH_ROWS = 100  # small enough for a batch to stay in the CPU cache
_TEXT_DTYPE = np.dtypes.StringDType()  # 16 bytes per cell; Python strings take four times that

UNCALCULATED = object()
"""The sentinel in `Cells.values` for a formula without a cached result."""


@dataclass(frozen=True)
class ColumnDeclaration:
    """What the header of an ARFF or Orange file states about a column."""

    name: str = ""
    categories: tuple[str, ...] | None = None
    """None unless the column is categorical; empty if the header does not list them."""
    is_target: bool = False
    is_metadata: bool = False


@dataclass(frozen=True, eq=False)
class Cells:
    """A rectangular array of cells from a text file or a worksheet."""

    text: Array | LazyText
    """Strings of shape (n_rows, n_columns); short rows are padded with empty strings."""
    is_filled: Bools
    """The mask of non-empty cells, in the shape of `text`."""
    widths: Ints
    """The cell count of each row before padding."""
    line_numbers: Ints
    """The 1-based line or worksheet row number of each row."""
    separator: str | None
    """None for a workbook."""
    values: Array | None = None
    """For a workbook, the stored numbers, dates and strings, in the shape of `text`."""
    number_formats: Array | None = None
    """For a workbook, the number formats, in the shape of `text`. None is the General format."""
    notes: tuple[str, ...] = ()
    """Status lines about settings that were detected heuristically."""
    declarations: tuple[ColumnDeclaration, ...] = ()
    """One for each column, if the format declares them. All rows are then data."""

    @property
    def is_workbook(self) -> bool:
        return self.separator is None

    def select_rows(self, rows: Array | slice) -> Self:
        """Return the rows that an index array, a mask or a slice selects."""
        return replace(
            self._select_cells(rows, slice(None)),
            widths=self.widths[rows],
            line_numbers=self.line_numbers[rows],
        )

    def select_columns(self, start: int, stop: int) -> Self:
        """Return the columns in ``range(start, stop)``."""
        return replace(
            self._select_cells(slice(None), slice(start, stop)),
            widths=self.widths.clip(start, stop) - start,
            declarations=self.declarations[start:stop],
        )

    def _select_cells(self, rows: Array | slice, columns: slice) -> Self:
        text = self.text
        return replace(
            self,
            text=text.select_cells(rows, columns) if isinstance(text, LazyText) else text[rows, columns],
            is_filled=self.is_filled[rows, columns],
            values=None if self.values is None else self.values[rows, columns],
            number_formats=None if self.number_formats is None else self.number_formats[rows, columns],
        )

    def factorize_column(self, column: int) -> tuple[Ints, list[str]]:
        """Return each row's index into the distinct strings, and those in order of appearance."""
        if isinstance(self.text, LazyText):
            return self.text.factorize_column(column)
        texts = self.text[:, column].tolist()
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return np.fromiter(map(codes.__getitem__, texts), np.intp, len(texts)), list(codes)

    def replace_text(self, text: Array, widths: Ints) -> Self:
        """Return the same lines with other strings."""
        return replace(self, text=text, is_filled=text != "", widths=widths)

    def format_location(self, row: int) -> str:
        """Return the location of a row for messages: 'line 7' in a text file, 'row 7' in a worksheet."""
        return f"{'row' if self.is_workbook else 'line'} {self.line_numbers[row]}"


def collect_cells(rows: Iterable[Sequence[str]], separator: str | None) -> Cells:
    """Convert rows of strings to `Cells`, in batches to limit the number of live Python strings."""
    rows = iter(rows)
    cell_counts: list[int] = []
    batches: list[Array] = [np.empty(0, dtype=_TEXT_DTYPE)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        cell_counts += map(len, batch)
        batches.append(np.array(list(chain.from_iterable(batch)), dtype=_TEXT_DTYPE))
    flat_cells, widths = np.concatenate(batches), np.array(cell_counts)
    del batches
    if not (flat_cells != "").any():
        raise InputError("the file is empty; it must contain a table with one row for each point")
    text = pad_rows(flat_cells, widths)
    return Cells(text, text != "", widths, np.arange(1, len(widths) + 1), separator)


def create_lazy_cells(file: DelimitedFile) -> Cells:
    """Return the cells that `collect_cells` would return for the lines of `file`."""
    lines = np.arange(file.line_count)
    text = LazyText(file, lines, range(file.width))
    return Cells(text, file.find_filled_cells(), file.widths, lines + 1, file.separator)


def pad_rows(flat_cells: Array, widths: Ints) -> Array:
    """Split `flat_cells` into rows of `widths`, and pad them to shape (len(widths), max(widths))."""
    row_count, column_count = len(widths), int(widths.max())
    if len(flat_cells) == row_count * column_count:
        return flat_cells.reshape(row_count, column_count)
    TABLE_CELLS.check_count(row_count * column_count)
    padded = np.empty((row_count, column_count), dtype=flat_cells.dtype)  # initialized to "" or None
    padded[np.arange(column_count) < widths[:, None]] = flat_cells
    return padded
