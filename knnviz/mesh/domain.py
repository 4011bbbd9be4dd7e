"""The range of positions that an external model accepts, such as only positive ones for a log pipeline."""

from itertools import product

import numpy as np

from knnviz._typing import Floats
from knnviz.mesh.grid import Interval, Mesh
from knnviz.mesh.predictors import Predictor
from knnviz.projections.base import Projection

BISECTION_STEPS = 24
MIN_LOG_RATIO = 100
"""A positive-only axis is logarithmic by default if its largest value is this multiple of its smallest."""


def accepts_plane(predictor: Predictor, projection: Projection, positions: Floats) -> bool:
    """Test whether the model predicts at the corners of the default mesh around `positions`, shape (n, 2)."""
    if predictor.is_defined_everywhere:
        return True
    mesh = Mesh.around(positions, resolution=1)
    if _accepts_positions(predictor, projection, np.array(list(product(mesh.xlim, mesh.ylim))), strict=True):
        return True
    # A model that also fails at the mean of the data must raise its own error later.
    return not _accepts_positions(predictor, projection, positions.mean(axis=0, keepdims=True), strict=True)


def clip_to_domain(
    predictor: Predictor,
    projection: Projection,
    positions: Floats,
    axis_index: int,
    limits: Interval,
    *,
    strict: bool,
) -> Interval:
    """Return the part of `limits` on one axis that the model accepts, assuming that it is an interval.

    Each limit is moved by bisection toward the outermost of the data `positions`, shape (n, 2).
    """
    if band_count := projection.band_counts.get(axis_index):
        return max(limits[0], -0.5), min(limits[1], band_count - 0.5)
    if predictor.is_defined_everywhere:
        return limits
    column, clipped_limits = positions[:, axis_index], []
    for limit, row_index, sign in ((limits[0], column.argmin(), -1), (limits[1], column.argmax(), 1)):

        def accepts_value(value: float, row_index: np.intp = row_index) -> bool:
            position = positions[[row_index]]
            position[0, axis_index] = value
            return _accepts_positions(predictor, projection, position, strict=strict)

        accepted = float(column[row_index])
        # A model that also fails at the data must raise its own error later.
        if sign * (limit - accepted) > 0 and not accepts_value(limit) and accepts_value(accepted):
            for _ in range(BISECTION_STEPS):
                midpoint = (accepted + limit) / 2
                accepted, limit = (midpoint, limit) if accepts_value(midpoint) else (accepted, midpoint)
            limit = accepted
        clipped_limits.append(limit)
    return clipped_limits[0], clipped_limits[1]


def _accepts_positions(
    predictor: Predictor, projection: Projection, positions: Floats, *, strict: bool
) -> bool:
    """Test whether the model predicts at `positions`, shape (n, 2), without raising.

    With `strict`, a NaN or an infinity produced by NumPy inside the model is a failure too.
    """
    action = "raise" if strict else "ignore"
    try:
        with np.errstate(divide=action, invalid=action):  # type: ignore[arg-type]
            predictor.predict_labels(projection.unproject(positions))
    except ValueError, ArithmeticError, IndexError:  # CategoricalNB indexes a table by the value.
        return False
    return True
