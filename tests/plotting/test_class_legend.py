"""The markers, swatches and title of the class entries of a legend, and `plot_regions` without `y`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import OneClassSVM

import knnviz as kv
from tests.plotting.helpers import assert_text_fits

X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["a", "b"])
Y = pd.Series(np.where(X.a > 0, "dog", "cat"), name="pet")
CLUSTERER = KMeans(2, random_state=0).fit(X)
MARKER, SWATCH, BOTH = (True, False), (False, True), (True, True)


def get_symbols(legend):
    """Return (label, (has_marker, has_swatch)) for each entry."""
    return [
        (text.get_text(), (handle.get_marker() != "", handle.get_linestyle() == "-"))
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
    ]


def get_class_colors(renderer):
    return dict(zip(renderer.style.keys, renderer.style.colors.tolist(), strict=True))


@pytest.mark.parametrize(
    ("model", "added_labels", "expected_symbol", "expected_title"),
    [
        (CLUSTERER, ["0", "1"], MARKER, "pet / cluster"),
        (OneClassSVM().fit(X), ["-1", "1"], MARKER, "pet / prediction"),
        (lambda points: np.where(points[:, 1] > 1, "ant", "cat"), ["ant"], BOTH, "pet"),
        (RadiusNeighborsClassifier(0.5, outlier_label="ant").fit(X, Y), ["ant"], BOTH, "pet"),
    ],
)
@pytest.mark.filterwarnings("ignore:Outlier label")
def test_added_labels_have_no_marker_and_change_no_color(
    model, added_labels, expected_symbol, expected_title
):
    plot = kv.plot_regions(X, Y, model=model, resolution=16)
    legend = plot.artists["legend"]
    expected = [
        ("cat", expected_symbol),
        ("dog", expected_symbol),
        *((label, SWATCH) for label in added_labels),
    ]
    assert get_symbols(legend) == expected
    assert legend.get_title().get_text() == expected_title
    assert get_class_colors(kv.plot_points(X, Y).renderer).items() < get_class_colors(plot.renderer).items()


def test_class_that_the_model_was_not_fitted_on_has_no_swatch():
    labels = Y.mask(X.b > 1, "emu")
    for model in (LogisticRegression().fit(X, Y), kv.KNNClassifier(3).fit(X, Y)):
        plot = kv.plot_regions(X, labels, model=model, resolution=16)
        assert get_symbols(plot.artists["legend"]) == [("cat", BOTH), ("dog", BOTH), ("emu", MARKER)]


def test_declared_class_without_rows_has_no_marker_and_keeps_its_color():
    model = LogisticRegression().fit(X, Y)
    plot = kv.plot_regions(X[Y == "dog"], Y[Y == "dog"], model=model, resolution=16)
    assert get_symbols(plot.artists["legend"]) == [("cat", SWATCH), ("dog", BOTH)]
    assert get_class_colors(plot.renderer) == get_class_colors(kv.plot_points(X, Y).renderer)


def test_unfilled_clusters_have_no_entries():
    legend = kv.plot_regions(X, Y, model=CLUSTERER, fill=False, resolution=16).artists["legend"]
    assert [text.get_text() for text in legend.get_texts()] == ["cat", "dog", "KMeans"]
    assert legend.get_title().get_text() == "pet"


@pytest.mark.parametrize("names", [["clusters", "linear"], ["linear", "clusters"]])
def test_comparison_merges_the_symbols_of_its_panels(names):
    models = {"clusters": CLUSTERER, "linear": LogisticRegression()}
    comparison = kv.compare(X, Y, models={name: models[name] for name in names}, scores=False, resolution=16)
    legend = comparison.artists[0]["legend"]
    assert get_symbols(legend) == [("cat", BOTH), ("dog", BOTH), ("0", SWATCH), ("1", SWATCH)]
    assert legend.get_title().get_text() == "pet / cluster"


@pytest.mark.parametrize(
    ("model", "expected_title"),
    [
        (CLUSTERER, "cluster"),
        (LogisticRegression().fit(X, Y), "prediction"),
        (kv.KNNClassifier(3).fit(X, Y), "prediction"),
    ],
)
def test_points_without_y_show_the_predictions(model, expected_title):
    plot = kv.plot_regions(X[["b", "a"]], model=model, resolution=16)
    legend = plot.artists["legend"]
    assert plot.renderer.scene.data.labels.tolist() == model.predict(X).tolist()
    assert [symbol for _, symbol in get_symbols(legend)] == [BOTH, BOTH]
    assert legend.get_title().get_text() == expected_title
    assert plot.renderer.caption.get_text() == "Points are colored by the model's predictions."
    assert_text_fits(plot.figure)


def test_pipeline_with_a_text_column_needs_no_y():
    frame = X.assign(color=["red", "tan"] * 15)
    encoder = make_column_transformer((OneHotEncoder(), ["color"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(frame, Y)
    plot = kv.plot_regions(frame, model=model, resolution=16)
    assert plot.renderer.scene.data.labels.tolist() == model.predict(frame).tolist()


def test_overlay_without_y_keeps_the_earlier_points():
    ax = kv.plot_points(X, Y).ax
    plot = kv.plot_regions(X, model=CLUSTERER, ax=ax, fill=False, resolution=16)
    assert "points" not in plot.artists
    assert plot.renderer.caption is None
    assert ax.get_legend().get_title().get_text() == "pet"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "y must be one label for each row"),
        ({"model": CLUSTERER, "misclassified": True}, "needs true labels"),
        ({"model": Ridge().fit(X, X.a)}, "must be a classifier"),
    ],
)
def test_invalid_call_without_y_is_refused(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.plot_regions(X, resolution=16, **options)
