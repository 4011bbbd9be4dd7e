"""Complete figures that have no peer, and the gallery."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time
from knnviz.plotting.figure import use_agg_canvas


def run_benchmarks() -> Iterator[BenchmarkResult]:
    iris, moons, large_moons = (
        kv.datasets.iris(),
        kv.datasets.moons(500, seed=SEED),
        kv.datasets.moons(50_000, seed=SEED),
    )
    metrics = ["euclidean", "manhattan"]
    for name, create_plot in {
        "plot_regions as PNG, 100,000 moons, k=25": lambda: kv.plot_regions(*large_moons, k=25),
        "plot_regions as PNG, 1,000 moons, shaded": lambda: kv.plot_regions(*moons, k=15, shade=True),
        "compare as PNG, 6 panels of 1,000 moons": lambda: kv.compare(*moons, k=[1, 5, 15], metric=metrics),
        "the same at 3.3 x 2.6 inches": lambda: kv.compare(
            *moons, k=[1, 5, 15], metric=metrics, figsize=(3.3, 2.6)
        ),
        "plot_probabilities as PNG, iris": lambda: kv.plot_probabilities(*iris),
        "plot_pairs as PNG, iris": lambda: kv.plot_pairs(*iris),
        "plot_regression as PNG, 300 points": lambda: kv.plot_regression(*kv.datasets.hills(seed=SEED)),
    }.items():
        with use_agg_canvas():
            seconds = measure_time(lambda create_plot=create_plot: create_plot().to_bytes())[0]
        yield BenchmarkResult(name, seconds)

    with tempfile.TemporaryDirectory() as directory:  # a copy, to preserve the committed images
        gallery = shutil.copytree(Path(__file__).parents[1] / "gallery", Path(directory, "gallery"))
        build_gallery = partial(
            subprocess.run, [sys.executable, gallery / "build.py"], check=True, capture_output=True
        )
        seconds = measure_time(build_gallery, budget=0.5)[0]
    yield BenchmarkResult("the gallery's build, whole process", seconds)
