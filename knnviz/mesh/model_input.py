"""Passing points to an external model in the container and the precision that it accepts."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np

from knnviz._typing import Floats
from knnviz.data.dataset import Dataset
from knnviz.data.schema import Container, Schema, get_schema
from knnviz.data.table import wrap_dataframe


def select_containers(schema: Schema, *, prefers_frame: bool) -> list[Container]:
    """Return the containers to try in order. A model does not record the one that it was fitted on."""
    frames: list[Container] = ["pandas"]
    if "polars" in sys.modules:
        frames.insert(schema.container != "polars", "polars")
    if prefers_frame:
        return frames
    return ["numpy", *frames] if schema.has_names else ["numpy"]


def to_model_input(data: Dataset, names: Sequence[str] | None) -> Any:
    """Return a copy of the points of `data` with their original types: a frame if there are `names`."""
    schema = get_schema(data)
    return schema.decode_points(data.points, select_containers(schema, prefers_frame=bool(names))[0], names)


def call_with_fallback(
    method: Callable[[Any], Any],
    points: Floats,
    schema: Schema,
    containers: Sequence[Container],
    names: Sequence[str] | None,
) -> Any:
    """Call `method` with `points` in the first of `containers` that it accepts, or raise the first error."""
    errors = []
    for container in containers:
        convert_points = partial(schema.decode_points, points, container, names)
        try:
            return _call_in_accepted_precision(method, convert_points)
        except ValueError, ArithmeticError:  # The model rejects the values, not their container.
            raise
        except Exception as error:
            errors.append(error)
    raise errors[0]


def _call_in_accepted_precision(method: Callable[[Any], Any], create_inputs: Callable[[], Any]) -> Any:
    """Use float32 only if the model rejects float64, as KMeans does after a fit on float32."""
    try:
        return method(create_inputs())
    except Exception as error:
        if "double" not in str(error).lower():  # Such errors name the C type.
            raise
    inputs = create_inputs()  # The first call may have scaled its copy in place.
    if isinstance(inputs, np.ndarray):
        return method(inputs if inputs.dtype == object else inputs.astype(np.float32))
    return method(wrap_dataframe(inputs).with_columns(nw.selectors.numeric().cast(nw.Float32)).to_native())
