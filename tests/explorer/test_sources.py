"""The empty canvas, generated data, the accuracy and saved points."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import knnviz as kv
from knnviz import cli
from knnviz.explorer import accuracy, events
from knnviz.explorer.explorer import Explorer
from tests.explorer.driver import POINTS, Driver


def score_accuracy(explorer, **options):
    scores = kv.score_k(explorer.X, explorer.y, [explorer.settings.k], cv="loo", **options)
    return 1 - scores.cv_error[0], 1 - scores.baseline_error


def test_empty_canvas_grows_to_the_requested_k_and_shrinks_to_0_points():
    driver = Driver(None, None, k=3, voronoi=True, misclassified=True)
    explorer, empty_pixels = driver.explorer, driver.get_pixels()
    assert explorer.X.shape == (0, 2) and explorer.accuracy is None
    for use_points in (lambda: explorer.regions, explorer.to_bytes, explorer.save_points):
        with pytest.raises(kv.InputError, match="0 points"):
            use_points()
    driver.move_pointer((5, 5))
    driver.click_position((5, 5), button=3)
    for count, position in enumerate([(2, 2), (3, 6), (7, 3), (8, 8)], 1):
        driver.click_position(position)
        assert explorer.settings.k == min(count, 3) and (explorer.accuracy is None) == (count < 4)
        driver.assert_matches_model()
        if count == 2:
            assert set(explorer.regions.labels.ravel()) == {"A"}
            driver.click_text(driver.controls.class_labels[2])
    assert explorer.y.tolist() == ["A", "A", "C", "C"]
    for _ in range(4):
        driver.press_key("z")
    driver.click_text(driver.controls.class_labels[0])
    assert not len(explorer.X) and (driver.get_pixels() == empty_pixels).all()


def test_mahalanobis_has_no_regions_until_the_covariance_is_invertible():
    driver = Driver(None, None, k=1, metric="mahalanobis", class_names=["dog", "cat"])
    for position in [(2, 2), (3, 6)]:
        driver.click_position(position)
        assert "three points" in driver.controls.status_text.get_text()
    assert driver.get_color_at((7, 7)) == [255] * 3
    driver.click_position((7, 3))
    driver.assert_matches_model(metric="mahalanobis")
    assert driver.explorer.accuracy is None and driver.explorer.y.tolist() == ["dog"] * 3


def test_resample_uses_consecutive_seeds_and_can_be_undone():
    generate_sample = partial(kv.datasets.blobs, 3, 6)
    driver = Driver(generate_sample, None, seed=4, features=[1, 0])
    for seed in (5, 6):
        driver.click_button("Resample")
        assert driver.explorer.X.equals(generate_sample(seed=seed)[0].iloc[:, ::-1])
        assert driver.ax.viewLim.count_contains(driver.explorer.X.to_numpy()) == 18
        driver.assert_matches_model()
    driver.click_button("Undo")
    assert driver.explorer.X.equals(generate_sample(seed=5)[0].iloc[:, ::-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": kv.datasets.iris}, "must take the keyword seed; got iris"),
        ({"X": lambda seed: seed}, "must return a pair"),
        ({"X": kv.datasets.moons, "y": "class"}, "y requires a table"),
        ({"X": POINTS, "y": list("ababab"), "seed": 1}, "requires generated data"),
        ({"k": 0}, "k must be"),
    ],
)
def test_invalid_source(arguments, message):
    with pytest.raises(kv.InputError, match=message):
        kv.explore(**arguments, show=False)


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "minmax", "weights": "distance"}, {"metric": "mahalanobis", "weights": "gaussian"}],
)
def test_accuracy_equals_score_k_after_a_drag(options):
    X, y = (table.iloc[[*range(7, 40), *range(20, 30)]] for table in kv.datasets.moons(20, noise=0.5))
    driver = Driver(X, y, k=4, **options)
    driver.drag_pointer(X.iloc[0], (0, 0), (1, -0.5))
    expected, baseline = score_accuracy(driver.explorer, **options)
    assert driver.explorer.accuracy == pytest.approx(expected)
    driver.canvas.draw()
    assert driver.controls.accuracy_text.get_text() == f"{expected:.1%}"
    assert driver.controls.baseline_text.get_text() == f"majority class: {baseline:.1%}"


def test_slow_accuracy_waits_for_the_end_of_a_drag_and_continues_on_a_timer(monkeypatch):
    monkeypatch.setattr(accuracy, "MAX_DRAG_SECONDS", -1)
    monkeypatch.setattr(accuracy, "FIRST_BLOCK_ROWS", 1)
    monkeypatch.setattr(accuracy.AccuracyTracker.run_step, "__defaults__", (-1,))
    driver = Driver()
    handler = driver.explorer.event_handler
    with monkeypatch.context() as patch:
        patch.setattr(accuracy, "LeaveOneOutModel", None)  # Any computation would raise an error.
        driver.send_mouse_event("button_press_event", POINTS[0], button=1)
        driver.send_mouse_event("motion_notify_event", (2.8, 0.4), buttons=[1])
    driver.send_mouse_event("button_release_event", (2.8, 0.4), button=1)
    assert driver.controls.accuracy_text.get_text() == "…"
    for _ in range(len(POINTS)):
        [(callback, *_)] = handler._timer.callbacks
        callback()
    assert handler._timer.interval == events.TIMER_MILLISECONDS
    assert driver.controls.accuracy_text.get_text() == f"{score_accuracy(driver.explorer)[0]:.1%}"


@pytest.mark.parametrize("names", [["A", "B"], ["1", "2"], ["кот", 'a, "b"'], ["=1+1", "@dog"]])
def test_saved_points_give_the_same_map(names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    existing_file = tmp_path / "knnviz-1.csv"
    existing_file.write_text("user data")
    driver = Driver(None, None, class_names=names)
    for index, position in enumerate([(2, 2), (3, 6), (7, 3), (8, 8), (5, 5)]):
        driver.click_text(driver.controls.class_labels[index % 2])
        driver.click_position(position)
    driver.click_button("Save CSV")
    assert existing_file.read_text() == "user data"
    assert not {cell[0] for cell in pd.read_csv("knnviz-2.csv", dtype=str)["class"]} & set("=@")
    X, y = kv.read_table("knnviz-2.csv")
    assert np.array_equal(X, driver.explorer.X)
    regions = driver.explorer.regions
    assert (kv.classify_mesh(kv.KNNClassifier(3).fit(X, y), regions.mesh).codes == regions.codes).all()
    with pytest.raises(kv.InputError, match="overwrite=True"):
        driver.explorer.save_points(existing_file)


def test_categorical_map_is_not_editable_and_saves_its_categories(tmp_path):
    X = pd.DataFrame({"size": [1.5, 2.5, 3.5, 4.5], "color": ["red", "blue", "green", "red"]})
    driver = Driver(X, list("aabb"))
    driver.click_position((3, 1))
    driver.move_pointer((3, 1))
    assert (
        driver.vote_texts and driver.explorer.event_handler.interactive_renderer.neighbor_layer.is_projected
    )
    assert pd.read_csv(driver.explorer.save_points(tmp_path / "points.csv")).iloc[:, :2].equals(X)


@pytest.fixture
def run_explore(monkeypatch, tmp_path):
    """Run the command with a function of the explorer's state in place of the window."""

    def run_command(arguments, edit_state):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("knnviz.explorer.explorer.check_display", lambda: None)
        monkeypatch.setattr(Explorer, "show", lambda explorer: edit_state(explorer.event_handler.state))
        return cli.run_command(["explore", *arguments.split(), "--resolution", "16"])

    return run_command


def test_command_writes_drawn_points_to_a_new_file(run_explore, tmp_path):
    assert run_explore("-o a.csv", lambda state: None) == 0 and not list(tmp_path.iterdir())
    assert run_explore("-o a.csv", lambda state: state.add_point(np.array([2.5, 3]), 1)) == 0
    assert run_explore("-o a.csv", pytest.fail) != 0 and run_explore("-f 0", pytest.fail) != 0
    assert (tmp_path / "a.csv").read_text() == "x1,x2,class\n2.5,3.0,B\n"


def test_command_resamples_generated_data(run_explore):
    assert run_explore("moons --seed 3 -o a.csv", lambda state: state.resample_data()) == 0
    assert np.array_equal(kv.read_table("a.csv")[0], kv.datasets.moons(seed=4)[0])
