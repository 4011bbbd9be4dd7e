"""``read_table`` against ``pandas.read_csv``, on large files of several shapes."""

import csv
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time

ROW_COUNT = 1_000_000


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for name, table, dialect in _generate_tables():
            table.to_csv(path, index=False, **dialect)
            with warnings.catch_warnings(action="ignore", category=kv.KnnvizWarning):
                seconds = measure_time(partial(kv.read_table, path), budget=3)[0]
            peer_seconds = measure_time(partial(pd.read_csv, path, **dialect))[0]
            yield BenchmarkResult(f"read_table, {name}", seconds, "pandas.read_csv", peer_seconds, 1 / 3)


def _generate_tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield a description, a table and the options for writing it."""
    rng = np.random.default_rng(SEED)
    labels = rng.choice(["setosa", "versicolor", "virginica"], ROW_COUNT)
    precise = pd.DataFrame(rng.normal(size=(ROW_COUNT, 4)), columns=list("abcd")).assign(kind=labels)
    table = precise.round(3)
    yield "a million clean rows", table, {}
    yield "17 digits", precise, {}
    yield "integer labels and an ID", table.assign(kind=pd.factorize(labels)[0]).reset_index(), {}
    yield "quoted cells", table, {"quoting": csv.QUOTE_ALL}
    yield "missing values", table.assign(a=table["a"].mask(rng.random(ROW_COUNT) < 0.05)), {}
    yield "decimal commas", table, {"sep": ";", "decimal": ","}
    pixels = pd.DataFrame(rng.integers(256, size=(20_000, 800))).add_prefix("pixel")
    yield "20,000 rows of 800 columns", pixels.assign(label=rng.integers(10, size=len(pixels))), {}
