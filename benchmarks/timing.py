"""Timing of knnviz and of a peer library in the same run."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

SEED = int(os.environ.get("SEED", "0"))  # another seed gives data that nothing was tuned to
MAX_RUNS = 1000


@dataclass(frozen=True)
class BenchmarkResult:
    name: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None
    """The required speedup over the peer."""
    note: str = ""


def measure_time(function: Callable[[], Any], budget: float = 1.5) -> tuple[float, Any]:
    """Return the minimum time of the runs that fit in `budget` seconds (at least two), and the result."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < budget and len(times) < MAX_RUNS):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
        if times[0] > 8 * budget:  # warm-up is negligible in a run this long
            break
    return min(times), result
