"""Dragging a point in the explorer: the CPU time from a motion event to the pixels of an Agg canvas."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from time import process_time

import numpy as np
from matplotlib.backend_bases import MouseEvent

import knnviz as kv
from benchmarks.timing import BenchmarkResult
from knnviz.neighbors.params import WEIGHTS
from knnviz.plotting.figure import use_agg_canvas

FRAME_COUNT = 30
DRAG_COUNT = 3
TARGET_FPS = 30
WINDOWS = {"1100 x 660": None, "1920 x 1080": (19.2, 10.8)}
METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "mahalanobis")


def get_cases() -> dict[str, list[tuple]]:
    """Return, by row name, the (variant, data, options) of which the row reports the slowest."""
    moons = kv.datasets.moons
    return {
        **{
            f"{weights} weights": [
                (metric, moons, {"metric": metric, "weights": weights}) for metric in METRICS
            ]
            for weights in WEIGHTS
        },
        "Voronoi cells": [(metric, moons, {"metric": metric, "voronoi": True}) for metric in METRICS],
        "other settings": [
            ("k=4", moons, {"k": 4}),
            ("4 blobs", partial(kv.datasets.blobs, 4, 50), {}),
            *((scale, moons, {"scale": scale}) for scale in ("standard", "minmax")),
        ],
    }


def send_event(event: MouseEvent) -> None:
    event.canvas.callbacks.process(event.name, event)


def drag_point(explorer) -> tuple[float, int]:
    """Drag the last point along a circle. Return the mean seconds per frame, and the lowest resolution."""
    canvas, ax, renderer = explorer.figure.canvas, explorer.ax, explorer.event_handler.renderer
    start_pixel = ax.transData.transform(explorer.X.to_numpy()[-1])
    expected_color = np.rint(255 * renderer.style.colors[renderer.scene.data.target[-1]]).tolist()
    send_event(MouseEvent("button_press_event", canvas, *start_pixel, button=1))
    start_time, resolutions = process_time(), []
    for angle in np.linspace(0, 2 * np.pi, FRAME_COUNT, endpoint=False):
        pixel = ax.transAxes.transform(0.5 + 0.3 * np.array([np.cos(angle), np.sin(angle)]))
        send_event(MouseEvent("motion_notify_event", canvas, *pixel, buttons=[1]))
        resolutions.append(renderer.visible_scene.mesh.nx)
        x, y = pixel.astype(int)
        color = np.asarray(canvas.buffer_rgba())[-1 - y, x, :3].tolist()
        assert color == expected_color, "the point was not drawn"
    seconds = (process_time() - start_time) / FRAME_COUNT
    send_event(MouseEvent("button_release_event", canvas, *pixel, button=1))
    assert renderer.visible_scene.mesh.shape == (512, 512)
    return seconds, min(resolutions)


def measure_drag(create_data, options: dict) -> tuple[float, int]:
    with use_agg_canvas():
        explorer = kv.explore(*create_data(), resolution=512, show=False, **options)
    explorer.figure.canvas.draw()
    return min(drag_point(explorer) for _ in range(DRAG_COUNT))


def run_benchmarks() -> Iterator[BenchmarkResult]:
    for (window, figsize), (name, variants) in product(WINDOWS.items(), get_cases().items()):
        results = {
            variant: measure_drag(create_data, options | {"figsize": figsize})
            for variant, create_data, options in variants
        }
        seconds = max(results.values())[0]
        rates = ", ".join(f"{variant} {1 / result[0]:.0f}" for variant, result in results.items())
        resolution = min(result[1] for result in results.values())
        yield BenchmarkResult(
            f"explorer, one frame of a drag among 200 points, {window}: {name}",
            seconds,
            "30 frames a second",
            1 / TARGET_FPS,
            1,
            f"frames a second: {rates}; at least {resolution} cells a side",
        )
