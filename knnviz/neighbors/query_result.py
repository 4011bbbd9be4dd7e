"""The details of one prediction: the neighbors, their weights, and the tie-breaks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Floats, Ints, Matrix
from knnviz.data.row_order import rank_points
from knnviz.neighbors.metric_transform import MetricTransform
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.voting import VoteResult

RUNNER_UP_COUNT = 3
"""The number of non-neighbors that follow the neighbors in a table."""


@dataclass(frozen=True)
class TieBreak:
    """The first difference between the sorted distances of the winner and of a class with as many votes."""

    other_class: int
    depth: int | None
    """0 if their nearest distances differ, 1 if their second nearest do, and so on; None if none differ."""
    winner_distance: float = np.nan
    other_distance: float = np.nan
    """Infinite if `other_class` has no point at that depth."""


@dataclass(frozen=True, eq=False)
class QueryResult:
    """The vote on one query. The arrays have one entry per training row, sorted by ascending distance."""

    model: KNNModel
    query: Matrix
    """(1, features)."""
    excluded_row: int | None
    rows: Ints
    """Indices into `model.data`, without `excluded_row`."""
    distance: Floats
    """Distances that are equal within the tolerance of the vote are exactly equal here."""
    rank: Ints
    """1-based. Rows at equal distance have equal rank."""
    membership: Floats
    """1 for a neighbor, 0 for any other row, and a fraction for rows tied at the k-th distance."""
    weight: Floats
    vote: VoteResult

    @classmethod
    def from_query(cls, model: KNNModel, query: Matrix, excluded_row: int | None = None) -> Self:
        """Compute the vote on `query`. `excluded_row` affects neither the vote nor the fitted metric."""
        if excluded_row is not None and (model.params.scale or model.params.fits_covariance):
            other_rows = model.data.take_rows(np.arange(len(model.data)) != excluded_row)
            model = KNNModel(model.data, model.params, MetricTransform.from_dataset(other_rows, model.params))
        details = model.get_vote_details(query, excluded_row)
        rows = np.argsort(details.distance)[: len(model.data) - (excluded_row is not None)]  # NaN sorts last
        distance, tolerance = details.distance[rows], details.tolerance[rows]
        distance[distance <= tolerance] = 0
        # Out, tied or in. The fractions of tied rows differ by rounding, so they are not compared.
        status = np.digitize(details.membership[rows], [0, np.nextafter(1, 0)], right=True)
        starts_rank = (np.diff(distance) > tolerance[:-1]) | (np.diff(status) != 0)
        ranks = np.maximum.accumulate(np.r_[0, starts_rank * np.arange(1, len(rows))])
        _sort_tied_rows(model, rows, ranks, int(np.count_nonzero(details.membership)) + RUNNER_UP_COUNT)
        membership, weight = details.membership[rows], details.weight[rows]
        return cls(
            model, query, excluded_row, rows, distance[ranks], ranks + 1, membership, weight, details.vote
        )

    @cached_property
    def neighbor_count(self) -> int:
        """k, or more if rows are tied at the k-th distance."""
        return int(np.count_nonzero(self.membership))

    @property
    def tied_count(self) -> int:
        """The number of rows at the k-th distance that have a fractional membership."""
        return self.neighbor_count - int(np.count_nonzero(self.membership == 1))

    @property
    def radius(self) -> float:
        """The k-th distance."""
        return float(self.distance[self.neighbor_count - 1])

    @property
    def point(self) -> Floats:
        """The query as a dense vector, (features,)."""
        return _to_dense(self.query)[0]

    def get_points(self, indices: Ints | list[int], features: Ints | slice = slice(None)) -> Floats:
        """Return the training points at ``rows[indices]`` as a dense array: (indices, features)."""
        return _to_dense(self.model.data.points[self.rows[indices]][:, features])

    @cached_property
    def target(self) -> Array:
        return self.model.data.target[self.rows]

    @property
    def winner(self) -> Any:
        """The predicted class code, or the predicted value for regression."""
        return self.vote.winner[0]

    @cached_property
    def votes(self) -> Floats:
        """The sum of `weight` for each class, (classes,)."""
        if self.model.params.weights == "uniform":
            return self.vote.totals[:, 0]
        return self.vote.vote_fractions[0] * self.weight.sum()

    @cached_property
    def class_ranking(self) -> Ints:
        """The class codes: the winner, the classes tied with it, then the others by descending votes."""
        is_loser = np.arange(len(self.votes)) != self.winner
        return np.lexsort((np.where(self.vote.is_leading[:, 0], -np.inf, -self.votes), is_loser))

    @property
    def leading_classes(self) -> Ints:
        """The codes of the classes with the most votes, the winner first."""
        return self.class_ranking[: np.count_nonzero(self.vote.is_leading)]

    def get_tie_breaks(self) -> list[TieBreak]:
        """Compare the distances of the winner with those of each other leading class."""
        return [self._compute_tie_break(int(code)) for code in self.leading_classes[1:]]

    def _compute_tie_break(self, other_class: int) -> TieBreak:
        winner_distances = np.r_[self.distance[self.target == self.winner], np.inf]
        other_distances = np.r_[self.distance[self.target == other_class], np.inf]
        length = min(len(winner_distances), len(other_distances))
        depths = np.flatnonzero(winner_distances[:length] != other_distances[:length])
        if not len(depths):
            return TieBreak(other_class, None)
        depth = int(depths[0])
        return TieBreak(other_class, depth, float(winner_distances[depth]), float(other_distances[depth]))


def _sort_tied_rows(model: KNNModel, rows: Ints, ranks: Ints, listed_count: int) -> None:
    """Sort `rows` of equal rank by content, in place, for the 0-based `ranks` below `listed_count`."""
    end = int(np.searchsorted(ranks, listed_count))
    if np.diff(ranks[:end]).all():
        return
    head, target = rows[:end], model.data.target
    # The sum of the ranks of its rows identifies a class independently of its label.
    class_keys = target[head] if model.classes is None else np.bincount(target[rows], ranks)[target[head]]
    rows[:end] = head[np.lexsort((head, class_keys, rank_points(model.data.points[head]), ranks[:end]))]


def _to_dense(rows: Matrix) -> Floats:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()
