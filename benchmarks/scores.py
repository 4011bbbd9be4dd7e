"""`score_k` against scikit-learn's grid search, both on one core, with the numbers compared."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time

KS = range(1, 51)


def run_benchmarks() -> Iterator[BenchmarkResult]:
    X, y = kv.datasets.moons(2500, seed=SEED)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X.to_numpy()[order], (y == "B").to_numpy(int)[order]  # the peer is fastest with integer labels
    cv = _get_default_folds(X, y)
    for train in (False, True):
        with _pin_to_one_core():
            seconds, actual = measure_time(partial(_score_with_knnviz, X, y, train))
            peer_seconds, expected = measure_time(partial(_score_with_sklearn, X, y, cv, train))
        np.testing.assert_allclose(actual, expected, atol=1e-12)
        name = f"score_k, k = 1 to 50, 5 folds, 5,000 moons{', with training error' * train}"
        yield BenchmarkResult(name, seconds, "GridSearchCV", peer_seconds, 60, "one core")
    yield from _measure_scaled_leave_one_out()


def _measure_scaled_leave_one_out() -> Iterator[BenchmarkResult]:
    rng = np.random.default_rng(SEED)
    for metric, scale, feature_count in (
        ("cosine", "standard", 2),
        ("cosine", "standard", 20),
        ("euclidean", "minmax", 20),
    ):
        X = rng.normal(size=(4000, feature_count))
        score_rows = partial(kv.score_k, X, X[:, 0] + rng.normal(size=len(X)) > 0, cv="loo", metric=metric)
        seconds, peer_seconds = measure_time(partial(score_rows, scale=scale))[0], measure_time(score_rows)[0]
        name = f"score_k, leave-one-out, {metric}, {scale} scale, 4,000 x {feature_count}"
        yield BenchmarkResult(name, seconds, "unscaled", peer_seconds, 1 / 5)


def _get_default_folds(X: Any, y: Any) -> PredefinedSplit:
    """Return the folds of `score_k`, so that the peer's numbers can be compared."""
    folds = np.empty(len(y), int)
    for index, (_, validation_set) in enumerate(kv.score_k(X, y, [1]).splits):
        folds[validation_set.rows] = index
    return PredefinedSplit(folds)


def _score_with_knnviz(X: Any, y: Any, train: bool) -> list[Any]:
    scores = kv.score_k(X, y, KS, ties="first")
    return [scores.cv_error, scores.train_error] if train else [scores.cv_error]


def _score_with_sklearn(X: Any, y: Any, cv: PredefinedSplit, train: bool) -> list[Any]:
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": KS}, cv=cv, return_train_score=train, refit=False
    )
    results = search.fit(X, y).cv_results_
    return [1 - results[f"mean_{split}_score"] for split in ("test", "train")[: 1 + train]]


@contextmanager
def _pin_to_one_core() -> Iterator[None]:
    """Where the system cannot pin a process, as on macOS, knnviz's search may use other cores."""
    set_affinity = getattr(os, "sched_setaffinity", lambda *_: None)
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
    set_affinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        set_affinity(0, cores)
