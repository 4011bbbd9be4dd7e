"""Points at one position: every class is visible, the majority most, and the count can be read."""

import pickle

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression

import knnviz as kv
from knnviz.plotting.layers import glyphs, stacks
from knnviz.plotting.layers.points import draw_value_points
from knnviz.plotting.layers.position_groups import PositionGroups
from knnviz.plotting.layers.stack_layout import format_count
from knnviz.plotting.renderers.regression import ValueStyle
from tests.explorer.driver import POINTS, Driver

X = np.repeat([[1.0, 1], [2, 1], [3, 3]], [32, 10, 10], axis=0)
y = np.repeat(["no", "yes", "no", "yes", "yes"], [30, 2, 9, 1, 10])


def render_figure(figure):
    figure.set_dpi(200)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


def count_class_pixels(plot, position, radius=45):
    image = render_figure(plot.figure)[::-1]
    column, row = plot.ax.transData.transform(position).astype(int)
    window = image[max(row - radius, 0) : row + radius, max(column - radius, 0) : column + radius]
    return [int((np.abs(window - 255 * color).max(axis=2) < 2).sum()) for color in plot.renderer.style.colors]


def read_labels(plot, monkeypatch):
    """Return the labels that a new layout of the stacks draws."""
    labels, get_label_path = [], glyphs.get_label_path
    with monkeypatch.context() as patch:
        patch.setattr(glyphs, "get_label_path", lambda label: labels.append(label) or get_label_path(label))
        render_figure(plot.figure)
    return sorted(labels)


def create_lattice(row_count, side, class_count=3):
    rng = np.random.default_rng(0)
    return rng.integers(side, size=(row_count, 2)).astype(float), rng.integers(class_count, size=row_count)


@pytest.mark.parametrize("majority", [0, 1])
@pytest.mark.parametrize("counts", [(30, 2), (3, 2), (5000, 1)])
def test_the_majority_is_most_visible_and_the_minority_is_visible(majority, counts):
    codes = np.repeat([majority, 1 - majority, 0], [*counts, 2])
    positions = [*[[1, 1]] * sum(counts), [0, 0], [2, 2]]
    pixel_counts = count_class_pixels(kv.plot_points(positions, codes), (1, 1))
    assert pixel_counts[majority] > pixel_counts[1 - majority] > 15


def test_the_label_gives_each_class_count_if_it_fits(monkeypatch):
    assert read_labels(kv.plot_points(X, y), monkeypatch) == ["10", "30+2", "9+1"]


def test_each_stack_of_a_lattice_has_its_total(monkeypatch):
    positions, codes = create_lattice(2000, 10)
    expected = sorted(map(str, np.unique(positions, axis=0, return_counts=True)[1]))
    assert read_labels(kv.plot_points(positions, codes), monkeypatch) == expected


def test_each_stack_of_a_dense_lane_has_its_count(monkeypatch):
    features, species = kv.datasets.iris()
    counts = features.groupby([species, features.iloc[:, 2]], observed=True).size()
    plot = kv.plot_points(features, species, features=[2])
    assert read_labels(plot, monkeypatch) == sorted(map(str, counts[counts > 1]))


def test_zooming_in_reveals_counts_that_did_not_fit(monkeypatch):
    positions, codes = create_lattice(40_000, 100)
    plot = kv.plot_points(positions, codes)
    assert read_labels(plot, monkeypatch) == []
    plot.ax.set(xlim=(10.5, 13.5), ylim=(10.5, 13.5))
    counts = np.unique(positions[(np.abs(positions - 12) < 2).all(axis=1)], axis=0, return_counts=True)[1]
    totals = [sum(map(int, label.split("+"))) for label in read_labels(plot, monkeypatch)]
    assert sorted(totals) == sorted(counts[counts > 1])


def test_a_stack_stays_at_its_position_on_log_axes():
    plot = kv.plot_points(X, y)
    render_figure(plot.figure)
    plot.ax.set(aspect="auto", xlim=(0.1, 10), ylim=(0.1, 10), xscale="log", yscale="log")
    no, yes = count_class_pixels(plot, (1, 1))
    assert no > yes > 15


def test_a_rare_class_is_visible_among_too_many_stacks_for_pies():
    positions = np.repeat(np.indices((80, 80)).reshape(2, -1).T, 3, axis=0)
    assert len(positions) / 3 > stacks.MAX_GLYPHS
    plot = kv.plot_points([*positions, [40, 40]], [0] * len(positions) + [1])
    assert min(count_class_pixels(plot, (40, 40))) > 15


def test_a_test_point_does_not_hide_the_training_point_at_its_position():
    plot = kv.plot_points([[0, 0], [1, 1], [2, 2]], [*"bab"], test=([[1, 1]], ["b"]))
    assert min(count_class_pixels(plot, (1, 1))) > 50


def test_a_ring_encloses_its_stack():
    def render_center(misclassified):
        plot = kv.plot_regions(X, y, misclassified=misclassified, legend=False, resolution=8)
        image = render_figure(plot.figure)[::-1]
        column, row = plot.ax.transData.transform((1, 1)).astype(int)
        return [image[row - size : row + size, column - size : column + size] for size in (22, 45)]

    (inner, outer), (ringed_inner, ringed_outer) = render_center(False), render_center(True)
    assert (inner == ringed_inner).all()
    assert (outer != ringed_outer).any()


@pytest.mark.parametrize(("row_count", "side"), [(150, 15), (2000, 10), (3000, 10**9), (30_000, 100)])
def test_image_depends_on_neither_row_order_nor_class_names(row_count, side):
    positions, codes = create_lattice(row_count, side)
    colors = ["red", "green", "blue"]

    def render_points(rows, names):
        labels = np.array(names)[codes[rows]]
        plot = kv.plot_points(
            positions[rows], labels, colors=dict(zip(names, colors, strict=True)), legend=False
        )
        return render_figure(plot.figure)

    rows = np.arange(row_count)
    shuffled = np.random.default_rng(1).permutation(rows)
    assert (render_points(rows, [*"abc"]) == render_points(shuffled, [*"abc"])).all()
    # A class's marker follows its name, as its default color does.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("knnviz.plotting.palette.ClassStyle.markers", ("o",) * 3)
        assert (render_points(rows, [*"abc"]) == render_points(shuffled, [*"cab"])).all()


def test_removing_the_artists_removes_the_stacks():
    plot = kv.plot_points(X, y)
    assert sum(len(artist.get_offsets()) for artist in plot.renderer.point_artists) == len(X)
    for artist in plot.renderer.point_artists:
        artist.remove()
    assert count_class_pixels(plot, (1, 1)) == [0, 0]


def test_rounding_errors_are_one_position_but_distant_data_are_not():
    positions = np.array([[0.1 + 0.2, 0.0], [0.3, -0.0], [1, 1]])
    assert PositionGroups.from_positions(positions).counts.tolist() == [2]
    assert PositionGroups.from_positions(1e15 + np.array([[0, 0], [1, 0], [2, 0]])).position_count == 3
    assert PositionGroups.from_positions(np.array([[1e-20, 1], [2e-20, 1], [1, 1]])).position_count == 3


def test_a_stack_of_values_has_the_color_of_their_mean():
    style = ValueStyle.from_range(None, 0, 9)

    def render_values(values):
        ax = Figure().add_subplot(xlim=(0, 2), ylim=(0, 2))
        draw_value_points(ax, np.ones((3, 2)), np.array(values, float), style, 8)
        return render_figure(ax.figure)

    assert (render_values([0, 0, 9]) == render_values([3, 3, 3])).all()
    assert (render_values([0, 0, 9]) != render_values([9, 9, 9])).any()


def test_a_regression_surface_does_not_depend_on_row_order():
    positions, values = create_lattice(300, 12, class_count=50)
    rows = np.random.default_rng(1).permutation(300)
    plot = kv.plot_regression(positions, values / 10, resolution=16)
    shuffled = kv.plot_regression(positions[rows], values[rows] / 10, resolution=16)
    assert (render_figure(plot.figure) == render_figure(shuffled.figure)).all()
    assert "count and mean" in " ".join(plot.renderer.caption.get_text().split())


def test_points_follow_a_color_scale_that_a_wider_view_extends():
    positions, values = [[0, 0], [1, 0], [1, 0], [0, 1]], [0, 1, 1, 1]
    plot = kv.plot_regression(positions, values, model=LinearRegression().fit(positions, values))
    plot.ax.set(xlim=(-1, 5), ylim=(-1, 5))
    image, style = render_figure(plot.figure)[::-1], plot.renderer.style
    assert style.norm.vmax > 9
    expected = 255 * style.cmap(style.to_levels(np.ones(1)))[0, :3]
    for position in positions[2:]:
        column, row = plot.ax.transData.transform(position).astype(int)
        assert np.abs(image[row, column + 7] - expected).max() < 2


@pytest.mark.parametrize(("values", "expected"), [([1, 1, 2], True), ([1, 3, 2], False)])
def test_the_legend_of_a_curve_explains_counts_only_if_there_is_a_stack(values, expected):
    legend = kv.plot_regression([0, 0, 1], values, k=1).ax.get_legend()
    assert ("2 points" in [text.get_text() for text in legend.get_texts()]) == expected


def test_large_counts_are_abbreviated_and_labeled(monkeypatch):
    positions = np.repeat([[0, 0], [1, 1], [2, 0], [0, 2]], [123_456, 12_345, 1234, 123], axis=0)
    plot = kv.plot_points(positions, positions[:, 0] > 0)
    assert read_labels(plot, monkeypatch) == ["123", "1234", "123k", "12k"]
    counts = [9999, 999_499, 999_500, 9_950_000]
    assert [format_count(count) for count in counts] == ["9999", "999k", "1.0M", "10M"]


def test_adjacent_counts_do_not_read_as_one_number(monkeypatch):
    positions = np.repeat([[0, 0], [0.016, 0], [-0.5, 0.5], [0.5, -0.5]], [8, 7, 1, 1], axis=0)
    plot = kv.plot_points(positions, [0] * 16 + [1])
    assert read_labels(plot, monkeypatch) == ["8"]
    plot.ax.set(xlim=(-0.1, 0.1), ylim=(-0.1, 0.1))
    assert read_labels(plot, monkeypatch) == ["7", "8"]


def test_equal_classes_cover_equal_areas_of_a_dense_cluster():
    positions = np.random.default_rng(0).normal(size=(400_000, 2))
    pixel_counts = count_class_pixels(kv.plot_points(positions, np.arange(400_000) % 2), (0, 0))
    assert max(pixel_counts) < 1.5 * min(pixel_counts)


def test_legends_skip_points_stacks_and_rings():
    plot = kv.plot_regions([*X, [0, 0]], [*y, "no"], test=([[1, 1]], ["no"]), misclassified=True)
    artists = plot.renderer.point_artists + plot.renderer.mark_artists
    assert {artist.get_label() for artist in artists} == {"_nolegend_"}


def test_a_pickled_figure_draws_its_stacks():
    figure = kv.plot_points(X, y).figure
    expected = render_figure(figure)
    assert (render_figure(pickle.loads(pickle.dumps(figure))) == expected).all()


def test_stacks_that_are_created_during_a_draw_are_drawn():
    positions = np.vstack([np.random.default_rng(0).normal(size=(300, 2)), np.full((20, 2), 5)])
    plot = kv.explain(positions, [0] * 300 + [1] * 20, (0, 0), k=3).plot(zoom=True)
    plot.ax.set(xlim=(-6, 6), ylim=(-6, 6))
    images = [render_figure(plot.figure)[::-1] for _ in range(2)]
    column, row = plot.ax.transData.transform((5, 5)).astype(int)
    first, second = (image[row - 20 : row + 20, column - 20 : column + 20] for image in images)
    assert len(stacks.find_stacks(plot.ax)) == 1
    assert (first == second).all()


def test_dragging_in_the_explorer_joins_and_splits_stacks():
    driver = Driver()
    for position, expected in [((2, 1), []), (POINTS[3], [[2]]), ((1, 1), [])]:
        driver.explorer.event_handler.state.move_point(0, np.array(position, float))
        driver.canvas.draw()
        assert [stack_set.groups.counts.tolist() for stack_set in stacks.find_stacks(driver.ax)] == expected
        driver.assert_matches_model()


def test_a_dragged_point_is_drawn_over_the_other_classes():
    driver = Driver()
    renderer = driver.explorer.event_handler.renderer
    for row, other in [(0, 4), (3, 1)]:
        position = np.add(POINTS[other], 0.001)
        driver.explorer.event_handler.state.move_point(row, position)
        driver.canvas.draw()
        assert driver.get_color_at(position) == np.rint(255 * renderer.style.colors[row // 3]).tolist()
