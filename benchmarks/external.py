"""The default figure of another library's model against the same figure with every cell predicted."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.image import imread
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time
from knnviz.plotting.figure import use_agg_canvas

MAX_DIFFERENT_FRACTION = 0.001


def run_benchmarks() -> Iterator[BenchmarkResult]:
    for model, row_count, target in (
        (SVC(), 1000, 8),
        (SVC(), 3000, 8),
        (RandomForestClassifier(random_state=0), 1000, None),
    ):
        X, y = kv.datasets.moons(row_count // 2, seed=SEED)
        render_png = partial(_render_png, X, y, model.fit(X, y))
        seconds, actual = measure_time(render_png)
        peer_seconds, expected = measure_time(partial(render_png, resolution=1024))
        fraction = (imread(io.BytesIO(actual)) != imread(io.BytesIO(expected))).any(axis=2).mean()
        assert fraction <= MAX_DIFFERENT_FRACTION, fraction
        name = f"plot_regions as PNG, {type(model).__name__}, {row_count:,} moons"
        yield BenchmarkResult(
            name, seconds, "every cell", peer_seconds, target, f"{fraction:.3%} of pixels differ"
        )


def _render_png(X: Any, y: Any, model: Any, resolution: int | None = None) -> bytes:
    with use_agg_canvas():
        return kv.plot_regions(X, y, model=model, resolution=resolution).to_bytes()
