"""Benchmarks of `explain`: text, figure, animation, and redrawing a query that moves."""

import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

import knnviz as kv
from benchmarks.timing import BenchmarkResult, measure_time
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.figure import use_agg_canvas


def run_benchmarks() -> Iterator[BenchmarkResult]:
    pens, moons = kv.datasets.pens(), kv.datasets.moons(50_000)
    with tempfile.TemporaryDirectory() as output_directory, use_agg_canvas():
        png_path, gif_path = Path(output_directory, "figure.png"), Path(output_directory, "steps.gif")
        cases = {
            "explain, text, 100,000 rows": lambda: str(kv.explain(*moons, (0.5, 0.25))),
            "explain, PNG, pens": lambda: kv.explain(*pens, (3, 7), k=3).save(png_path),
            "explain, PNG, 100,000 rows": lambda: kv.explain(*moons, (0.5, 0.25)).save(png_path),
            "explain, five steps as a GIF, pens": lambda: kv.explain(*pens, (3, 7), k=3).save(gif_path),
        }
        for name, run_case in cases.items():
            yield BenchmarkResult(name, measure_time(run_case)[0])
        yield BenchmarkResult("explain, move and redraw the query among 200 rows", _time_query_update())


def _time_query_update() -> float:
    """Return the seconds needed to evaluate a new query and redraw only its layer."""
    explanation = kv.explain(*kv.datasets.moons(100), (0.5, 0.25))
    plot = explanation.plot(table=False, zoom=False)
    plot.figure.canvas.draw()
    layer, positions = plot.picture.layer, plot.picture.scene.positions
    queries = cycle(np.random.default_rng(0).uniform(0, 1, (100, 1, 2)))

    def update_query() -> None:
        query_result = QueryResult.from_query(explanation.query_result.model, next(queries))
        layer.set_query(query_result, positions, query_result.point, (0, 0, 0))
        for artist in layer.artists:
            plot.ax.draw_artist(artist)

    return measure_time(update_query)[0]
