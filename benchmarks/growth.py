"""Time and peak memory as one size grows tenfold. Each run is a separate process with a memory limit."""

import contextlib
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult

MEMORY_LIMIT = 4 * 2**30
type Job = Callable[[], Any]


def generate_blobs(
    row_count: int = 1000, feature_count: int = 2, class_count: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(SEED)
    y = np.arange(row_count) % class_count
    return 2 * rng.normal(size=(class_count, feature_count))[y] + rng.normal(
        size=(row_count, feature_count)
    ), y


def create_figure_job(
    row_count: int = 1000, feature_count: int = 2, class_count: int = 3, **options: Any
) -> Job:
    X, y = generate_blobs(row_count, feature_count, class_count)
    return lambda: kv.plot_regions(X, y, **options).save("figure.png")


def create_lattice_job(row_count: int) -> Job:
    rng = np.random.default_rng(SEED)
    X, y = rng.integers(0, 10, (row_count, 2)), rng.integers(0, 3, row_count)
    return lambda: kv.plot_regions(X, y, k=15).save("figure.png")


def create_sweep_job(frame_count: int) -> Job:
    X, y = generate_blobs()
    return lambda: kv.animate_k(X, y, range(1, frame_count + 1)).save("k.gif")


def create_scoring_job(row_count: int) -> Job:
    X, y = generate_blobs(row_count)
    return lambda: kv.score_k(X, y, range(1, 51)).train_error


def create_reading_job(row_count: int = 10_000, feature_count: int = 4) -> Job:
    X, y = generate_blobs(row_count, feature_count)
    table = pd.DataFrame(X.round(3)).add_prefix("x").assign(kind=np.array(["oak", "ash", "elm"])[y])
    table.to_csv("table.csv", index=False)
    return partial(kv.read_table, Path("table.csv"))


# The name, a function from a size to a job, and the base size.
CASES: list[tuple[str, Callable[[int], Job], int]] = [
    ("figure of {:,} rows", lambda n: create_figure_job(row_count=n), 100_000),
    ("figure of {:,} rows on a 10 x 10 lattice", create_lattice_job, 10_000),
    ("figure of {:,} features, on a PCA plane", lambda n: create_figure_job(feature_count=n, view="pca"), 64),
    ("figure of {:,} classes", lambda n: create_figure_job(class_count=n), 6),
    ("figure of {:,} million cells", lambda n: create_figure_job(resolution=round(1000 * n**0.5)), 1),
    ("figure with k = {:,}, 10,000 rows", lambda n: create_figure_job(10_000, k=n), 50),
    ("figure of {:,} rows, with k at 99% of them", lambda n: create_figure_job(n, k=n * 99 // 100), 1000),
    ("GIF of {:,} frames", create_sweep_job, 30),
    ("score_k on {:,} rows", create_scoring_job, 5000),
    ("read_table, {:,} rows of 5 columns", lambda n: create_reading_job(row_count=n), 100_000),
    ("read_table, 10,000 rows of {:,} features", lambda n: create_reading_job(feature_count=n), 78),
]


def measure_case(case_index: int, size: int) -> tuple[float, float]:
    """Return the time in seconds, and the peak memory of the process in megabytes."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        create_figure_job(feature_count=3, view="pca")()  # loads the libraries
        job, start = CASES[case_index][1](size), time.perf_counter()
        job()
        seconds = time.perf_counter() - start
    units_per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_per_megabyte


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1) as pool:
        for case_index, (name, _, size) in enumerate(CASES):
            base, scaled = (pool.submit(measure_case, case_index, n).result() for n in (size, 10 * size))
            note = f"peak {scaled[1]:.0f} MB against {base[1]:.0f} MB"
            yield BenchmarkResult(
                name.format(10 * size), scaled[0], f"itself with {size:,}", base[0], note=note
            )
