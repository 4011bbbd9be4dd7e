"""The layer that fades the areas far from every point."""

import logging

import numpy as np
import pytest

import knnviz as kv
from knnviz.mesh.scales import LINEAR, AxisScale
from knnviz.plotting.layers.fade import FADE_OPACITY, compute_fade_path
from knnviz.plotting.viewport import Viewport
from tests.plotting.helpers import find_artist, get_colors_at, to_rgb255

LABELS = np.repeat([0, 1], 60)
POSITIONS = np.random.default_rng(0).random((120, 2)) + 1 + 9 * LABELS[:, None]
POINTS = np.column_stack([POSITIONS, LABELS])
NEAR, FAR = [2.4, 1.5], [6, 2]


def plot_embedding(function=kv.plot_regions, **options):
    return function(POINTS, LABELS, **{"k": 3, "view": POSITIONS, "resolution": 32} | options)


def count_overlays(plot):
    return len(plot.ax.findobj(lambda artist: artist.get_gid() == "fade"))


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_regression])
def test_embedding_is_faded_only_far_from_the_points(function, dark):
    plot = plot_embedding(function, dark=dark)
    near, far = get_colors_at(plot_embedding(function, dark=dark, fade=False), [NEAR, FAR])
    expected_far = far + FADE_OPACITY * (to_rgb255(plot.renderer.theme.background) - far)
    np.testing.assert_allclose(get_colors_at(plot, [NEAR, FAR]), [near, expected_far], atol=2)


def test_overlay_is_between_the_boundary_and_the_points():
    plot = plot_embedding()
    artists = find_artist(plot, "boundary"), find_artist(plot, "fade"), plot.renderer.point_artists[0]
    assert (np.diff([artist.get_zorder() for artist in artists]) > 0).all()


def test_other_views_are_faded_on_request_and_one_feature_is_refused():
    assert count_overlays(plot_embedding(view="pca")) == 0
    assert count_overlays(plot_embedding(view="pca", fade=True)) == 1
    with pytest.raises(kv.InputError, match="fade=True requires a map with two axes") as error:
        kv.plot_regions(POINTS[:, :1], LABELS, k=3, fade=True)
    assert error.value.parameter == "fade"


@pytest.mark.parametrize("limits", [(0.5, 7), (7, 0.5), (-20, 30)])
def test_overlay_follows_the_limits(limits):
    plot = plot_embedding(points=False)
    expected = get_colors_at(plot, [NEAR, FAR])
    plot.ax.set(xlim=limits, ylim=limits)
    colors = get_colors_at(plot, [NEAR, FAR, [max(limits) - 0.3, min(limits) + 0.3]])
    assert colors[:2].tolist() == expected.tolist()
    assert colors[2].min() >= 255 * FADE_OPACITY + 40
    assert count_overlays(plot) == 1


def test_second_model_in_one_axes_adds_no_overlay():
    plot = plot_embedding()
    plot_embedding(ax=plot.ax, k=9)
    plot.ax.set_xlim(0, 8)
    plot.to_bytes()
    assert count_overlays(plot) == 1


def test_path_does_not_depend_on_row_order_or_units():
    viewport = Viewport((0, 12), (0, 12), (LINEAR, LINEAR))
    expected = compute_fade_path(POSITIONS, viewport).vertices
    assert np.array_equal(compute_fade_path(POSITIONS[::-1], viewport).vertices, expected)
    wide_viewport = viewport._replace(xlim=(0, 12e9), ylim=(0, 12e9))
    np.testing.assert_allclose(
        compute_fade_path(POSITIONS * 1e9, wide_viewport).vertices / 1e9, expected, atol=1e-6
    )


def test_log_scale_measures_scaled_distances_and_omits_invalid_points():
    log_scale = AxisScale.from_option("xscale", "log")
    expected = compute_fade_path(POSITIONS * [1, 5], Viewport((0, 12), (0, 60), (LINEAR, LINEAR)))
    positions = np.vstack([np.column_stack([10 ** POSITIONS[:, 0], 5 * POSITIONS[:, 1]]), [[-1, 5], [0, 5]]])
    x, y = compute_fade_path(positions, Viewport((1, 1e12), (0, 60), (log_scale, LINEAR))).vertices.T
    np.testing.assert_allclose(np.column_stack([np.log10(x), y]), expected.vertices, atol=1e-6)


def test_viewport_inside_a_cluster_has_no_overlay_and_one_outside_is_covered():
    inside, outside = (Viewport(limits, limits, (LINEAR, LINEAR)) for limits in [(1.2, 1.8), (50, 51)])
    assert len(compute_fade_path(POSITIONS, inside)) == 0
    assert compute_fade_path(POSITIONS, outside).contains_points([[50, 50], [51, 51]]).all()


def test_overlay_adds_no_image_to_vector_output_and_no_postscript_warning(tmp_path, caplog):
    plot = plot_embedding()
    plot.figure.savefig(tmp_path / "map.svg")
    svg = (tmp_path / "map.svg").read_text()
    assert 'id="fade"' in svg
    assert "<image" not in svg
    with caplog.at_level(logging.WARNING):
        plot.figure.savefig(tmp_path / "map.eps")
    assert not caplog.records
    assert "colorimage" not in (tmp_path / "map.eps").read_text()
