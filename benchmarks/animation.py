"""A 30-frame sweep, against FuncAnimation around scikit-learn's DecisionBoundaryDisplay."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import matplotlib as mpl
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from benchmarks.timing import SEED, BenchmarkResult, measure_time
from knnviz.animation.writers.mp4 import find_ffmpeg

KS = range(1, 60, 2)
RESOLUTION = 512
TARGET_SPEEDUPS = {"gif": 60, "mp4": 25}


def save_with_knnviz(X, y, path: Path) -> int:
    """Save the sweep and return the file size in bytes."""
    kv.animate_k(X, y, KS, resolution=RESOLUTION, size=(960, 540)).save(path)
    return path.stat().st_size


def save_with_sklearn(X, y, path: Path) -> int:
    """Save the equivalent sweep with scikit-learn and matplotlib, and return the file size in bytes."""
    figure = Figure(figsize=(9.6, 5.4), dpi=100)
    ax = figure.add_subplot()

    def draw_frame(k: int) -> None:
        ax.clear()
        model = KNeighborsClassifier(k, n_jobs=-1).fit(X, y)
        options = {"grid_resolution": RESOLUTION, "response_method": "predict", "plot_method": "pcolormesh"}
        DecisionBoundaryDisplay.from_estimator(model, X, ax=ax, alpha=0.4, **options)
        points = ax.scatter(*X.T, c=y, s=16, edgecolors="k")
        ax.legend(*points.legend_elements(), loc="upper right")  # "best" would search every cell
        ax.set_title(f"k = {k}")

    # Without an init_func, FuncAnimation draws the first frame twice.
    animation = FuncAnimation(figure, draw_frame, frames=KS, init_func=list)
    with mpl.rc_context({"animation.ffmpeg_path": find_ffmpeg()}):
        animation.save(path, writer="pillow" if path.suffix == ".gif" else "ffmpeg", fps=4)
    return path.stat().st_size


def run_benchmarks() -> Iterator[BenchmarkResult]:
    features, labels = kv.datasets.moons(500, noise=0.3, seed=SEED)
    X, y = features.to_numpy(), labels.factorize()[0]
    with tempfile.TemporaryDirectory() as directory:
        for extension, target_speedup in TARGET_SPEEDUPS.items():
            path = Path(directory, f"k.{extension}")
            seconds, size = measure_time(partial(save_with_knnviz, X, y, path), budget=2)
            peer_seconds, peer_size = measure_time(partial(save_with_sklearn, X, y, path))
            yield BenchmarkResult(
                f"30-frame sweep as {extension.upper()}, 1,000 moons",
                seconds,
                "FuncAnimation around DecisionBoundaryDisplay",
                peer_seconds,
                target_speedup,
                f"{size / 1000:,.0f} kB against {peer_size / 1000:,.0f} kB ({size / peer_size:.1f}x)",
            )
