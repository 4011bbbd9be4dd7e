"""The leave-one-out accuracy, computed in short steps so that it never blocks the pointer."""

import math
from collections.abc import Iterator
from time import process_time
from typing import NamedTuple

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.explorer.state import ExplorerState
from knnviz.model_selection.leave_one_out import LeaveOneOutModel
from knnviz.model_selection.scoring import resolve_scoring
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.params import KNNParams

STEP_SECONDS = 0.04
"""The CPU time of one step, after which events are handled."""
FIRST_BLOCK_ROWS = 256
MAX_DRAG_SECONDS = 0.015
"""A computation that takes longer is deferred until the mouse button is released."""
MAX_DRAG_FRACTION = 0.06
"""The largest fraction of a drag's CPU time that the accuracy takes."""


class Accuracy(NamedTuple):
    value: float
    baseline: float
    """The accuracy of always predicting the majority class."""


class AccuracyTracker:
    """Follows the scene of `state`.

    Attributes
    ----------
    result : Accuracy or None
        None while `is_pending`, and if excluding a row leaves fewer than k, or a singular covariance.
    is_pending : bool
        Whether `run_step` has work to do.
    """

    result: Accuracy | None
    is_pending: bool

    def __init__(self, state: ExplorerState) -> None:
        self._state, self._scene = state, state.scene
        self._finish_time = -math.inf
        self._duration = math.inf  # The CPU time of the last completed computation.
        self._restart_steps()

    def update_result(self, *, is_dragging: bool) -> None:
        """Start a new computation if the scene has changed, and run its first step if there is time."""
        if self._state.scene is self._scene:
            return
        is_fast = self._duration < MAX_DRAG_SECONDS and not self.is_pending
        if (
            is_dragging
            and is_fast
            and self._duration > MAX_DRAG_FRACTION * (process_time() - self._finish_time)
        ):
            return  # The result is then at most a few frames old.
        self._restart_steps()
        if is_fast or not is_dragging:
            self.run_step()

    def run_step(self, seconds: float = STEP_SECONDS) -> None:
        """Continue the computation for about `seconds` of CPU time."""
        if not self.is_pending:
            return
        start_time = process_time()
        for self.result in self._steps:  # noqa: B020
            if self.result is None and process_time() - start_time > seconds:
                self._elapsed += process_time() - start_time
                return
        self.is_pending, self._finish_time = False, process_time()
        self._duration = self._elapsed + self._finish_time - start_time

    def compute_result(self) -> Accuracy | None:
        """Finish the computation for the current scene, and return its result."""
        self.update_result(is_dragging=False)
        self.run_step(math.inf)
        return self.result

    def _restart_steps(self) -> None:
        self._scene, self._elapsed, self.is_pending = self._state.scene, 0.0, True
        self.result = None
        self._steps: Iterator[Accuracy | None] = (
            _iterate_steps(self._scene.data, self._state.params) if self._state.has_model else iter(())
        )


def _iterate_steps(data: Dataset, params: KNNParams) -> Iterator[Accuracy | None]:
    """Yield None between blocks of rows, and then the accuracy of ``score_k(cv="loo")`` if it is defined."""
    if len(data) <= params.k or params.k > (splits := CVSplits.from_cv(data, "loo")).max_k:
        return
    assert splits.row_groups is not None
    sorted_data = data.take_rows(splits.row_groups.order)
    model = LeaveOneOutModel(sorted_data, params, splits.row_groups.sizes)
    start, correct_count = 0, 0
    # A row with a separate fit takes thousands of times longer, so large data starts with few rows.
    block_size = max(min(FIRST_BLOCK_ROWS, FIRST_BLOCK_ROWS**2 // len(data)), 1)
    while start < len(data):
        yield None
        rows, start_time = np.arange(start, min(start + block_size, len(data))), process_time()
        try:
            predictions = model.predict_rows(rows, [params.k])[0]
        except InputError:  # The covariance of the other rows is singular.
            return
        correct_count += int(np.count_nonzero(predictions == sorted_data.target[rows]))
        start += block_size
        growth = STEP_SECONDS / max(process_time() - start_time, STEP_SECONDS / 4)
        block_size = max(int(block_size * growth), 1)
    baseline_error = splits.compute_baseline_error(resolve_scoring(None, False))
    yield Accuracy(int(correct_count) / len(data), 1 - baseline_error)
