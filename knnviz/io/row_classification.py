"""Rules that decide whether a row near the top of a file is data, by comparing it with later rows."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import pairwise
from statistics import mode

from knnviz.data.column_lookup import normalize_name
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.io.cells import Cells
from knnviz.io.number_parsing import is_missing_number, is_mostly_numeric, is_numeral

LABEL_NAMES = frozenset(["class", "label", "target", "category", "species", "group", "type", "outcome"])
MAX_SCANNED_ROWS = 200

_MAX_SAMPLE_ROWS = 20
_MAX_LOOKAHEAD_CELLS = 50_000


class TableSample:
    """The first rows of a file, and the column types in their second half, which is taken to be data."""

    def __init__(self, cells: Cells, expected_names: Collection[str]) -> None:
        self.cells = cells
        self.expected_names = set(map(normalize_name, expected_names))
        self.text = cells.text[: max(2 * MAX_SCANNED_ROWS, _MAX_LOOKAHEAD_CELLS // cells.text.shape[1])]
        """The scanned rows, and further rows in which to look for their values."""
        texts = enumerate(self.text[:MAX_SCANNED_ROWS].tolist())
        self.rows = {index: Row(self, index, row) for index, row in texts if "".join(row).strip()}
        """The non-empty rows by index."""
        rows = [row for row in self.rows.values() if any(map(is_numeral, row.texts))]
        rows = rows or list(self.rows.values()) or [Row(self, 0, [])]
        self.data_rows = rows[len(rows) // 2 :][-_MAX_SAMPLE_ROWS:]
        self.width = mode(row.width for row in self.data_rows)
        self.filled_count = mode(row.filled_count for row in self.data_rows)
        columns = list(zip(*(row.texts for row in self.data_rows), strict=True))
        self.used_columns = [column for column, texts in enumerate(columns) if any(texts)]
        self.numeric_columns = [column for column, texts in enumerate(columns) if is_mostly_numeric(texts)]


class Row:
    """A non-empty row of a `TableSample`."""

    def __init__(self, sample: TableSample, index: int, texts: list[str]) -> None:
        self.sample = sample
        self.index = index
        self.texts = [text.strip() for text in texts]
        self.width = int(sample.cells.widths[index])
        self.filled_count = sum(map(bool, self.texts))

    @cached_property
    def names(self) -> set[str]:
        return set(map(normalize_name, self.texts))

    @cached_property
    def has_expected_names(self) -> bool:
        return bool(self.sample.expected_names) and self.sample.expected_names <= self.names

    @cached_property
    def numeric_cells(self) -> list[str]:
        """The cells in numeric columns."""
        return [self.texts[column] for column in self.sample.numeric_columns]

    @cached_property
    def numerals(self) -> list[str]:
        return list(filter(is_numeral, self.numeric_cells))

    @cached_property
    def non_numerals(self) -> list[str]:
        """The cells in numeric columns that are neither numerals nor missing values."""
        return [cell for cell in self.numeric_cells if not (is_numeral(cell) or is_missing_number(cell))]

    @cached_property
    def text_columns(self) -> list[int]:
        """The non-numeric columns in which the row is not empty."""
        columns = set(self.sample.used_columns) - set(self.sample.numeric_columns)
        return [column for column in sorted(columns) if self.texts[column]]

    @cached_property
    def has_increasing_integers(self) -> bool:
        return all(map(str.isdecimal, self.numerals)) and all(
            a < b for a, b in pairwise(map(int, self.numerals))
        )

    @cached_property
    def is_data(self) -> bool:
        """The result of the first of `_DATA_ROW_RULES` that applies. By default, a row is data."""
        return next((is_data for applies, is_data in _DATA_ROW_RULES if applies(self)), True)

    def count_values_below(self, column: int) -> Counter[str]:
        texts = self.sample.text[self.index + 1 :, column]
        return Counter(text.strip() for text in texts.tolist())

    def has_repeated_value(self, columns: list[int]) -> bool:
        """Return whether the value in any of `columns` occurs again below this row, as a label does."""
        return any(self.texts[column] in self.count_values_below(column) for column in columns)


def is_text_row(row: Row) -> bool:
    """Detect only text in the numeric columns, such as names or units, or only dashes."""
    if all(row.texts[column] in ("-", "–", "") for column in row.sample.used_columns):
        return True
    if row.numerals or not row.non_numerals:
        return False
    return len(row.non_numerals) > 1 or not row.has_repeated_value(row.text_columns)


def _has_only_categories(row: Row) -> bool:
    """Detect text that recurs below in every column, and not only in copies of the row, as a header may."""
    if row.numerals or row.has_expected_names:
        return False
    texts = row.sample.text
    is_equal = texts[row.index + 1 :] == texts[row.index]
    is_equal = is_equal[:, row.sample.used_columns] & (texts[row.index, row.sample.used_columns] != "")
    return bool(is_equal.any(axis=0).all() and (is_equal.any(axis=1) != is_equal.all(axis=1)).any())


def _has_no_numeric_columns(row: Row) -> bool:
    return not row.sample.numeric_columns


def _has_class_label(row: Row) -> bool:
    """Detect text that is repeated below. A numeric column may hold such text too, as in 1, 2, many."""
    mixed_columns = [column for column in row.sample.numeric_columns if row.texts[column] in row.non_numerals]
    return row.has_repeated_value(row.text_columns + mixed_columns)


def _has_column_names(row: Row) -> bool:
    return not row.numerals or row.has_expected_names or not LABEL_NAMES.isdisjoint(row.names)


def _has_irregular_width(row: Row) -> bool:
    return row.sample.cells.separator == " " and row.filled_count != row.sample.width


def _is_split_title(row: Row) -> bool:
    """Detect a title with a number, which whitespace as the separator splits into cells."""
    return _has_irregular_width(row) and bool(row.non_numerals)


def _has_years_among_names(row: Row) -> bool:
    """Detect a header such as length,2020. One mistyped number among valid ones is data."""
    is_typo = len(row.non_numerals) == 1 and any(map(str.isdigit, row.non_numerals[0]))
    return bool(row.non_numerals) and row.has_increasing_integers and not is_typo


def _is_integer_header(row: Row) -> bool:
    """Detect names such as 0,1,2 in the first row. Raise `InputError` if they may also be data."""
    sample, numerals = row.sample, row.numerals
    if (
        row.index > min(sample.rows)
        or row.non_numerals
        or len(numerals) < 2
        or not row.has_increasing_integers
    ):
        return False
    is_consecutive = int(numerals[-1]) - int(numerals[0]) == len(numerals) - 1
    has_integer_data = any(all(map(str.isdecimal, other.numeric_cells)) for other in sample.data_rows)
    if is_consecutive and not has_integer_data and (row.text_columns or len(numerals) > 2):
        return True
    for column in row.text_columns:
        if min((count for text, count in row.count_values_below(column).items() if text), default=0) > 2:
            raise InputError(
                t"{sample.cells.format_location(row.index)}, with {format_value(row.texts[column])}, "
                t"may be the header or a data row; "
                t"specify {Parameter('header', True)} or {Parameter('header', False)}",
                parameter="header",
            )
    return False


_DATA_ROW_RULES: tuple[tuple[Callable[[Row], bool], bool], ...] = (
    (_has_only_categories, True),
    (_has_no_numeric_columns, False),
    (is_text_row, False),
    (_has_class_label, True),
    (_has_column_names, False),
    (_is_split_title, False),
    (_has_irregular_width, True),
    (_has_years_among_names, False),
    (_is_integer_header, False),
)
"""In order of precedence: a condition, and whether a row that meets it is data."""
