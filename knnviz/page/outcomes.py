"""The tallies and verdicts of many queries, each distinct one stored once."""

from enum import IntEnum
from typing import Any

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.formatting import format_number, join_lines
from knnviz.i18n import localize_number, translate, translate_plural
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.voting import VoteResult
from knnviz.page.content import LookupTable
from knnviz.page.lattice import Neighborhoods


class VoteTie(IntEnum):
    NONE = 0
    NEAREST_POINT_DIFFERS = 1
    NEAREST_POINT_EQUAL = 2


class OutcomeTable:
    """The outcomes of all queries, models and values of k.

    An outcome is (neighbors beyond k, tied neighbors, headline, details, winner, tally). The headline and
    the details are indices into `texts`. The tally has (class code, index into `texts`, percentage) for each
    class with votes. For regression the winner is the predicted value, if `stores_values`.
    """

    def __init__(self, class_names: tuple[str, ...], *, stores_values: bool) -> None:
        self._class_names, self._stores_values = class_names, stores_values
        self.outcomes: LookupTable[tuple[Any, ...]] = LookupTable()
        self.texts: LookupTable[str] = LookupTable()

    def add_outcomes(
        self, model: KNNModel, queries: Floats, neighborhoods: Neighborhoods, k_index: int
    ) -> Ints:
        """Return the index in `outcomes` of each of `queries`, for the k of `model`."""
        vote, batch, is_weighted = model.compute_votes(queries), neighborhoods.batch, _is_weighted(model)
        has_zero_distance = (batch.distance[0] <= batch.rounding_error) & (model.params.weights == "distance")
        counts = [neighborhoods.counts[k_index] - model.params.k, neighborhoods.tied_counts[k_index]]
        amounts = np.rint(100 * vote.vote_fractions) if is_weighted else vote.totals.T.round(9)
        records = np.column_stack(
            [*counts, has_zero_distance, _classify_vote_ties(vote, neighborhoods), vote.winner, amounts]
        )
        distinct_records, inverse = np.unique(records, axis=0, return_inverse=True)
        details: dict[tuple[int, ...], int] = {}
        labels: dict[float, int] = {}
        indices = []
        for record in distinct_records.tolist():
            key, winner = tuple(map(int, record[:4])), record[4]
            if key not in details:
                details[key] = self.texts[" ".join(_describe_vote(model, *key))]
            tally = []
            for code, amount in enumerate(record[5:] if self._class_names else ()):
                if amount:
                    if amount not in labels:
                        labels[amount] = self.texts[_format_amount(amount, is_weighted)]
                    tally += [
                        code,
                        labels[amount],
                        round(amount if is_weighted else 100 * amount / model.params.k),
                    ]
            headline = self.texts[self._describe_prediction(winner)]
            stored_winner = int(winner) if self._class_names else winner if self._stores_values else 0
            indices.append(self.outcomes[*key[:2], headline, details[key], stored_winner, *tally])
        return np.array(indices)[inverse]

    def _describe_prediction(self, winner: float) -> str:
        if self._class_names:
            class_name = join_lines(self._class_names[int(winner)])
            return translate(t"The query is classified as {class_name}.")
        value = localize_number(format_number(winner))
        return translate(t"The prediction is {value}.")


def _is_weighted(model: KNNModel) -> bool:
    return model.params.weights != "uniform"


def _format_amount(amount: float, is_weighted: bool) -> str:
    return localize_number(f"{amount:.0f}%" if is_weighted else format_number(amount))


def _classify_vote_ties(vote: VoteResult, neighborhoods: Neighborhoods) -> Ints:
    """Return the `VoteTie` of each query."""
    ties, tied = np.zeros(len(vote.winner), int), np.flatnonzero(vote.tied)
    if len(tied):
        batch = neighborhoods.batch.take_queries(tied)
        is_winner, is_leading = batch.target == vote.winner[tied], vote.is_leading[batch.target, tied]
        winner_distance = np.where(is_winner, batch.distance, np.inf).min(axis=0)
        other_distance = np.where(is_leading & ~is_winner, batch.distance, np.inf).min(axis=0)
        is_equal = other_distance <= winner_distance + batch.get_tolerance(winner_distance)
        ties[tied] = np.where(is_equal, VoteTie.NEAREST_POINT_EQUAL, VoteTie.NEAREST_POINT_DIFFERS)
    return ties


def _describe_vote(
    model: KNNModel, extra_count: int, tied_count: int, has_zero_distance: int, vote_tie: int
) -> list[str]:
    """Return the sentences on how the neighbors vote, and on how ties were resolved."""
    sentences = [_describe_method(model)]
    if has_zero_distance:
        sentences.append(translate("Rows at distance 0 take the whole vote."))
    elif tied_count:
        fraction = f"{tied_count - extra_count}/{tied_count}"
        sentences.append(
            translate_plural(
                t"{tied_count:,} row ties at the k-th distance, so it counts as {fraction} of a neighbour.",
                t"{tied_count:,} rows tie at the k-th distance, so each counts as {fraction} of a neighbour.",
                tied_count,
            )
        )
    return [*sentences, _describe_vote_tie(model.params.ties, vote_tie)] if vote_tie else sentences


def _describe_method(model: KNNModel) -> str:
    k = model.params.k
    if k == 1:
        return translate("The nearest neighbour decides.")
    if model.classes is None and _is_weighted(model):
        return translate_plural(
            t"It is the weighted mean of {k:,} neighbour.", t"It is the weighted mean of {k:,} neighbours.", k
        )
    if model.classes is None:
        return translate_plural(
            t"It is the mean of {k:,} neighbour.", t"It is the mean of {k:,} neighbours.", k
        )
    if _is_weighted(model):
        return translate_plural(
            t"{k:,} neighbour casts a weighted vote.", t"{k:,} neighbours cast weighted votes.", k
        )
    return translate_plural(t"{k:,} neighbour votes.", t"{k:,} neighbours vote.", k)


def _describe_vote_tie(rule: str, vote_tie: int) -> str:
    if rule == "first":
        return translate("The vote is tied, so the first label in sorted order wins.")
    if rule == "last":
        return translate("The vote is tied, so the last label in sorted order wins.")
    if vote_tie == VoteTie.NEAREST_POINT_DIFFERS:
        return translate("The vote is tied, so the class with the nearest point wins.")
    return translate(
        "The vote is tied, and so are the nearest points: the next nearest decide, or else the sorted order."
    )
