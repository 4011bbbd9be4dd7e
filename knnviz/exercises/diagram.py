"""The printed grid of the boundary problem, in gray levels only."""

from math import cos, sin, tau
from string import ascii_uppercase

from knnviz.exercises.boundary import GRID_SIZE, Boundary, Point
from knnviz.exercises.document import Diagram, Label, Polyline, Position
from knnviz.exercises.problems import BAD, GOOD, Problem
from knnviz.exercises.text_layout import measure_width
from knnviz.i18n import translate

CELL_SIZE = 21
LEFT_MARGIN, TOP_MARGIN, BOTTOM_MARGIN = 22, 22, 30
REGION_GRAY = 0.88


def create_diagram(
    problem: Problem, boundary: Boundary, axis_names: tuple[str, str], class_names: dict[str, str]
) -> Diagram:
    """Return the grid with the labeled points, and with `boundary` and the query as the answer."""
    regions = [
        Polyline(list(map(_to_position, cell)), 0.3, REGION_GRAY, REGION_GRAY) for cell in boundary.cells
    ]
    lines = [Polyline([_to_position(item.start), _to_position(item.end)], 2.2) for item in boundary.segments]
    x, y = _to_position(problem.query)
    lines += [Polyline([(x - 4, y - offset), (x + 4, y + offset)], 1.5) for offset in (-4, 4)]
    shapes: list[Polyline | Label] = [*regions, *_create_grid(axis_names), *lines]
    for name, point, label in zip(ascii_uppercase, problem.points, problem.labels, strict=False):
        x, y = _to_position(point)
        shapes += [_create_marker(label, x, y), Label(name, (x + 5, y - 5), is_bold=True)]
    legend_x = LEFT_MARGIN + GRID_SIZE * CELL_SIZE + 18
    for index, label in enumerate((GOOD, BAD)):
        y = TOP_MARGIN + 8 + 17 * index
        shapes += [_create_marker(label, legend_x, y), Label(class_names[label], (legend_x + 9, y + 3.2))]
    width = legend_x + 14 + max(measure_width(name, 9) for name in class_names.values())
    pens = "; ".join(
        f"{name} {point} {class_names[label]}"
        for name, point, label in zip(ascii_uppercase, problem.points, problem.labels, strict=False)
    )
    size = width, TOP_MARGIN + GRID_SIZE * CELL_SIZE + BOTTOM_MARGIN
    return Diagram(size, translate(t"A grid with these pens: {pens}."), shapes, [*regions, *lines])


def _to_position(point: Point) -> Position:
    return LEFT_MARGIN + CELL_SIZE * float(point[0]), TOP_MARGIN + CELL_SIZE * float(GRID_SIZE - point[1])


def _create_grid(axis_names: tuple[str, str]) -> list[Polyline | Label]:
    shapes: list[Polyline | Label] = []
    (left, bottom), (right, top) = _to_position((0, 0)), _to_position((GRID_SIZE, GRID_SIZE))
    for tick in range(GRID_SIZE + 1):
        x, y = _to_position((tick, tick))
        shapes += [
            Polyline([(x, top), (x, bottom)], 0.4, 0.62),
            Polyline([(left, y), (right, y)], 0.4, 0.62),
            Label(str(tick), (x, bottom + 12), 0.5, 8),
            Label(str(tick), (left - 5, y + 3), 1, 8),
        ]
    return [
        *shapes,
        Polyline([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], 0.8),
        Label(axis_names[0], ((left + right) / 2, bottom + 26), 0.5),
        Label(axis_names[1], (left - 15, top - 10)),
    ]


def _create_marker(label: str, x: float, y: float) -> Polyline:
    """Return a white circle for `GOOD`, and a black square for `BAD`."""
    side_count, fill_gray = (20, 1) if label == GOOD else (4, 0)
    angles = [tau * (index % side_count + 0.5) / side_count for index in range(side_count + 1)]
    return Polyline([(x + 4.4 * cos(angle), y + 4.4 * sin(angle)) for angle in angles], 1, 0, fill_gray)
