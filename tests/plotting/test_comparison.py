"""The panels, scores and layout of `compare`."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv

compare_to_baseline = pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 50}, tolerance=1)
X, y = kv.datasets.mixture(40)


def create_comparison(*data, **options):
    return kv.compare(*(data or (X, y)), resolution=24, **options)


def test_each_panel_matches_plot_regions_and_score_k():
    plot = create_comparison(metric=["euclidean", "chebyshev"], k=[1, 5, 15], weights="distance")
    assert plot.axes.shape == (2, 3)
    for index, renderer in enumerate(plot.maps):
        k = [1, 5, 15][index % 3]
        options = {"metric": ["euclidean", "chebyshev"][index // 3], "weights": "distance"}
        single_plot = kv.plot_regions(X, y, k=k, resolution=24, **options)
        accuracy = 1 - kv.score_k(X, y, [k], **options).best_error
        assert np.array_equal(renderer.scene.regions.codes, single_plot.regions.codes)
        assert np.array_equal(renderer.style.colors, single_plot.renderer.style.colors)
        assert renderer.ax.axis() == single_plot.ax.axis() and renderer.ax.get_legend() is None
        assert renderer.ax.get_title().startswith(f"k = {k}, {options['metric'].title()}")
        assert renderer.ax.get_title().endswith(f"accuracy {accuracy:.1%}")
    [legend] = plot.figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["A", "B"]


def test_only_refittable_models_are_cross_validated():
    tree = DecisionTreeClassifier(random_state=0)
    fitted_tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    models = {
        "unfitted": tree,
        "fitted": fitted_tree,
        "knnviz": kv.KNNClassifier(3),
        "frozen": FrozenEstimator(fitted_tree),
        "rule": lambda points: np.where(points[:, 0] > 0, "A", "B"),
    }
    plot = create_comparison(k=3, models=models, cv=StratifiedKFold(5))
    accuracy = plot.accuracy
    assert accuracy["unfitted"] == accuracy["fitted"] == pytest.approx(cross_val_score(tree, X, y).mean())
    assert accuracy["knnviz"] == pytest.approx(accuracy["kNN, k = 3"])
    assert accuracy["frozen"] is accuracy["rule"] is None
    observed = np.mean(models["rule"](X.to_numpy()) == y)
    assert plot.panels[-1].score_labels == [f"{observed:.1%} of these rows", "not validated"]
    assert not hasattr(tree, "tree_")


def test_panel_score_describes_the_plotted_model():
    weighted = LogisticRegression().fit(X, y, sample_weight=np.where(y == "A", 30, 1))
    other_rows = DecisionTreeClassifier(random_state=0).fit(X[::3], y[::3])
    plot = create_comparison(
        models={"weighted": weighted, "other rows": other_rows, "plain": LogisticRegression().fit(X, y)}
    )
    for panel, renderer, model in zip(plot.panels, plot.maps, [weighted, other_rows], strict=False):
        assert panel.accuracy is None
        assert f"{model.score(X, y):.1%} of these rows" in renderer.ax.get_title()
    assert (
        plot.accuracy["plain"] == create_comparison(models={"plain": LogisticRegression()}).accuracy["plain"]
    )


def test_footnote_reports_majority_baseline():
    labels = np.where(np.arange(len(y)) % 10, "common", "rare")
    plot = create_comparison(X, labels, k=[15, 31])
    assert plot.baseline_error == pytest.approx(0.1)
    assert "majority class: 90.0%. No panel beats that." in " ".join(plot.figure.get_supxlabel().split())


def test_model_of_column_subset_is_validated_on_that_subset():
    model = LogisticRegression().fit(X[["x2"]], y)
    expected = cross_val_score(model, X[["x2"]], y).mean()
    assert create_comparison(models={"line": model}, cv=StratifiedKFold(5)).accuracy == {
        "line": pytest.approx(expected)
    }


def test_class_added_by_one_model_is_in_all_panels():
    plot = create_comparison(k=1, models={"rejecting": lambda points: np.where(points[:, 0] > 0, "A", "?")})
    assert [renderer.style.names for renderer in plot.maps] == [("?", "A", "B")] * 2


def test_test_set_replaces_cross_validation():
    test = kv.datasets.mixture(30)
    assert create_comparison(k=[3], test=test).panels[0].accuracy == pytest.approx(
        kv.evaluate(X, y, k=3, test=test).accuracy
    )


def test_panels_of_wide_data_use_one_projection():
    subset = [values[::5] for values in kv.datasets.iris()]
    plot = create_comparison(*subset, k=[1, 15], scale=[None, "standard"], view="tsne")
    assert len({id(panel.scene.projection) for panel in plot.panels}) == 1
    assert all("agreement" in renderer.ax.get_title() for renderer in plot.maps)
    assert "t-SNE" in plot.figure.get_supxlabel()


def test_unit_warning_is_emitted_once_unless_scale_varies():
    with pytest.warns(kv.KnnvizWarning, match="scale=") as records:
        create_comparison(X * [1, 1000], y, k=[1, 3, 5])
    assert len(records) == 1
    names = list(create_comparison(X * [1, 1000], y, scale=[None, "standard"]).accuracy)
    assert names == ["k = 5, unscaled", "k = 5, standardised"]


def test_p_applies_only_to_minkowski_panel():
    names = list(create_comparison(metric=["euclidean", "manhattan", "minkowski"], p=3).accuracy)
    assert names == ["k = 5, Euclidean", "k = 5, Manhattan", "k = 5, Minkowski p = 3"]


def test_k_too_large_for_splits_has_no_accuracy():
    assert create_comparison(*kv.datasets.pens(), k=[1, 4]).accuracy == {"k = 1": 1, "k = 4": None}


@pytest.mark.parametrize("options", [{}, {"context": "poster"}, {"figsize": (7, 3)}, {"legend": "regions"}])
def test_artists_do_not_overlap_or_leave_figure(options):
    plot = create_comparison(
        *kv.datasets.iris(), k=[1, 5, 15], weights="distance", view="pca", title="$$", **options
    )
    plot.figure.canvas.draw()
    artists = [*(renderer.title for renderer in plot.maps), *plot.figure.legends, *plot.figure.texts]
    boxes = [artist.get_window_extent() for artist in artists] + [renderer.ax.bbox for renderer in plot.maps]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(plot.figure.bbox.contains(*corner) for box in boxes for corner in (box.p0, box.p1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to compare"),
        ({"k": []}, "empty list"),
        ({"k": [1, 500]}, "from 1 to 80"),
        ({"k": range(1, 10**9)}, "panels is over the limit"),
        ({"k": range(1, 60), "weights": ["uniform", "distance"]}, "118 panels"),
        ({"k": [1, 2], "scale": [None, "minmax"], "ties": ["first", "last"]}, "one or two"),
        ({"metric": ["euclidean", "taxi"]}, "'taxi'"),
        ({"models": [DecisionTreeClassifier()]}, "must be a dict"),
        ({"models": {"tree": DecisionTreeClassifier(max_depth=-1)}}, "'tree' cannot be fitted"),
        ({"model": DecisionTreeClassifier()}, "models="),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises(kv.InputError, match=message):
        create_comparison(**options)


@compare_to_baseline
def test_compare_grid():
    options = {"k": [1, 5, 15], "metric": ["euclidean", "manhattan"], "resolution": 128}
    return kv.compare(*kv.datasets.iris(), features=[0, 1], **options).figure


@compare_to_baseline
def test_compare_models():
    models = {"tree": DecisionTreeClassifier(max_depth=3, random_state=0), "linear": LogisticRegression()}
    return kv.compare(*kv.datasets.moons(), k=15, models=models, resolution=128).figure
