"""Type inference and number parsing for the columns of a `RawTable`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.io.cells import UNCALCULATED, ColumnDeclaration
from knnviz.io.lazy_text import LazyText
from knnviz.io.number_formats import is_percent_format
from knnviz.io.number_parsing import (
    detect_decimal_marks,
    is_ambiguous_number,
    is_missing_number,
    is_mostly_numeric,
    is_numeral,
    parse_numbers,
    strip_unit_symbol,
)
from knnviz.io.table_detection import RawTable

_MAX_LEVEL_COUNT = 10
_NUMERIC_CODE = re.compile(r"\+\d+|0\d+|\d{16,}")
_PREFIXED_CODE = re.compile(r"(?![OI]\d)[A-Z].*\d")  # O and I may be typos for 0 and 1
_NUMBER_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*( [^\d\s]+|[a-zµ°][^\d\s]*)")
_FRACTIONAL_PART = re.compile(r"[.,](?!\d{3}$)0*[1-9]", re.MULTILINE)


class FileColumn:
    """One column of a table. Its type is inferred from a sample, and all cells are then validated against it.

    `table_columns` lists all columns of the table, including this one.
    """

    def __init__(self, table: RawTable, index: int, table_columns: list[FileColumn]) -> None:
        self.table = table
        self.index = index
        self.table_columns = table_columns
        self.name = table.names[index]
        self.has_name = bool(table.header and table.header[index])
        self.display_name = f"column {self.name!r}" if self.has_name else f"column {index}"
        declarations = table.cells.declarations
        self.declaration = declarations[index] if declarations else ColumnDeclaration()

    def get_texts(self, rows: Array | slice = slice(None)) -> list[str]:
        """Return the stripped cells of `rows`, with "" for those in `na_values`."""
        return self._clean_cells(self.table.cells.text[rows, self.index].tolist())

    def _clean_cells(self, cells: list[str]) -> list[str]:
        cells, na_values = list(map(str.strip, cells)), self.table.options.na_values
        return ["" if cell in na_values else cell for cell in cells] if na_values else cells

    @cached_property
    def factorized(self) -> tuple[Ints, list[str]]:
        """The codes and the texts for which ``texts[codes[row]] == get_texts()[row]``."""
        codes, cells = self.table.cells.factorize_column(self.index)
        return codes, self._clean_cells(cells)

    @cached_property
    def value_counts(self) -> Counter[str]:
        """The row count of each distinct text."""
        codes, texts = self.factorized
        counts: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
            counts[text] = counts.get(text, 0) + count
        return counts

    @cached_property
    def sample(self) -> list[str]:
        """A seeded random sample of the non-empty cells, in row order."""
        return [cell for cell in self.get_texts(self.table.sample_filled_rows(self.index)) if cell]

    @cached_property
    def is_numeric(self) -> bool:
        return is_mostly_numeric(self.sample)

    @cached_property
    def has_mixed_codes(self) -> bool:
        """Whether a mostly numeric column mixes integers and codes, and is not measurements with typos."""
        codes, numbers = list(self.invalid_cells.values()), self.finite_numbers
        if not codes or (numbers % 1).any():
            return False
        unique_count = self.distinct_number_count
        has_many_codes = len(codes) > max(1, len(numbers) / 20) and len(set(codes)) > unique_count / 10
        is_identifier = unique_count > 0.9 * len(numbers) and all(map(_PREFIXED_CODE.fullmatch, codes))
        return has_many_codes or is_identifier

    @cached_property
    def is_categorical(self) -> bool:
        """Whether the cells are categories as a feature. Two declared numeric categories stay numbers."""
        if not self.is_numeric or self.has_mixed_codes:
            return not (self.is_empty or self._has_units)
        return self.declaration.categories is not None and self.distinct_number_count > 2

    @property
    def _has_units(self) -> bool:
        """Whether the cells are measurements such as 39.1 mm, not a few levels such as 1st or 6 months."""
        cells = {cell for cell in self.sample if not is_missing_number(cell)}
        is_continuous = self.has_fractions or len(cells) > _MAX_LEVEL_COUNT
        return is_continuous and 2 * sum(bool(_NUMBER_WITH_UNIT.fullmatch(cell)) for cell in cells) > len(
            cells
        )

    @cached_property
    def has_fractions(self) -> bool:
        """Whether the sample has a non-integer. If so, `is_integer` need not parse the column."""
        return bool(_FRACTIONAL_PART.search("\n".join(self.sample)))

    @cached_property
    def is_integer(self) -> bool:
        """Whether the column has finite numbers, and all are integers."""
        if self.has_fractions:
            return False
        values = self.finite_numbers
        return len(values) > 0 and bool((values == np.floor(values)).all())

    @cached_property
    def is_empty(self) -> bool:
        """Whether all cells are missing values."""
        return all(map(is_missing_number, self.sample)) and all(map(is_missing_number, self.value_counts))

    @cached_property
    def percent_scale(self) -> int | None:
        """The value of 100%: 100 in text, 1 in a workbook cell. None if the column is not percentages."""
        numerals = list(filter(is_numeral, self.sample[:10]))
        if numerals and all("%" in cell for cell in numerals):
            return 100
        if (number_formats := self.table.cells.number_formats) is None:
            return None
        used_formats = set(number_formats[np.isfinite(self.numbers), self.index].tolist())
        return 1 if used_formats and all(map(is_percent_format, used_formats)) else None

    @cached_property
    def uncalculated_rows(self) -> list[int]:
        """The rows with a formula that has no cached result."""
        values = self.table.cells.values
        return [] if values is None else np.flatnonzero(values[:, self.index] == UNCALCULATED).tolist()

    def check_calculated(self) -> None:
        """Raise `InputError` if a formula has no cached result."""
        if self.uncalculated_rows:
            location = self.table.cells.format_location(self.uncalculated_rows[0])
            raise InputError(
                f"{self.display_name} holds a formula with no calculated value in {location}; "
                "the workbook must be recalculated and saved (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in "
                "LibreOffice), or saved as CSV if 0 is correct"
            )

    @cached_property
    def has_numeric_codes(self) -> bool:
        """Whether parsing would lose information from a cell, such as +1, 007 or a 20-digit ID."""
        return any(map(_NUMERIC_CODE.fullmatch, self.value_counts))

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the sample implies."""
        return detect_decimal_marks(strip_unit_symbol(self.sample)) if self.is_numeric else set()

    @cached_property
    def numbers(self) -> Floats:
        """The cells as floats of shape (n_rows,), with NaN for missing and invalid cells."""
        options = self.table.options
        if not options.na_values:
            return self._parsed_numbers
        # Compared numerically, because the sentinel -999 is written as -999.0 in a column of floats.
        sentinels = parse_numbers(list(options.na_values), options.decimal or ".")
        return np.where(np.isin(self._parsed_numbers, sentinels), np.nan, self._parsed_numbers)

    @property
    def finite_numbers(self) -> Floats:
        is_finite = np.isfinite(self.numbers)
        return self.numbers if is_finite.all() else self.numbers[is_finite]

    @cached_property
    def distinct_number_count(self) -> int:
        """The count of distinct values in `finite_numbers`."""
        values = np.sort(self.finite_numbers)
        return int(np.count_nonzero(values[1:] != values[:-1])) + bool(len(values))

    @cached_property
    def _parsed_numbers(self) -> Floats:
        numbers = self._complete_plain_numbers()
        if numbers is None:
            has_few_values = 4 * len(set(self.sample)) < len(self.sample)
            codes, cells = self.factorized if has_few_values else (slice(None), self.get_texts())
            cells = self._strip_units(cells)
            numbers = parse_numbers(cells, self._known_decimal_mark or self._infer_decimal_mark(cells))[codes]
        return np.add(numbers, 0.0, out=numbers)  # -0 is 0, as it is among pandas' integers

    def _complete_plain_numbers(self) -> Floats | None:
        """Parse the cells that pandas has not. Return None if its numbers are absent or may be misread."""
        text, options = self.table.cells.text, self.table.options
        plain = text.pop_plain_numbers(self.index) if isinstance(text, LazyText) else None
        if plain is None or self._has_unit_symbol:
            return None
        rows = np.flatnonzero(~np.isfinite(plain.values))
        cells = self.get_texts(rows)
        decimal = self._known_decimal_mark
        if decimal is None and not self._needs_decimal_mark("".join(cells) + (plain.decimal or "")):
            decimal = "."
        if decimal is None or plain.decimal not in (None, decimal):
            return None
        if options.na_values and np.isin(plain.values, parse_numbers(list(options.na_values), decimal)).any():
            return None
        plain.values[rows] = parse_numbers(cells, decimal)
        return plain.values

    @property
    def _has_unit_symbol(self) -> bool:
        return strip_unit_symbol(self.sample) is not self.sample

    def _strip_units(self, cells: list[str]) -> list[str]:
        return strip_unit_symbol(cells) if self._has_unit_symbol else cells

    @property
    def _known_decimal_mark(self) -> str | None:
        marks = self.decimal_marks
        return self.table.options.decimal or (min(marks) if len(marks) == 1 else None)

    def _needs_decimal_mark(self, characters: str) -> bool:
        return "," in characters or ("." in characters and self.table.cells.separator != ",")

    @cached_property
    def invalid_cells(self) -> dict[int, str]:
        """The cells that are neither a finite number nor a missing value, by row."""
        rows = np.flatnonzero(~np.isfinite(self._parsed_numbers))
        cells = self.get_texts(rows)
        invalid = {cell for cell in set(cells) if not is_missing_number(cell)}
        return {row: cell for row, cell in zip(rows.tolist(), cells, strict=True) if cell in invalid}

    def describe_invalid_cell(self) -> str:
        """Return the column, value and location of the first of `invalid_cells`, for messages."""
        row, cell = next(iter(self.invalid_cells.items()))
        return f"{self.display_name} holds {format_value(cell)} in {self.table.cells.format_location(row)}"

    def get_validated_numbers(self) -> Floats:
        """Return `numbers`, or raise `InputError` for the first invalid cell."""
        self.check_calculated()
        if self.invalid_cells:
            raise InputError(
                f"{self.describe_invalid_cell()}; "
                "each of its cells must be a finite number, or empty or NA if missing"
            )
        return self.numbers

    def _infer_decimal_mark(self, cells: list[str]) -> str:
        """Infer the mark from this column, else from the other columns, else from the separator, or raise."""
        joined, separator = "".join(cells), self.table.cells.separator
        if not self._needs_decimal_mark(joined):
            return "."
        if (ambiguous := next(filter(is_ambiguous_number, cells), None)) is None:
            return "."
        marks = detect_decimal_marks(set(cells)) or collect_decimal_marks(self.table_columns)
        if len(marks) == 1:
            return min(marks)
        if not marks and ("," in joined) == (separator == ";") and not {",", "."} <= set(joined):
            return "," if separator == ";" else "."
        row = self._strip_units(self.get_texts()).index(ambiguous)
        raise InputError(
            t"{format_value(ambiguous)} in {self.table.cells.format_location(row)}, {self.display_name}, "
            t"may have a decimal mark or a thousands separator; "
            t"specify {Parameter('decimal', '.')} or {Parameter('decimal', ',')}",
            parameter="decimal",
        )


def create_columns(table: RawTable) -> list[FileColumn]:
    """Return a `FileColumn` for each column of `table`."""
    columns: list[FileColumn] = []
    columns.extend(FileColumn(table, index, columns) for index in range(len(table.names)))
    return columns


def collect_decimal_marks(columns: list[FileColumn]) -> set[str]:
    """Return the union of the columns' `decimal_marks`."""
    return {mark for column in columns for mark in column.decimal_marks}


def match_percent_scales(
    points: Floats, scales: Sequence[int | None], expected_scales: Sequence[int | None]
) -> Floats:
    """Convert the columns of `points` that have a `percent_scale` in both files to `expected_scales`."""
    ratios = [
        (expected, actual) if expected and actual and expected != actual else (1, 1)
        for expected, actual in zip(expected_scales, scales, strict=True)
    ]
    numerators, denominators = np.array(ratios).T
    return points if (numerators == denominators).all() else points * numerators / denominators


def find_truncated_rows(columns: list[FileColumn]) -> Bools:
    """Return the mask of lines that end before a mostly filled numeric column. Their cells may be shifted."""
    table = columns[0].table
    if table.cells.is_workbook or table.cells.widths.min() == len(table.names):
        return np.zeros(len(table), dtype=bool)
    required_indices = [
        column.index
        for column in columns
        if column.is_numeric and table.is_filled[:, column.index].mean() > 0.5
    ]
    return table.cells.widths <= max(required_indices, default=-1)
