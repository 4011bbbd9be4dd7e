"""Meshes and figures against scikit-learn, pykdtree and SciPy: fit included, labels compared."""

import io
import tracemalloc
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time


@dataclass
class MeshCase:
    name: str
    data: Any
    k: int
    options: dict[str, Any] = field(default_factory=dict)
    attribute: str = "codes"

    def __post_init__(self) -> None:
        self.X = np.ascontiguousarray(self.data[0], float)
        self.y = np.unique(self.data[1], return_inverse=True)[1]
        self.mesh = kv.Mesh.around(self.X, resolution=1024)

    def run_knnviz(self, mesh: kv.Mesh | None = None) -> np.ndarray:
        model = kv.KNNClassifier(self.k, **self.options).fit(self.X, self.y)
        return getattr(kv.classify_mesh(model, mesh or self.mesh), self.attribute)

    def run_scikit_learn(self, points: np.ndarray) -> np.ndarray:
        options = {name: value for name, value in self.options.items() if name != "scale"}
        if options.get("weights") == "gaussian":
            options["weights"] = lambda distances: np.exp(-0.5 * np.square(distances / distances[:, -1:]))
        if options.get("metric") == "mahalanobis":
            # With threads, scikit-learn's labels are wrong for this metric, and differ from run to run.
            options |= {"metric_params": {"VI": np.linalg.inv(np.cov(self.X.T))}, "n_jobs": 1}
        model = KNeighborsClassifier(self.k, **{"n_jobs": -1} | options)
        model = make_pipeline(StandardScaler(), model) if "scale" in self.options else model
        model.fit(self.X, self.y)
        return model.predict(points) if self.attribute == "codes" else model.predict_proba(points).max(axis=1)

    def run_pykdtree(self, points: np.ndarray) -> np.ndarray:
        return self.vote_by_majority(KDTree(self.X).query(points, k=self.k)[1])

    def run_scipy(self, points: np.ndarray) -> np.ndarray:
        return self.vote_by_majority(cKDTree(self.X).query(points, k=self.k, workers=-1)[1])

    def vote_by_majority(self, neighbors: np.ndarray) -> np.ndarray:
        n_classes = self.y.max() + 1
        bin_indices = self.y[neighbors] + n_classes * np.arange(len(neighbors))[:, None]
        return (
            np.bincount(bin_indices.ravel(), minlength=len(bin_indices) * n_classes)
            .reshape(-1, n_classes)
            .argmax(1)
        )

    def compare_with_peers(self, **targets: float) -> Iterator[BenchmarkResult]:
        (seconds, actual), points = measure_time(self.run_knnviz), self.mesh.points()
        for peer, target in targets.items():
            peer_seconds, expected = measure_time(lambda peer=peer: getattr(self, f"run_{peer}")(points))
            note = self.check_results(points, actual.ravel(), expected)
            yield BenchmarkResult(self.name, seconds, PEER_NAMES[peer], peer_seconds, target, note)

    def check_results(self, points: np.ndarray, actual: np.ndarray, expected: np.ndarray) -> str:
        """Assert that results differ only at ties, which the peers break by class name or row order."""
        differing_points = points[~np.isclose(actual, expected)]
        if not len(differing_points):
            return "all cells equal"
        model = kv.KNNClassifier(self.k, **self.options).fit(self.X, self.y)
        vote_fractions, distances = (
            np.sort(model.predict_proba(differing_points)),
            model.kneighbors(differing_points, self.k + 1)[0],
        )
        is_tied = np.isclose(vote_fractions[:, -1], vote_fractions[:, -2], rtol=1e-9, atol=0)
        is_tied |= np.isclose(distances[:, -1], distances[:, -2], rtol=1e-9, atol=1e-15)
        assert is_tied.all(), f"{self.name}: {(~is_tied).sum()} cells differ where nothing ties"
        return "equal but for ties"


PEER_NAMES = {"scikit_learn": "scikit-learn", "pykdtree": "pykdtree + vote", "scipy": "cKDTree + vote"}


def generate_moons(row_count: int) -> Any:
    return kv.datasets.moons(row_count // 2, seed=SEED)


def run_benchmarks() -> Iterator[BenchmarkResult]:
    blobs, rng = kv.datasets.blobs(seed=SEED), np.random.default_rng(SEED)
    classroom_cases = [
        MeshCase("120 points in 3 blobs, k=3", blobs, 3),
        MeshCase("1,000 moons, k=15", generate_moons(1000), 15),
    ]
    for case in classroom_cases:
        yield from case.compare_with_peers(scikit_learn=150, pykdtree=30)
    for case in (
        MeshCase("10,000 points in 10 blobs, k=15", kv.datasets.blobs(10, 1000, seed=SEED), 15),
        MeshCase("100,000 moons, k=25", generate_moons(100_000), 25),
        MeshCase("2,000 points, random labels, k=5", (rng.random((2000, 2)), rng.integers(0, 3, 2000)), 5),
    ):
        yield from case.compare_with_peers(scikit_learn=20, pykdtree=4)

    iris = kv.datasets.iris()
    for case in (
        MeshCase("blobs, k=4", blobs, 4),
        MeshCase("blobs, Manhattan", blobs, 3, {"metric": "manhattan"}),
        MeshCase("blobs, Chebyshev", blobs, 3, {"metric": "chebyshev"}),
        MeshCase("blobs, standardised", blobs, 3, {"scale": "standard"}),
        MeshCase("iris sepals, k=5", (iris[0].iloc[:, :2], iris[1]), 5),
        MeshCase("25 blobs of 40, k=5", kv.datasets.blobs(25, seed=SEED), 5),
        MeshCase("1,000 moons, k=101", generate_moons(1000), 101),
    ):
        yield from case.compare_with_peers(scikit_learn=50)
    for case in (
        MeshCase("blobs, distance weights", blobs, 3, {"weights": "distance"}),
        MeshCase("blobs, cosine", blobs, 3, {"metric": "cosine"}),
        MeshCase("blobs, vote shares", blobs, 3, attribute="confidence"),
    ):
        yield from case.compare_with_peers(scikit_learn=15)

    for case in classroom_cases:
        yield from compare_variants(case)

    for case in classroom_cases:
        fine_mesh = kv.Mesh.around(case.X, resolution=4096)
        seconds = measure_time(lambda case=case, fine_mesh=fine_mesh: case.run_knnviz(fine_mesh))[0]
        yield BenchmarkResult(
            f"{case.name}, 4096 x 4096",
            seconds,
            "itself at 1024 x 1024",
            measure_time(case.run_knnviz)[0],
            1 / 5,
        )
    yield from compare_with_memory(MeshCase("1,000,000 moons, k=25", generate_moons(1_000_000), 25))
    labels = rng.integers(0, 2, 1_000_000)
    for name, X in (
        ("heavy-tailed", rng.standard_t(2, (1_000_000, 2))),
        ("uniform", rng.random((1_000_000, 2))),
    ):
        yield from compare_with_memory(
            MeshCase(f"1,000,000 {name} points, random labels, k=25", (X, labels), 25)
        )
    yield compare_figures(classroom_cases[1], "png", target=12)
    yield compare_figures(classroom_cases[1], "pdf")


def compare_variants(case: MeshCase) -> Iterator[BenchmarkResult]:
    for name, options, target in (
        ("Mahalanobis", {"metric": "mahalanobis"}, 50),
        ("Gaussian weights", {"weights": "gaussian"}, 15),
    ):
        variant = replace(case, name=f"{case.name}, {name}", options=options)
        yield from variant.compare_with_peers(scikit_learn=target)

    # Both sides use the same fitted pipeline, so the optimization of NCA is not timed.
    pipeline = make_pipeline(NeighborhoodComponentsAnalysis(), KNeighborsClassifier(case.k, n_jobs=-1))
    pipeline.fit(case.X, case.y)
    points = case.mesh.points()
    seconds, actual = measure_time(lambda: kv.classify_mesh(pipeline, case.mesh).codes)
    peer_seconds, expected = measure_time(lambda: pipeline.predict(points))
    assert (actual.ravel() == expected).all(), f"{case.name}: the labels of the NCA pipeline differ"
    yield BenchmarkResult(
        f"{case.name}, NCA pipeline", seconds, "scikit-learn", peer_seconds, 50, "all cells equal"
    )


def compare_with_memory(case: MeshCase) -> Iterator[BenchmarkResult]:
    tracemalloc.start()
    case.run_knnviz()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    for result in case.compare_with_peers(scipy=1.5):
        yield replace(result, note=f"{result.note}; peak {peak / 1e6:.0f} MB")


def compare_figures(case: MeshCase, extension: str, target: float | None = None) -> BenchmarkResult:
    plot_method = (
        "pcolormesh" if extension == "png" else "contourf"
    )  # a vector mesh would have a million quads

    def save_with_knnviz() -> None:
        plot = kv.plot_regions(case.X, case.y, k=case.k, figsize=(6.4, 4.8))
        plot.to_bytes(extension, dpi=200)
        plt.close(plot.figure)

    def save_with_sklearn() -> None:
        model = KNeighborsClassifier(case.k, n_jobs=-1).fit(case.X, case.y)
        display = DecisionBoundaryDisplay.from_estimator(
            model, case.X, grid_resolution=1024, plot_method=plot_method, response_method="predict"
        )
        display.ax_.scatter(*case.X.T, c=case.y)
        display.figure_.savefig(io.BytesIO(), format=extension, dpi=200)
        plt.close(display.figure_)

    return BenchmarkResult(
        f"plot_regions as {extension.upper()}, {case.name}",
        measure_time(save_with_knnviz)[0],
        "DecisionBoundaryDisplay",
        measure_time(save_with_sklearn)[0],
        target,
    )
