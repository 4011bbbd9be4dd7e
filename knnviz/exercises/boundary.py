"""The 1-NN boundary of a few points on the printed grid, in exact fractions."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

type Point = tuple[Fraction | int, Fraction | int]

GRID_SIZE = 10


class Segment(NamedTuple):
    start: Point
    end: Point
    point_indices: tuple[int, int]
    """The two points on whose perpendicular bisector the segment lies."""


class Boundary(NamedTuple):
    cells: list[list[Point]]
    """The Voronoi cells of the positive class."""
    segments: list[Segment]


def compute_squared_distance(first: Point, second: Point) -> Fraction | int:
    return (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2


def compute_boundary(points: Sequence[Point], is_positive: Sequence[bool]) -> Boundary:
    """Return the region of the positive class within the grid, and its edges with the other class."""
    boundary = Boundary([], [])
    for index, point in enumerate(points):
        if not is_positive[index]:
            continue
        cell: list[Point] = [(0, 0), (GRID_SIZE, 0), (GRID_SIZE, GRID_SIZE), (0, GRID_SIZE)]
        for other in points:
            cell = _clip_polygon(cell, point, other)
        boundary.cells.append(cell)
        boundary.segments.extend(
            Segment(start, end, (index, other_index))
            for other_index, other in enumerate(points)
            if not is_positive[other_index]
            for start, end in pairwise([*cell, cell[0]])
            if _compute_margin(start, point, other) == 0 == _compute_margin(end, point, other)
        )
    return boundary


def _compute_margin(vertex: Point, point: Point, other: Point) -> Fraction | int:
    """Return a linear function of `vertex` that is positive where `point` is nearer than `other`."""
    (x, y), (other_x, other_y) = point, other
    offset = other_x**2 + other_y**2 - x**2 - y**2
    return 2 * (x - other_x) * vertex[0] + 2 * (y - other_y) * vertex[1] + offset


def _clip_polygon(polygon: list[Point], point: Point, other: Point) -> list[Point]:
    """Return the part of a convex `polygon` that is at least as near to `point` as to `other`."""
    vertices = [(vertex, _compute_margin(vertex, point, other)) for vertex in polygon]
    clipped = []
    for (start, start_margin), (end, end_margin) in pairwise([*vertices, vertices[0]]):
        if start_margin >= 0:
            clipped.append(start)
        if start_margin * end_margin < 0:
            ratio = Fraction(start_margin, start_margin - end_margin)
            clipped.append((start[0] + ratio * (end[0] - start[0]), start[1] + ratio * (end[1] - start[1])))
    return clipped
