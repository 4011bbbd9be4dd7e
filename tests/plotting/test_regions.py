import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

import knnviz as kv
from knnviz.plotting.figure import prepare_axes
from knnviz.plotting.plot import Plot
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.style import PlotStyle
from tests.plotting.helpers import (
    FOUR_LABELS,
    FOUR_POINTS,
    find_artist,
    get_colors_at,
    get_legend_labels,
    render_pixels,
    to_rgb255,
)
from tests.scenes import create_scene

NO_OVERLAYS = {"points": False, "boundary": False}


def create_plot(X=FOUR_POINTS, y=FOUR_LABELS, **options):
    return kv.plot_regions(X, y, **{"k": 1, "resolution": 64, **options})


def get_sorted_offsets(collections):
    return sorted(map(tuple, np.vstack([collection.get_offsets() for collection in collections])))


@pytest.mark.parametrize("resolution", [(3, 5), 40])
def test_every_cell_has_the_color_of_its_class(resolution):
    rng = np.random.default_rng(0)
    plot = create_plot(rng.random((200, 2)), rng.integers(0, 7, 200), resolution=resolution, **NO_OVERLAYS)
    fills = to_rgb255(plot.renderer.style.fills)[plot.regions.codes.ravel()]
    assert (get_colors_at(plot, plot.regions.mesh.points()) == fills).all()


def test_cells_smaller_than_pixels_leave_no_seams():
    plot = create_plot(*kv.datasets.blobs(), resolution=700, **NO_OVERLAYS)
    colors = get_colors_at(plot, kv.Mesh.around(kv.datasets.blobs()[0], resolution=600, margin=0).points())
    assert np.array_equal(np.unique(colors, axis=0), np.unique(to_rgb255(plot.renderer.style.fills), axis=0))


def test_class_without_a_region_does_not_shift_colors():
    X = [*[(0, y) for y in range(5)], (2, 2), *[(4, y) for y in range(5)]]
    plot = create_plot(X, [*"aaaaa", "b", *"ccccc"], k=5, boundary=False)
    style = plot.renderer.style
    assert 1 not in plot.regions.codes
    assert (get_colors_at(plot, [(0, 2), (2, 2), (4, 2)]) == to_rgb255(style.colors)).all()
    assert (get_colors_at(plot, [(0.5, 2.5), (3.5, 2.5)]) == to_rgb255(style.fills[[0, 2]])).all()
    for code, entry in enumerate(plot.renderer.get_legend_entries()):
        assert np.allclose(entry.handle.get_color(), style.fills[code])
        assert np.allclose(entry.handle.get_markerfacecolor(), style.colors[code])


def test_no_third_class_is_interpolated_between_two():
    plot = create_plot([(0, 0), (2, 0), (1, 5)], [0, 2, 1], resolution=256, **NO_OVERLAYS)
    colors = get_colors_at(plot, [(x, 0) for x in np.linspace(0, 2, 900)])
    assert set(map(tuple, colors)) == set(map(tuple, to_rgb255(plot.renderer.style.fills[[0, 2]])))
    line = find_artist(
        create_plot([(0, 0), (2, 0), (1, 5)], [0, 2, 1], resolution=256), "boundary"
    ).get_xydata()
    assert np.allclose(line[line[:, 1] < 2, 0], 1)


@pytest.mark.parametrize("container", [list, pd.Categorical])
@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (99, 100), (False, True), ("cat", "dog")])
def test_image_does_not_depend_on_the_label_type(labels, container):
    y = container([labels[0]] * 2 + [labels[1]] * 2)
    assert np.array_equal(
        render_pixels(create_plot(y=y, legend=False)), render_pixels(create_plot(legend=False))
    )
    assert get_legend_labels(create_plot(y=y)) == list(map(str, labels))


@pytest.mark.parametrize("X", [FOUR_POINTS * 0.0001, FOUR_POINTS * (14, 135_000) + (18, 15_000)])
def test_data_fill_the_axes_in_any_units(X):
    plot = create_plot(X, scale="standard")
    render_pixels(plot)
    assert (np.ptp(plot.ax.transData.transform(X), axis=0) > 0.85 * plot.ax.bbox.size).all()
    assert (plot.ax.bbox.size > 0.4 * plot.figure.bbox.size).all()
    assert plot.regions.codes.shape == (64, 64)


def test_unscaled_salary_is_drawn_with_one_warning():
    table = pd.DataFrame(FOUR_POINTS * (14, 135_000) + (18, 15_000), columns=["age", "salary"])
    with pytest.warns(kv.KnnvizWarning, match="salary.*scale=") as caught:
        plot = create_plot(table)
    assert len(caught) == 1
    assert plot.ax.get_aspect() == "auto"
    assert kv.plot_points(table, FOUR_LABELS).regions is None  # Without a model there is no warning.


def test_integer_and_float_features_give_equal_images():
    X = np.array([[0, 0], [1, 3], [3, 1], [4, 4]])
    assert np.array_equal(render_pixels(create_plot(X)), render_pixels(create_plot(X.astype(float))))


def test_single_class_fills_the_axes():
    plot = create_plot(y=["cat"] * 4, shade=True, hatch_ties=True, resolution=200)
    assert len(find_artist(plot, "boundary").get_xydata()) == 0
    assert len(np.unique(get_colors_at(plot, [(0.5, 0.5), (2.5, 0.2)]), axis=0)) == 1


def test_constant_feature_gives_bands():
    plot = create_plot([(0, 7), (1, 7), (3, 7), (4, 7)])
    assert (get_colors_at(plot, [(1.5, 8), (2.5, 6)]) == to_rgb255(plot.renderer.style.fills)).all()


def test_one_feature_draws_bands_along_a_line():
    plot = create_plot([[0], [1], [3], [4]], test=([[6]], ["dog"]))
    assert (get_colors_at(plot, [(1.5, 0.8), (5.5, 0.2)]) == to_rgb255(plot.renderer.style.fills)).all()
    assert len(plot.ax.get_yticks()) == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_dataframe_columns_label_the_axes_and_the_legend(frame):
    plot = create_plot(
        frame({"mass": FOUR_POINTS[:, 0], "height": FOUR_POINTS[:, 1], "pet": FOUR_LABELS}), "pet"
    )
    assert (plot.ax.get_xlabel(), plot.ax.get_ylabel()) == ("mass", "height")
    assert plot.ax.get_legend().get_title().get_text() == "pet"


def test_row_with_a_missing_value_is_dropped_with_one_warning():
    with pytest.warns(kv.KnnvizWarning, match="1 ") as caught:
        plot = create_plot([*FOUR_POINTS.tolist(), [np.nan, 1]], [*FOUR_LABELS, "cat"])
    assert len(caught) == 1
    assert get_sorted_offsets(plot.renderer.point_artists) == sorted(map(tuple, FOUR_POINTS))


@pytest.mark.filterwarnings("ignore:.*dominates the distance")
def test_aspect_is_equal_for_comparable_spans_unless_set():
    assert create_plot(FOUR_POINTS * (1, 2)).ax.get_aspect() == 1
    assert create_plot(FOUR_POINTS * (5, 1)).ax.get_aspect() == "auto"
    assert create_plot(FOUR_POINTS * (5, 1), aspect="equal").ax.get_aspect() == 1


def test_limits_title_and_layer_options_apply():
    plot = create_plot(xlim=(-5, 5), ylim=(0.5, 9), title="Pets", legend=False, **NO_OVERLAYS)
    assert (plot.ax.get_xlim(), plot.ax.get_ylim(), plot.ax.get_title()) == ((-5, 5), (0.5, 9), "Pets")
    assert plot.ax.get_legend() is None
    nonempty_lines = [line for line in plot.ax.lines if len(line.get_xdata())]
    assert [*plot.ax.collections, *nonempty_lines] == [find_artist(plot, "regions")]


def test_shade_is_paler_for_a_lower_vote_fraction():
    plot = create_plot([[0], [1], [2], [5], [6], [7]], [*"aaabbb"], k=3, shade=np.True_, **NO_OVERLAYS)
    unanimous_color, split_color = get_colors_at(plot, [(1, 0.5), (3, 0.5)])
    assert unanimous_color.sum() < split_color.sum() < 3 * 250
    assert split_color.argmax() == unanimous_color.argmax()


@pytest.mark.parametrize(
    ("class_count", "options", "percents"),
    [
        (2, {"k": 1}, [100]),
        (2, {"k": 3}, [100, 67]),
        (2, {"k": 4}, [100, 75, 50]),
        (2, {"k": 5}, [100, 80, 60]),
        (3, {"k": 3}, [100, 67, 33]),
        (2, {"k": 25}, [80, 68, 52]),  # A class has only 20 rows.
        (2, {"k": 3, "weights": "distance"}, [100, 75, 50]),
    ],
)
def test_shade_legend_shows_attainable_vote_fractions(class_count, options, percents):
    plot = create_plot(*kv.datasets.blobs(class_count, 20), shade=True, **options)
    assert get_legend_labels(plot)[class_count:] == [f"{percent}% of the vote" for percent in percents]


def test_shade_legend_shows_a_vote_that_coincident_rows_divide():
    plot = create_plot([[0, 0], [0, 0], [1, 1]], [*"aba"], k=1, shade=True)
    assert get_legend_labels(plot)[2:4] == ["100% of the vote", "50% of the vote"]


def test_shade_legend_of_a_sweep_spans_all_its_frames():
    scene = create_plot(*kv.datasets.moons(), k=1).renderer.scene.prepare_sweep([1, 3, 5])
    assert list(scene.get_confidence_levels(scene.winner_fractions)) == [1, 0.8, 0.6]


def test_shaded_class_has_the_swatch_of_its_unanimous_cells():
    plot = create_plot(shade=True, **NO_OVERLAYS)
    swatches = [handle.get_color() for handle in plot.ax.get_legend().legend_handles[:2]]
    assert (to_rgb255(swatches) == get_colors_at(plot, [(0.5, 0.5), (2.5, 0.5)])).all()


def test_one_feature_has_a_lane_per_class_in_legend_order():
    plot = create_plot([[1], [1], [1], [2]], [*"abca"], test=([[3]], ["c"]))
    (_, c), (_, b), (_, a), (_, other_a), (_, test_c) = get_sorted_offsets(plot.renderer.point_artists)
    assert 0 < test_c == c < b < a == other_a < 1


def test_large_detached_region_gets_a_label():
    plot = create_plot([(0, 0), (0, 1), (2, 0.5), (4, 0.5)], [*"aaba"], legend="regions")
    labels = sorted((label.get_position()[0], label.get_text()) for label in plot.renderer.labels)
    assert [(int(np.digitize(x, [1.1, 3])), name) for x, name in labels] == [(0, "a"), (1, "b"), (2, "a")]


def test_region_labels_do_not_overlap_scattered_markers():
    X, y = kv.datasets.blobs(4, 100, spread=0.45)
    plot = create_plot(X, y, k=15, legend="regions")
    render_pixels(plot)
    for label in plot.renderer.labels:
        box = label.get_bbox_patch().get_window_extent().padded(plot.renderer.marker_width / 3)
        assert box.count_contains(plot.ax.transData.transform(X)) == 0


def test_hatching_covers_only_the_tied_cells():
    plot = create_plot(*kv.datasets.blobs(spread=1), k=2, hatch_ties=True, resolution=24)
    boxes = find_artist(plot, "ties").get_path().to_polygons()
    points = plot.regions.mesh.points()
    covered = sum(((points > box.min(0)) & (points < box.max(0))).all(1) for box in boxes)
    assert plot.regions.tied.any()
    assert (covered == plot.regions.tied.ravel()).all()
    assert "tied vote" in get_legend_labels(plot)


def test_test_points_are_hollow_in_view_and_ringed_if_misclassified():
    test = ([(9, 0), (1, 0.5)], ["cat", "cat"])
    plot = create_plot([*FOUR_POINTS, (0.1, 0.5)], [*FOUR_LABELS, "dog"], k=3, test=test, misclassified=True)
    assert get_sorted_offsets(plot.renderer.mark_artists) == [(0.1, 0.5), (9, 0)]
    assert (get_colors_at(plot, test[0]) == 255).all()
    assert plot.ax.get_xlim()[1] > 9
    assert get_legend_labels(plot) == ["cat", "dog", "test point", "misclassified"]


def test_bayes_boundary_is_the_dashed_contour_at_one_half():
    plot = create_plot(bayes=lambda points: points[:, 0] / 4)
    assert np.allclose(find_artist(plot, "bayes").get_xdata(), 2)
    assert find_artist(plot, "bayes").is_dashed()
    assert "Bayes boundary" in get_legend_labels(plot)


def test_no_class_is_hidden_in_a_dense_scatter():
    X, y = np.random.default_rng(0).random((60_010, 2)), np.repeat([0, 1, 2], [10, 30_000, 30_000])
    plot = kv.plot_points(X, y)
    colors = to_rgb255(plot.renderer.style.colors)
    nearest = np.abs(get_colors_at(plot, X[10::12])[:, None] - colors).sum(axis=2).argmin(axis=1)
    assert 0.35 < (nearest == 1).mean() < 0.65
    assert (get_colors_at(plot, X[:10]) == colors[0]).all()
    assert get_sorted_offsets(plot.renderer.point_artists) == sorted(map(tuple, X))
    assert len(plot.to_bytes("svg", dpi=50)) < 500_000


def test_region_labels_are_inside_their_regions_and_cover_no_points():
    X, y = kv.datasets.blobs(6, 30, spread=0.1)
    plot = create_plot(X, y, legend="regions")
    render_pixels(plot)
    positions = [label.get_position() for label in plot.renderer.labels]
    assert [label.get_text() for label in plot.renderer.labels] == list(
        kv.KNNClassifier(1).fit(X.values, y).predict(positions)
    )
    for label in plot.renderer.labels:
        assert label.get_window_extent().count_contains(plot.ax.transData.transform(X)) == 0
    assert plot.ax.get_legend() is None


def test_set_scene_equals_a_new_plot_of_that_scene():
    X, y = kv.datasets.moons(30)
    options = {"resolution": 130, "shade": True, "hatch_ties": True, "misclassified": True}
    options["test"] = kv.datasets.moons(10, seed=1)
    scene, plot_style = create_scene(X, y, k=4, **options), PlotStyle.from_arguments(options)
    with prepare_axes(plot_style) as ax:
        renderer = ClassificationRenderer(ax, scene, plot_style)
    child_count = len(ax.get_children())
    renderer.set_scene(scene.with_k(8))
    renderer.redraw_points(scene)
    assert len(ax.get_children()) == child_count
    assert np.array_equal(render_pixels(Plot(ax)), render_pixels(kv.plot_regions(X, y, k=8, **options)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colours": {}}, "unknown option 'colours'; did you mean 'colors'"),
        ({"zzz": 1}, "the options are X, aspect, "),
        ({"context": "slides"}, "'talk', 'poster'; got 'slides'"),
        ({"shade": "no"}, "True, False; got 'no'"),
        ({"legend": "left"}, "'regions'; got 'left'"),
        ({"aspect": 0}, "above 0; got 0"),
        ({"figsize": 5}, r"\(width, height\) in inches; got 5"),
        ({"figsize": (800, 600)}, "image pixels is over the limit"),
        ({"test": FOUR_POINTS}, r"a pair \(X, y\)"),
        ({"bayes": lambda points: points}, "one probability for each"),
        ({"y": [*"abcc"], "bayes": len}, "two classes.*got 3 classes"),
        ({"ax": [1, 2]}, "one matplotlib Axes; got a list"),
        ({"X": pd.DataFrame({"a": [1, 2, 3, 4], "size": [*"S123"]})}, "'size'.*'S'"),
        ({"X": np.arange(244).reshape(-1, 2), "y": [f"c{n // 2}" for n in range(122)]}, "61 classes"),
    ],
)
def test_invalid_input_raises_one_line_and_leaves_no_figure(options, message):
    with pytest.raises(kv.InputError, match=message) as caught:
        create_plot(**options)
    assert "\n" not in str(caught.value)
    assert not plt.get_fignums()


def test_plot_points_rejects_options_that_need_a_model():
    with pytest.raises(kv.InputError, match=r"plot_points does not take shade=.*plot_regions"):
        kv.plot_points(FOUR_POINTS, FOUR_LABELS, shade=True)
