"""Predictions for several targets of the same rows, from one neighbor search."""

from collections.abc import Iterator, Sequence

import numpy as np

from knnviz._typing import Floats, Ints, Matrix
from knnviz.data.dataset import Dataset
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.voting import VoteResult

TIE_MARGIN = 1e-9
"""Vote fractions this close may be tied, so `compute_votes` decides them."""


def predict_output_values(
    model: KNNModel, outputs: Sequence[Dataset], queries: Matrix, excluded_rows: Ints | None
) -> Floats:
    """Return the weighted mean target of each of `outputs`, which have the rows of `model`."""
    targets = np.column_stack([output.target for output in outputs])
    return model.compute_row_weights(queries, excluded_rows) @ targets


def compute_output_votes(
    model: KNNModel, outputs: Sequence[Dataset], queries: Matrix, excluded_rows: Ints | None
) -> Iterator[VoteResult]:
    """Yield the vote for each of `outputs`, which have the rows of `model`."""
    if len(outputs) == 1:
        yield model.compute_votes(queries, excluded_rows)
        return
    weights = model.compute_row_weights(queries, excluded_rows).tocoo()
    query_count = weights.shape[0]
    for output in outputs:
        totals = np.zeros((len(output.class_keys), query_count))
        np.add.at(totals, (output.target[weights.col], weights.row), weights.data)
        is_leading = totals >= totals.max(axis=0) - TIE_MARGIN
        vote = VoteResult(totals.argmax(axis=0), totals, is_leading, np.ones(query_count, bool))
        if len(tied := np.flatnonzero(vote.tied)):
            output_model = KNNModel(output, model.params, model.metric_transform)
            exact = output_model.compute_votes(
                queries[tied], None if excluded_rows is None else excluded_rows[tied]
            )
            vote.winner[tied], totals[:, tied] = exact.winner, exact.totals
            is_leading[:, tied] = exact.is_leading
        yield vote
