"""A seeded search for slow meshes: random data and options against scikit-learn, in CPU time.

Each case is checked against the model's own search and, for a few cells, against `tests/reference.py`.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_limits

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult
from knnviz.mesh.bands import collapse_bands, expand_bands
from knnviz.mesh.classify import compute_regions
from knnviz.projections.base import Plane
from tests.reference import classify_query

CASE_COUNT = int(os.environ.get("CASES", "200"))
RESOLUTION = int(os.environ.get("RESOLUTION", "1024"))
SAMPLE_SIZE = 2**12  # cells that scikit-learn predicts; its time is extrapolated to the mesh
MAX_PEER_SECONDS = 20  # where scikit-learn would take longer, the resolution is halved
MAX_REFERENCE_ROWS = 1000
CATEGORIES = ("a", "b", "c", "d")

SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "normal": lambda X: X,
    "heavy tails": lambda X: np.sinh(2 * X),
    "sentinel": lambda X: np.r_[[[999_999_999, *X[0, 1:]]], X[1:]],
    "constant feature": lambda X: np.where(np.arange(X.shape[1]) == 1, 1, X),
    "lattice": lambda X: (2 * X).round(),
    "one decimal": lambda X: X.round(1),
    "duplicates": lambda X: X[np.arange(len(X)) // 4],
    "unequal units": lambda X: X * np.geomspace(1000, 1, X.shape[1]),
}
METRICS = [{"metric": name} for name in ("euclidean",) * 3 + ("manhattan", "chebyshev", "cosine")]
METRICS += [{"metric": "minkowski", "p": p} for p in (3, 20)]
CHOICES: dict[str, list[Any]] = {
    "shape": list(SHAPES),
    "row_count": [150, 1000, 3000, 30_000],
    "class_count": [2, 3, 8],
    "view": ["features"] * 4 + ["log axes", "slice", "oblique plane", "text axis", "text slice"],
    "quantity": ["codes", "codes", "shares", "regression"],
    "k": [1, 4, 5, 15, 50],
    "metric": METRICS,
    "weights": ["uniform", "uniform", "distance", "gaussian"],
    "scale": [None, None, "standard"],
}


@dataclass(frozen=True)
class CliffCase:
    seed: int
    shape: str
    row_count: int
    class_count: int
    view: str
    quantity: str
    k: int
    metric: dict[str, Any]
    weights: str
    scale: str | None

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        while True:
            case = cls(seed, **{name: values[rng.integers(len(values))] for name, values in CHOICES.items()})
            if not (case.view.startswith("text") and case.metric["metric"] == "cosine"):  # refused
                return case

    def __str__(self) -> str:
        metric = f"p={self.metric['p']}" if "p" in self.metric else self.metric["metric"]
        target = "regression" if self.quantity == "regression" else f"{self.quantity} of {self.class_count}"
        options = self.shape, self.view, target, f"k={self.k}", metric, self.weights, self.scale
        return f"case {self.seed}: {self.row_count:,} rows, " + ", ".join(filter(None, options))

    def generate_data(self) -> tuple[pd.DataFrame, np.ndarray, Plane, kv.Mesh]:
        rng = np.random.default_rng(self.seed)
        feature_count = {"slice": 4, "oblique plane": 4, "text slice": 3}.get(self.view, 2)
        X = rng.normal(size=(self.row_count, feature_count))
        y = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.4, len(X))
        if self.quantity != "regression":
            y = y.argsort().argsort() * self.class_count // len(y)
        X = SHAPES[self.shape](X)
        scale = "log" if self.view == "log axes" else None
        if scale:
            X = np.exp(np.arcsinh(X))
        if self.view.startswith("text"):
            X[:, -1] = rng.permutation(len(X)) % len(CATEGORIES)
        frame = pd.DataFrame(X).add_prefix("x")
        if self.view.startswith("text"):
            frame[frame.columns[-1]] = pd.Categorical.from_codes(X[:, -1].astype(int), CATEGORIES)
        axes = np.eye(feature_count)[:2]
        if self.view == "oblique plane":
            axes = np.linalg.qr(rng.normal(size=(feature_count, 2)))[0].T
        origin = np.sort(X, axis=0)[len(X) // 2] * ~axes.any(axis=0)
        categories = ((), CATEGORIES if self.view == "text axis" else ())
        plane = Plane("slice", ("x", "y"), origin, axes, axes.T, axis_categories=categories)
        return (
            frame,
            y,
            plane,
            kv.Mesh.around(plane.project(X), resolution=RESOLUTION, xscale=scale, yscale=scale),
        )

    def run_benchmark(self) -> BenchmarkResult:
        frame, y, plane, mesh = self.generate_data()
        estimator_class = kv.KNNRegressor if self.quantity == "regression" else kv.KNNClassifier
        estimator = estimator_class(self.k, weights=self.weights, scale=self.scale, **self.metric)
        model = estimator.fit(frame, y).model_
        cell_seconds = self.measure_scikit_learn(model, plane.unproject(mesh.points(self.sample_cells(mesh))))
        while cell_seconds * mesh.nx * mesh.ny > MAX_PEER_SECONDS:
            mesh = mesh.with_resolution(mesh.nx // 2)

        start = time.process_time()
        regions = expand_bands(compute_regions(model, collapse_bands(mesh, plane), plane), mesh, plane)
        if self.quantity == "shares":  # `predict_proba` does not compute the labels either
            start = time.process_time()
        values = regions.shares if self.quantity == "shares" else regions.codes
        seconds = time.process_time() - start

        cells = self.sample_cells(mesh)[::8]
        self.check_values(model, plane.unproject(mesh.points(cells)), values[np.divmod(cells, mesh.nx)])
        peer_seconds, note = cell_seconds * mesh.nx * mesh.ny, f"{mesh.nx} x {mesh.ny}"
        return BenchmarkResult(str(self), seconds, "scikit-learn", peer_seconds, 5, note)

    def sample_cells(self, mesh: kv.Mesh) -> np.ndarray:
        """Return random cell indices, in the order of the mesh for a similar cache locality."""
        return np.sort(np.random.default_rng(self.seed).integers(mesh.nx * mesh.ny, size=SAMPLE_SIZE))

    def measure_scikit_learn(self, model: Any, queries: np.ndarray) -> float:
        """Return the CPU time per query, without the fit, on features that are already scaled and encoded."""
        weights: Any = self.weights
        if weights == "gaussian":
            weights = lambda d: np.exp(-0.5 * np.square(d / np.maximum(d[:, -1:], 1e-300)))  # noqa: E731
        peer_class = KNeighborsRegressor if self.quantity == "regression" else KNeighborsClassifier
        transform = model.metric_transform.transform
        peer = peer_class(self.k, weights=weights, **self.metric)
        peer.fit(transform(model.data.points), model.data.target)
        predict, coordinates = (
            peer.predict_proba if self.quantity == "shares" else peer.predict,
            transform(queries),
        )
        with threadpool_limits(1):  # idle OpenMP threads would add CPU time
            times = [time.process_time()]
            for count in (1, 1, 1, len(queries)):  # the fixed cost of a call, and then the sample
                predict(coordinates[:count])
                times.append(time.process_time())
        *fixed_seconds, seconds = np.diff(times)
        return float(seconds - min(fixed_seconds)) / len(queries)

    def check_values(self, model: Any, queries: np.ndarray, actual: np.ndarray) -> None:
        predict = model.predict_vote_fractions if self.quantity == "shares" else model.predict
        assert np.allclose(actual, predict(queries), rtol=0, atol=1e-12), f"{self}: cells differ from predict"
        # The reference has no tolerance, so it applies only where rounding creates no tie and breaks none.
        has_exact_ties = self.shape in ("normal", "duplicates", "lattice") and self.view in (
            "features",
            "slice",
        )
        is_supported = self.metric.get("p", 3) == 3 and self.metric["metric"] != "cosine"
        if (
            self.quantity == "codes"
            and has_exact_ties
            and is_supported
            and self.row_count <= MAX_REFERENCE_ROWS
        ):
            rows = [tuple(map(Fraction, row)) for row in model.data.points.tolist()]
            options = self.k, self.metric["metric"], self.weights, self.scale
            for query, label in zip(queries[::128].tolist(), actual[::128], strict=True):
                expected, _ = classify_query(rows, model.data.target, tuple(map(Fraction, query)), *options)
                assert label == expected, f"{self}: the label at {query} differs from the reference"


def run_benchmarks() -> Iterator[BenchmarkResult]:
    """Yield the ten lowest speedups, and then the median."""
    seeds = range(SEED * CASE_COUNT, (SEED + 1) * CASE_COUNT)
    results = [CliffCase.from_seed(seed).run_benchmark() for seed in seeds]
    results.sort(key=lambda result: result.peer_seconds / result.seconds)
    yield from results[:10]
    median = results[len(results) // 2]
    yield replace(median, note=f"{median.note}; the median of {len(results)} cases")
