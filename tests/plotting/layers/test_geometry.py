import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial import KDTree

from knnviz import Mesh
from knnviz.plotting.layers.geometry import convert_runs_to_quads, find_runs, trace_boundaries

CELL_GRIDS = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 2))


def create_unit_mesh(cells):
    ny, nx = cells.shape
    return Mesh((0, nx), (0, ny), resolution=(nx, ny))


def get_edge_midpoints(cells):
    vertical = [(x + 1, y + 0.5) for y, x in np.argwhere(cells[:, 1:] != cells[:, :-1])]
    horizontal = [(x + 0.5, y + 1) for y, x in np.argwhere(cells[1:] != cells[:-1])]
    return sorted(vertical + horizontal)


def get_segment_midpoints(line):
    midpoints = (line[1:] + line[:-1]) / 2
    return midpoints[~np.isnan(midpoints[:, 0])]


@given(CELL_GRIDS)
def test_quads_fill_every_cell_once_with_its_value(cells):
    x, y, values = convert_runs_to_quads(find_runs(cells, create_unit_mesh(cells)))
    filled, fill_counts = np.zeros_like(cells), np.zeros_like(cells)
    for quad in np.flatnonzero(~np.ma.getmaskarray(values)):
        assert (y[:, quad] == y[:, quad + 1]).all()
        left, right = sorted(x[0, quad : quad + 2])
        box = np.s_[round(y[0, quad]) : round(y[1, quad]), round(left) : round(right)]
        filled[box] = values[0, quad]
        fill_counts[box] += 1
    assert (fill_counts == 1).all()
    assert (filled == cells).all()
    assert not np.diff(x[0])[np.ma.getmaskarray(values)[0]].any()


@given(CELL_GRIDS)
def test_each_edge_between_unequal_cells_is_traced_once(cells):
    midpoints = get_segment_midpoints(trace_boundaries(cells, create_unit_mesh(cells)))
    assert sorted(map(tuple, midpoints)) == get_edge_midpoints(cells)


def test_smoothed_boundaries_stay_within_a_cell_of_the_edges_and_miss_none():
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 4, (16, 16)).repeat(9, 0).repeat(9, 1)
    cells[rng.random(cells.shape) < 0.02] = 4
    midpoints, edges = (
        get_segment_midpoints(trace_boundaries(cells, create_unit_mesh(cells))),
        get_edge_midpoints(cells),
    )
    assert len(midpoints) == len(edges)
    assert KDTree(edges).query(midpoints, p=np.inf)[0].max() < 0.5
    assert KDTree(midpoints).query(edges, p=np.inf)[0].max() < 0.5


@pytest.mark.parametrize("slope", [0.3, 0.7, 1])
def test_diagonal_boundary_is_smooth(slope):
    y, x = np.indices((200, 200))
    cells = y > slope * x + 20.4
    steps = np.diff(trace_boundaries(cells, create_unit_mesh(cells))[10:-10], axis=0)
    assert np.ptp(np.degrees(np.arctan2(*np.abs(steps).T))) < 15


def test_one_cell_region_keeps_a_closed_outline():
    cells = np.zeros((200, 200), int)
    cells[50, 70] = 1
    line = trace_boundaries(cells, create_unit_mesh(cells))[:-1]
    assert (line[0] == line[-1]).all()
    assert (line.min(axis=0) < (70.5, 50.5)).all()
    assert (line.max(axis=0) > (70.5, 50.5)).all()
