"""The lookup tables with which a page answers a query at each position of a lattice."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from knnviz._typing import Floats, Ints
from knnviz.explanation.neighborhood_outline import compute_outline
from knnviz.formatting import join_lines
from knnviz.i18n import localize_number, translate
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene import Scene
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.query_result import QueryResult
from knnviz.page.content import LookupTable, compress_json
from knnviz.page.lattice import Lattice, Neighborhoods, find_neighborhoods
from knnviz.page.outcomes import OutcomeTable
from knnviz.page.svg import to_fractions
from knnviz.progress import track_progress

LATTICE_SIZES = (64, 45, 32, 23, 16)
"""The positions per axis. A page has the first lattice whose tables fit in `MAX_QUERY_BYTES`."""
MAX_QUERY_BYTES = 1_400_000
MAX_OUTCOME_COUNT = 1_500_000
"""The limit on positions times frames, which is checked before anything is computed."""
STEPS_PER_OCTAVE = 256
"""An outline's extent is stored as a rounded logarithm, with a relative error below 0.14%."""
SCALE_SAMPLE_COUNT = 257
QUIZ_LENGTH, QUIZ_NEIGHBOR_COUNT = 50, 7


def tabulate_queries(scenes: Sequence[Scene], ks: list[int], ax: Axes) -> dict[str, Any] | None:
    """Return the script's tables for one scene per model, drawn in `ax`; None if no lattice fits."""
    bytes_per_position = 0.0
    for size in LATTICE_SIZES:
        lattice = Lattice(scenes[0], size)
        position_count = len(lattice.positions)
        is_too_large = position_count * len(scenes) * len(ks) > MAX_OUTCOME_COUNT
        if is_too_large or position_count * bytes_per_position > MAX_QUERY_BYTES:
            continue
        if tables := _tabulate_lattice(lattice, [scene.knn_model for scene in scenes], ks, ax):
            if (byte_count := len(compress_json(tables))) <= MAX_QUERY_BYTES:
                return tables
            bytes_per_position = byte_count / position_count
    return None


def _tabulate_lattice(
    lattice: Lattice, models: list[KNNModel], ks: list[int], ax: Axes
) -> dict[str, Any] | None:
    scene, axes = lattice.scene, (ax.xaxis, ax.yaxis)
    is_regression, is_1d = scene.classes is None, scene.projection.is_1d
    table = OutcomeTable(() if is_regression else scene.data.class_names, stores_values=is_1d)
    arrays: LookupTable[tuple[Any, ...]] = LookupTable()  # Models that differ only in weights share most.
    model_tables = []
    for model in track_progress(models, len(models), "Answering queries"):
        if (neighborhoods := find_neighborhoods(model, lattice.points, ks)) is None:
            return None
        lengths = neighborhoods.counts.max(axis=0)
        neighbor_lists = (
            tuple(rows[:length]) for rows, length in zip(neighborhoods.rows.tolist(), lengths, strict=True)
        )
        outcomes = [
            table.add_outcomes(model.with_k(k), lattice.points, neighborhoods, k_index)
            for k_index, k in enumerate(ks)
        ]
        outline, extents = _tabulate_outline(lattice, model, neighborhoods, ks)
        model_tables.append(
            {
                "neighbors": arrays[tuple(neighbor_lists)],
                "outcomes": [arrays[_encode_differences(indices)] for indices in outcomes],
                "outline": outline,
                "extents": [arrays[_encode_differences(values)] for values in extents],
            }
        )
    rows = np.column_stack(
        [to_fractions(axis, values) for axis, values in zip(axes, scene.positions.T, strict=True)]
    )
    return {
        "size": lattice.size,
        "is1d": is_1d,
        "axes": [_tabulate_axis(lattice, index, axis) for index, axis in enumerate(axes)],
        "rowPositions": np.nan_to_num(rows).round(4).T.tolist(),
        "isRegression": is_regression,
        "stepsPerOctave": STEPS_PER_OCTAVE,
        "models": model_tables,
        "arrays": list(arrays),
        "outcomes": list(table.outcomes),
        "texts": list(table.texts),
        "quiz": [] if is_regression else _select_quiz_positions(lattice, models[0]).tolist(),
    }


def _tabulate_axis(lattice: Lattice, index: int, axis: Axis) -> dict[str, Any]:
    """Return the lattice's values with their positions and labels, and evenly spaced values of the scale."""
    values, scale, projection = (
        lattice.axis_values[index],
        AxisScale.from_axis(axis),
        lattice.scene.projection,
    )
    name, categories = join_lines(projection.axis_names[index]), projection.axis_categories[index]
    texts = [
        join_lines(categories[int(value)]) if categories else localize_number(f"{value:.13g}")
        for value in values
    ]
    is_feature = not (index and projection.is_1d)
    has_labels = is_feature and not projection.is_embedding
    start, stop = scale.to_scaled(axis.get_view_interval())
    samples = np.linspace(start, stop, 2 if scale.is_linear else SCALE_SAMPLE_COUNT)
    return {
        "values": values.tolist(),
        "fractions": to_fractions(axis, values).round(5).tolist() if is_feature else [0.5],
        "labels": [translate(t"{name} = {value}") if has_labels else "" for value in texts],
        "scale": scale.to_data(samples).tolist(),
    }


def _tabulate_outline(
    lattice: Lattice, model: KNNModel, neighborhoods: Neighborhoods, ks: list[int]
) -> tuple[dict[str, Any] | None, Sequence[Ints]]:
    """Return the shape of the neighborhoods, and their extents by k: a radius, or half a sector's angle.

    The shape is None if the map does not show all features as numbers, since no outline would be true.
    """
    projection, mesh, transform = lattice.scene.projection, lattice.scene.mesh, model.metric_transform
    is_complete = projection.is_identity or (projection.is_1d and not projection.description)
    if not is_complete or model.data.feature_categories or (transform.is_angular and projection.is_1d):
        return None, []
    extents = transform.to_metric_distance(neighborhoods.batch.distance[np.array(ks) - 1])
    if transform.is_angular:
        x, y, is_zero_vector = transform.transform(lattice.points).T
        corners = (np.array([mesh.xlim, mesh.ylim]).T - transform.shift) / transform.spread
        outline = {
            "apex": transform.shift.tolist(),
            "semiAxes": (2 * np.hypot(*np.abs(corners).max(axis=0)) * transform.spread).tolist(),
            "angles": np.where(is_zero_vector, np.array(None), np.arctan2(y, x).round(4)).tolist(),
        }
        extents = np.arccos(np.clip(1 - extents, -1, 1))
    else:  # All balls of a norm are similar, so one of them gives the shape.
        result = QueryResult.from_query(model.with_k(max(ks)), lattice.points[[extents.max(axis=0).argmax()]])
        offsets = (
            compute_outline(result, mesh.xlim, mesh.ylim) - lattice.positions[extents.max(axis=0).argmax()]
        )
        outline = {
            "ball": [[float(f"{value:.5g}") for value in vertex] for vertex in offsets / (result.radius or 1)]
        }
    return outline, list(np.rint(STEPS_PER_OCTAVE * np.log2(np.maximum(extents, 1e-300))).astype(int))


def _select_quiz_positions(lattice: Lattice, model: KNNModel) -> Ints:
    """Return positions in a fixed random order, preferring those close to rows of several classes."""
    distance, rows = model.find_nearest_rows(lattice.points, min(QUIZ_NEIGHBOR_COUNT, len(model.data)))
    is_distant = distance[:, 0] > np.median(distance[:, 0])
    is_unanimous = np.ptp(model.data.target[rows], axis=1) == 0
    return np.lexsort((np.random.default_rng(0).random(len(rows)), is_unanimous, is_distant))[:QUIZ_LENGTH]


def _encode_differences(values: Ints | Floats) -> tuple[int, ...]:
    """Return the differences of consecutive `values`, which compress better where neighbors are similar."""
    return tuple(np.diff(values, prepend=0).tolist())
