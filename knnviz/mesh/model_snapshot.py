"""Isolating a scene from later changes to an external model."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from knnviz._typing import Array, Floats
from knnviz.errors import InputError, Parameter
from knnviz.mesh.grid import Mesh

PROBE_COUNT = 128


class ModelChangedError(InputError):
    """An external model no longer reproduces the predictions that were drawn."""


def copy_model(model: Any) -> Any:
    """Return a deep copy of `model`, or `model` itself if it cannot be copied."""
    try:
        copied = deepcopy(model)
    except Exception:  # Locks, sessions and native handles each raise a different type.
        return model
    # A wrapper that forwards __deepcopy__ through __getattr__ returns the wrapped object.
    return copied if type(copied) is type(model) else model


class ChangeDetector:
    """Detects changes to state that `copy_model` cannot isolate, such as a variable that a function reads."""

    def __init__(self) -> None:
        self._recorded: tuple[Floats, Array] | None = None
        self.is_initialized = False

    def record_predictions(self, predict: Callable[[Floats], Array], points: Floats) -> None:
        """Store the predictions at `points`, shape (n, features), unless they are nondeterministic."""
        predictions = predict(points).copy()
        if _are_equal(predictions, predict(points)):
            self._recorded = points, predictions
        self.is_initialized = True

    def check_predictions(self, predict: Callable[[Floats], Array]) -> None:
        """Raise `ModelChangedError` if the recorded predictions are not reproduced."""
        if self._recorded and not _are_equal(self._recorded[1], predict(self._recorded[0])):
            raise ModelChangedError(
                t"the model's predictions changed after its map was computed, and it cannot be copied; "
                t"pass the fitted estimator itself as {Parameter('model')}, or compute a new map",
                parameter="model",
            )


def select_probe_points(mesh: Mesh, codes: Array) -> Floats:
    """Return cell centers, shape (n, 2): evenly spaced, and beside boundaries, which change first."""
    flat_codes = codes.ravel()
    boundary_cells = np.flatnonzero(flat_codes[1:] != flat_codes[:-1])
    boundary_cells = boundary_cells[:: 1 + len(boundary_cells) // PROBE_COUNT]
    spaced_cells = np.linspace(0, len(flat_codes) - 1, PROBE_COUNT).astype(np.intp)
    return mesh.points(np.unique(np.concatenate([spaced_cells, boundary_cells, boundary_cells + 1])))


def _are_equal(first: Array, second: Array) -> bool:
    if first.dtype.kind == second.dtype.kind == "f":  # Parallel sums differ in their last digits.
        tolerance = 1e-6 * np.abs(first[np.isfinite(first)]).max(initial=0)
        return np.allclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
    return first.tolist() == second.tolist()
