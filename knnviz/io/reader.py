"""The public function `read_table`."""

from collections.abc import Collection
from functools import reduce
from typing import TYPE_CHECKING, Literal

from knnviz.data.column_lookup import Column, Columns
from knnviz.data.conversion import describe_dropped_rows
from knnviz.errors import Message, emit_warning
from knnviz.io.loader import LoadedData, load_file
from knnviz.io.raw_reader import FileSource
from knnviz.io.read_options import ReadOptions
from knnviz.signatures import public_function

if TYPE_CHECKING:
    import pandas as pd


@public_function(ReadOptions)
def read_table(
    source: FileSource,
    *,
    target: Column | None = None,
    features: Columns | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    na_values: str | Collection[str] | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read features and labels from CSV, TSV, other text, ARFF, or an .xlsx, .xls or .ods workbook.

    The encoding, separator, decimal mark and header are detected from the content. A single warning lists
    the rows and columns that were excluded, and the ambiguities that were resolved heuristically.

    Parameters
    ----------
    source : path, "-" or open file
        The file to read. "-" is standard input.
    target : str or int, optional
        The column of labels or values, by name or 0-based position; -1 is the last. By default, the only
        column that looks like a class label, or among several the one that is marked, conventionally
        named, or last in a file without a header.
    features : sequence of str or int, optional
        The feature columns, by name or 0-based position. By default, all other numeric columns, except row
        numbers, IDs, recodings of the target and columns that are missing in most rows. A text column is used
        only if it is named here.

    Returns
    -------
    X : pandas.DataFrame
        The features of the complete rows: floats, and categoricals or booleans for text columns.
    y : pandas.Series
        Their labels or values.

    Examples
    --------
    >>> import io
    >>> X, y = read_table(io.StringIO("length;width;kind\\n1,5;2,25;pen\\n3,5;0,5;pencil\\n"))
    >>> X["length"].tolist(), y.tolist()
    ([1.5, 3.5], ['pen', 'pencil'])
    """
    options = ReadOptions.from_arguments(locals())
    import pandas as pd

    loaded = load_file(source, target, features, regression=None, options=options)
    _emit_load_warning(loaded)
    points, target_values, classes = loaded.data.points, loaded.data.target, loaded.data.classes
    points.flags.writeable = target_values.flags.writeable = True  # the caller becomes their only owner
    X = pd.DataFrame(points, columns=list(map(str, loaded.feature_names)), copy=False)
    for index, categories in loaded.data.feature_categories.items():
        codes = points[:, index].astype(int)
        is_boolean = categories == (False, True)
        X.isetitem(index, codes.astype(bool) if is_boolean else pd.Categorical.from_codes(codes, categories))
    # pandas infers the dtype from the classes, which is faster than from every row.
    labels = target_values if classes is None else pd.Series(classes).array.take(target_values)
    return X, pd.Series(labels, name=loaded.data.target_name, copy=False)


def _emit_load_warning(loaded: LoadedData) -> None:
    """Emit one warning for the dropped rows, the excluded columns and the notes, if there are any."""
    notes: list[str] = []
    if loaded.dropped_row_count:
        notes.append(describe_dropped_rows(loaded.row_count, loaded.row_count + loaded.dropped_row_count))
    notes += [f"left out column {name!r} ({reason})" for name, reason in loaded.excluded_columns.items()]
    notes += loaded.notes
    if notes:  # not `str.join`, which would discard the `Parameter` parts
        emit_warning(reduce(lambda message, note: Message(t"{message}; {note}"), notes))
