"""`fit` and `predict` on scattered queries, against scikit-learn on all cores."""

from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time


def compare_estimators(n_features: int, n_rows: int, n_queries: int) -> BenchmarkResult:
    rng = np.random.default_rng(SEED)
    labels = rng.integers(0, 3, n_rows + n_queries)
    points = rng.normal(size=(3, n_features))[labels] + rng.normal(size=(len(labels), n_features))
    X, y, queries = points[:n_rows], labels[:n_rows], points[n_rows:]

    seconds, predictions = measure_time(lambda: kv.KNNClassifier(ties="first").fit(X, y).predict(queries))
    # Threads slow scikit-learn down on small inputs, so use the faster of its two settings.
    peer_runs = [
        measure_time(lambda n_jobs=n_jobs: KNeighborsClassifier(n_jobs=n_jobs).fit(X, y).predict(queries))
        for n_jobs in (None, -1)
    ]
    assert (predictions == peer_runs[0][1]).all()
    name = f"{n_features} features, {n_rows:,} rows, {n_queries:,} queries"
    return BenchmarkResult(
        name, seconds, "scikit-learn", min(run[0] for run in peer_runs), 2 if n_features == 2 else 1
    )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    for n_features in (2, 8, 64, 784):
        for n_rows, n_queries in ((150, 150), (5_000, 2_000), (60_000, 5_000)):
            yield compare_estimators(n_features, n_rows, n_queries)
