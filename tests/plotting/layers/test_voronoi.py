"""The Voronoi layer, against SciPy's distances and Qhull's diagram."""

import numpy as np
import pytest
from scipy.spatial import Voronoi
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import knnviz as kv
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.mesh.voronoi import compute_straight_edges, estimate_cell_ids
from knnviz.neighbors.params import KNNParams
from tests.explorer.driver import Driver
from tests.plotting.helpers import get_legend_labels

X = np.random.default_rng(3).uniform(1, 5, (12, 2)) * (1, 2)
y = np.arange(12) % 2


def plot_cells(points=X, labels=y, **options):
    return kv.plot_regions(points, labels, voronoi=True, resolution=256, **options)


def get_vertices(line):
    vertices = line.get_xydata()
    return vertices[np.isfinite(vertices[:, 0])]


def assert_matches_nearest_points(line, compute_distances):
    """Assert that the line passes wherever the nearest point changes on a grid, and nowhere else."""
    ax, steps = line.axes, np.linspace(0.002, 0.998, 200)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1)
    to_data = ax.transAxes - ax.transData
    nearest = compute_distances(to_data.transform(grid.reshape(-1, 2))).argmin(axis=1).reshape(200, 200)
    crossings = np.vstack(
        [
            (grid[1:] + grid[:-1])[nearest[1:] != nearest[:-1]] / 2,
            (grid[:, 1:] + grid[:, :-1])[nearest[:, 1:] != nearest[:, :-1]] / 2,
        ]
    )
    gaps = cdist(crossings, to_data.inverted().transform(get_vertices(line)))
    assert gaps.min(axis=1).max() < 0.007
    assert gaps.min(axis=0).max() < 0.012


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, {}),
        ({"k": 4, "weights": "distance"}, {}),
        ({"step": 1}, {}),
        ({"xscale": "log", "yscale": "log"}, {}),
        ({"metric": "manhattan"}, {"metric": "cityblock"}),
        ({"metric": "chebyshev"}, {"metric": "chebyshev"}),
        ({"p": 3}, {"metric": "minkowski", "p": 3}),
        ({"metric": "cosine", "xscale": "log"}, {"metric": "cosine"}),
        ({"scale": "standard"}, {"metric": "seuclidean", "V": X.var(axis=0)}),
        ({"metric": "mahalanobis"}, {"metric": "mahalanobis", "VI": np.linalg.inv(np.cov(X.T))}),
    ],
)
def test_edges_follow_the_metric(options, reference):
    line = plot_cells(**options).artists["voronoi"]
    assert_matches_nearest_points(line, lambda points: cdist(points, X, **reference))


def test_edges_follow_the_metric_of_a_scikit_learn_pipeline():
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(3, p=1)).fit(X, y)
    line, spread = plot_cells(model=model).artists["voronoi"], X.std(axis=0)
    assert_matches_nearest_points(line, lambda points: cdist(points / spread, X / spread, "cityblock"))


def test_edges_follow_a_zoom():
    plot = plot_cells()
    plot.ax.set(xlim=(2, 3.5), ylim=(-3, 7))
    assert_matches_nearest_points(plot.artists["voronoi"], lambda points: cdist(points, X))


def test_edges_follow_a_dragged_point():
    driver = Driver(X, y, voronoi=True)
    driver.drag_pointer(X[0], (3, 4), (2.5, 5))
    moved_points = np.asarray(driver.explorer.X)
    assert not np.allclose(moved_points, X)
    assert_matches_nearest_points(
        driver.renderer.artists["voronoi"], lambda points: cdist(points, moved_points)
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "minmax"},
        {"metric": "mahalanobis"},
        {"metric": "cosine"},
        {"metric": "cosine", "scale": "standard"},
    ],
)
def test_straight_edges_separate_the_two_nearest_points(options):
    scene = build_scene(X, y, SceneSpec(params=KNNParams(**options), mesh=MeshSpec(64)))
    edges = compute_straight_edges(scene.knn_model, scene.mesh, scene.projection)
    distances, rows = scene.knn_model.find_nearest_rows(edges.mean(axis=1), 2)
    np.testing.assert_allclose(distances[:, 0], distances[:, 1])
    nearest = scene.knn_model.find_nearest_rows(scene.mesh.points(), 1)[1].reshape(64, 64)
    adjacent_pairs = set(map(frozenset, zip(nearest[1:].flat, nearest[:-1].flat, strict=True)))
    missing_pairs = {pair for pair in adjacent_pairs if len(pair) == 2} - set(map(frozenset, rows))
    assert len(missing_pairs) <= 3  # Adjacent mesh cells can skip the tip of a Voronoi cell.


def test_cosine_edges_are_the_bisectors_of_distinct_directions():
    plot = plot_cells([[1, 0], [3, 0], [0, 2], [-1, 0]], [*"abab"], metric="cosine")
    starts, ends = get_vertices(plot.artists["voronoi"]).reshape(-1, 2, 2).transpose(1, 0, 2)
    assert not starts.any() and not any(plot.ax.viewLim.contains(*end) for end in ends)
    assert sorted(np.degrees(np.arctan2(ends[:, 1], ends[:, 0]))) == pytest.approx([-90, 45, 135])


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
@pytest.mark.parametrize("scale", [None, "standard"])
def test_estimated_cells_are_those_of_the_nearest_points(metric, scale):
    scene = build_scene(
        X, y, SceneSpec(params=KNNParams(metric=metric, scale=scale), mesh=MeshSpec((40, 30)))
    )
    nearest = scene.knn_model.find_nearest_rows(scene.mesh.points(), 1)[1].reshape(30, 40)
    assert np.array_equal(estimate_cell_ids(scene.knn_model, scene.mesh, scene.projection), nearest)


def test_slice_shows_the_cross_section_of_the_cells_and_says_so():
    wide_points = np.column_stack([X, np.linspace(0, 3, 12)])
    plot = plot_cells(wide_points, at={2: 1.0})
    assert "a point may lie outside its cell" in plot.renderer.caption.get_text().replace("\n", " ")
    assert_matches_nearest_points(
        plot.artists["voronoi"], lambda points: cdist(np.insert(points, 2, 1, axis=1), wide_points)
    )


def test_edges_of_one_feature_are_at_the_midpoints():
    vertices = get_vertices(plot_cells([0, 1, 4, 4, 10], list("aabab")).artists["voronoi"])
    assert np.unique(vertices[:, 0]) == pytest.approx([0.5, 2.5, 7], abs=0.03)


def test_duplicates_and_row_order_change_no_edge():
    rows = np.random.default_rng(0).permutation(np.r_[0:12, 0:5])
    shuffled_line = plot_cells(X[rows], np.arange(17) % 3).artists["voronoi"]
    assert np.array_equal(get_vertices(shuffled_line), get_vertices(plot_cells().artists["voronoi"]))


def test_bisector_through_cell_centers_is_one_line():
    line = plot_cells([[0, 1], [1, 0]], ["a", "b"]).artists["voronoi"]
    assert np.isnan(line.get_xdata()).sum() == 1


def test_area_of_equal_manhattan_distances_is_outlined():
    plot = plot_cells([[0, 0], [1, 1]], ["a", "a"], metric="manhattan", xlim=(-1, 2), ylim=(-1, 2))
    expected = [(0.5, 0.5), (0, 1.5), (-0.5, 1), (1, -0.5), (1.5, 0)]
    assert cdist(expected, get_vertices(plot.artists["voronoi"])).min(axis=1).max() < 0.02


def test_vector_output_has_few_vertices_and_those_of_qhull():
    plot = plot_cells()
    vertices = plot.artists["voronoi"].outlines.get_boundaries()
    corners, (low, high) = Voronoi(X).vertices, plot.ax.viewLim.get_points()
    corners = corners[((low < corners) & (corners < high)).all(axis=1)]
    assert np.nanmin(cdist(corners, vertices), axis=1).max() < 0.08
    path = plot.to_bytes("svg").decode().partition('id="voronoi"')[2].partition("</g>")[0]
    assert len(corners) < path.count("L ") < 150


def test_another_k_reuses_the_edges_and_another_metric_does_not():
    renderer = plot_cells().renderer
    outlines = renderer.artists["voronoi"].outlines
    renderer.set_scene(renderer.scene.with_k(2))
    assert renderer.artists["voronoi"].outlines is outlines
    renderer.set_scene(renderer.scene.with_params(type(renderer.scene.params)(metric="manhattan")))
    assert_matches_nearest_points(renderer.artists["voronoi"], lambda points: cdist(points, X, "cityblock"))


def test_legend_names_the_cells():
    assert get_legend_labels(plot_cells()) == ["0", "1", "Voronoi cell"]


def test_too_many_points_and_a_model_without_a_metric_are_refused():
    with pytest.raises(kv.InputError, match="10,001 Voronoi cells is over the limit of 10,000"):
        plot_cells(np.arange(10_001), np.arange(10_001) % 2)
    with pytest.raises(kv.InputError, match=r"requires the metric .* got SVC"):
        plot_cells(model=SVC().fit(X, y))


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_voronoi_manhattan():
    return plot_cells(*kv.datasets.blobs(3, 7, spread=0.9), k=1, metric="manhattan").figure
