"""Permuting the rows changes nothing but row numbers, and renaming the classes nothing but their names."""

import re

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

import knnviz as kv

pytestmark = pytest.mark.filterwarnings("ignore::knnviz.errors.KnnvizWarning")

NAMES, OTHER_NAMES = np.array(["aa", "bb", "cc"]), np.array(["zz", "xx", "yy"])
MESH = {"resolution": 12}


def generate_data(seed, kind, feature_count, row_count=45):
    """Return rows with many ties, and classes of different sizes, so that no symmetry is perfect."""
    rng = np.random.default_rng(seed)
    codes = np.searchsorted([0.25 * row_count, 0.58 * row_count], np.arange(row_count))
    X = rng.normal(0.7 * codes[:, None], 1, (row_count, feature_count))
    if kind == "lattice":
        X = X.round() / 10
    elif kind == "copies":
        X[::3] = X[rng.integers(0, row_count, len(X[::3]))]
    return X, codes, rng.permutation(row_count)


def get_labels(regions):
    return regions.labels.tolist()


def sort_by_class(classes, values, names):
    """Reorder the first axis of `values` from the order of `classes` to that of `names`."""
    return np.asarray(values)[[list(classes).index(name) for name in names]]


def run_estimators(X, y, names, options):
    model = kv.KNNClassifier(4, **options).fit(X, y)
    mesh = kv.Mesh.around(X, resolution=9)
    vote_fractions = sort_by_class(model.classes_, model.predict_proba(mesh.points()).T, names)
    return model.predict(mesh.points()).tolist(), vote_fractions, get_labels(kv.classify_mesh(model, mesh))


def run_score_k(X, y, names, options):
    results = [kv.score_k(X, y, [1, 2, 5], cv=cv, **options) for cv in (4, "loo", 0.3)]
    results.append(kv.score_k(X, y, [1, 2, 5], test=(X + 0.05, y), **options))
    return [
        (scores.fold_errors, scores.train_error, scores.best_ks, scores.baseline_error) for scores in results
    ]


def run_evaluate(X, y, names, options):
    result = kv.evaluate(X, y, k=4, **options)
    confusion = sort_by_class(result.classes, sort_by_class(result.classes, result.confusion, names).T, names)
    return confusion, result.baseline_error, np.sort(result.test.points, axis=0)


def run_compare(X, y, names, options):
    plot = kv.compare(X, y, k=[1, 4], **options, **MESH)
    return [(panel.accuracy, get_labels(panel.scene.regions)) for panel in plot.panels], plot.baseline_error


def run_explain(X, y, names, options):
    explanation = kv.explain(X, y, np.median(X, axis=0), k=4, **options)
    table = explanation.table.drop(columns="row").to_dict("list")
    return (
        explanation.prediction,
        [explanation.votes[name] for name in names],
        list(table.values()),
        explanation.steps[3].sentence,
    )


def run_sweep_k(X, y, names, options):
    return [
        get_labels(regions)
        for regions in kv.sweep_k(X, y, [1, 2, 6], mesh=kv.Mesh.around(X, **MESH), **options)
    ]


def run_plot_regions(X, y, names, options):
    plot = kv.plot_regions(X, y, k=4, **options, **MESH)
    return get_labels(plot.regions), plot.regions.confidence, plot.agreement


def run_regression(X, y, names, options):
    values = np.sin(3 * X[:, 0]) + (y == names[0])
    scores = kv.score_k(X, values, [1, 4], **options)
    return (
        kv.KNNRegressor(4, **options).fit(X, values).predict(np.sort(X, axis=0)),
        kv.plot_regression(X, values, k=4, **options, **MESH).regions.codes,
        scores.fold_errors,
        scores.baseline_error,
    )


def assert_same(actual, expected):
    if isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif expected is None:
        assert actual is None
    elif isinstance(expected, str):
        for name, other in zip(NAMES, OTHER_NAMES, strict=True):
            actual = actual.replace(other, name)
        assert actual == expected
    else:
        assert actual == pytest.approx(expected, rel=1e-9, abs=1e-12)


def assert_invariant(run, X, codes, permutation, options):
    expected = run(X, NAMES[codes], NAMES, options)
    assert_same(run(X[permutation], OTHER_NAMES[codes][permutation], OTHER_NAMES, options), expected)


seeds, kinds = st.integers(0, 10**6), st.sampled_from(["lattice", "copies", "continuous"])
model_options = st.fixed_dictionaries(
    {
        "scale": st.sampled_from([None, "standard", "minmax"]),
        "metric": st.sampled_from(["euclidean", "manhattan", "chebyshev"]),
        "weights": st.sampled_from(["uniform", "distance"]),
    }
)


@pytest.mark.parametrize(
    "run",
    [
        run_estimators,
        run_score_k,
        run_evaluate,
        run_compare,
        run_explain,
        run_sweep_k,
        run_plot_regions,
        run_regression,
    ],
)
@settings(max_examples=6, phases=[Phase.generate])
@given(seeds, kinds, model_options)
def test_results_are_invariant(run, seed, kind, options):
    assert_invariant(run, *generate_data(seed, kind, 2), options)


@pytest.mark.parametrize("view", [None, "pca", "lda", "slice", "tsne"])
@settings(max_examples=4, phases=[Phase.generate])
@given(seeds, kinds, model_options)
def test_views_of_wide_data_are_invariant(view, seed, kind, options):
    axes = {"features": [0, 1]} if view == "slice" else {}
    assert_invariant(run_plot_regions, *generate_data(seed, kind, 4), options | axes | {"view": view})


@settings(max_examples=6, phases=[Phase.generate])
@given(seeds, kinds)
def test_precomputed_embedding_ignores_the_row_order(seed, kind):
    X, codes, permutation = generate_data(seed, kind, 4)
    coordinates = (X[:, :2] * 10).round(-1 if kind != "lattice" else 0)  # many rows share a position
    expected, actual = (
        run_plot_regions(X[rows], codes[rows], NAMES, {"view": coordinates[rows]})
        for rows in (slice(None), permutation)
    )
    assert_same(actual, expected)


def test_randomized_external_model_ignores_the_row_order():
    X, codes, permutation = generate_data(0, "copies", 2)
    models = {"forest": RandomForestClassifier(2, random_state=0)}
    expected, actual = (
        kv.compare(X[rows], codes[rows], models=models, **MESH).panels[0]
        for rows in (slice(None), permutation)
    )
    assert (actual.accuracy, get_labels(actual.scene.regions)) == (
        expected.accuracy,
        get_labels(expected.scene.regions),
    )


@pytest.mark.parametrize("feature_count", [2, 4])
@settings(max_examples=5, phases=[Phase.generate])
@given(seeds, kinds, model_options)
def test_deck_text_and_sweep_durations_ignore_the_row_order(feature_count, seed, kind, options):
    X, codes, permutation = generate_data(seed, kind, feature_count)
    X[-1, 0] = np.nan
    options = options | MESH | ({"view": "pca"} if feature_count > 2 else {})

    def get_texts(rows):
        deck = kv.lecture(X[rows], NAMES[codes[rows]], **options)
        texts = [
            text
            for slide in deck
            for text in (slide.title, slide.text, slide.notes, slide.alt, slide.footnote)
        ]
        durations = kv.animate_k(X[rows], NAMES[codes[rows]], pause=1, **options).durations
        return [re.sub(r"([Rr]ow|point) \d+", "row", text) for text in texts], durations

    assert get_texts(permutation) == get_texts(slice(None))
