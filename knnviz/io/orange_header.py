"""The header of Orange's tables: a row of names, a row of types and a row of flags."""

import re
from dataclasses import replace

from knnviz.io.cells import Cells, ColumnDeclaration

_CATEGORICAL_TYPES = frozenset({"d", "discrete"})
_TYPES = _CATEGORICAL_TYPES | {"c", "continuous", "s", "string", "text", "t", "time"}
_TARGET_FLAGS = frozenset({"c", "class"})
_METADATA_FLAGS = frozenset({"m", "meta", "i", "ignore", "w", "weight"})


def extract_orange_header(cells: Cells) -> Cells:
    """Convert the first three rows to declarations if they are such a header; else return `cells`."""
    if len(cells.text) <= 3 or cells.declarations:
        return cells
    names, types, flag_cells = ([cell.strip() for cell in row] for row in cells.text[:3].tolist())
    flags = [{flag for flag in _split_items(cell) if "=" not in flag} for cell in flag_cells]
    has_types = not _TYPES.isdisjoint(types) and all(
        cell in _TYPES or len(_split_items(cell)) != 1 for cell in types
    )
    has_flags = set().union(*flags) <= _TARGET_FLAGS | _METADATA_FLAGS
    if not (has_types and has_flags):
        return cells
    declarations = tuple(
        ColumnDeclaration(
            name,
            categories=_parse_categories(type_cell),
            is_target=bool(column_flags & _TARGET_FLAGS),
            is_metadata=bool(column_flags & _METADATA_FLAGS),
        )
        for name, type_cell, column_flags in zip(names, types, flags, strict=True)
    )
    return replace(cells.select_rows(slice(3, None)), declarations=declarations)


def _parse_categories(type_cell: str) -> tuple[str, ...] | None:
    if type_cell in _CATEGORICAL_TYPES:
        return ()
    return items if len(items := _split_items(type_cell)) > 1 else None


def _split_items(cell: str) -> tuple[str, ...]:
    """Split a cell at the spaces that no backslash escapes."""
    return tuple(item.replace("\\ ", " ") for item in re.split(r"(?<!\\) +", cell) if item)
