"""Whole processes: ``knnviz plot`` against a bare script that draws a scatter plot of the same file."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import knnviz as kv
from benchmarks.timing import BenchmarkResult, measure_time

BARE_SCRIPT = """
import matplotlib.pyplot as plt
import pandas as pd

table = pd.read_csv("file.csv")
plt.scatter(table.iloc[:, 0], table.iloc[:, 1], c=pd.factorize(table.iloc[:, -1])[0])
plt.savefig("bare.png")
"""
BUDGET = 6  # seconds for each side: a process's time varies more than a call's


def run_benchmarks() -> Iterator[BenchmarkResult]:
    X, y = kv.datasets.iris()
    with tempfile.TemporaryDirectory() as directory:
        for feature_count in (2, 4):
            X.iloc[:, :feature_count].join(y).to_csv(Path(directory, "file.csv"), index=False)
            seconds = time_process(directory, "-m", "knnviz", "plot", "file.csv", "-o", "x.png")
            name = f"knnviz plot, whole process, 150 rows, {feature_count} features"
            yield BenchmarkResult(
                name,
                seconds,
                "a bare pandas and matplotlib scatter",
                time_process(directory, "-c", BARE_SCRIPT),
                1 / 1.1,
            )
        bare_seconds = time_process(directory, "-c", BARE_SCRIPT)
        for name in ("iris", "wine", "moons"):
            seconds = time_process(directory, "-m", "knnviz", "plot", name, "-o", "x.png")
            yield BenchmarkResult(f"knnviz plot {name}", seconds, "the same script", bare_seconds, 1 / 1.1)
        for command in (
            "plot file.csv -o x.pdf",
            "compare file.csv -k 1,5,15 -o x.png",
            "pairs file.csv -o x.png",
        ):
            seconds = time_process(directory, "-m", "knnviz", *command.split())
            yield BenchmarkResult(f"knnviz {command}", seconds, "the same script", bare_seconds)
        yield BenchmarkResult(
            "knnviz --help, whole process", time_process(directory, "-m", "knnviz", "--help")
        )


def time_process(directory: str, *arguments: str) -> float:
    """Time a Python process with cached bytecode, as after a pip install, even if caching is disabled."""
    env = os.environ | {"MPLBACKEND": "agg", "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": directory}
    run = partial(
        subprocess.run, [sys.executable, *arguments], cwd=directory, env=env, check=True, capture_output=True
    )
    run()
    return measure_time(run, BUDGET)[0]
