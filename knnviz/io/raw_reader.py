"""Reading `Cells` from a path, standard input or a file object."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from knnviz.atomic_write import PathLike
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.io.cells import Cells
from knnviz.io.orange_header import extract_orange_header
from knnviz.io.read_options import ReadOptions
from knnviz.io.text_reader import read_text_cells
from knnviz.io.workbook_reader import WORKBOOK_SIGNATURES, read_workbook_cells
from knnviz.limits import FILE_BYTES

type FileSource = PathLike | IO[Any]

_CHUNK_SIZE = 1 << 22


def read_cells(file: FileSource, options: ReadOptions) -> Cells:
    """Read a workbook or a text file. The content determines the format, since standard input has no name."""
    content = _read_content(file)
    if isinstance(content, str):
        content, options = content.encode(errors="replace"), replace(options, encoding="utf-8-sig")
    if content.startswith(WORKBOOK_SIGNATURES):
        return extract_orange_header(read_workbook_cells(content, options.sheet))
    if options.sheet is not None:
        raise InputError(
            t"{Parameter('sheet', options.sheet)} does not apply: only a workbook has sheets",
            parameter="sheet",
        )
    return extract_orange_header(read_text_cells(content, options))


def _read_content(file: FileSource) -> bytes | str:
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "read"):
            raise InputError(
                f"the source must be a path, '-' or an open file; got {format_value(file)}",
                parameter="source",
            )
        return _read_stream(file)
    if file == "-":
        return _read_stream(getattr(sys.stdin, "buffer", sys.stdin))
    try:
        with Path(file).expanduser().open("rb") as stream:
            FILE_BYTES.check_count(size := os.fstat(stream.fileno()).st_size)
            return stream.read() if size else _read_stream(stream)  # a named pipe has no size
    except OSError as error:
        raise InputError(f"cannot read {str(file)!r}: {str(error.strerror).lower()}") from None


def _read_stream(stream: IO[Any]) -> bytes | str:
    """Read in chunks, to enforce the size limit on pipes, whose length is unknown."""
    chunks, size = [], 0
    try:
        while chunk := stream.read(_CHUNK_SIZE):
            chunks.append(chunk)
            size += len(chunk)
            FILE_BYTES.check_count(size)
    except UnicodeDecodeError as error:
        raise InputError(f"the open file is not {error.encoding} text; open it in binary mode") from None
    return chunk.join(chunks)  # the last chunk is "" or b""
