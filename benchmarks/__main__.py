"""Print the tables of docs/speed.md: ``python -m benchmarks [PART ...]``. Missed targets go to stderr."""

import importlib
import sys

import matplotlib as mpl

from benchmarks.timing import BenchmarkResult

PARTS = [
    "meshes",
    "cliffs",
    "wide",
    "estimators",
    "external",
    "scores",
    "animation",
    "explorer",
    "figures",
    "explain",
    "slides",
    "reading",
    "command_line",
    "growth",
]


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def format_table_row(result: BenchmarkResult) -> str:
    peer = speedup = ""
    if result.peer_seconds:
        ratio = result.peer_seconds / result.seconds
        peer = f"{result.peer}: {format_duration(result.peer_seconds)}"
        speedup = f"{ratio:.{2 if ratio < 10 else 0}f}x"
    return f"| {result.name} | {format_duration(result.seconds)} | {peer} | {speedup} | {result.note} |"


def main(parts: list[str]) -> None:
    if set(parts) - set(PARTS):
        sys.exit(f"the parts are {', '.join(PARTS)}; got {', '.join(parts)}")
    mpl.use("agg")
    for part in parts or PARTS:
        print(f"\n### {part.replace('_', ' ').capitalize()}\n")
        print("| Work | knnviz | Peer | Speed | Note |\n|---|--:|---|--:|---|")
        for result in importlib.import_module(f"benchmarks.{part}").run_benchmarks():
            print(format_table_row(result), flush=True)
            if result.target and result.peer_seconds and result.peer_seconds < result.target * result.seconds:
                print(f"below {result.target:.3g}x: {result.name}, {result.peer}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
