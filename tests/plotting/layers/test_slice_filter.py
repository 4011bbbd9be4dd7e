"""The option `within`, and the notes of a caption."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import knnviz as kv
from knnviz.plotting.draw_hook import find_renderers
from tests.plotting.helpers import find_artist, render_pixels

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"label": RNG.integers(2, size=80), **dict(zip("abcd", RNG.normal(size=(4, 80)), strict=True))}
)
SLICE = {"features": ["a", "b"], "at": {"c": 0.5, "d": 0}, "k": 3}
IS_NEAR = (TABLE["c"] - 0.5).abs().to_numpy() <= 0.4


def plot_slice(function=kv.plot_regions, table=TABLE, **options):
    return function(table, "label", **SLICE | {"resolution": 16} | options)


def get_offsets(artists):
    return sorted(offset for artist in artists for offset in np.asarray(artist.get_offsets()).tolist())


def get_positions(table):
    return sorted(table[["a", "b"]].to_numpy().tolist())


def get_caption(renderer):
    return " ".join(renderer.caption.get_text().split())


@pytest.mark.parametrize("feature", ["c", " C", 3])
@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_regression])
def test_dict_restricts_the_named_features_and_changes_only_the_points(function, feature):
    plot, expected = plot_slice(function, within={feature: 0.4}), plot_slice(function)
    assert get_offsets(plot.renderer.point_artists) == get_positions(TABLE[IS_NEAR])
    assert f"Showing {IS_NEAR.sum()} of 80 points within ±0.4 in c." in get_caption(plot.renderer)
    assert (plot.ax.axis(), plot.agreement) == (expected.ax.axis(), expected.agreement)
    meshes = (find_artist(other, "regions").get_array() for other in (plot, expected))
    assert np.array_equal(*meshes)
    assert plot.renderer.marker_width > expected.renderer.marker_width


def test_number_is_in_standard_deviations_and_binary_features_must_match():
    table = TABLE.assign(c=100 * TABLE["c"], d=np.arange(80) % 2)
    plot = plot_slice(table=table, within=2.1, scale="standard")
    is_near = ((table["c"] - 0.5).abs() <= 2.1 * table["c"].std(ddof=0)) & (table["d"] == 0)
    assert get_offsets(plot.renderer.point_artists) == get_positions(table[is_near])
    assert "within 2.1 standard deviations of the slice and in its categories" in get_caption(plot.renderer)


def test_text_feature_must_match_exactly():
    X = TABLE[["a", "b"]].assign(site=np.resize(["x", "y", "y", "z"], 80))
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(X, TABLE["label"])
    for within in (9, {"site": 0}):
        plot = kv.plot_regions(X, TABLE["label"], model=model, within=within, resolution=4)
        assert get_offsets(plot.renderer.point_artists) == get_positions(X[X["site"] == "y"])
    with pytest.raises(kv.InputError, match="'site' has no distances"):
        kv.plot_regions(X, TABLE["label"], model=model, within={"site": 1}, resolution=4)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_radius_is_inclusive_despite_rounding(dtype):
    X = np.array([[0, 0, 1.1], [1, 0, 0.7], [0, 1, 1.11], [1, 1, 0.9]], dtype)
    plot = kv.plot_regions(X, [0, 0, 1, 1], k=1, at={2: 0.9}, within={2: 0.2}, resolution=4)
    assert get_offsets(plot.renderer.point_artists) == [[0, 0], [1, 0], [1, 1]]


def test_test_points_rings_and_crosses_are_filtered():
    test = TABLE.assign(a=TABLE["a"] + 0.01)[:30]
    options = {"misclassified": True, "disagreement": True, "test": (test.iloc[:, 1:], test["label"])}
    renderer, unfiltered = plot_slice(within={"c": 0.4}, **options).renderer, plot_slice(**options).renderer
    expected = get_positions(pd.concat([TABLE[IS_NEAR], test[IS_NEAR[:30]]]))
    assert get_offsets(renderer.point_artists) == expected
    for marks, all_marks in zip(renderer.mark_artists, unfiltered.mark_artists, strict=True):
        assert get_offsets([marks]) == [offset for offset in get_offsets([all_marks]) if offset in expected]
    assert f"and {IS_NEAR[:30].sum()} of 30 test points" in get_caption(renderer)


@pytest.mark.parametrize("features", [["a"], ["a", "b"]])
@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_regression])
def test_empty_selection_is_drawn(function, features):
    test = TABLE.iloc[:5, 1:], TABLE["label"][:5]
    plot = plot_slice(function, features=features, within=0, test=test, disagreement=True)
    render_pixels(plot)
    assert not get_offsets(plot.renderer.point_artists + plot.renderer.mark_artists)
    assert "Showing 0 of 80 points and 0 of 5 test points" in get_caption(plot.renderer)


def test_plot_of_points_has_a_caption_without_the_agreement():
    plot = kv.plot_points(TABLE, "label", features=["a", "b"], at=SLICE["at"], within={"c": 0.4})
    expected = f"Slice at c = 0.5, d = 0. Showing {IS_NEAR.sum()} of 80 points within ±0.4 in c."
    assert get_caption(plot.renderer) == expected


def test_explanation_keeps_the_neighbors_visible():
    query = [0, 0, 3, 0]
    explanation = kv.explain(TABLE, "label", query, **SLICE, within={"c": 0.4})
    [renderer] = find_renderers(explanation.plot(zoom=False).figure.axes)
    is_neighbor = np.linalg.norm(TABLE.iloc[:, 1:] - query, axis=1).argsort().argsort() < 3
    assert not (is_neighbor & IS_NEAR).any()
    assert get_offsets(renderer.point_artists) == get_positions(TABLE[IS_NEAR | is_neighbor])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": 1, "at": None}, "requires view='slice'.*got a map of every feature"),
        ({"within": 1, "at": None, "features": None, "view": "pca"}, "requires view='slice'.*'pca'"),
        ({"within": 1, "points": False}, "got points=False"),
        ({"within": -1}, "at least 0"),
        ({"within": True}, "within"),
        ({"within": [1]}, "within"),
        ({"within": {}}, "within"),
        ({"within": {"c": np.nan}}, "finite number"),
        ({"within": {"a": 1}}, r"not axes \('c', 'd'\); got 'a'"),
        ({"within": {"label": 1}}, "got 'label'"),
        ({"within": {"z": 1}}, "there is no feature 'z'"),
        ({"within": {"c": 1, 3: 2}}, "names 'c' twice"),
    ],
)
def test_invalid_input_is_refused(options, message):
    with pytest.raises(kv.InputError, match=message) as error:
        plot_slice(**options)
    assert error.value.parameter == "within"


@pytest.mark.parametrize("fade", [None, False])
@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_regression])
def test_caption_explains_the_faded_areas(function, fade):
    plot = function(TABLE, "label", k=3, view=TABLE[["a", "b"]], resolution=8, fade=fade)
    assert ("Faded areas are far from every point." in get_caption(plot.renderer)) == (fade is None)
