"""Checks the printed problems and answers with exact arithmetic that shares no code with the package."""

import re
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import pytest

import knnviz as kv
from knnviz.exercises.boundary import compute_boundary
from knnviz.exercises.content import build_variant


@pytest.fixture(scope="module")
def variants():
    return [variant for seed in range(100) for variant in kv.make_exercises(3, seed=seed).variants]


def compute_distances(points, query, power):
    """Return the Minkowski distances to the power of `power`."""
    return [sum(abs(a - b) ** power for a, b in zip(point, query, strict=True)) for point in points]


def scale_problem(problem):
    bounds = [(min(column), max(column)) for column in zip(*problem.points, strict=True)]
    *points, query = (
        [Fraction(value - low, high - low) for value, (low, high) in zip(point, bounds, strict=True)]
        for point in (*problem.points, problem.query)
    )
    return problem._replace(points=points, query=query)


def sort_indices(problem, power):
    distances = compute_distances(problem.points, problem.query, power)
    return sorted(range(len(distances)), key=distances.__getitem__)


def count_votes(problem, power, k):
    return Counter(problem.labels[index] for index in sort_indices(problem, power)[:k])


def predict_class(problem, power, k):
    return count_votes(problem, power, k).most_common(1)[0][0]


def get_columns(section):
    return [column.cells for column in section.blocks[1].columns]


def test_distances_differ_even_when_rounded_to_two_decimals(variants):
    for variant in variants:
        scaled = scale_problem(variant.scaling)
        cases = [(variant.distances, 1), (variant.distances, 2), (variant.scaling, 1), (scaled, 1)]
        for problem, power in [*cases, (variant.tie, 2), (variant.boundary, 2)]:
            distances = compute_distances(problem.points, problem.query, power)
            assert len({round(float(value) ** (1 / power), 2) for value in distances} - {0}) == len(distances)
        assert all(
            (10 * value).denominator == 1 for point in (*scaled.points, scaled.query) for value in point
        )


def test_each_problem_shows_its_effect(variants):
    for variant in variants:
        votes = [count_votes(variant.distances, power, k) for power in (2, 1) for k in (1, 3, 5)]
        assert all(vote["GOOD"] != vote["BAD"] for vote in votes)
        winners = [vote.most_common(1)[0][0] for vote in votes]
        assert len(set(winners[:3])) == 2
        assert winners[:3] != winners[3:]
        assert predict_class(variant.scaling, 1, 1) != predict_class(scale_problem(variant.scaling), 1, 1)
        assert count_votes(variant.tie, 2, 4) == {"GOOD": 2, "BAD": 2}


def test_no_answer_can_be_guessed_from_another_variant(variants):
    for name in variants[0]._fields:
        counts = Counter(predict_class(getattr(variant, name), 2, 1) for variant in variants)
        assert min(counts["GOOD"], counts["BAD"]) > len(variants) / 3


def test_variants_share_no_problem_and_do_not_depend_on_count():
    variants = kv.make_exercises(200, seed=5).variants
    assert len({(frozenset(item.points), item.query) for variant in variants for item in variant}) == 800
    assert kv.make_exercises(7, seed=5).variants == variants[:7]
    assert kv.make_exercises(1, seed=6).variants[0] not in variants


def test_boundary_is_where_the_nearest_class_changes(variants):
    def compute_side(start, end, point):
        return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])

    # The offsets keep the samples off every bisector.
    samples = [(x + Fraction(31, 101), y + Fraction(59, 103)) for x, y in product(range(0, 10, 3), repeat=2)]
    for problem in (variant.boundary for variant in variants[:40]):
        cells, segments = compute_boundary(problem.points, [label == "GOOD" for label in problem.labels])
        for start, end, indices in segments:
            assert [problem.labels[index] for index in indices] == ["GOOD", "BAD"]
            for vertex in (start, end):
                distances = compute_distances(problem.points, vertex, 2)
                assert [distances[index] for index in indices] == [min(distances)] * 2
                assert distances.count(min(distances)) <= 3
        is_good = {item: predict_class(problem._replace(query=item), 2, 1) == "GOOD" for item in samples}
        for sample in samples:
            edge_lists = (zip(cell, [*cell[1:], cell[0]], strict=True) for cell in cells)
            is_shaded = any(all(compute_side(*edge, sample) > 0 for edge in edges) for edges in edge_lists)
            assert is_shaded == is_good[sample]
        for first, second in combinations(samples[::2], 2):
            crossing_count = sum(
                compute_side(start, end, first) * compute_side(start, end, second) < 0
                and compute_side(first, second, start) * compute_side(first, second, end) < 0
                for start, end, _ in segments
            )
            assert crossing_count % 2 == (is_good[first] != is_good[second])


def test_key_agrees_with_exact_arithmetic(variants):
    for variant in variants[::8]:
        distances, votes, scaling, tie, boundary = build_variant(variant, 1).sections
        cases = (
            (variant.distances, distances, 4, 2),
            (variant.distances, distances, 6, 1),
            (variant.tie, tie, 4, 2),
        )
        for problem, section, column_index, power in cases:
            columns, order = get_columns(section), sort_indices(problem, power)
            assert tuple(zip(map(int, columns[1]), map(int, columns[2]), strict=True)) == problem.points
            assert tuple(columns[3]) == problem.labels
            assert f"durability {problem.query[0]} and strength {problem.query[1]}" in section.blocks[0].text
            expected = compute_distances(problem.points, problem.query, power)
            for cell, value in zip(columns[column_index], expected, strict=True):
                first, second, *_, result = map(float, re.findall(r"[0-9.]+", cell))
                assert first**power + second**power == value
                assert result == pytest.approx(value ** (1 / power), rel=5e-4)
                assert ("≈" in cell) == (result**power != value)
            assert columns[column_index + 1] == [str(order.index(index) + 1) for index in range(len(order))]

        for metric, k, pens, good, bad, winner in zip(*get_columns(votes), strict=True):
            power = {"Euclidean": 2, "Manhattan": 1}[metric]
            order = sort_indices(variant.distances, power)
            assert pens == ", ".join("ABCDEFG"[index] for index in order[: int(k)])
            assert Counter(GOOD=int(good), BAD=int(bad)) == count_votes(variant.distances, power, int(k))
            assert winner == predict_class(variant.distances, power, int(k))

        unscaled, scaled = variant.scaling, scale_problem(variant.scaling)
        assert [list(map(Fraction, column)) for column in get_columns(scaling)[4:]] == [
            compute_distances(unscaled.points, unscaled.query, 1),
            *map(list, zip(*scaled.points, strict=True)),
            compute_distances(scaled.points, scaled.query, 1),
        ]
        unscaled_text, query_text, scaled_text, _ = scaling.blocks[-1].paragraphs
        assert list(map(Fraction, re.findall(r"\d(?:\.\d)?", query_text))) == scaled.query
        for text, problem, power in (
            (unscaled_text, unscaled, 1),
            (scaled_text, scaled, 1),
            (tie.blocks[-1].paragraphs[-1], variant.tie, 2),
            (boundary.blocks[-1].paragraphs[-1], variant.boundary, 2),
        ):
            assert text.endswith(f"The winner is {predict_class(problem, power, 1)}.")


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 1001}, {"count": 2.5}, {"seed": -1}])
def test_invalid_options_are_rejected(options):
    with pytest.raises(kv.InputError, match=f"{next(iter(options))} must be an integer"):
        kv.make_exercises(**options)
