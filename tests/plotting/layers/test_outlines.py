import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from matplotlib.path import Path
from scipy.ndimage import gaussian_filter

from knnviz import Mesh
from knnviz.plotting.layers.geometry import MIN_SMOOTHED_RESOLUTION, trace_boundaries
from knnviz.plotting.layers.outlines import SIMPLIFICATION_TOLERANCE, Outlines

CELL_GRIDS = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 2))
CHECKERBOARD = np.indices((6, 6)).sum(axis=0) % 2
NESTED_HOLES = np.abs(np.indices((9, 9)) - 4).max(axis=0) % 2
SIZE = MIN_SMOOTHED_RESOLUTION


def create_outlines(cells, **options):
    ny, nx = cells.shape
    return Outlines(cells, Mesh((0, nx), (0, ny), resolution=(nx, ny)), **options)


def create_random_cells(seed, sigma, size=SIZE):
    noise = np.random.default_rng(seed).normal(size=(3, size, size))
    return gaussian_filter(noise, (0, sigma, sigma)).argmax(axis=0)


def get_segments(path):
    is_drawn = path.codes[1:] != Path.MOVETO
    return path.vertices[:-1][is_drawn], path.vertices[1:][is_drawn]


def compute_winding_numbers(path, shape):
    """Sum the signed crossings to the right of each cell center."""
    windings = np.zeros(shape, int)
    start, stop = get_segments(path)
    for row, y in enumerate(np.arange(shape[0]) + 0.5):
        is_crossing = (start[:, 1] < y) != (stop[:, 1] < y)
        (x0, y0), (x1, y1) = start[is_crossing].T, stop[is_crossing].T
        crossings = x0 + (x1 - x0) * (y - y0) / (y1 - y0)
        windings[row] = (crossings > np.arange(shape[1])[:, None] + 0.5) @ np.sign(y1 - y0)
    return windings


def assert_polygons_match_cells(cells, **options):
    outlines, area, segments = create_outlines(cells, **options), 0, set()
    for value in range(4):
        path = outlines.get_polygon_path(value)
        # Winding numbers of 0 and 1 fill the same area under the nonzero and the even-odd rule.
        assert (compute_winding_numbers(path, cells.shape) == (cells == value)).all()
        assert (path.vertices[path.codes == Path.MOVETO] == path.vertices[path.codes == Path.CLOSEPOLY]).all()
        start, stop = get_segments(path)
        area += (start[:, 0] * stop[:, 1] - start[:, 1] * stop[:, 0]).sum() / 2
        segments |= set(map(tuple, np.c_[start, stop].tolist()))
    assert area == pytest.approx(cells.size)
    line = outlines.get_boundaries()
    line_segments = np.c_[line[:-1], line[1:]]
    line_segments = line_segments[~np.isnan(line_segments).any(axis=1)].tolist()
    shared_segments = {segment for segment in segments if segment[2:] + segment[:2] in segments}
    assert shared_segments == {tuple(s) for row in line_segments for s in (row, row[2:] + row[:2])}


@given(CELL_GRIDS)
@example(CHECKERBOARD)
@example(NESTED_HOLES)
def test_exact_polygons_contain_the_centers_of_their_cells(cells):
    assert_polygons_match_cells(cells)


@settings(max_examples=40, deadline=None)
@given(CELL_GRIDS, st.integers(1, 14), st.sampled_from([0, 1]))
@example(CHECKERBOARD, 1, 1)
@example(NESTED_HOLES, 1, 1)
@example(np.ones((1, 1), int), 1, 1)
@example(np.ones((1, 1), int), 1, 0)
def test_simplified_polygons_contain_the_centers_of_their_cells(pattern, scale, offset):
    pattern = pattern.repeat(scale, 0).repeat(scale, 1)
    assert_polygons_match_cells(np.pad(pattern, [(offset, SIZE - offset - side) for side in pattern.shape]))


@pytest.mark.parametrize("is_uniform", [True, False])
@pytest.mark.parametrize("sigma", [0, 0.7, 2, 6, 20])
def test_curved_and_noisy_polygons_contain_the_centers_of_their_cells(sigma, is_uniform):
    assert_polygons_match_cells(create_random_cells(0, sigma), is_uniform=is_uniform)


def test_simplified_boundary_is_compact_and_near_the_raster_boundary():
    cells = create_random_cells(1, 25, size=300)
    outlines = create_outlines(cells)
    line, traced = outlines.get_boundaries(), trace_boundaries(cells, outlines.mesh)
    assert len(line) < len(traced) / 5
    start, step = line[:-1], np.diff(line, axis=0)
    offsets = traced[~np.isnan(traced[:, 0]), None] - start
    fractions = ((offsets * step).sum(axis=2) / (step**2).sum(axis=1)).clip(0, 1)
    distances = np.linalg.norm(offsets - fractions[..., None] * step, axis=2)
    assert np.nanmin(distances, axis=1).max() <= SIMPLIFICATION_TOLERANCE + 1e-9


def test_uniform_map_is_one_rectangle():
    outlines = create_outlines(np.zeros((SIZE, SIZE), int))
    assert len(outlines.get_polygon_path(0)) <= 6
    assert not len(outlines.get_boundaries())
