"""Axes with one band per category. The band of code `c` extends from c - 0.5 to c + 0.5."""

from dataclasses import replace
from functools import partial

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import get_canonical_order
from knnviz.errors import InputError, Parameter
from knnviz.mesh.grid import DEFAULT_RESOLUTION, Mesh, parse_pair
from knnviz.mesh.regions import Quantity, Regions
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.specs import MeshSpec
from knnviz.projections.base import Projection
from knnviz.validation import check_integer

BAND_FILL = 0.84
"""The fraction of a band's width over which its points may be spread."""
MAX_SWARM_ROWS = 5_000
"""More points overlap in any layout, so they get evenly distributed offsets."""
GOLDEN_RATIO = (1 + 5**0.5) / 2


def fit_spec_to_bands(spec: MeshSpec, projection: Projection) -> MeshSpec:
    """Return `spec` with limits that show every band, and with cell edges on the edges of the bands."""
    for index, count in projection.band_counts.items():
        name = "xy"[index]
        scale = AxisScale.from_option(f"{name}scale", getattr(spec, f"{name}scale"))
        if not scale.is_linear:
            raise InputError(
                t"{Parameter(f'{name}scale', scale.name)} requires a numeric axis; "
                t"got the categories of {projection.axis_names[index]!r}",
                parameter=f"{name}scale",
            )
        resolution = list(
            parse_pair("resolution", DEFAULT_RESOLUTION if spec.resolution is None else spec.resolution)
        )
        resolution[index] = count * max(check_integer("resolution", resolution[index], 1) // count, 1)
        spec = replace(spec, resolution=(resolution[0], resolution[1]))
        if spec.step is not None:
            step = list(parse_pair("step", spec.step))
            step[index] = count / resolution[index]
            spec = replace(spec, step=(step[0], step[1]))
        limits = (-0.5, count - 0.5)
        spec = spec.with_defaults(MeshSpec(ylim=limits) if index else MeshSpec(xlim=limits))
    return spec


def collapse_bands(mesh: Mesh, projection: Projection) -> Mesh:
    """Return the mesh with one cell across each band: all cells across a band have the same prediction."""
    for index, count in projection.band_counts.items():
        mesh = mesh.with_axis(index, (-0.5, count - 0.5), count)
    return mesh


def expand_bands(regions: Regions, mesh: Mesh, projection: Projection) -> Regions:
    """Repeat the cells of `regions`, which are on `collapse_bands(mesh)`, to fill `mesh`."""
    if not projection.band_counts:
        return regions
    compute_quantity = partial(_compute_expanded_quantity, regions, mesh, projection)
    return Regions(mesh, regions.classes, _repeat_cells(regions.codes, mesh, projection), compute_quantity)


def _compute_expanded_quantity(
    regions: Regions, mesh: Mesh, projection: Projection, quantity: Quantity
) -> Array:
    return _repeat_cells(regions.compute_quantity(quantity), mesh, projection)


def _repeat_cells(cells: Array, mesh: Mesh, projection: Projection) -> Array:
    for index, count in projection.band_counts.items():
        codes = (mesh.x, mesh.y)[index].round().clip(0, count - 1).astype(int)
        cells = cells.take(codes, axis=1 - index)
    return cells


def spread_points(
    positions: Floats, data: Dataset, projection: Projection, *, is_test: bool = False
) -> Floats:
    """Move the points that would overlap sideways within their band, independently of the row order.

    Test points are offset by half a step, so that they do not coincide with training points.
    """
    band_counts = projection.band_counts
    # The plot of one feature has a row for each class, in which a stack shows the count.
    if not band_counts or (projection.is_1d and data.classes is not None) or not len(data):
        return positions
    diameter = float(np.clip(0.42 / len(data) ** 0.5, 1 / 150, 1 / 40))  # as a fraction of an axis
    order, positions = get_canonical_order(data), positions.copy()
    order = order[np.lexsort((data.target[order], *positions[order].T))]
    cells = positions[order][:, list(band_counts)]
    steps = diameter * np.array(list(band_counts.values()))
    for cell in np.unique(cells, axis=0):
        rows = order[(cells == cell).all(axis=1)]
        if len(band_counts) == 2:
            offsets = _compute_grid_offsets(len(rows), steps)
        else:
            values = positions[:, 0 if 1 in band_counts else 1]
            min_gap = diameter * float(np.ptp(values))
            offsets = _compute_swarm_offsets(values[rows], min_gap, steps[0])[:, None]
        positions[np.ix_(rows, list(band_counts))] += offsets + is_test * np.minimum(steps / 2, 0.04)
    return positions


def _compute_grid_offsets(count: int, steps: Floats) -> Floats:
    """Return the offsets (count, 2) of a centered square grid, in reading order."""
    column_count = int(np.ceil(count**0.5))
    rows, columns = np.divmod(np.arange(count), column_count)
    offsets = np.column_stack([columns - columns.max() / 2, rows.max() / 2 - rows])
    return offsets * np.minimum(1.15 * steps, BAND_FILL / column_count)


def _compute_swarm_offsets(values: Floats, min_gap: float, step: float) -> Floats:
    """Give each of the ascending `values` the most central offset that has no other within `min_gap`."""
    if len(values) > MAX_SWARM_ROWS:
        return BAND_FILL * (np.arange(len(values)) * GOLDEN_RATIO % 1 - 0.5)
    # A denser band has overlapping offsets, so that as few points as possible coincide.
    max_overlap = (np.searchsorted(values, values + min_gap, "right") - np.arange(len(values))).max()
    side_count = max(int(BAND_FILL / 2 / step), min(int(max_overlap) // 2, 40))
    step = min(step, BAND_FILL / 2 / max(side_count, 1))
    slots: Ints = np.array(sorted(range(-side_count, side_count + 1), key=abs))
    last_values, offsets = np.full(len(slots), -np.inf), np.empty(len(values))
    for index, value in enumerate(values):
        is_free = last_values < value - min_gap
        slot = is_free.argmax() if is_free.any() else index % len(slots)
        last_values[slot], offsets[index] = value, slots[slot] * step
    return offsets
