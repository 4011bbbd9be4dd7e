"""The sentences that describe one prediction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from knnviz._typing import Array, Ints
from knnviz.data.schema import get_schema
from knnviz.formatting import (
    MAX_LISTED_ITEMS,
    format_coordinates,
    format_number,
    format_numbers,
    join_items,
    join_parts,
)
from knnviz.i18n import localize_number, mark_translatable, translate, translate_plural
from knnviz.neighbors.kernels import MAX_BANDWIDTHS
from knnviz.neighbors.query_result import QueryResult, TieBreak

MAX_PRINTED_COORDINATES = 4
ORDINALS = (
    mark_translatable("second-nearest"),
    mark_translatable("third-nearest"),
    mark_translatable("fourth-nearest"),
    mark_translatable("fifth-nearest"),
    mark_translatable("next", context="point in order of distance"),
)
_NUMBER_PATTERN = re.compile(r"[-+]?[\d.]+")


class StepText(NamedTuple):
    """The text of one step of the algorithm."""

    title: str
    sentence: str


@dataclass(frozen=True)
class ExplanationText:
    """Formats a `QueryResult` as sentences in the active language."""

    query_result: QueryResult

    @property
    def subject(self) -> str:
        """The noun phrase for the query: "row 70", "the query (3, 7)" or "the query"."""
        query_result, data = self.query_result, self.query_result.model.data
        if query_result.excluded_row is not None:
            row = data.rows[query_result.excluded_row]
            return translate(t"row {row}")
        if data.n_features > MAX_PRINTED_COORDINATES:
            return translate("the query")
        coordinates = format_coordinates(
            column.format_code(value) if column.categories else _format_coordinate(value)
            for column, value in zip(get_schema(data).columns, query_result.point, strict=True)
        )
        return translate(t"the query {coordinates}")

    @property
    def headline(self) -> str:
        """The prediction, as in "The query (3, 7) is classified as GOOD"."""
        subject, label = self.subject, self._format_label(self.query_result.winner)
        if self._is_regression:
            text = translate(t"{subject} is predicted to be {label}")
        else:
            text = translate(t"{subject} is classified as {label}")
        return text[0].upper() + text[1:]  # `capitalize` would lowercase the names in it

    @property
    def summary(self) -> str:
        """The sentence above the table: `headline` and the model's parameters."""
        headline, model = self.headline, self.query_result.model.params.description
        return translate(t"{headline} ({model}).")

    @property
    def prediction_text(self) -> str:
        return self._format_target(self.query_result.winner)

    @property
    def exclusion_sentences(self) -> list[str]:
        """If the query is a training row, the sentence that it is excluded from the vote; else empty."""
        row, data = self.query_result.excluded_row, self.query_result.model.data
        if row is None:
            return []
        row, label = data.rows[row], self._format_label(data.target[row])
        if self._is_regression:
            return [translate(t"Row {row} is left out of its own neighbours; its true value is {label}.")]
        return [translate(t"Row {row} is left out of its own neighbours; its true class is {label}.")]

    @property
    def detail_sentences(self) -> list[str]:
        """The sentences below the table, in the order of the algorithm."""
        return [*self.exclusion_sentences, *self._describe_distance_tie(), *self._describe_outcome()]

    @property
    def ties(self) -> list[str]:
        """The sentences on how each tie was resolved, in the order of the algorithm."""
        return [*self._describe_distance_tie(), *self._describe_zero_distances(), *self._describe_vote_tie()]

    @property
    def steps(self) -> list[StepText]:
        """The text of each `ExplanationStep`."""
        k, subject = self.query_result.model.params.k, self.subject
        if self._is_regression:
            titles = translate("Read the neighbours' values"), translate("Average")
            goal = translate_plural(
                t"To predict {subject}, ask its nearest neighbour.",
                t"To predict {subject}, ask its {k:,} nearest neighbours.",
                k,
            )
        else:
            titles = translate("Read the neighbours' classes"), translate("Vote")
            goal = translate_plural(
                t"To classify {subject}, ask its nearest neighbour.",
                t"To classify {subject}, ask its {k:,} nearest neighbours.",
                k,
            )
        ranking = " ".join([self._describe_distances(), *self._describe_distance_tie()])
        return [
            StepText(translate(t"Choose k = {k}"), " ".join([goal, *self.exclusion_sentences])),
            StepText(translate("Measure the distances"), self._describe_metric()),
            StepText(translate("Rank them"), ranking),
            StepText(titles[0], self._describe_targets()),
            StepText(titles[1], " ".join(self._describe_outcome())),
        ]

    @property
    def _is_regression(self) -> bool:
        return self.query_result.model.classes is None

    @property
    def _sort_order(self) -> str:
        """The order that breaks ties: that of the labels, even if other names are displayed."""
        data = self.query_result.model.data
        if data.display_names or data.class_names != data.class_keys:
            return translate("the sorted order of the original labels")
        return translate("sorted order")

    def _describe_metric(self) -> str:
        params, count = self.query_result.model.params, len(self.query_result.rows)
        metric, rows = params.metric_name, translate_plural("the row", t"each of the {count:,} rows", count)
        if params.scale == "standard":
            return translate(t"Measure the {metric} distance to {rows}, on standardised features.")
        if params.scale == "minmax":
            return translate(t"Measure the {metric} distance to {rows}, on min–max scaled features.")
        return translate(t"Measure the {metric} distance to {rows}.")

    def _describe_distances(self) -> str:
        query_result, count = self.query_result, self.query_result.neighbor_count
        if count > MAX_LISTED_ITEMS:
            radius = _format_number(query_result.radius)
            return translate_plural(
                t"The nearest row is within {radius}.",
                t"The {count:,} nearest rows are within {radius}.",
                count,
            )
        # The next row is formatted too, so that the precision distinguishes it from the last neighbor.
        distances = join_items(_format_numbers(query_result.distance[: count + 1])[:count])
        return translate_plural(
            t"The nearest row is at {distances}.", t"The {count:,} nearest rows are at {distances}.", count
        )

    def _describe_targets(self) -> str:
        targets = self.query_result.target[: self.query_result.neighbor_count]
        if len(targets) <= MAX_LISTED_ITEMS:
            labels = join_parts(map(self._format_label, targets))
            return translate(t"From near to far: {labels}.")
        if self._is_regression:
            low, high = _format_numbers([targets.min(), targets.max()])
            return translate(t"Their values run from {low} to {high}.")
        counts = np.bincount(targets)
        tally = self._format_tally(np.argsort(-counts, kind="stable"), counts)
        return translate(t"Neighbours in each class: {tally}.")

    def _describe_outcome(self) -> Iterator[str]:
        query_result = self.query_result
        yield from self._describe_zero_distances()
        params, prediction = query_result.model.params, self.prediction_text
        if params.has_kernel:
            yield from self._describe_kernel()
        is_inverse = params.weights == "distance" and query_result.distance[0]
        if self._is_regression:
            if params.has_kernel:
                yield translate(
                    t"The prediction is the weighted mean of the neighbours' values: {prediction}."
                )
            elif is_inverse:
                yield translate(
                    t"The prediction is the mean of the neighbours' values, weighted by 1 / distance: "
                    t"{prediction}."
                )
            else:
                yield translate(t"The prediction is the mean of the neighbours' values: {prediction}.")
            return
        tally = self._format_tally(query_result.class_ranking, query_result.votes)
        if params.has_kernel:
            yield translate(t"Weighted votes: {tally}.")
        else:
            yield (
                translate(t"Votes, weighted by 1 / distance: {tally}.")
                if is_inverse
                else translate(t"Votes: {tally}.")
            )
        yield from self._describe_vote_tie()
        yield translate(t"The winner is {prediction}.")

    def _describe_kernel(self) -> Iterator[str]:
        """Yield the sentences that define Gaussian or callable weights."""
        query_result, params = self.query_result, self.query_result.model.params
        if callable(params.weights):
            yield translate("The given function turns the neighbours' distances into their weights.")
            with np.errstate(divide="ignore"):
                has_infinite_weight = np.isinf(
                    params.weights(query_result.distance[None, : params.k].copy())
                ).any()
            if has_infinite_weight:
                yield translate("Rows of infinite weight count as 1 each, and the others as 0.")
            return
        if not (value := params.bandwidth or query_result.radius):
            yield translate("Every neighbour is at distance 0, so their Gaussian weights are equal.")
            return
        bandwidth = _format_number(value)
        if params.bandwidth:
            yield translate(t"A neighbour at distance d has weight exp(−d² / 2h²), with h = {bandwidth}.")
        else:
            yield translate(
                t"A neighbour at distance d has weight exp(−d² / 2h²), with h = {bandwidth}, "
                t"the k-th distance."
            )
        if query_result.distance[0] > MAX_BANDWIDTHS * value:
            yield translate("These weights are all nearly 0, so they are divided by the largest.")

    def _describe_distance_tie(self) -> Iterator[str]:
        """Yield a sentence if rows at the k-th distance have fractional, nonzero weights."""
        query_result = self.query_result
        neighbor_count, tied_count = query_result.neighbor_count, query_result.tied_count
        if not tied_count or not query_result.weight[neighbor_count - 1]:
            return
        slot_count = query_result.model.params.k - (neighbor_count - tied_count)
        if neighbor_count > tied_count:
            slots = translate_plural("the last place", t"the last {slot_count:,} places", slot_count)
        else:
            slots = translate_plural("the only place", t"the {slot_count:,} places", slot_count)
        radius = _format_number(query_result.radius)
        yield translate_plural(
            t"{tied_count:,} row is at distance {radius} for {slots}.",
            t"{tied_count:,} rows tie at distance {radius} for {slots}, "
            t"so each counts as {slot_count:,}/{tied_count:,} of a neighbour.",
            tied_count,
        )

    def _describe_zero_distances(self) -> Iterator[str]:
        """Yield a sentence if distance weights give all the weight to rows at distance 0."""
        query_result = self.query_result
        if query_result.model.params.weights == "distance" and not query_result.distance[0]:
            count = np.count_nonzero(query_result.weight)
            yield translate_plural(
                "One row is at distance 0, where 1 / distance is infinite, so it takes the whole vote.",
                t"{count:,} rows are at distance 0, where 1 / distance is infinite, "
                t"so they share the whole vote.",
                int(count),
            )

    def _describe_vote_tie(self) -> Iterator[str]:
        """Yield sentences if several classes have the most votes."""
        query_result, rule = self.query_result, self.query_result.model.params.ties
        if len(query_result.leading_classes) < 2:
            return
        votes, order = _format_number(query_result.votes[query_result.winner]), self._sort_order
        classes = self._format_classes(query_result.leading_classes)
        tie = translate(t"The vote is tied between {classes}, at {votes} each")
        if rule != "nearest":
            option = f"ties='{rule}'"
            if rule == "first":
                yield translate(t"{tie}; with {option}, the first in {order} wins.")
            else:
                yield translate(t"{tie}; with {option}, the last in {order} wins.")
            return
        yield translate(t"{tie}, so the one with the nearest point wins.")
        tie_breaks = sorted(
            query_result.get_tie_breaks(),
            key=lambda tie_break: (tie_break.depth is None, tie_break.depth, tie_break.other_distance),
        )
        groups = [list(group) for _, group in groupby(tie_breaks, lambda tie_break: tie_break.depth)]
        for index, group in enumerate(groups):
            if index < 2 or group is groups[-1]:  # At most three sentences.
                yield self._describe_tie_breaks(group)

    def _describe_tie_breaks(self, tie_breaks: list[TieBreak]) -> str:
        """Describe `tie_breaks` of equal depth, which are sorted by `other_distance`."""
        depth, other_classes = tie_breaks[0].depth, [tie_break.other_class for tie_break in tie_breaks]
        class_names = self._format_classes([self.query_result.winner, *other_classes])
        if depth is None:
            order = self._sort_order
            return translate(
                t"The points of {class_names} lie at the very same distances, a perfect symmetry, "
                t"so the first in {order} wins."
            )
        other_distances = [item.other_distance for item in tie_breaks if np.isfinite(item.other_distance)]
        distances = _format_numbers([tie_breaks[0].winner_distance, *other_distances])
        names = map(self._format_target, [self.query_result.winner, *other_classes[: len(other_distances)]])
        outcome = _join_class_phrases(
            [translate(t"at {distance} for {name}") for distance, name in zip(distances, names, strict=True)]
        )
        if exhausted_classes := other_classes[len(other_distances) :]:
            classes = self._format_classes(exhausted_classes)
            outcome = translate_plural(
                t"{outcome}, and {classes} has no more",
                t"{outcome}, and {classes} have no more",
                len(exhausted_classes),
            )
        if not depth:
            return translate(t"The nearest is {outcome}.")
        ordinal = ORDINALS[min(depth, len(ORDINALS)) - 1]
        return translate_plural(
            t"The nearest points of {class_names} are equally near, so the {ordinal} decides: "
            t"it is {outcome}.",
            t"The {depth:,} nearest points of {class_names} are equally near, so the {ordinal} decides: "
            t"it is {outcome}.",
            depth,
        )

    def _format_tally(self, codes: Ints, totals: Array) -> str:
        """Format the nonzero `totals`, shape (classes,), in the order of `codes`: "2 for A and 1 for B"."""
        codes = codes[totals[codes] > 0]
        pairs = zip(map(self._format_target, codes), _format_numbers(totals[codes]), strict=True)
        return _join_class_phrases([translate(t"{total} for {name}") for name, total in pairs])

    def _format_classes(self, codes: Iterable[int]) -> str:
        return _join_class_phrases([self._format_target(code) for code in codes])

    def _format_target(self, target: Any) -> str:
        """Format a label, with "class" before a numeric one to distinguish it from a count or a distance."""
        name = self._format_label(target)
        return (
            translate(t"class {name}")
            if not self._is_regression and _NUMBER_PATTERN.fullmatch(name)
            else name
        )

    def _format_label(self, target: Any) -> str:
        """Format a class code as its name, or a regression value as a number."""
        data = self.query_result.model.data
        return _format_number(target) if data.classes is None else data.class_names[target]


def _format_coordinate(value: float) -> str:
    """Format `value` unrounded if it is short enough to have been typed, else rounded."""
    unrounded = f"{value:.13g}"
    return localize_number(unrounded) if len(unrounded) <= 11 else _format_number(value)


def _format_number(value: float) -> str:
    return localize_number(format_number(value))


def _format_numbers(values: Array | Sequence[float]) -> list[str]:
    return list(map(localize_number, format_numbers(values)))


def _join_class_phrases(phrases: Sequence[str]) -> str:
    return join_items(phrases, are_classes=True)
