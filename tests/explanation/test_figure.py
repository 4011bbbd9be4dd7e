"""The figures and animations of an explanation."""

from itertools import combinations

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.path import Path
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import cdist

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.data.image_shape import infer_image_shape

compare_to_baseline = pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 55}, tolerance=1)
RNG = np.random.default_rng(0)
# The ranges of the two features, age and income, differ by a factor of about 3,000.
PEOPLE = RNG.uniform((18, 15_000), (60, 150_000), (40, 2)), ["buys", "leaves"] * 20


def explain_pens(**options):
    return kv.explain(*kv.datasets.pens(), (3, 7), k=3, **options)


def get_visible_labels(plot):
    plot.figure.draw_without_rendering()
    return [text for text in plot.picture.layer.spoke_labels.texts if text.get_visible()]


def get_visible_texts(figure):
    return {text.get_text() for text in figure.findobj(mpl.text.Text) if text.get_visible()}


def contains_all(ax, points):
    """Return whether all `points`, shape (n, 2), are within the limits of `ax`."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim()]).T
    return ((points >= low) & (points <= high)).all()


@pytest.mark.filterwarnings("ignore:.*dominates the distance")
@pytest.mark.parametrize("scale", [None, "standard", "minmax"])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "minkowski", "cosine"])
def test_outline_is_at_kth_distance_for_unequal_feature_ranges(metric, scale):
    (X, y), query = PEOPLE, np.array([40, 80_000])
    metric_kws = {"p": 3.5} if metric == "minkowski" else {}
    metric_name = metric.replace("cityblock", "manhattan")
    plot = kv.explain(X, y, query, k=2, metric=metric_name, scale=scale, **metric_kws).plot(table=False)
    scalings = {None: (0, 1), "standard": (X.mean(0), X.std(0)), "minmax": (X.min(0), np.ptp(X, 0))}
    shift, spread = scalings[scale]

    def compute_distances(points):
        return cdist([(query - shift) / spread], (points - shift) / spread, metric, **metric_kws)[0]

    vertices, distances = plot.picture.layer.outline.get_xy(), compute_distances(X)
    kth_row = np.argsort(distances)[1]
    boundary_vertices = vertices[[1, -2]] if metric == "cosine" else vertices
    assert compute_distances(boundary_vertices) == pytest.approx(distances[kth_row], rel=1e-5)
    # One edge passes through the k-th neighbor.
    starts, edges = vertices[:-1] - X[kth_row], np.diff(vertices, axis=0)
    fractions = np.clip(-(starts * edges).sum(1) / np.maximum((edges**2).sum(1), 1e-300), 0, 1)
    assert np.abs((starts + fractions[:, None] * edges) / np.ptp(X, 0)).sum(1).min() < 1e-7
    is_inside = np.delete(Path(vertices).contains_points(X), kth_row)
    assert is_inside.tolist() == np.delete(distances < distances[kth_row], kth_row).tolist()
    assert contains_all(plot.ax, np.array([query, X[kth_row]]))


def test_outline_of_one_feature_is_interval():
    plot = kv.explain([1, 2, 4, 9], list("aabb"), 2.5, k=2, scale="standard").plot()
    assert np.unique(plot.picture.layer.outline.get_xy()[:, 0]) == pytest.approx([1, 4])


def test_1d_spokes_span_their_distance_at_constant_y():
    panel = kv.explain([1, 2, 4, 9], list("aabb"), 2.5, k=3).plot().picture
    spokes = np.array(panel.layer.spokes.get_segments())
    assert np.array_equal(spokes[:, -1], panel.scene.positions[[1, 0, 2]])
    assert np.abs(spokes[:, -1] - spokes[:, 0]).tolist() == [[0.5, 0], [1.5, 0], [1.5, 0]]


@pytest.mark.parametrize(
    ("dataset", "query", "gid"), [("wave", 3.3, "curve"), ("hills", (2, 2.5), "regions")]
)
def test_regions_option_draws_regression_predictions(dataset, query, gid):
    explanation = kv.explain(*getattr(kv.datasets, dataset)(), query)
    plots = explanation.plot(table=False), explanation.plot(table=False, regions=True, resolution=255)
    artist_counts = [len(plot.ax.findobj(lambda artist: artist.get_gid() == gid)) for plot in plots]
    assert artist_counts == [0, 1]
    values = plots[1].picture.scene.regions.values  # A zoomed map is centered on the query.
    assert values.flat[values.size // 2] == pytest.approx(explanation.prediction)


def test_limits_include_distant_query_and_outline():
    plot = kv.explain(*kv.datasets.pens(), (60, -20), k=3).plot()
    assert contains_all(plot.ax, plot.picture.layer.outline.get_xy())


def test_large_data_is_zoomed_with_overview_inset():
    explanation = kv.explain(*kv.datasets.moons(5000), (0.5, 0.25))
    plot = explanation.plot()
    assert np.ptp(plot.picture.layer.outline.get_xy()[:, 0]) > 0.4 * np.ptp(plot.ax.get_xlim())
    assert contains_all(plot.ax, plot.picture.layer.outline.get_xy()) and len(plot.ax.child_axes) == 1
    assert np.ptp(explanation.plot(zoom=False).ax.get_xlim()) > 3
    assert explanation.plot(xlim=(0, 1)).ax.get_xlim() == (0, 1)


@pytest.mark.parametrize("size", [(6, 3), (12, 6)])
def test_labels_overlap_no_label_or_neighbor(size):
    X, y = kv.datasets.blobs()
    explanation = kv.explain(X, y, (3, 2.5), k=11)
    plot = explanation.plot()
    plot.figure.set_size_inches(size)
    boxes = [text.get_window_extent() for text in get_visible_labels(plot)]
    assert len(boxes) >= 2
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    neighbors = plot.ax.transData.transform(X.to_numpy()[explanation.table["row"][:11]])
    assert not any(box.count_contains(neighbors) for box in boxes)


def test_pens_figure_shows_values_and_preserves_rcparams():
    original_rc = dict(mpl.rcParams)
    plot = explain_pens().plot(colors={"GOOD": "red"})
    assert [text.get_text() for text in get_visible_labels(plot)] == ["3", "3.606", "4", "5", "query"]
    endpoints = [spoke[-1].tolist() for spoke in plot.picture.layer.spokes.get_segments()]
    assert endpoints == [[3, 4], [1, 4], [7, 7]]
    assert plot.picture.layer.query_marker.get_facecolor().tolist() == [[1, 0, 0, 1]]
    assert {"2  wins", "The query (3, 7) is classified as GOOD"} <= get_visible_texts(plot.figure)
    assert dict(mpl.rcParams) == original_rc


def test_text_appears_from_its_step_onward():
    texts_by_step = [get_visible_texts(explain_pens().plot(step=step).figure) for step in range(1, 6)]
    for text, first_index in (("3.000", 1), ("out", 2), ("2  wins", 4)):
        assert [text in texts for texts in texts_by_step] == [index >= first_index for index in range(5)]


def test_layer_reuses_artists_and_can_be_cleared():
    _, ax = plt.subplots()
    panel = explain_pens().plot(ax).picture
    query_result = kv.explain(*kv.datasets.pens(), (6, 4), k=1).query_result
    children = ax.get_children()
    panel.layer.set_query(query_result, panel.scene.positions, query_result.point, (0, 0, 1))
    assert ax.get_children() == children
    assert [spoke[[0, -1]].tolist() for spoke in panel.layer.spokes.get_segments()] == [[[6, 4], [7, 4]]]
    panel.layer.clear_query()
    assert not len(panel.layer.outline.get_xy()) and not len(panel.layer.query_marker.get_offsets())


@pytest.mark.parametrize(
    "view",
    [{}, {"view": "lda"}, {"view": "slice", "features": [2, 3]}, {"view": RNG.normal(size=(150, 2))}],
)
def test_projection_shows_full_model_neighbors_and_no_outline(view):
    X, y = kv.datasets.iris()
    explanation = kv.explain(X, y, (6, 3, 4.8, 1.7), **view)
    plot = explanation.plot(resolution=32)
    assert explanation.table["row"].tolist() == kv.explain(X, y, (6, 3, 4.8, 1.7)).table["row"].tolist()
    assert not len(plot.picture.layer.outline.get_xy()) and 0 < plot.agreement <= 1
    endpoints = np.array([spoke[-1] for spoke in plot.picture.layer.spokes.get_segments()])
    neighbor_rows = explanation.table["row"][explanation.table["weight"] > 0]
    assert endpoints == pytest.approx(plot.picture.scene.positions[neighbor_rows])
    assert contains_all(plot.ax, endpoints) and "Agrees with the full model" in " ".join(
        get_visible_texts(plot.figure)
    )


def test_image_data_is_drawn_as_thumbnails():
    X, y = kv.datasets.digits()
    explanation = kv.explain(X.to_numpy(), y, row=99, k=3)
    images = np.array([image.get_array() for image in explanation.plot().ax.images])
    assert (images * 16).tolist() == X.to_numpy()[[99, *explanation.table["row"]]].reshape(-1, 8, 8).tolist()
    rgb_explanation = kv.explain(
        RNG.random((5, 18)), list("aabbb"), np.zeros((2, 3, 3)), image_shape=(2, 3, 3)
    )
    assert rgb_explanation.plot().ax.images[0].get_array().shape == (2, 3, 3)


@pytest.mark.parametrize(
    "X",
    [
        RNG.integers(0, 17, (200, 64)),
        RNG.normal(size=(200, 64)),
        RNG.integers(0, 4, (200, 64)).cumsum(axis=1),
    ],
)
def test_non_image_data_with_64_features_has_no_image_shape(X):
    assert infer_image_shape(as_dataset(X, [0, 1] * 100)) is None


def test_user_text_is_not_parsed_as_mathtext():
    plot = kv.explain({"$a$": [0, 1], "_b": [0, 1]}, ["$5 to $9", "$$"], (0, 0.2), k=1).plot()
    plot.figure.draw_without_rendering()
    dollar_texts = [text for text in plot.figure.findobj(mpl.text.Text) if "$" in text.get_text()]
    assert len(dollar_texts) > 5 and not any(text.get_parse_math() for text in dollar_texts)


def test_mutating_input_does_not_affect_figure():
    X, y = kv.datasets.pens()
    explanation = kv.explain(X, y, (3, 7), k=3)
    X["strength"] = 0
    assert explanation.plot().picture.scene.positions[:, 1].tolist() == [7, 4, 4, 4]


def test_animation_frames_match_step_figures(tmp_path):
    animation = explain_pens().animate()
    for frame, actual in enumerate(animation.frame_sequence.render_frames()):
        canvas = explain_pens().plot(step=frame + 1).figure.canvas
        canvas.draw()
        expected = np.asarray(canvas.buffer_rgba()).astype(int)
        assert np.count_nonzero(np.abs(expected - actual).max(axis=2) > 60) < 20
    with Image.open(animation.save(tmp_path / "steps.gif")[0]) as gif:
        assert gif.n_frames == 5


def test_path_animation_visits_each_waypoint():
    path = [(1, 5), (7, 5), (7, 8)]
    animation = explain_pens().animate(path, frames=9, resolution=32)
    query_marker = animation.figure.findobj(lambda artist: artist.get_gid() == "query")[0]
    positions, predictions = [], []
    for frame in animation.frame_sequence.iterate_frames():
        positions.append(tuple(query_marker.get_offsets()[0]))
        predictions.append(animation.frame_sequence.describe_frame(frame).split()[-4])
    assert len(positions) == 9 and [point for point in positions if point in path] == path
    model = kv.KNNClassifier(3).fit(kv.datasets.pens()[0].to_numpy(), kv.datasets.pens()[1])
    assert predictions == model.predict(positions).tolist() and set(predictions) == {"GOOD", "BAD"}
    assert contains_all(query_marker.axes, np.array(path))


@pytest.mark.parametrize(
    ("call_method", "message"),
    [
        (lambda explanation: explanation.plot(step=6), "from 1 to 5"),
        (lambda explanation: explanation.plot(metric="cosine"), "unknown option 'metric'"),
        (lambda explanation: explanation.plot(zoom="yes"), "zoom must be"),
        (lambda explanation: explanation.animate([(1, 1)]), "got 1 point"),
        (lambda explanation: explanation.animate([(1, 1), (2, 2)], frames=10**9), "2,000"),
        (lambda explanation: explanation.animate(frames=30), "frames= requires path=.*got frames=30"),
        (lambda explanation: explanation.animate(table=False), "got table=False"),
        (lambda explanation: explanation.animate(fps=0), "above 0"),
    ],
)
def test_invalid_options_raise(call_method, message):
    with pytest.raises(kv.InputError, match=message):
        call_method(explain_pens())


@compare_to_baseline
def test_explain_pens():
    return explain_pens().plot().figure


@compare_to_baseline
def test_explain_close_up_with_ties():
    return kv.explain(*kv.datasets.iris(), (6.1, 3), k=7, features=[0, 1], metric="manhattan").plot().figure


@compare_to_baseline
def test_explain_thumbnails():
    return kv.explain(*kv.datasets.digits(), row=123).plot().figure


@compare_to_baseline
def test_explain_regression():
    return kv.explain(*kv.datasets.wave(), 3.3).plot().figure


@compare_to_baseline
def test_explain_text():
    X = sparse.csr_array(np.array([[2, 1, 0, 0], [1, 3, 1, 0], [0, 1, 2, 2], [0, 0, 1, 4], [1, 0, 0, 1]]))
    names, topics = ["cat", "dog", "bond", "stock"], ["pets", "pets", "money", "money", "pets"]
    return kv.explain(X, topics, (1, 1, 1, 0), k=3, metric="cosine", feature_names=names).plot().figure


def test_path_in_embedding_coordinates_is_not_reprojected():
    X, y = kv.datasets.iris()
    explanation = kv.explain(X, y, row=0, view=X.to_numpy()[:, 2:])
    animation = explanation.animate([(1, 2), (6, 0.5)], frames=2, resolution=16)
    query_marker = animation.figure.findobj(lambda artist: artist.get_gid() == "query")[0]
    positions = [query_marker.get_offsets()[0].tolist() for _ in animation.frame_sequence.iterate_frames()]
    assert positions == [[1, 2], [6, 0.5]]


def test_slice_that_swaps_two_features_has_no_outline():
    plot = explain_pens(view="slice", features=[1, 0]).plot(resolution=16)
    assert not len(plot.picture.layer.outline.get_xy())
