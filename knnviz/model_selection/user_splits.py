"""The splits that a user specifies, by a scikit-learn splitter or as pairs of row indices."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from knnviz._typing import Ints
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value


def is_splitter(cv: Any) -> bool:
    """Return whether `cv` is a scikit-learn splitter, or an iterable of (training, validation) rows."""
    return not isinstance(cv, str | bytes) and (hasattr(cv, "split") or isinstance(cv, Iterable))


def create_index_pairs(splitter: Any, data: Dataset, groups: Any) -> list[tuple[Ints, Ints]]:
    """Return the training and the validation rows of each split, as indices into `data`.

    `groups`, a list of splits and ``PredefinedSplit`` refer to the rows of the input table, of which `data`
    lacks those with missing values.
    """
    name = type(splitter).__name__
    try:
        if hasattr(splitter, "split") and not hasattr(splitter, "test_fold"):
            groups = None if groups is None else np.asarray(groups)[data.rows]
            pairs = splitter.split(data.points, data.target, groups)
            index_pairs = [(np.asarray(train), np.asarray(validation)) for train, validation in pairs]
        else:
            pairs = splitter.split() if hasattr(splitter, "split") else splitter
            index_pairs = _convert_input_rows(pairs, data)
    except (TypeError, ValueError, IndexError) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            t"{Parameter('cv')}{format_value(splitter)} cannot split these rows: {reason}", parameter="cv"
        ) from error
    if not index_pairs or not all(len(rows) for pair in index_pairs for rows in pair):
        raise InputError(
            t"{Parameter('cv')}{name} returned an empty split; each needs training and validation rows",
            parameter="cv",
        )
    return index_pairs


def _convert_input_rows(pairs: Iterable[tuple[Any, Any]], data: Dataset) -> list[tuple[Ints, Ints]]:
    """Convert indices or masks of the input table's rows to indices into `data`, without dropped rows."""
    index_by_row = np.full(data.input_row_count, -1)
    index_by_row[data.rows] = np.arange(len(data))

    def convert_rows(rows: Any) -> Ints:
        indices = index_by_row[np.asarray(rows)] if len(rows) else index_by_row[:0]
        return indices[indices >= 0]

    return [(convert_rows(train), convert_rows(validation)) for train, validation in pairs]
