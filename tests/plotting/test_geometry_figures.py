"""`plot_unit_balls`, `plot_prototypes` and `plot_kd_tree`. Their algorithms are tested in tests/neighbors."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from tests.plotting.helpers import (
    assert_text_fits,
    get_colors_at,
    get_legend_labels,
    render_pixels,
    to_rgb255,
)

X, y = map(np.asarray, kv.datasets.moons(30))
QUERY = [0.4, 0.4]
FIGURES = {
    "unit_balls": kv.plot_unit_balls,
    "condensed": lambda **options: kv.plot_prototypes(X, y, resolution=256, **options),
    "edited": lambda **options: kv.plot_prototypes(X, y, method="edited", resolution=256, **options),
    "kd_tree": lambda **options: kv.plot_kd_tree(X, y, query=QUERY, k=3, **options),
}


def get_offsets(artists):
    collections = artists if isinstance(artists, list) else [artists]
    return sorted(offset for collection in collections for offset in collection.get_offsets().tolist())


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
@pytest.mark.parametrize("name", FIGURES)
def test_geometry(name):
    return FIGURES[name]().figure


@pytest.mark.parametrize("name", FIGURES)
def test_text_fits_a_slide(name):
    assert_text_fits(FIGURES[name](figsize=(8, 4.5), context="talk", dark=True).figure)


@pytest.mark.parametrize("name", FIGURES)
def test_figure_respects_the_axes_title_and_legend_options(name):
    figure, (ax, other_ax) = plt.subplots(1, 2, figsize=(7, 3))
    ax.set_xlabel("mine")
    plot = FIGURES[name](ax=ax, title="$5 or $6", legend=False)
    assert (plot.ax, ax.get_xlabel(), ax.get_legend()) == (ax, "mine", None)
    assert "5 or " in ax.get_title()
    assert figure.get_size_inches().tolist() == [7, 3]
    assert not other_ax.has_data()
    assert b"<image" not in plot.to_bytes("svg")


@pytest.mark.parametrize("p", [0.3, 0.5, 1, 2, 7, math.inf])
def test_ball_has_norm_one_and_the_area_of_the_gamma_formula(p):
    vertices = kv.plot_unit_balls(p).artists["balls"][p].get_xy()
    assert np.linalg.norm(vertices, p, axis=1) == pytest.approx(1)
    area = np.linalg.det(np.stack([vertices[:-1], vertices[1:]], axis=1)).sum() / 2
    assert area == pytest.approx(4 * math.gamma(1 + 1 / p) ** 2 / math.gamma(1 + 2 / p), abs=0.01)


def test_balls_are_labeled_and_none_hides_a_smaller_one():
    plot = kv.plot_unit_balls([math.inf, 1, 3, 0.5, 1])
    expected = ["p = 0.5 (not a metric)", "p = 1 (Manhattan)", "p = 3", "p = ∞ (Chebyshev)"]
    assert get_legend_labels(plot) == expected
    assert all(label in plot.alt_text for label in expected)
    fills = to_rgb255([ball.get_facecolor() for ball in plot.artists["balls"].values()])
    assert get_colors_at(plot, np.outer([0.15, 0.4, 0.65, 0.9], [1, 1])).tolist() == fills.tolist()


@pytest.mark.parametrize("p", [0, -1, -math.inf, math.nan, "2", None, [], [[1, 2]], range(1, 14)])
def test_invalid_powers_are_refused(p):
    with pytest.raises(kv.InputError, match=r"\bp\b"):
        kv.plot_unit_balls(p)


@pytest.mark.parametrize("method", ["condensed", "edited"])
def test_prototype_figure_shows_both_models_under_the_scaling_of_all_rows(method):
    plot = kv.plot_prototypes(X, y, method=method, scale="standard", resolution=64)
    kept, removed, mesh, spread = plot.kept_rows, plot.removed_rows, plot.regions.mesh, X.std(axis=0)
    assert sorted([*kept, *removed]) == list(range(60))
    assert get_offsets(plot.artists["points"]) == sorted(X[kept].tolist())
    assert get_offsets(plot.artists["removed"]) == sorted(X[removed].tolist())
    assert f"keeps {len(kept)} of 60 points" in plot.ax.get_title()
    assert f"{len(removed)} removed points" in get_legend_labels(plot)
    before, after = (
        KNeighborsClassifier(1).fit(X[rows] / spread, y[rows]).predict(mesh.points() / spread)
        for rows in (slice(None), kept)
    )
    assert (plot.regions.labels.ravel() == after).all()
    assert f"changes on {(before != after).mean():.1%} of the map" in plot.alt_text
    full_plot = kv.plot_regions(X, y, k=1, scale="standard", resolution=64)
    for xlim in [plot.ax.get_xlim(), (0, 1)]:
        plot.ax.set_xlim(xlim)
        full_plot.ax.set_xlim(xlim)
        expected = full_plot.artists["boundary"].get_xydata()
        np.testing.assert_allclose(plot.artists["original_boundary"].get_xydata(), expected)


def test_result_rows_are_positions_in_the_input():
    points, labels = np.insert(X, 0, np.nan, axis=0), np.insert(y, 0, y[0])
    with pytest.warns(kv.KnnvizWarning):
        prototypes = kv.plot_prototypes(points, labels, resolution=16)
    with pytest.warns(kv.KnnvizWarning):
        tree = kv.plot_kd_tree(points, labels, query=QUERY, k=3)
    assert prototypes.kept_rows.tolist() == (FIGURES["condensed"]().kept_rows + 1).tolist()
    assert tree.neighbor_rows.tolist() == (cdist([QUERY], X)[0].argsort()[:3] + 1).tolist()


def test_prototypes_of_wide_data_are_selected_in_all_features():
    points, labels = map(np.asarray, kv.datasets.iris())
    plot = kv.plot_prototypes(points, labels, view="pca", resolution=32)
    assert (
        KNeighborsClassifier(1).fit(points[plot.kept_rows], labels[plot.kept_rows]).score(points, labels) == 1
    )
    assert "Agrees with" in plot.renderer.caption.get_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hart"}, "method must be one of"),
        ({"k": 3}, "always uses one neighbor"),
        ({"method": "edited", "k": 4}, "the number of other rows"),
        ({"method": "edited", "k": 1}, "removes all 4 rows"),
    ],
)
def test_invalid_prototype_options_are_refused(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_prototypes([0, 1, 2, 3], list("abab"), **options)


def test_tree_figure_counts_the_points_in_its_shaded_cells():
    plot = kv.plot_kd_tree(X, y, query=QUERY, k=3, leaf_size=4, metric="manhattan", scale="minmax")
    is_measured = plot.artists["visited"].get_path().contains_points(X)
    assert (plot.distance_count, plot.brute_force_count, plot.cell_count) == (is_measured.sum(), 60, 16)
    assert plot.ax.get_title() == f"k-d tree: {is_measured.sum()} distances, brute force: 60"
    assert f"visits {len(plot.artists['visited'].get_path().to_polygons())} of 16 cells" in plot.alt_text
    assert len(plot.artists["splits"].get_segments()) == 15
    assert get_offsets(plot.artists["points"]) == sorted(X[is_measured].tolist())
    assert get_offsets(plot.artists["skipped"]) == sorted(X[~is_measured].tolist())
    distances, outline_distances = (
        np.abs((points - QUERY) / np.ptp(X, axis=0)).sum(axis=1)
        for points in (X, plot.artists["outline"].get_xydata())
    )
    assert get_offsets(plot.artists["neighbors"]) == sorted(X[distances.argsort()[:3]].tolist())
    assert outline_distances == pytest.approx(np.sort(distances)[2])


def test_outer_cells_extend_to_new_limits():
    plot = kv.plot_kd_tree(X, y, query=[5, 0], k=1)
    assert plot.ax.get_xlim()[1] > 5
    plot.ax.set(xlim=(-9, 9), ylim=(-8, 8))
    plot.figure.draw_without_rendering()
    assert plot.artists["visited"].get_path().vertices[:, 0].max() == 9
    assert np.vstack(plot.artists["splits"].get_segments()).min(axis=0).tolist() == [-9, -8]


def test_tree_of_a_regression_has_the_same_search_and_one_color():
    plot = kv.plot_kd_tree(X, X[:, 0], query=QUERY, k=3)
    assert plot.alt_text == FIGURES["kd_tree"]().alt_text
    assert get_legend_labels(plot)[:2] == ["measured point", "query"]


def test_faint_markers_without_a_face_are_visible():
    plot = FIGURES["kd_tree"](markers=["x", "+"])
    pixels = render_pixels(plot)
    for collection in plot.artists["skipped"]:
        collection.set_visible(False)
    assert np.abs(render_pixels(plot) - pixels).max() > 80


def test_tree_refuses_a_text_feature():
    frame = pd.DataFrame({"size": [1.0, 2, 3], "shape": ["round", "flat", "long"]})
    with pytest.raises(kv.InputError, match="got the categories of 'shape'"):
        kv.plot_kd_tree(frame, list("aab"), query=[1, "flat"], features=["size", "shape"])


def test_tree_of_one_leaf_measures_every_point():
    plot = FIGURES["kd_tree"](leaf_size=60)
    assert (plot.distance_count, plot.cell_count) == (60, 1)
    assert plot.to_bytes("pdf")


@pytest.mark.parametrize("plot_figure", [kv.plot_prototypes, kv.plot_kd_tree])
def test_row_order_changes_no_pixel(plot_figure):
    points, labels = map(np.asarray, kv.datasets.iris())
    options = {"query": [6, 3]} if plot_figure is kv.plot_kd_tree else {"resolution": 64}
    first, second = (
        render_pixels(plot_figure(points[rows, :2], labels[rows], **options))
        for rows in (np.arange(150), np.random.default_rng(0).permutation(150))
    )
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "cosine"}, "metric must be one of"),
        ({"features": [0]}, "requires 2 dense features; got 1"),
        ({"query": [[0, 0], [1, 1]]}, "query must be one point; got 2"),
        ({"leaf_size": 0}, "leaf_size must be"),
        ({"k": 61}, "the number of rows"),
    ],
)
def test_invalid_tree_options_are_refused(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_kd_tree(X, y, **{"query": QUERY} | options)


def test_prototype_seed_accepts_a_whole_float():
    actual, expected = (kv.plot_prototypes(X, y, seed=seed, resolution=16) for seed in (2.0, 2))
    assert actual.removed_rows.tolist() == expected.removed_rows.tolist()
