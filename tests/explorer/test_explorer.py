import gc

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import KeyEvent, LocationEvent, MouseEvent, NavigationToolbar2
from PIL import Image

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.explorer import coarsening
from knnviz.explorer.choices import get_metric_choices
from knnviz.neighbors.params import KNNParams
from tests.explorer.driver import LABELS, POINTS, Driver
from tests.plotting.helpers import find_artist

PIXEL_TOLERANCE = {"atol": 0.02}  # Event coordinates are rounded to integer pixels.


@pytest.fixture
def driver():
    return Driver()


def test_defaults():
    explorer = kv.explore(POINTS, LABELS, show=False)
    assert (explorer.settings.k, explorer.regions.codes.shape) == (5, (512, 512))
    assert kv.explore(*kv.datasets.pens(), show=False).settings.k == 4


def test_slider_and_arrow_keys_set_k(driver):
    driver.drag_pointer((3, 0.5), (2, 0.5), (1.05, 0.5), ax=driver.controls.k_slider.ax)
    assert driver.ax.get_title() == "k = 1"
    driver.assert_matches_model()
    for key, k in [("left", 1), ("right", 2), *[("right", min(k, 6)) for k in range(3, 9)], ("left", 5)]:
        driver.press_key(key)
        assert driver.explorer.settings.k == driver.controls.k_slider.val == k
    driver.assert_matches_model()


@pytest.mark.parametrize("name", ["Manhattan", "Chebyshev", "cosine", "Mahalanobis"])
def test_switches_set_the_metric_and_weights(driver, name):
    driver.click_button(name)
    driver.assert_matches_model(metric=name)
    driver.click_button("distance")
    driver.assert_matches_model(metric=name, weights="distance")
    assert driver.ax.get_title() == f"k = 3, {name}, distance weights"
    driver.click_button("Gaussian")
    driver.click_button("standardised")
    driver.assert_matches_model(metric=name, weights="gaussian", scale="standard")
    assert driver.selected_labels == [name, "Gaussian", "standardised"]


@pytest.mark.parametrize(
    ("params", "feature_count", "extra_labels"),
    [
        (KNNParams(), 1, []),
        (KNNParams(p=1), 2, ["cosine", "Mahalanobis"]),
        (KNNParams(metric="correlation"), 3, ["cosine", "Mahalanobis", "correlation"]),
    ],
)
def test_metric_switch_labels(params, feature_count, extra_labels):
    choices = get_metric_choices(params, as_dataset(np.eye(3, feature_count), list("abc")))
    assert list(choices) == ["Euclidean", "Manhattan", "Chebyshev", *extra_labels]
    assert KNNParams(**choices[params.metric_name]) == params


def test_bandwidth_and_metric_params_apply_again_after_other_choices():
    options = {"weights": "gaussian", "bandwidth": 0.3, "metric_params": {"w": [1, 9]}}
    driver = Driver(**options)
    for label in ("uniform", "cosine", "Gaussian", "Euclidean"):
        driver.click_button(label)
    driver.assert_matches_model(**options)


def test_voronoi_switch_applies_to_the_map_and_the_saved_view(driver):
    pixels, image = driver.get_pixels(), driver.explorer.to_bytes(dpi=40)
    driver.click_button("Voronoi")
    assert len(driver.explorer.artists["voronoi"].get_xdata()) and driver.explorer.to_bytes(dpi=40) != image
    driver.assert_matches_model()
    driver.click_button("Voronoi")
    assert (driver.get_pixels() == pixels).all()


@pytest.mark.parametrize("resolution", [64, 100])
@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian"])
def test_classes_and_ties_from_one_pass_are_exact(weights, resolution):
    options = {"metric": "chebyshev", "weights": weights}
    X = [[0, 0], [0, 1], [3, 0], [3, 1], [1, 3], [2, 3]]  # Pairs that are equally far from whole areas.
    driver = Driver(X, list("ababab"), k=2, resolution=resolution, **options)
    regions = driver.renderer.visible_scene.regions
    expected = kv.classify_mesh(kv.KNNClassifier(2, **options).fit(X, list("ababab")), regions.mesh)
    assert expected.tied.any() and (regions.tied == expected.tied).all()
    driver.assert_matches_model(**options)


@pytest.mark.parametrize("ties", ["nearest", "last"])
def test_ties_between_coincident_weighted_rows_are_marked(ties):
    X, y = [[0, 0], [0, 0], [3, 1], [3, 1], [1, 3]], list("ababa")
    options = {"weights": "distance", "ties": ties}
    regions = Driver(X, y, k=2, resolution=100, **options).renderer.visible_scene.regions
    votes = kv.KNNClassifier(2, **options).fit(X, y).model_.compute_votes(regions.mesh.points())
    assert votes.tied.mean() > 0.3 and (regions.tied.ravel() == votes.tied).all()


def test_coarsening_follows_the_median_frame_time():
    controller, factors = coarsening.CoarseningController(512, is_slow=False), []
    for seconds in [0.035, *[0.02, 0.1, 0.02], *[0.04] * 12, *[0.01] * 3]:
        controller.record_frame(seconds, controller.factor)
        factors.append(controller.factor)
    assert factors[::3] == [2, 2, 4, 6, 8, 8, 6]


def test_initial_metric_and_scale_are_kept():
    driver = Driver(metric="minkowski", p=3, scale="minmax")
    assert driver.selected_labels == ["Minkowski p = 3", "uniform", "min–max"]
    driver.click_button("Manhattan")
    driver.assert_matches_model(metric="manhattan", scale="minmax")
    driver.click_button("Minkowski")
    driver.click_position((2, 2.5))
    driver.assert_matches_model(metric="minkowski", p=3, scale="minmax")


def test_ties_are_hatched_and_explained(driver):
    assert not len(find_artist(driver.explorer, "ties").get_path())
    driver.press_key("left")
    assert find_artist(driver.explorer, "ties").get_path().contains_point((1.9, 2.41))
    driver.move_pointer((1.9, 2.4))
    assert driver.vote_texts == ["dog: 1", "cat: 1"]
    assert "tied between dog and cat" in driver.controls.explanation_text.get_text()


def test_query_follows_the_pointer(driver):
    initial_pixels = driver.get_pixels()
    driver.move_pointer((2.5, 0.5))
    driver.move_pointer((1.8, 1.2))
    spoke_ends = [spoke[-1] for spoke in find_artist(driver.explorer, "spokes").get_segments()]
    np.testing.assert_allclose(spoke_ends, [[1, 2], [3, 1], [3, 0]], atol=1e-12)
    np.testing.assert_allclose(
        find_artist(driver.explorer, "query").get_offsets(), [[1.8, 1.2]], **PIXEL_TOLERANCE
    )
    assert driver.vote_texts == ["dog: 2", "cat: 1"]
    assert [bar.get_width() for bar in driver.controls.vote_bars[:2]] == pytest.approx([2 / 3, 1 / 3])
    driver.assert_matches_model()
    event = LocationEvent("figure_leave_event", driver.canvas, 0, 0)
    driver.canvas.callbacks.process(event.name, event)
    assert (driver.get_pixels() == initial_pixels).all()


def test_click_adds_a_point_of_the_class_selected_in_the_legend():
    driver = Driver(k=1)
    driver.click_position((2, 0.5))
    driver.click_text(driver.ax.get_legend().get_texts()[1])
    assert [bool(name.get_bbox_patch()) for name in driver.controls.class_labels] == [False, True]
    assert driver.get_color_at((0.1, 2.9)) == driver.get_fill_color(0)
    driver.click_position((0.4, 2.6))
    driver.move_pointer((-5, -5))
    assert driver.get_color_at((0.1, 2.9)) == driver.get_fill_color(1)
    assert driver.explorer.y.tolist() == [*LABELS, "cat", "dog"]
    np.testing.assert_allclose(driver.explorer.X, [*POINTS, (2, 0.5), (0.4, 2.6)], **PIXEL_TOLERANCE)
    driver.assert_matches_model()


def test_map_updates_during_a_drag():
    driver = Driver(k=1)
    driver.send_mouse_event("button_press_event", (3.02, 1), button=1)
    driver.send_mouse_event("motion_notify_event", (0.42, 2.6), buttons=[1])
    assert driver.get_color_at((0.1, 2.9)) == driver.get_fill_color(1)
    np.testing.assert_allclose(
        driver.explorer.X[4], (0.4, 2.6), atol=0.01
    )  # The offset from the pointer is kept.
    driver.assert_matches_model()


@pytest.mark.parametrize("y", [["cat", "dog", "cat"], ["dog", "cat", "cat"]])
def test_dragging_one_of_two_coincident_points_moves_its_marker(y):
    driver = Driver([[0, 0], [0, 0], [2, 2]], y, k=1)
    driver.drag_pointer((0, 0), (1, 0.5))
    blitted_pixels = driver.get_pixels()
    driver.renderer.redraw_points(driver.renderer.scene)
    driver.canvas.draw()
    assert (driver.get_pixels() == blitted_pixels).all() and driver.explorer.X[0, 0] > 0.9


def test_dragged_point_is_clipped_to_the_axes(driver):
    right_limit = driver.ax.get_xlim()[1]
    driver.drag_pointer((3, 1), (right_limit + 0.05, 1))
    assert driver.explorer.X[4, 0] == pytest.approx(right_limit)


def test_deleting_points_limits_k():
    driver = Driver(k=5)
    driver.click_position((1.5, 0.5), button=3)  # No point is at this position.
    for row_count, point in zip([5, 4, 3, 2, 1], POINTS, strict=False):
        driver.click_position(point, button=3)
        assert (
            len(driver.explorer.X) == driver.explorer.settings.k == driver.controls.k_slider.val == row_count
        )
        driver.assert_matches_model()
    driver.click_position((1, 1))  # A point can be added to an empty class.
    assert (driver.explorer.y.tolist(), driver.explorer.settings.k) == (["dog", "cat"], 2)


def test_shift_click_and_delete_key_delete_points(driver):
    driver.click_position((0, 0), modifiers=["shift"])
    driver.move_pointer((3, 1))
    driver.press_key("delete")
    assert driver.explorer.X.tolist() == [POINTS[row] for row in (1, 2, 3, 5)]


def test_undo_reverts_one_gesture_at_a_time(driver):
    driver.drag_pointer((3, 1), (2, 1), (2, 2))
    driver.click_position((0, 1))  # A click without motion is not an undo step.
    driver.drag_pointer((1, 0), (1.5, 0))
    driver.click_position((0, 0), button=3)
    driver.press_key("z")
    driver.click_button("Undo")
    assert len(driver.explorer.X) == 6 and driver.explorer.X.tolist() != POINTS
    driver.press_key("z")
    assert driver.explorer.X.tolist() == POINTS
    driver.assert_matches_model()


def test_input_data_is_never_modified():
    X, y = np.array(POINTS), np.array(LABELS)
    driver = Driver(X, y)
    driver.explorer.X[:] = 9
    driver.drag_pointer((3, 1), (2, 2))
    driver.click_position((0, 0), button=3)
    assert (X.tolist(), y.tolist()) == (POINTS, LABELS)
    assert driver.explorer.X[0].tolist() == POINTS[1]


def test_dataframe_input_keeps_its_names():
    X, y = kv.datasets.iris()
    explorer = Driver(X, y, features=[2, 0]).explorer
    assert explorer.X.equals(X.iloc[:, [2, 0]])
    assert (explorer.y.tolist(), explorer.y.name) == (y.tolist(), y.name)


def test_scroll_zooms_about_the_pointer_with_a_constant_cell_count(driver):
    toolbar, initial_mesh = NavigationToolbar2(driver.canvas), driver.explorer.regions.mesh
    pixel = driver.ax.transData.transform((2, 1))
    driver.send_mouse_event("scroll_event", (2, 1), step=3)
    mesh = driver.explorer.regions.mesh
    assert mesh.shape == initial_mesh.shape and mesh.step == pytest.approx(
        np.multiply(initial_mesh.step, 0.8**3)
    )
    np.testing.assert_allclose(driver.ax.transData.transform((2, 1)), pixel, atol=1)
    driver.assert_matches_model()
    toolbar.home()
    assert driver.renderer.visible_scene.mesh == initial_mesh


def test_scroll_zoom_is_limited_in_both_directions(driver):
    for _ in range(8):
        driver.send_mouse_event("scroll_event", driver.ax.viewLim.get_points().mean(axis=0), step=30)
    assert len(np.unique(driver.explorer.regions.mesh.x)) == 64
    for _ in range(20):
        driver.send_mouse_event("scroll_event", driver.ax.viewLim.get_points().mean(axis=0), step=-10)
    assert 100 < driver.ax.viewLim.width < 4000


@pytest.mark.parametrize("tool", ["zoom", "pan"])
def test_toolbar_recomputes_the_mesh_without_editing(driver, tool):
    initial_mesh = driver.explorer.regions.mesh
    getattr(NavigationToolbar2(driver.canvas), tool)()
    driver.drag_pointer((1, 2), (2.5, 0.5))
    assert driver.renderer.visible_scene.mesh != initial_mesh and driver.explorer.X.tolist() == POINTS
    driver.assert_matches_model()


def test_slow_map_is_coarse_only_while_a_button_is_pressed(monkeypatch):
    monkeypatch.setattr(coarsening, "SLOW_FRAME_SECONDS", 0)
    driver = Driver()
    driver.send_mouse_event("button_press_event", (1.5, 1), button=1)
    driver.send_mouse_event("motion_notify_event", (1.6, 1), buttons=[1])
    assert driver.renderer.visible_scene.mesh.shape == (16, 16)
    driver.assert_matches_model()
    driver.send_mouse_event("button_release_event", (-5, -5), button=1)
    assert driver.renderer.visible_scene.mesh.shape == (64, 64)
    driver.assert_matches_model()
    scene = driver.renderer.scene
    driver.click_position((-5, -5))  # No change, so the scene is not recomputed.
    assert driver.renderer.scene is scene


def test_k_and_l_keys_do_not_set_log_scales(driver):
    for key in "kl":
        event = KeyEvent("key_press_event", driver.canvas, key, *driver.ax.transData.transform((1, 1)))
        driver.canvas.callbacks.process(event.name, event)
    assert (driver.ax.get_xscale(), driver.ax.get_yscale()) == ("linear", "linear")


def test_save_replaces_a_file_only_with_overwrite(driver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    existing_file = tmp_path / "knnviz-1.png"
    existing_file.write_text("user data")
    driver.click_button("Save")
    driver.press_key("s")
    assert driver.controls.status_text.get_text().endswith("knnviz-3.png")
    with pytest.raises(kv.InputError, match="overwrite=True"):
        driver.explorer.save(existing_file)
    assert existing_file.read_text() == "user data" and len(list(tmp_path.iterdir())) == 3
    assert Image.open(driver.explorer.save(existing_file, overwrite=True)).format == "PNG"


def test_failed_save_is_reported_in_the_status_line(driver, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(type(tmp_path), "write_bytes", raise_disk_full)
    driver.press_key("s")
    assert driver.controls.status_text.get_text() == "Not done: No space left on device"


def test_saved_view_equals_plot_regions_of_the_edited_data(driver):
    driver.drag_pointer((3, 1), (2, 2))
    driver.send_mouse_event("scroll_event", (2, 1), step=1)
    driver.move_pointer((-5, -5))
    explorer, limits = driver.explorer, {"xlim": driver.ax.get_xlim(), "ylim": driver.ax.get_ylim()}
    static_plot = kv.plot_regions(explorer.X, explorer.y, k=3, resolution=64, hatch_ties=True, **limits)
    assert explorer.to_bytes(dpi=50) == static_plot.to_bytes(dpi=50)
    driver.move_pointer((2, 1))
    assert explorer.to_bytes(dpi=50) != static_plot.to_bytes(dpi=50)  # The query is included.


def test_picture_of_the_window_has_the_texts_that_change(driver, tmp_path):
    driver.move_pointer((0.2, 0.5))
    driver.explorer.figure.savefig(tmp_path / "window.svg")
    content = (tmp_path / "window.svg").read_text(encoding="utf-8")
    assert all(text in content for text in ("cat: 3", "majority class", "is classified as"))


def test_figure_keeps_the_explorer_from_garbage_collection():
    kv.explore(POINTS, LABELS, resolution=32, show=False)
    gc.collect()
    canvas, ax = plt.gcf().canvas, plt.gcf().axes[0]
    canvas.draw()
    slider_pixel = plt.gcf().axes[1].transData.transform((2, 0.5))
    for pixel in (ax.transData.transform((1.5, 1)), slider_pixel):
        for name in ("button_press_event", "button_release_event"):
            canvas.callbacks.process(name, MouseEvent(name, canvas, *pixel, button=1))
    assert ax.get_title() == "k = 2"
    assert sum(len(artist.get_offsets()) for artist in ax.collections if artist.get_zorder() == 2.2) == 7


def test_projected_data_uses_the_full_model_and_is_not_editable():
    X, y = kv.datasets.iris()
    driver = Driver(X, y)
    driver.click_position((0, 1))
    driver.click_position(driver.renderer.scene.positions[0], button=3)
    assert driver.explorer.X.equals(X) and "two of the 4 features" in driver.controls.status_text.get_text()
    driver.press_key("right")
    static_plot = kv.plot_regions(
        X, y, k=4, resolution=64, xlim=driver.ax.get_xlim(), ylim=driver.ax.get_ylim()
    )
    assert (driver.explorer.regions.codes == static_plot.regions.codes).all()
    assert driver.renderer.caption.get_text().split() == static_plot.renderer.caption.get_text().split()
    driver.move_pointer((-2.5, 0))
    assert driver.vote_texts[0] == "setosa: 4" and not len(find_artist(driver.explorer, "outline").get_xy())


def test_initial_voronoi_caption_is_above_the_footer():
    explorer = kv.explore(*kv.datasets.iris(), voronoi=True, resolution=32, show=False)
    explorer.figure.canvas.draw()
    caption, footer = explorer.event_handler.renderer.caption, explorer.event_handler.controls.status_text
    assert "Voronoi" in caption.get_text()
    assert caption.get_window_extent().y0 > footer.get_window_extent().y1


def test_embedding_has_a_lower_default_resolution():
    X = np.column_stack([POINTS, range(6)])
    for resolution, side in [(None, 256), (32, 32)]:
        explorer = kv.explore(X, LABELS, view=POINTS, resolution=resolution, show=False)
        assert explorer.regions.codes.shape == (side, side)


def test_one_feature_is_edited_along_the_x_axis():
    driver = Driver([[0], [1], [4]], ["a", "a", "b"], k=1)
    driver.drag_pointer((4, 0.3), (2, 0.9))
    driver.send_mouse_event("scroll_event", (2, 0.2), step=1)
    np.testing.assert_allclose(driver.explorer.X, [[0], [1], [2]], **PIXEL_TOLERANCE)
    assert driver.ax.get_ylim() == (0, 1) and driver.get_color_at((1.7, 0.1)) == driver.get_fill_color(1)


def test_class_names_are_not_parsed_as_mathtext():
    driver = Driver(y=["$a_$"] * 3 + [r"$\b$"] * 3)
    driver.move_pointer((0.2, 0.5))
    assert driver.vote_texts == ["$a_$: 3", r"$\b$: 0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": len}, "does not take model="), ({"k": 7}, "from 1 to 6"), ({"metrc": "l1"}, "'metric'")],
)
def test_invalid_input_opens_no_window(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.explore(POINTS, LABELS, **options)
    assert not plt.get_fignums()


def test_q_closes_the_window_and_show_reopens_it(driver, monkeypatch):
    driver.press_key("z")  # Sets a status, which the next key press clears.
    driver.press_key("q")
    assert not plt.get_fignums()

    monkeypatch.setattr("knnviz.explorer.explorer.check_display", lambda: None)
    monkeypatch.setattr(plt, "show", lambda block: None)
    driver.explorer.show()
    driver.canvas = driver.explorer.figure.canvas
    driver.canvas.draw()
    driver.move_pointer((1, 1))
    driver.press_key("k")
    assert driver.ax.get_xscale() == "linear"
    NavigationToolbar2(driver.canvas).pan()
    driver.drag_pointer((1, 1), (2.5, 0.5))
    assert driver.explorer.X.tolist() == POINTS
    driver.assert_matches_model()


def test_missing_display_warns_and_show_raises():
    with pytest.warns(kv.KnnvizWarning, match="needs a display") as caught:
        explorer = kv.explore(POINTS, LABELS, resolution=32)
    assert len(caught) == 1
    with pytest.raises(kv.KnnvizError, match="needs a display"):
        explorer.show()


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60})
def test_explorer_window():
    driver = Driver(*kv.datasets.blobs(3, 8, spread=0.9), k=4, metric="manhattan", resolution=256)
    driver.move_pointer(driver.ax.viewLim.get_points().mean(axis=0))
    return driver.explorer.figure


def test_log_scale_releases_the_default_aspect():
    X, y = kv.datasets.iris()
    explorer = kv.explore(X.iloc[:, :2], y, resolution=16, show=False)
    assert explorer.ax.get_aspect() == 1
    explorer.ax.set_xscale("log")
    explorer.figure.canvas.draw()
    assert explorer.ax.get_aspect() == "auto"


def test_weighted_votes_have_the_decimal_symbol_of_the_language():
    driver = Driver(weights="distance", language="ru")
    driver.move_pointer((0.3, 0.4))
    assert "," in driver.vote_texts[0] and "." not in driver.vote_texts[0]
