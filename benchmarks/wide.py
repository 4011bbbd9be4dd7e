"""Maps of wide data and of scikit-learn's classifier."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams

TSNE_SCRIPT = """
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE
TSNE(random_state=0).fit_transform(load_digits().data)
"""


def run_benchmarks() -> Iterator[BenchmarkResult]:
    yield _compare_pca_plane()
    yield _compare_sklearn_classifier()
    yield _compare_digits_command()


def _compare_pca_plane() -> BenchmarkResult:
    X, y = (part.to_numpy() for part in kv.datasets.digits())

    def classify_plane() -> Scene:
        scene = build_scene(X, y, SceneSpec(view="pca", params=KNNParams(ties="first"), mesh=MeshSpec(512)))
        _ = scene.regions
        return scene

    seconds, scene = measure_time(classify_plane)
    queries = scene.projection.unproject(scene.mesh.points())
    peer_seconds, labels = measure_time(lambda: KNeighborsClassifier(n_jobs=-1).fit(X, y).predict(queries))
    assert np.array_equal(scene.regions.labels.ravel(), labels)
    return BenchmarkResult("digits on a PCA plane, 512 x 512", seconds, "scikit-learn", peer_seconds, 10)


def _compare_sklearn_classifier() -> BenchmarkResult:
    X, y = (part.to_numpy() for part in kv.datasets.moons(500, noise=0.3, seed=SEED))
    model, mesh = KNeighborsClassifier(15, n_jobs=-1).fit(X, y), kv.Mesh.around(X)
    seconds, regions = measure_time(lambda: kv.classify_mesh(model, mesh))
    points = mesh.points()
    peer_seconds, labels = measure_time(lambda: model.predict(points))
    assert np.array_equal(regions.labels.ravel(), labels)
    return BenchmarkResult(
        "KNeighborsClassifier of 1,000 moons, k=15", seconds, "its own predict", peer_seconds, 50
    )


def _compare_digits_command() -> BenchmarkResult:
    with tempfile.TemporaryDirectory() as directory:
        command = ["plot", "digits", "-o", str(Path(directory) / "digits.png")]
        seconds = _time_process("from knnviz.cli import main; main()", *command)
    return BenchmarkResult(
        "knnviz plot digits, whole process", seconds, "t-SNE alone", _time_process(TSNE_SCRIPT), 1 / 0.65
    )


def _time_process(script: str, *arguments: str) -> float:
    command = [sys.executable, "-c", script, *arguments]
    return measure_time(lambda: subprocess.run(command, check=True, capture_output=True), budget=0.5)[0]
