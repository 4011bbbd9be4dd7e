"""Building and saving a complete lecture, as a whole process, against the bare script."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from pptx import Presentation

import knnviz as kv
from benchmarks.command_line import BARE_SCRIPT, time_process
from benchmarks.timing import BenchmarkResult

CASES = (
    ("iris", "pptx", 0.2),
    ("iris", "pdf", 0.2),
    ("digits", "pptx", 0.5),
    ("100000_rows.csv", "pptx", None),
)
"""The input, the format, and the limit on the time per slide as a fraction of the bare script's time."""


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with tempfile.TemporaryDirectory() as directory:
        for name, (X, y) in (("file", kv.datasets.iris()), ("100000_rows", kv.datasets.moons(50_000))):
            X.join(y).to_csv(Path(directory, f"{name}.csv"), index=False)
        bare_seconds = time_process(directory, "-c", BARE_SCRIPT)
        for source, file_format, max_ratio in CASES:
            seconds = time_process(
                directory, "-m", "knnviz", "slides", source, "-o", f"{source}.{file_format}"
            )
            slide_count = len(Presentation(str(Path(directory, f"{source}.pptx"))).slides)
            yield BenchmarkResult(
                f"knnviz slides {source}, {file_format.upper()}, per slide",
                seconds / slide_count,
                "the bare script",
                bare_seconds,
                max_ratio and 1 / max_ratio,
                note=f"{slide_count} slides",
            )
