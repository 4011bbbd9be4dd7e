"""Text files: chardet detects the encoding, CleverCSV detects the separator, and `csv` parses."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knnviz.errors import InputError, Parameter
from knnviz.io.arff_reader import is_arff, read_arff_cells
from knnviz.io.cells import Cells, collect_cells, create_lazy_cells, pad_rows
from knnviz.io.lazy_text import DelimitedFile, IrregularFileError
from knnviz.io.number_parsing import is_numeral
from knnviz.io.read_options import ReadOptions
from knnviz.limits import TABLE_CELLS

_UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS_ENCODINGS = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)), "gb18030", "big5")
_SEPARATORS = [",", ";", "\t", "|", " "]
_MIN_LAZY_BYTES = 3_000_000  # for a smaller file, importing pandas takes longer than it saves
_MAX_SAMPLE_LINES = 100
_MAX_SAMPLE_CHARACTERS = 20_000


def read_text_cells(content: bytes, options: ReadOptions) -> Cells:
    """Decode delimited text or ARFF, and split it into cells."""
    encoding = options.encoding or _detect_encoding(content)
    try:
        if is_arff(_open_text(content, encoding)):
            cells = read_arff_cells(_open_text(content, encoding))
        else:
            cells = _read_delimited_cells(content, encoding, options.separator)
    except UnicodeError, LookupError:
        raise InputError(
            t"the file is not {encoding} text; specify its encoding, as in {Parameter('encoding', 'cp1252')}",
            parameter="encoding",
        ) from None
    if not options.encoding and encoding.lower() not in _UNICODE_ENCODINGS:
        note = f"read the text as {encoding}; if letters look wrong, give the encoding or save as UTF-8"
        cells = replace(cells, notes=(note,))
    return cells


def _read_delimited_cells(content: bytes, encoding: str, separator: str | None) -> Cells:
    separator = separator or _detect_separator(_open_text(content, encoding))
    if len(content) > TABLE_CELLS.maximum:
        separator_count = 0 if separator == " " else content.count(separator.encode())
        TABLE_CELLS.check_count(content.count(b"\n") + separator_count)
    cells = _parse_lazily(content, encoding, separator) or _parse_cells(content, encoding, separator)
    return _remove_alignment_tabs(cells) if separator == "\t" else cells


def _detect_encoding(content: bytes) -> str:
    import chardet

    candidates = _UNICODE_ENCODINGS + _WINDOWS_ENCODINGS
    max_bytes = _MAX_SAMPLE_CHARACTERS if content.isascii() else len(content) + 1
    encoding = chardet.detect(content, max_bytes=max_bytes, include_encodings=candidates)["encoding"]
    if encoding is None:
        raise InputError("the file is neither text nor a workbook; save it as CSV or .xlsx")
    return encoding


def _open_text(content: bytes, encoding: str) -> io.TextIOWrapper:
    """Return a text stream that is positioned after the byte-order mark, if there is one."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def _detect_separator(lines: Iterable[str]) -> str:
    sample: list[str] = []
    for line in filter(str.strip, lines):
        # CleverCSV rejects the NULs that pad some exports, and would split "1" , "2" at its spaces.
        sample.append(re.sub(r'" +([,;|]) +"', r'"\1"', line.strip(" \n").replace("\0", "")))
        if len(sample) == _MAX_SAMPLE_LINES:
            break
        if len(sample) > 5 and sum(map(len, sample)) > _MAX_SAMPLE_CHARACTERS:
            break
    if separator := _find_only_separator(sample):
        return separator
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=_SEPARATORS) if sample else None
    if (dialect is None or dialect.delimiter == "\t") and _has_mixed_whitespace(sample):
        return " "
    if sample and dialect is None:
        raise InputError(
            t"cannot detect the column separator; specify it, as in {Parameter('separator', ';')}",
            parameter="separator",
        )
    # A single column has no delimiter, so any character that it does not contain is valid.
    return (dialect and dialect.delimiter) or "\t"


def _find_only_separator(lines: list[str]) -> str | None:
    """Return the only candidate that is in every line, if it splits them evenly.

    This saves the import of CleverCSV, which is a sixth of a short command's time.
    """
    candidates = [separator for separator in _SEPARATORS if all(separator in line for line in lines)]
    if len(candidates) != 1 or (separator := candidates[0]).isspace():
        return None
    widths = {line.count(separator) for line in map(partial(re.sub, r'"[^"]*"', ""), lines)}
    return separator if len(widths) == 1 and widths != {0} else None


def _has_mixed_whitespace(lines: list[str]) -> bool:
    """Return whether runs of whitespace split the lines evenly, while tabs do not or leave numbers joined."""
    if len({len(re.findall(r'"[^"]*"|[^ \t]+', line)) for line in lines}) != 1:
        return False
    rows = [line.split("\t") for line in lines]
    return len(set(map(len, rows))) > 1 or any(
        sum(map(is_numeral, cell.split())) > 1 and not is_numeral(cell.strip()) for cell in rows[-1]
    )


def _parse_lazily(content: bytes, encoding: str, separator: str) -> Cells | None:
    """Return the result of `_parse_cells` for a large, regular file, or else None."""
    if len(content) < _MIN_LAZY_BYTES or separator == " " or separator not in _SEPARATORS:
        return None
    if encoding != "ascii" or b"\r" in content or not content.isascii():
        content = _open_text(content, encoding).read().encode()
        if "\ufeff".encode() in content:  # pandas would remove it from the first cell that it reads
            return None
    if b"\0" not in content:
        with suppress(IrregularFileError, csv.Error):
            content = content if content.endswith(b"\n") else content + b"\n"
            cells = create_lazy_cells(DelimitedFile(content, separator))
            return cells if cells.is_filled.any() else None
    return None


def _parse_cells(content: bytes, encoding: str, separator: str) -> Cells:
    with suppress(csv.Error):  # the strict pass below raises it again, with a line number
        reader = _create_reader(_open_text(content, encoding), separator, strict=False)
        cells = collect_cells(reader, separator)
        if reader.line_num == len(cells.line_numbers):
            return cells
    # A cell spans several lines. An unclosed quote has that effect too and merges rows, so parse strictly.
    reader = _create_reader(_open_text(content, encoding), separator, strict=True)
    end_lines = [0]
    try:
        for _ in reader:
            end_lines.append(reader.line_num)
    except csv.Error:
        line_number = end_lines[-1] + 1
        raise InputError(
            f'line {line_number} has a quote (") that is not closed where its cell ends'
        ) from None
    return replace(cells, line_numbers=np.array(end_lines[1:]))


def _create_reader(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _remove_alignment_tabs(cells: Cells) -> Cells:
    """Drop the empty cells if the rows differ in width but have equal counts of non-empty cells."""
    if len(np.unique(cells.widths[cells.widths > 0])) == 1:
        return cells
    widths = cells.is_filled.sum(axis=1)
    if len(np.unique(widths[widths > 0])) > 1:
        return cells
    return cells.replace_text(pad_rows(cells.text[:][cells.is_filled], widths), widths)
