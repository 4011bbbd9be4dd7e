"""`compare` with `ncols`, `scores`, `scoring`, regression and several data sets."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, mean_squared_error
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv
from knnviz.model_selection.splits import CVSplits

MOONS, CIRCLES = kv.datasets.moons(30), kv.datasets.circles(30)
IMBALANCED = MOONS[0][:42], MOONS[1][:42]
HILLS, WAVE = kv.datasets.hills(40), kv.datasets.wave(30)


def create_comparison(*data, **options):
    return kv.compare(*data, resolution=16, **options)


def get_footnote(plot):
    return " ".join(plot.figure.get_supxlabel().split())


def get_titles(plot):
    return [" ".join(renderer.ax.get_title().split()) for renderer in plot.maps]


def test_ncols_sets_the_grid_shape():
    plot = create_comparison(*MOONS, k=[1, 3, 5], ncols=2)
    assert plot.axes.tolist() == [[plot.maps[0].ax, plot.maps[1].ax], [plot.maps[2].ax, None]]
    assert create_comparison(*MOONS, k=[1, 3], scale=[None, "minmax"], ncols=4).axes.shape == (1, 4)


def test_scores_false_computes_no_splits(monkeypatch):
    monkeypatch.delattr(CVSplits, "from_cv")
    plot = create_comparison(*MOONS, k=1, models={"linear": LogisticRegression()}, scores=False)
    assert get_titles(plot) == ["kNN, k = 1", "linear"]
    assert plot.scores == plot.accuracy == {"kNN, k = 1": None, "linear": None}
    assert (plot.baseline_error, plot.summary, get_footnote(plot)) == (None, "", "")


@pytest.mark.parametrize(
    ("scoring", "label"), [("balanced_accuracy", "balanced accuracy"), ("f1_macro", "macro F1")]
)
def test_scoring_matches_scikit_learn(scoring, label):
    cv, linear = StratifiedKFold(3), LogisticRegression()
    plot = create_comparison(*IMBALANCED, k=3, models={"linear": linear}, cv=cv, scoring=scoring)
    expected = [
        cross_val_score(model, *IMBALANCED, cv=cv, scoring=scoring).mean()
        for model in (KNeighborsClassifier(3), linear)
    ]
    assert list(plot.scores.values()) == pytest.approx(expected)
    assert get_titles(plot)[1] == f"linear {label} {expected[1]:.1%}"
    assert set(plot.accuracy.values()) == {None}
    assert plot.baseline_error == kv.score_k(*IMBALANCED, [3], cv=cv, scoring=scoring).baseline_error


def test_scoring_applies_to_leave_one_out_test_sets_and_functions():
    (X, y), linear = IMBALANCED, LogisticRegression()
    models = {"linear": linear, "rule": lambda points: np.where(points[:, 1] > 0.2, y.iloc[0], y.iloc[-1])}
    plot = create_comparison(X, y, models=models, cv="loo", scoring="f1_macro")
    predictions = cross_val_predict(linear, X, y, cv=LeaveOneOut())
    assert plot.scores == {"linear": pytest.approx(f1_score(y, predictions, average="macro")), "rule": None}
    observed = f1_score(y, models["rule"](X.to_numpy()), average="macro")
    assert plot.panels[1].score_labels == [f"macro F1 {observed:.1%} on these rows", "not validated"]
    plot = create_comparison(*MOONS, k=[9], test=(X, y), scoring="balanced_accuracy")
    expected = balanced_accuracy_score(y, KNeighborsClassifier(9).fit(*MOONS).predict(X))
    assert plot.scores == {"k = 9": pytest.approx(expected)}


@pytest.mark.parametrize("data", [WAVE, HILLS])
def test_regression_panels_match_plot_regression_and_scikit_learn(data):
    cv = KFold(4, shuffle=True, random_state=0)
    models = {"unfitted": LinearRegression(), "fitted": LinearRegression().fit(*data)}
    plot = create_comparison(*data, k=3, models=models, cv=cv)
    expected = [
        -cross_val_score(model, *data, cv=cv, scoring="neg_mean_squared_error").mean()
        for model in (KNeighborsRegressor(3), *models.values())
    ]
    assert list(plot.scores.values()) == pytest.approx(expected)
    assert get_titles(plot)[0] == f"kNN, k = 3 MSE {expected[0]:#.3g}"
    assert "Always predicting the mean" in get_footnote(plot)
    expected_values = kv.plot_regression(*data, k=3, resolution=16).regions.values
    assert np.array_equal(plot.panels[0].scene.regions.values, expected_values)
    assert ("colorbar" in plot.artists[0], "legend" in plot.artists[0]) == (data is HILLS, data is WAVE)


def test_regressor_fitted_on_other_rows_is_not_validated():
    X, y = HILLS
    model = LinearRegression().fit(X[::2], y[::2])
    [panel] = create_comparison(X, y, models={"half": model}).panels
    assert panel.score is None
    assert panel.observed_score == pytest.approx(mean_squared_error(y, model.predict(X)))


def test_clusterer_has_no_score():
    [panel] = create_comparison(MOONS[0], [0, 1] * 30, models={"clusters": KMeans(2, random_state=0)}).panels
    assert panel.score_labels == ["not validated"]


def test_regression_is_inferred_from_the_argument_or_the_models():
    X, counts = WAVE[0], np.arange(30) % 4
    assert create_comparison(X, counts, k=[1]).panels[0].scene.classes is not None
    for options in ({"regression": True}, {"models": {"line": LinearRegression()}}):
        assert create_comparison(X, counts, k=[1], **options).panels[0].scene.classes is None


def test_surfaces_share_one_color_scale_also_after_a_zoom():
    plot = create_comparison(*HILLS, k=3, models={"steep": lambda points: 10 * points[:, 0]})
    norm, maxima = plot.artists[0]["colorbar"].norm, []
    for xlim in (plot.ax.get_xlim(), (-20, 20)):
        plot.ax.set_xlim(xlim)
        plot.figure.canvas.draw()
        maxima.append(norm.vmax)
        assert norm.vmax == plot.maps[1].visible_scene.regions.values.max()
        for renderer, artists in zip(plot.maps, plot.artists, strict=True):
            level = np.clip(256 * norm(renderer.visible_scene.regions.values.max()), 0, 255)
            assert artists["regions"].get_array().max() == int(level)
    assert maxima[1] > 2 * maxima[0] > 2 * HILLS[1].max()


def test_each_data_set_row_equals_its_own_comparison():
    datasets = {"moons": IMBALANCED, "circles": (CIRCLES[0] * 50, CIRCLES[1])}
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    fitted_elsewhere = LogisticRegression().fit(np.eye(4), [0, 0, 1, 1])
    plot = create_comparison(datasets, k=3, models={"tree": tree, "linear": fitted_elsewhere}, aspect="auto")
    assert plot.axes.shape == (2, 3) and fitted_elsewhere.n_features_in_ == 4
    for index, (name, data) in enumerate(datasets.items()):
        single = create_comparison(*data, k=3, models={"tree": tree, "linear": LogisticRegression()})
        assert {key[1]: score for key, score in plot.accuracy.items() if key[0] == name} == single.accuracy
        assert plot.baseline_error[name] == single.baseline_error
        assert f"{1 - single.baseline_error:.1%} ({name})" in get_footnote(plot)
        for column, panel in enumerate(single.panels):
            assert plot.axes[index, column].axis() == single.ax.axis()
            assert np.array_equal(
                plot.panels[3 * index + column].scene.regions.codes, panel.scene.regions.codes
            )
    assert [title.startswith("tree") for title in get_titles(plot)] == [False, True, *[False] * 4]


def test_rows_with_equal_aspect_have_one_shape():
    plot = create_comparison({"moons": MOONS, "circles": CIRCLES}, k=[1])
    plot.figure.canvas.draw()
    assert plot.axes[0, 0].bbox.size == pytest.approx(plot.axes[1, 0].bbox.size, abs=1)
    for renderer in plot.maps:
        assert renderer.ax.get_aspect() == 1 and renderer.visible_scene is renderer.scene
        assert all(renderer.ax.viewLim.contains(*position) for position in renderer.scene.positions)


def test_legend_has_the_classes_of_all_data_sets():
    plot = create_comparison({"moons": MOONS, "renamed": (CIRCLES[0], ["A", "Z"] * 30)}, k=[1])
    assert [text.get_text() for text in plot.artists[0]["legend"].get_texts()] == ["A", "B", "Z"]
    first, second = (renderer.style.colors.tolist() for renderer in plot.maps)
    assert first[0] == second[0] and second[1] not in first


def test_each_data_set_has_its_own_test_set():
    tests = {"circles": kv.datasets.circles(10, seed=1), "moons": kv.datasets.moons(5, seed=1)}
    plot = create_comparison({"moons": MOONS, "circles": CIRCLES}, k=[3], test=tests)
    assert [len(renderer.test_set.target) for renderer in plot.maps] == [10, 20]
    expected = kv.evaluate(*CIRCLES, k=3, test=tests["circles"]).accuracy
    assert plot.accuracy["circles", "k = 3"] == pytest.approx(expected)


def test_dict_of_columns_with_two_rows_is_one_data_set():
    plot = create_comparison({"a": (0, 1), "b": (0, 1)}, ["no", "yes"], k=[1])
    assert list(plot.accuracy) == ["k = 1"]


def test_pipelines_with_text_columns_are_validated_on_a_common_slice():
    X, y, cv = MOONS[0].assign(site=["north", "south", "south"] * 20), MOONS[1], StratifiedKFold(3)
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression())
    models = {"unfitted": clone(pipeline), "fitted": pipeline.fit(X, y)}
    plot = create_comparison(X, y, models=models, cv=cv, at={"site": "north"})
    assert list(plot.accuracy.values()) == pytest.approx([cross_val_score(pipeline, X, y, cv=cv).mean()] * 2)
    expected = kv.plot_regions(X, y, model=pipeline, at={"site": "north"}, resolution=16).regions.codes
    assert all(np.array_equal(panel.scene.regions.codes, expected) for panel in plot.panels)
    mixed = create_comparison(X, y, k=3, models=models, cv=cv, at={"site": "north"})
    expected_accuracy = 1 - kv.score_k(X, y, [3], cv=cv).best_error
    assert list(mixed.accuracy.values()) == pytest.approx([expected_accuracy, *plot.accuracy.values()])


def test_artists_lists_each_panel():
    plot = create_comparison(*MOONS, k=[1, 5], class_names=["left", "right"])
    assert [artists["boundary"].axes for artists in plot.artists] == list(plot.axes.flat)
    assert [text.get_text() for text in plot.artists[1]["legend"].get_texts()] == ["left", "right"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (MOONS, {"ncols": 0}, "ncols must be an integer"),
        (MOONS, {"scores": "no"}, "scores must be"),
        (MOONS, {"scoring": "auc"}, "balanced_accuracy"),
        (MOONS, {"scoring": "f1_macro", "scores": False}, "scores=False"),
        (MOONS, {"models": {"a": LogisticRegression(), "b": LinearRegression()}}, "the regressor 'b'"),
        (WAVE, {"scoring": "accuracy"}, "requires classes"),
        (WAVE, {"shade": True}, "a regression has none"),
        (HILLS, {"legend": "regions"}, "legend must be one of"),
        (MOONS[:1], {}, "got no y"),
        (({"a": [0, 1], "b": [1, 0]},), {}, "got no y"),
        (({"moons": MOONS}, MOONS[1]), {}, "got both"),
        (({"moons": MOONS},), {"ncols": 2}, "one row of panels"),
        (({"moons": MOONS},), {"test": MOONS}, "a dict with a pair"),
        (({"moons": MOONS, "wave": WAVE},), {}, "'wave': every data set must be a classification"),
        (({"wave": WAVE, "hills": HILLS},), {}, "a regression on one feature"),
        (({"moons": MOONS, "pens": kv.datasets.pens()},), {}, "data set 'pens': k must be"),
        ((dict.fromkeys(range(51), MOONS),), {}, "102 panels"),
    ],
)
def test_invalid_arguments_raise(data, options, message):
    with pytest.raises(kv.InputError, match=message):
        create_comparison(*data, k=[1, 5], **options)


def test_bandwidth_and_matrix_apply_to_their_own_panels():
    X, y = kv.datasets.moons(20)
    options = {"weights": "gaussian", "metric_params": {"V": [[9, 2], [2, 1]]}}
    comparison = kv.compare(X, y, metric=["euclidean", "mahalanobis"], bandwidth=[0.1, 2], **options)
    name = "k = 5, Mahalanobis, Gaussian weights (bandwidth 0.1)"
    scores = kv.score_k(X, y, [5], metric="mahalanobis", bandwidth=0.1, **options)
    assert len(comparison.accuracy) == 4
    assert comparison.accuracy[name] == pytest.approx(1 - scores.best_error)
