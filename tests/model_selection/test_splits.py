"""Built-in splits: duplicates, ties, baselines, and test rows that never select k."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold

import knnviz as kv
from knnviz.cli import run_command
from knnviz.neighbors.params import KNNParams


def make_noise(row_count, seed=0, feature_count=2):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(row_count, feature_count)), rng.integers(0, 2, row_count)


def make_duplicates(kind="continuous", repeats=2):
    X, y = make_noise(200, feature_count=1 if kind == "one feature" else 2)
    if kind == "one binary feature":
        X[:, 1] = X[:, 1] > 0
    X = np.tile(X, (repeats, 1))
    return sparse.csr_array(X) if kind == "sparse" else X, np.tile(y, repeats)


@pytest.fixture
def run_score(tmp_path, capsys):
    def score_table(X, y, *flags, test=None):
        for name, table in (("train.csv", (X, y)), ("test.csv", test)):
            if table:
                pd.DataFrame(table[0]).add_prefix("x").assign(kind=table[1]).to_csv(
                    tmp_path / name, index=False
                )
        flags += ("--test", str(tmp_path / "test.csv")) if test else ()
        assert run_command(["score", str(tmp_path / "train.csv"), "--target", "kind", *flags]) == 0
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in flags else output

    return score_table


@pytest.mark.parametrize("cv", [5, "loo", 0.25])
@pytest.mark.parametrize("kind", ["continuous", "one feature", "one binary feature", "sparse"])
def test_duplicates_stay_together(kind, cv):
    scores = kv.score_k(*make_duplicates(kind), [1, 3], cv=cv)
    assert scores.cv_error == pytest.approx([0.5, 0.5], abs=0.15)
    assert scores.notes[0].startswith("200 rows are copies")
    assert not any({*train.rows % 200} & {*validation.rows % 200} for train, validation in scores.splits)


def test_duplicates_stay_together_in_evaluate_compare_and_decks():
    X, y = make_duplicates(repeats=3)
    result = kv.evaluate(X, y, k=1)
    assert result.accuracy == pytest.approx(0.5, abs=0.15) and "400 rows are copies" in repr(result)
    assert kv.compare(X, y, k=[1], resolution=4).accuracy["k = 1"] == pytest.approx(0.5, abs=0.15)
    deck = kv.lecture(X, y, k=1, slides="curve,confusion", resolution=4)
    assert "400 rows are copies" in deck["curve"].footnote
    assert all(35 < float(re.search(r"([\d.]+)%", slide.title)[1]) < 65 for slide in deck)


def test_splitter_may_separate_duplicates():
    assert kv.score_k(*make_duplicates(), [1], cv=LeaveOneOut()).best_error == 0
    assert "flatter a small k: 400 of" in kv.score_k(*make_duplicates(), [1], cv=KFold(2)).notes[0]


def test_duplicates_in_test_set_are_counted():
    X, y = make_noise(200)
    assert "flatter a small k: 50 of" in kv.evaluate(X[:150], y[:150], test=(X[100:], y[100:])).notes[0]
    assert not kv.evaluate(X[:100], y[:100], test=(X[100:], y[100:])).split_notes


@pytest.mark.parametrize("cv", [5, "loo", 0.25])
@pytest.mark.parametrize("feature_count", [1, 2])
def test_equal_lattice_points_are_not_duplicates(cv, feature_count):
    X = np.random.default_rng(0).integers(0, 10, (2000, feature_count))
    scores = kv.score_k(X, X.sum(axis=1) % 2, [1], cv=cv)
    assert (scores.best_error, scores.notes) == (0, ())


def test_splits_depend_on_the_seed_but_not_on_ties_or_units():
    X, y = make_noise(60)

    def get_splits(points, **options):
        return [sorted(validation.rows) for _, validation in kv.score_k(points, y, [1], **options).splits]

    expected = get_splits(X)
    assert get_splits(X, ties="first") == get_splits(X * [2.54, 5] - 40) == expected
    assert get_splits(X, seed=1) != expected


@pytest.mark.parametrize("cv", [5, StratifiedKFold(5)])
def test_equal_error_counts_are_tied(cv):
    X, y = kv.datasets.wine()
    scores = kv.score_k(X, y, scale="standard", cv=cv)
    correct_counts = np.zeros(len(scores.ks), int)
    for train, validation in scores.splits:
        options = {"scale": "standard", "test": (validation.points, validation.labels)}
        correct_counts += [
            kv.evaluate(train.points, train.labels, k=k, **options).n_correct for k in scores.ks
        ]
    assert scores.best_ks == scores.ks[correct_counts == correct_counts.max()].tolist()


def test_best_k_is_independent_of_test_set(run_score):
    X, y = make_noise(150)
    expected, test_errors = kv.score_k(X, y), []
    for seed in range(1, 31):
        scores = kv.score_k(X, y, test=make_noise(40, seed))
        assert scores.best_ks == expected.best_ks
        assert scores.best_error == scores.cv_error[expected.best_k - 1]
        test_errors.append(scores.best_error)
    assert np.mean(test_errors) == pytest.approx(0.5, abs=0.04)
    test = make_noise(40, 30)
    report = run_score(X, y, "--json", test=test)
    assert report["evaluation"]["k"] == expected.best_k
    assert report["test_error"] == pytest.approx(test_errors[-1])
    deck = kv.lecture(X, y, test=test, slides="confusion", resolution=4)
    assert f"k = {expected.best_k}: {report['evaluation']['n_correct']} of 40" in deck[0].title


def test_cli_deck_and_html_select_same_k_without_test_rows(run_score, tmp_path):
    X, y = kv.datasets.mixture(200)
    train = ~np.isin(np.arange(len(y)), kv.evaluate(X, y).test.rows)
    expected = kv.score_k(X[train], y[train])
    k, result = expected.best_k, kv.evaluate(X, y, k=expected.best_k)
    assert k not in (5, kv.score_k(X, y).best_k)
    report = run_score(X.to_numpy(), y.to_numpy(), "--json")
    assert (report["cv_error"], report["evaluation"]) == (expected.cv_error.tolist(), result.to_dict())
    deck = kv.lecture(X, y, slides="curve,confusion", resolution=4)
    assert f"{expected.best_error:.1%}, at k = {k}" in deck["curve"].title
    assert f"k = {k}: {result.n_correct} of" in deck["confusion"].title
    assert deck["confusion"].image.get_figure().axes[0].get_title() == f"k = {k}"
    [page] = kv.animate_k(X, y, resolution=4).save(tmp_path / "k.html")
    assert f"{expected.best_error:.1%}, at k = {k}." in page.read_text(encoding="utf-8")


def test_baseline_is_reported_with_every_accuracy(run_score):
    X, y = make_noise(200)[0], np.where(np.arange(200) < 24, "rare", "common")
    scores, result = kv.score_k(X, y, [15, 21]), kv.evaluate(X, y, k=21)
    for output in (scores, result):
        assert output.baseline_error == output.to_dict()["baseline_error"] == pytest.approx(0.12)
        assert "does not beat" in repr(output) and "never predicts class 'rare'" in repr(output)
    assert scores.plot().curve.baseline.get_ydata() == pytest.approx([0.12, 0.12])
    assert "baseline 88.0%" in " ".join(result.plot().ax.get_title().split())
    report = run_score(X, y, "--json")
    assert report["baseline_error"] == report["evaluation"]["baseline_error"] == pytest.approx(0.12)
    for slide in kv.lecture(X, y, slides="metrics,confusion", resolution=4):
        assert re.search(r"ajority class\D*88\.0%", slide.text + slide.notes)


def test_caveat_requires_insignificant_improvement():
    assert kv.score_k(*kv.datasets.moons()).caveats == kv.evaluate(*kv.datasets.moons()).caveats == ()
    X, y = np.arange(20), np.arange(20) // 10
    result = kv.evaluate(X, y, k=1, test=(X, np.where(np.isin(X, [0, 1, 2, 3, 16, 17, 18, 19]), 1 - y, y)))
    assert result.accuracy == 0.6 and "may be chance" in result.caveats[0]


def test_the_baseline_of_a_regression_is_the_error_of_the_mean():
    (X, y), (X_test, y_test) = kv.datasets.wave(), kv.datasets.wave(30, seed=1)
    assert kv.score_k(X, y).baseline_error == pytest.approx(np.var(y))
    expected = np.mean((DummyRegressor().fit(X, y).predict(X_test) - y_test) ** 2)
    assert kv.score_k(X, y, test=(X_test, y_test)).baseline_error == pytest.approx(expected)


@pytest.mark.parametrize("dominant_count", [1, 2, 4])
def test_warning_lists_all_dominant_features(dominant_count, run_score):
    X, y = make_noise(200, feature_count=dominant_count + 1)
    X *= [1000] * dominant_count + [0.01]
    X[:, -1] += y
    with pytest.warns(kv.KnnvizWarning, match="dominates? the distance") as record:
        kv.score_k(X, y)
    assert str(record[0].message).split(" dominate")[0].count("feature") == dominant_count
    assert "With --scale 'standard' the validation error rate falls to 0.0" in run_score(X, y)
    assert run_score(X, y, "--json", "--scale", "standard")["standardized"] is None


def test_scaling_is_not_suggested_if_it_does_not_help(run_score):
    X, _ = make_noise(200)
    assert run_score(X * [5, 1], X[:, 0] > 0, "--json")["standardized"] is None


@pytest.mark.parametrize("scale", ["standard", "minmax"])
def test_explained_row_is_excluded_from_scaling(scale):
    X, y = np.array([(2, 0), (7, 1), (7, 1), (4, 6), (7, 4)]), np.array([0, 1, 1, 0, 0])
    for row in range(len(y)):
        is_other = np.arange(len(y)) != row
        refit = kv.explain(X[is_other], y[is_other], X[row], k=1, scale=scale)
        explanation = kv.explain(X, y, row=row, k=1, scale=scale)
        assert explanation.prediction == refit.prediction
        assert explanation.table.distance.tolist() == pytest.approx(refit.table.distance.tolist())


def test_too_many_classes_for_a_confusion_matrix():
    X = np.arange(30_000)
    result = kv.evaluate(X, X, k=1, test=(X[:9], X[:9]))
    assert (result.to_dict()["accuracy"], result.to_dict()["confusion"]) == (1, None)
    with pytest.raises(kv.InputError, match="limit of 5,000"):
        _ = result.confusion


def test_p_selects_minkowski_unless_the_metric_is_euclidean():
    assert (KNNParams().metric, KNNParams(p=1).metric) == ("euclidean", "minkowski")
    for options, expected in [({"p": 1}, 7), ({"metric": "euclidean", "p": 1}, 5), ({}, 5)]:
        assert kv.explain([(3, 4)], ["a"], (0, 0), **options).table.distance[0] == expected
    animation = kv.animate_k(*kv.datasets.pens(), [1], p=1, resolution=4)
    assert animation.figure.axes[0].get_title() == "k = 1, Manhattan"
