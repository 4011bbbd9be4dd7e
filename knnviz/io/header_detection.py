"""Selecting a table's header among the rows above its data."""

from knnviz.io.number_parsing import is_missing_number
from knnviz.io.row_classification import MAX_SCANNED_ROWS, Row, TableSample, is_text_row


def find_header(sample: TableSample, has_header: bool | None) -> tuple[int | None, int]:
    """Return the index of the header, or None, and the index of the first data row."""
    rows = list(sample.rows.values())
    full_rows = [row for row in rows if row.filled_count >= sample.filled_count]
    if has_header is False:
        return None, next((row.index for row in rows if row in full_rows or row.is_data), 0)
    # The first data row without empty cells. Incomplete data rows may precede it.
    data_rows = (row for row in full_rows[bool(has_header) :] if row.is_data)
    data_index = next((row.index for row in data_rows), len(sample.cells.text))
    leading_rows = [row for row in rows if row.index < data_index]
    candidates = [
        row for row in leading_rows if _has_header_width(row, data_index) and (has_header or not row.is_data)
    ]
    if not candidates:
        starts = (row.index for row in leading_rows if row.is_data and _is_contiguous(row, data_index))
        return None, next(starts, data_index)
    header = max(candidates, key=lambda row: _score_header(row, data_index))
    if not sample.numeric_columns:
        return header.index, header.index + 1
    starts = (row.index for row in leading_rows if row.index > header.index and not is_text_row(row))
    return header.index, next(starts, data_index)


def find_header_keeping_rows(sample: TableSample, has_header: bool | None) -> tuple[int | None, int]:
    """Like `find_header`, but a row without valid numbers is data too, unless it precedes the header."""
    header_index, start = find_header(sample, has_header)
    if header_index is not None:
        if has_header or not _is_placeholder_row(sample.rows[header_index]):
            return header_index, header_index + 1
        start = header_index
    while (row := sample.rows.get(start - 1)) and row.width == sample.width:
        start -= 1
    return None, start


def _has_header_width(row: Row, data_index: int) -> bool:
    """Return whether a row has about as many non-empty cells as a data row. A title has fewer."""
    sample = row.sample
    if sample.cells.separator == " ":
        return sample.width - 1 <= row.filled_count - (row.texts[0] == "#") <= sample.width
    if row.filled_count >= sample.filled_count:
        return True
    is_last = not any(row.index < other < data_index for other in sample.rows)
    is_adjacent = (is_last and row.width >= sample.width) or _is_contiguous(row, data_index)
    return row.filled_count > max(1, sample.filled_count / 2) and is_adjacent


def _score_header(row: Row, data_index: int) -> tuple[bool, int, bool, int]:
    """Return a sort key. A header has more distinct names than a row of column groups or units."""
    names = {row.texts[column] for column in row.sample.used_columns} - {""}
    width_error = abs(row.filled_count - len(row.sample.used_columns))
    return row.has_expected_names, len(names), _is_contiguous(row, data_index), -width_error


def _is_contiguous(row: Row, stop: int) -> bool:
    """Return whether no scanned row between `row` and the index `stop` is empty."""
    return all(index in row.sample.rows for index in range(row.index, min(stop, MAX_SCANNED_ROWS)))


def _is_placeholder_row(row: Row) -> bool:
    """Return whether the numeric columns contain placeholders, as in zed,unknown,unknown, not names."""
    if not row.sample.numeric_columns or row.sample.expected_names & row.names:
        return False
    has_missing = any(map(is_missing_number, filter(None, row.numeric_cells)))
    has_duplicates = len(set(row.non_numerals)) < len(row.non_numerals)
    return has_missing or bool(row.numerals) == bool(row.non_numerals) or has_duplicates
