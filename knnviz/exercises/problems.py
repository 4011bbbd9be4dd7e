"""Seeded generation of the problems' data, by rejection sampling in exact arithmetic."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from math import dist
from random import Random
from typing import NamedTuple

from knnviz.exercises.boundary import GRID_SIZE, compute_boundary, compute_squared_distance

type GridPoint = tuple[int, int]
type Distance = Callable[[GridPoint, GridPoint], Fraction | int]

GOOD, BAD = CLASSES = ("GOOD", "BAD")
K_VALUES = (1, 3, 5)
TIE_K = 4
POINTS = list(product(range(1, GRID_SIZE), range(1, GRID_SIZE)))
ODD_POINTS = [(x, y) for x, y in POINTS if x % 2 and y % 2]
"""The midpoint of any two is on the grid."""
MIN_SEGMENT_LENGTH = 1.4


class Problem(NamedTuple):
    points: tuple[GridPoint, ...]
    labels: tuple[str, ...]
    query: GridPoint


class Variant(NamedTuple):
    """The data of one student's problems."""

    distances: Problem
    scaling: Problem
    tie: Problem
    boundary: Problem


def generate_variants(count: int, seed: int) -> list[Variant]:
    """Return `count` variants that share no problem. A larger `count` only appends variants."""
    rng, used_problems = Random(seed), set()

    def generate_problem(sample_problem: Callable[[Random], Problem | None]) -> Problem:
        while True:
            if problem := sample_problem(rng):
                key = frozenset(problem.points), problem.query
                if key not in used_problems:
                    used_problems.add(key)
                    return problem

    samplers = _sample_distances, _sample_scaling, _sample_tie, _sample_boundary
    return [Variant(*map(generate_problem, samplers)) for _ in range(count)]


def _sample_distances(rng: Random) -> Problem | None:
    """Accept a problem whose prediction depends on k, and for some k on the metric."""
    metrics = compute_squared_distance, _compute_manhattan_distance
    if not (problem := _sample_distinct_distances(rng, 7, metrics)):
        return None
    euclidean, manhattan = ([_predict_class(problem, metric, k) for k in K_VALUES] for metric in metrics)
    return problem if euclidean != manhattan and len(set(euclidean)) > 1 else None


def _sample_scaling(rng: Random) -> Problem | None:
    """Accept a problem whose 1-NN prediction changes with min-max scaling, which gives multiples of 0.1."""
    columns, spans = [], (rng.choice((5, 10)), rng.choice((50, 100)))
    for minimum, span in zip((rng.randint(1, 3), rng.choice((10, 20, 30))), spans, strict=True):
        values = [minimum, minimum + span]
        *others, query_value = rng.choices(
            range(minimum, minimum + span + 1)[:: max(span // 10, 1)][1:-1], k=4
        )
        columns.append([*rng.sample(values + others, 5), query_value])
    *points, query = zip(*columns, strict=True)
    problem = Problem(tuple(points), _sample_labels(rng, len(points)), query)

    def compute_scaled_distance(first: GridPoint, second: GridPoint) -> int:
        return abs(first[0] - second[0]) * spans[1] + abs(first[1] - second[1]) * spans[0]

    metrics = _compute_manhattan_distance, compute_scaled_distance
    if query in points or not _has_distinct_distances(points, query, metrics):
        return None
    # The key attributes the unscaled prediction to the price, so the price alone must select the same pen.
    nearest = min(points, key=lambda point: _compute_manhattan_distance(point, query))
    if sum(abs(point[1] - query[1]) <= abs(nearest[1] - query[1]) for point in points) > 1:
        return None
    return problem if len({_predict_class(problem, metric, 1) for metric in metrics}) > 1 else None


def _sample_tie(rng: Random) -> Problem | None:
    """Accept a problem whose vote is tied at `TIE_K`."""
    problem = _sample_distinct_distances(rng, 6, [compute_squared_distance])
    if problem and 2 * _sort_labels(problem, compute_squared_distance)[:TIE_K].count(GOOD) == TIE_K:
        return problem
    return None


def _sample_boundary(rng: Random) -> Problem | None:
    """Accept a problem whose boundary has 3 or 4 segments that are long enough to sketch."""
    points, query = rng.sample(ODD_POINTS, 5), rng.choice(POINTS)
    problem = Problem(tuple(points), _sample_labels(rng, len(points)), query)
    if query in points or not _has_distinct_distances(points, query, [compute_squared_distance]):
        return None
    # This keeps the query about 0.5 or more from the boundary, so that a sketch suffices to classify it.
    good_distance, bad_distance = (
        min(dist(point, query) for point, label in zip(points, problem.labels, strict=True) if label == name)
        for name in CLASSES
    )
    if abs(good_distance - bad_distance) < 0.99:
        return None
    segments = compute_boundary(points, [label == GOOD for label in problem.labels]).segments
    if len(segments) not in (3, 4) or any(
        dist(item.start, item.end) < MIN_SEGMENT_LENGTH for item in segments
    ):
        return None
    for vertex in {vertex for segment in segments for vertex in (segment.start, segment.end)}:
        distances = sorted(compute_squared_distance(vertex, point) for point in points)
        if distances[0] == distances[3]:  # Four cells meet here, so the boundary could be joined in two ways.
            return None
    return problem


def _sample_distinct_distances(rng: Random, point_count: int, metrics: Sequence[Distance]) -> Problem | None:
    """Sample points one at a time, and skip any that ties with an earlier one under one of `metrics`."""
    query, *candidates = rng.sample(POINTS, 30)
    points: list[GridPoint] = []
    for candidate in candidates:
        if _has_distinct_distances([*points, candidate], query, metrics):
            points.append(candidate)
        if len(points) == point_count:
            return Problem(tuple(points), _sample_labels(rng, point_count), query)
    return None


def _sample_labels(rng: Random, count: int) -> tuple[str, ...]:
    """Return labels whose class counts differ by at most 1."""
    return tuple(rng.sample(CLASSES * ((count + 1) // 2), count))


def _has_distinct_distances(
    points: Sequence[GridPoint], query: GridPoint, metrics: Sequence[Distance]
) -> bool:
    return all(len({metric(point, query) for point in points}) == len(points) for metric in metrics)


def _sort_labels(problem: Problem, metric: Distance) -> list[str]:
    distances = (metric(point, problem.query) for point in problem.points)
    return [label for _, label in sorted(zip(distances, problem.labels, strict=True))]


def _predict_class(problem: Problem, metric: Distance, k: int) -> str:
    return max(CLASSES, key=_sort_labels(problem, metric)[:k].count)


def _compute_manhattan_distance(first: GridPoint, second: GridPoint) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])
