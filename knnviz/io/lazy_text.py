"""The cells of a large delimited file. pandas parses its body, and numbers get strings only on demand.

This module applies no rule of its own to a cell. It refuses a file that pandas and `csv` could split
differently, and leaves every cell that is not a plain number to `FileColumn`.
"""

import csv
import io
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.io.number_parsing import detect_decimal_marks, is_missing_number, is_mostly_numeric
from knnviz.neighbors.parallel import map_in_threads, raise_malloc_thresholds, split_into_blocks

if TYPE_CHECKING:
    import pandas as pd

_MARGIN_LINES = 100  # at each end of the file, where titles, headers and footers are
_SAMPLE_LINES = 50
_MAX_LINE_LOOKUPS = 1_000  # for more cells of a column, pandas parses the whole column
_BLOCK_BYTES = 1 << 21
_MIN_BLOCK_LINES = 5_000  # amortizes pandas' overhead per column


class IrregularFileError(ValueError):
    """The file is not a grid with one row for each line."""


class PlainNumbers(NamedTuple):
    """The cells of a column that pandas has parsed as numbers."""

    values: Floats
    """Of shape (n_rows,), with NaN for the other cells."""
    decimal: str | None
    """The decimal mark that was assumed; None if all values were written as integers."""


class _TextColumn(NamedTuple):
    """The string in a line is ``texts[codes[line]]``. `texts` may have duplicates."""

    codes: Ints
    texts: Array


class DelimitedFile:
    """UTF-8 `content` whose lines, except those in the margins, have equal cell counts."""

    def __init__(self, content: bytes, separator: str) -> None:
        raise_malloc_thresholds()
        self.content, self.separator = content, separator
        self.line_starts = _find_line_starts(content)
        self.line_count = line_count = len(self.line_starts) - 1
        if line_count <= 2 * _MARGIN_LINES or np.diff(self.line_starts).max() > csv.field_size_limit():
            raise IrregularFileError
        self.body = slice(_MARGIN_LINES, line_count - _MARGIN_LINES)
        self.width = len(self._split_lines(np.array([self.body.start]))[0])
        self.margins = np.r_[: self.body.start, self.body.stop : line_count]
        self.widths = np.full(line_count, self.width)
        self.widths[self.margins] = list(map(len, self._split_lines(self.margins)))
        if self.width < 2:
            raise IrregularFileError
        self._margin_text = self.read_rows(self.margins)
        self._row_cache: dict[int, Array] = {}
        self._texts: dict[int, _TextColumn] = {}
        self._group_size = 1
        self.numbers = self._parse_body()
        self._is_missing = {column: np.isnan(numbers.values) for column, numbers in self.numbers.items()}
        """By numeric column, the lines of the body whose cell is `_missing_text`."""
        for is_missing in self._is_missing.values():
            is_missing[self.margins] = False

    def read_rows(self, lines: Ints) -> Array:
        """Return the strings of `lines`, of shape (len(lines), width)."""
        rows = self._split_lines(lines)
        for cells in rows:
            if len(cells) > self.width:
                raise IrregularFileError
            cells += [""] * (self.width - len(cells))
        return np.array(rows, dtype=np.dtypes.StringDType()).reshape(len(lines), self.width)

    def read_cells(self, lines: Ints, column: int) -> Array:
        """Return the strings of one column in `lines`."""
        if column in self._is_missing and column not in self._texts:
            is_missing = self._is_missing[column][lines]
            if len(other_lines := lines[~is_missing]) <= _MAX_LINE_LOOKUPS:
                cells = np.array([self._missing_text], dtype=object).repeat(len(lines))
                cells[~is_missing] = [row[column] for row in self._read_cached_rows(other_lines.tolist())]
                return cells
        codes, texts = self.read_column(column)
        return texts[codes[lines]]

    def read_column(self, column: int) -> _TextColumn:
        """Return the strings of one column in all lines."""
        if column not in self._texts:
            # Each pass tokenizes the whole file, so each takes twice as many columns as the last.
            unread = [
                other for other in (*range(column, self.width), *range(column)) if other not in self._texts
            ]
            group, self._group_size = unread[: self._group_size], 2 * self._group_size

            def read_block(lines: slice) -> dict[int, _TextColumn]:
                # With any other form of `dtype`, pandas sets warning filters, which is not thread-safe.
                frame = self._parse_lines(lines, usecols=group, dtype=np.dtype(object))
                return {other: _factorize_texts(frame[other]) for other in group}

            self._store_texts(self._map_blocks(read_block))
        return self._texts[column]

    def find_filled_cells(self) -> Array:
        """Return the mask of non-empty cells, of shape (line_count, width)."""
        is_filled = np.ones((self.width, self.line_count), dtype=bool).T
        for column in range(self.width):
            if column not in self._is_missing:
                codes, texts = self.read_column(column)
                is_filled[:, column] = texts.astype(bool).take(codes)
            elif not self._missing_text:
                is_filled[:, column] = ~self._is_missing[column]
        is_filled[self.margins] = self._margin_text != ""
        return is_filled

    def _split_lines(self, lines: Ints) -> list[list[str]]:
        starts, stops = self.line_starts[lines].tolist(), self.line_starts[lines + 1].tolist()
        texts = (self.content[start:stop].decode() for start, stop in zip(starts, stops, strict=True))
        rows = list(csv.reader(texts, delimiter=self.separator, skipinitialspace=True, strict=True))
        if len(rows) != len(lines):
            raise IrregularFileError
        return rows

    def _read_cached_rows(self, lines: list[int]) -> list[Array]:
        if new_lines := [line for line in lines if line not in self._row_cache]:
            self._row_cache.update(zip(new_lines, self.read_rows(np.array(new_lines)), strict=True))
        return [self._row_cache[line] for line in lines]

    def _parse_body(self) -> dict[int, PlainNumbers]:
        """Return the numeric columns, and store the others. A wrong guess from the sample only costs time."""
        sample = self.read_rows(np.linspace(self.body.start, self.body.stop - 1, _SAMPLE_LINES, dtype=int))
        numeric_columns = [
            column for column, cells in enumerate(sample.T.tolist()) if is_mostly_numeric(cells)
        ]
        counts = Counter(sample[:, numeric_columns].ravel().tolist())
        self._missing_text = max(filter(is_missing_number, counts), key=counts.__getitem__, default="")
        decimal = "," if self.separator != "," and detect_decimal_marks(counts) == {","} else "."
        na_values = {column: [self._missing_text] for column in numeric_columns}
        values = np.empty((len(numeric_columns), self.line_count))
        values[:, self.margins] = np.nan
        dtype_kinds: list[set[str]] = [set() for _ in numeric_columns]

        def read_block(lines: slice) -> dict[int, _TextColumn]:
            frame = self._parse_lines(lines, decimal=decimal, na_values=na_values)
            if frame.shape != (lines.stop - lines.start, self.width):
                raise IrregularFileError
            for column, output, kinds in zip(numeric_columns, values, dtype_kinds, strict=True):
                cells = frame[column].to_numpy()
                kinds.add(cells.dtype.kind)
                if cells.dtype.kind in "if":
                    output[lines] = cells
            return {
                column: _factorize_texts(frame[column])
                for column in range(self.width)
                if column not in na_values and frame[column].dtype.type is str
            }

        self._store_texts(self._map_blocks(read_block))
        return {
            column: PlainNumbers(numbers, decimal if "f" in kinds else None)
            for column, numbers, kinds in zip(numeric_columns, values, dtype_kinds, strict=True)
            if kinds <= {"i", "f"}
        }

    def _map_blocks[Result](self, function: Callable[[slice], Result]) -> list[Result]:
        """Apply `function` to the lines of each block of the body, in threads."""
        start, stop = self.body.start, self.body.stop
        size = max(_MIN_BLOCK_LINES, _BLOCK_BYTES * self.line_count // len(self.content))
        blocks = [
            slice(start + block.start, start + block.stop) for block in split_into_blocks(stop - start, size)
        ]
        return map_in_threads(function, blocks)

    def _store_texts(self, blocks: Sequence[dict[int, _TextColumn]]) -> None:
        """Join the margins and the `blocks` of each column that is in all of them."""
        for column in set(blocks[0]).intersection(*blocks):
            texts = [self._margin_text[:, column].astype(object), *(block[column].texts for block in blocks)]
            offsets = np.cumsum(list(map(len, texts)))
            codes = np.empty(self.line_count, np.intp)
            codes[self.margins] = np.arange(len(self.margins))
            block_codes = [
                block[column].codes + offset for block, offset in zip(blocks, offsets, strict=False)
            ]
            np.concatenate(block_codes, out=codes[self.body])
            self._texts[column] = _TextColumn(codes, np.concatenate(texts))

    def _parse_lines(self, lines: slice, **options: Any) -> pd.DataFrame:
        """Return a frame of `lines`. If it has one row per line and `width` columns, so has every line."""
        import pandas as pd

        content = self.content[self.line_starts[lines.start] : self.line_starts[lines.stop]]
        characters = np.frombuffer(content, np.uint8)
        is_delimiter = (characters == ord(self.separator)) | (characters == ord("\n"))
        if b'"' in content:
            is_quote = characters == ord('"')
            quotes, is_boundary = np.flatnonzero(is_quote), is_delimiter | is_quote
            if not (is_boundary[quotes[::2] - 1].all() and is_boundary[quotes[1::2] + 1].all()):
                raise IrregularFileError  # a quote inside a cell
            is_delimiter &= ~np.logical_xor.accumulate(is_quote)
        # pandas rejects a line that is longer than the first, so the total proves that none is shorter.
        if np.count_nonzero(is_delimiter) != self.width * (lines.stop - lines.start):
            raise IrregularFileError
        has_initial_space = b" " in content and bool(
            ((characters == ord(" ")) & np.roll(is_delimiter, 1)).any()
        )
        try:
            return pd.read_csv(
                io.BytesIO(content),
                sep=self.separator,
                header=None,
                keep_default_na=False,
                skipinitialspace=has_initial_space,  # it slows the tokenizer by half
                skip_blank_lines=False,
                low_memory=False,
                **options,
            )
        except pd.errors.ParserError, pd.errors.EmptyDataError:
            raise IrregularFileError from None


def _factorize_texts(cells: pd.Series) -> _TextColumn:
    import pandas as pd

    return _TextColumn(*pd.factorize(np.asarray(cells)))


def _find_line_starts(content: bytes) -> Ints:
    """Return the offset of each line, and that of the end of the last line."""
    characters = np.frombuffer(content, np.uint8)
    offsets = map_in_threads(
        lambda block: np.flatnonzero(characters[block] == ord("\n")) + (block.start + 1),
        split_into_blocks(len(content), _BLOCK_BYTES),
    )
    return np.concatenate([[0], *offsets])


@dataclass(frozen=True, eq=False)
class LazyText:
    """A part of a `DelimitedFile`. Indexing it like a 2-D array returns arrays of strings."""

    file: DelimitedFile
    lines: Ints
    columns: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.columns)

    @cached_property
    def _line_index(self) -> Ints | slice:
        """`lines`, as a slice if they are consecutive, which is faster."""
        is_consecutive = len(self.lines) > 0 and (np.diff(self.lines) == 1).all()
        return slice(self.lines[0], self.lines[-1] + 1) if is_consecutive else self.lines

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: Any) -> Array:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        lines = self.lines[rows]
        if isinstance(columns, slice):
            text = self.file.read_rows(lines.reshape(-1))[:, self.columns[columns]]
            return text if lines.ndim else text[0]
        return self.file.read_cells(lines, self.columns[columns])

    def select_cells(self, rows: Array | slice, columns: slice) -> Self:
        """Return a part without reading its strings."""
        return replace(self, lines=self.lines[rows], columns=self.columns[columns])

    def factorize_column(self, column: int) -> tuple[Ints, list[str]]:
        """Return each row's index into the distinct strings, and those in order of appearance."""
        import pandas as pd

        file_codes, file_texts = self.file.read_column(self.columns[column])
        codes, used_codes = pd.factorize(file_codes[self._line_index])
        merged_codes, texts = pd.factorize(file_texts[used_codes])
        return merged_codes.take(codes), texts.tolist()

    def pop_plain_numbers(self, column: int) -> PlainNumbers | None:
        """Return the numbers in `column` for the caller to modify, or None if they are absent or taken."""
        numbers = self.file.numbers.pop(self.columns[column], None)
        return numbers and numbers._replace(values=numbers.values[self._line_index])
