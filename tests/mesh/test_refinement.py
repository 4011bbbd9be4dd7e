"""The default figure of an external model is refined from a coarse mesh."""

import io
import time

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv
from knnviz import progress
from tests.scenes import create_scene

RNG = np.random.default_rng(0)
X = RNG.random((150, 2))
Y = (X.sum(axis=1) + RNG.normal(0, 0.3, len(X)) > 1).astype(int)


def classify_circle(points):
    return (np.hypot(*(points - 0.5).T) < 0.3).astype(int)


def classify_slivers(points):
    x, y = points.T
    return ((np.abs(x - 0.3) < 0.0006) | (np.abs(x + 2 * y - 1) < 0.003)).astype(int)


def classify_islands(points):
    return sum(np.abs(points - center).max(axis=1) < 0.001 for center in X[:5])


@pytest.mark.parametrize(
    "model", [classify_slivers, classify_islands, DecisionTreeClassifier(random_state=0).fit(X, Y)]
)
def test_thin_and_small_regions_are_drawn(model):
    scene = create_scene(X, Y, model=model, resolution=None)
    expected = kv.classify_mesh(model, scene.mesh).labels
    assert expected.shape == (1024, 1024) and expected.any()
    assert np.array_equal(scene.regions.labels, expected)


def test_only_a_default_resolution_skips_cells():
    row_counts = []

    def count_rows(points):
        row_counts.append(len(points))
        return classify_circle(points)

    plot = kv.plot_regions(X, Y, model=count_rows)
    assert sum(row_counts) < 1024**2 / 8
    assert plot.regions.codes.shape == (128, 128)
    assert np.array_equal(plot.regions.labels.ravel(), classify_circle(plot.regions.mesh.points()))
    row_counts.clear()
    assert kv.plot_regions(X, Y, model=count_rows, resolution=300).regions.codes.shape == (300, 300)
    assert sum(row_counts) >= 300**2


def test_zoom_is_refined_for_the_new_limits():
    plot = kv.plot_regions(X, Y, model=classify_circle)
    plot.ax.set(xlim=(0.1, 0.4), ylim=(0.3, 0.6))
    plot.to_bytes()
    regions = plot.renderer.visible_scene.regions
    assert regions.mesh.xlim == (0.1, 0.4) and regions.codes.shape == (1024, 1024)
    assert np.array_equal(regions.labels.ravel(), classify_circle(regions.mesh.points()))


@pytest.mark.parametrize(("resolution", "expected_count"), [(None, 128), (300, 300)])
def test_panels_are_refined_by_default(resolution, expected_count):
    plot = kv.compare(X, Y, models={"circle": classify_circle}, scores=False, resolution=resolution)
    assert plot.maps[-1].scene.exact_regions.mesh.nx == expected_count


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(4, random_state=0)])
def test_interpolated_confidence_is_within_one_shade_level(model):
    regions = create_scene(X, Y, model=model.fit(X, Y), resolution=None).regions
    expected = kv.classify_mesh(model, regions.mesh).confidence
    assert np.mean(np.abs(regions.confidence - expected) > 0.005) < 0.001


def test_regression_surface_is_interpolated():
    model = LinearRegression().fit(X, X @ [1.0, 2.0])
    plot = kv.plot_regression(X, X @ [1.0, 2.0], model=model)
    assert np.array_equal(plot.regions.values.ravel(), model.predict(plot.regions.mesh.points()))
    drawn = plot.renderer.scene.regions
    assert np.abs(drawn.values.ravel() - model.predict(drawn.mesh.points())).max() < 0.005


def test_passes_share_the_delay_of_the_progress_bar(monkeypatch):
    terminal, now = io.StringIO(), time.monotonic()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    with progress.share_progress_delay():
        list(progress.track_progress([1], 1, "early"))
        monkeypatch.setattr(time, "monotonic", lambda: now + 100)
        list(progress.track_progress([1], 1, "late"))
    assert "late" in terminal.getvalue() and "early" not in terminal.getvalue()
