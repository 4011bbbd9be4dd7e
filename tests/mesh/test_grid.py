"""The cells and limits of a `Mesh`."""

import numpy as np
import pytest

import knnviz as kv

POINTS = np.array([[0.0, 10], [2, 14]])


def test_points_are_cell_centers_in_row_major_order():
    mesh = kv.Mesh((0, 3), (0, 1), resolution=(3, 2))
    assert mesh.shape == (2, 3)
    assert mesh.x_edges.tolist() == [0, 1, 2, 3]
    assert mesh.points()[:4].tolist() == [[0.5, 0.25], [1.5, 0.25], [2.5, 0.25], [0.5, 0.75]]


def test_step_is_exact():
    mesh = kv.Mesh.around(POINTS, step=0.05, margin=0)
    assert mesh.shape == (80, 40)
    assert kv.Mesh((0, 1), (0, 1), step=0.3).step == pytest.approx((0.3, 0.3))


@pytest.mark.parametrize("unit", [1e-4, 1, 1e6])
def test_margin_is_relative_to_range(unit):
    mesh = kv.Mesh.around(POINTS * unit, resolution=7, margin=0.5)
    assert np.array([mesh.xlim, mesh.ylim]) / unit == pytest.approx(np.array([[-1, 3], [8, 16]]))
    assert mesh.shape == (7, 7)


@pytest.mark.parametrize("points", [[[0, 5], [4, 5]], [[0, 0]], [[1e18, 1], [1e18, 2]]])
def test_constant_feature_has_distinct_cells(points):
    mesh = kv.Mesh.around(points, resolution=8)
    assert len(set(mesh.x)) == len(set(mesh.y)) == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolution": 0}, "at least 1; got 0"),
        ({"resolution": (1, 2, 3)}, "one for x and one for y"),
        ({"resolution": 10**6}, "over the limit"),
        ({"step": 1e-320}, "over the limit"),
        ({"step": -1}, "above 0; got -1"),
        ({"xlim": (2, 1)}, "low below high"),
        ({"margin": -1}, "at least 0"),
    ],
)
def test_invalid_mesh_options_raise(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.Mesh.around(POINTS, **options)
