"""Detection of data in which each row is a flattened image."""

import math
import re
from typing import Any

import numpy as np

from knnviz._typing import Floats
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.validation import check_integer

MIN_IMAGE_SIDE = 8
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 30, 500  # for the estimate of the autocovariance


def infer_image_shape(data: Dataset, image_shape: Any = None) -> tuple[int, ...] | None:
    """Return the validated `image_shape`; if it is None, the detected shape or None; if False, None."""
    if image_shape is None:
        return _detect_image_shape(data)
    if image_shape is False:
        return None
    sides = image_shape if np.ndim(image_shape) == 1 else ()
    shape = tuple(check_integer("image_shape", side, 1) for side in sides)
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or math.prod(shape) != data.n_features:
        raise InputError(
            f"image_shape must be (height, width) or (height, width, 3), with {data.n_features:,} values "
            f"in all, one for each feature; got {image_shape!r}",
            parameter="image_shape",
        )
    return shape


def _detect_image_shape(data: Dataset) -> tuple[int, int] | None:
    """Detect features named pixel_ROW_COLUMN, or square images with numbered or unnamed features."""
    names, side = data.feature_names, math.isqrt(data.n_features)
    if match := re.fullmatch(r"pixel_(\d{1,4})_(\d{1,4})", names[-1]):
        height, width = (int(number) + 1 for number in match.groups())
        expected = (f"pixel_{index // width}_{index % width}" for index in range(height * width))
        return (height, width) if height * width == len(names) and names == tuple(expected) else None
    is_numbered = not data.has_feature_names or all(re.fullmatch(r"pixel_?\d+", name) for name in names)
    is_square = side >= MIN_IMAGE_SIDE and side**2 == len(names)
    if not (is_numbered and is_square and isinstance(data.points, np.ndarray)):
        return None
    return (side, side) if _has_image_statistics(data.points[:MAX_SAMPLE_ROWS], side) else None


def _has_image_statistics(rows: Floats, side: int) -> bool:
    """Whether `rows` (n, side²) are bytes, with a high autocovariance at lags 1 and `side` but not between.

    That excludes smooth 1-D signals, whose autocovariance only decreases with the lag.
    """
    if len(rows) < MIN_SAMPLE_ROWS or not np.isin(rows, np.arange(256)).all():
        return False
    offsets = rows - rows.mean(axis=0)
    variance, horizontal, distant, vertical = (
        (offsets[:, lag:] * offsets[:, : side**2 - lag]).mean() for lag in (0, 1, side // 2, side)
    )
    return bool(min(horizontal, vertical) > max(distant, 0) + 0.2 * variance)
