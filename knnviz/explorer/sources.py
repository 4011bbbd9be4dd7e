"""The explorer's sources of data other than a table: a generator function, and the empty canvas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnviz.data.generators import generate_table
from knnviz.errors import InputError, Parameter
from knnviz.plotting.style import PlotStyle
from knnviz.validation import check_integer

DEFAULT_LABELS = ("A", "B", "C")
CANVAS_LIMITS = (1.0, 9.0)
"""The range of both axes of an empty canvas, without margins. It is positive, for a log scale."""


@dataclass
class Sampler:
    """Calls a generator function with consecutive seeds."""

    function: Callable[..., Any]
    next_seed: int

    def generate_sample(self) -> tuple[Any, Any]:
        """Return the next (X, y)."""
        self.next_seed += 1
        return generate_table(self.function, self.next_seed - 1)


def create_sampler(X: Any, y: Any, seed: int | None) -> Sampler | None:
    """Validate the source arguments of `explore`, and return a sampler if `X` is a function."""
    if y is not None and (X is None or callable(X)):
        raise InputError(
            f"y requires a table as X; got {'None' if X is None else 'a function'}", parameter="y"
        )
    if callable(X):
        return Sampler(X, check_integer("seed", 0 if seed is None else seed, 0))
    if seed is not None:
        raise InputError(
            t"{Parameter('seed', seed)} requires generated data, such as moons", parameter="seed"
        )
    return None


def create_canvas_template(plot_style: PlotStyle) -> tuple[Any, Any, PlotStyle]:
    """Return X and y that define the axes and the classes of an empty canvas, and the style for them.

    The labels are those in `class_order`, or else in `class_names`.
    """
    import pandas as pd

    order, names = plot_style.class_order, plot_style.class_names
    labels = list(order if order is not None else names if names is not None else ()) or list(DEFAULT_LABELS)
    if order is None and not isinstance(names, Mapping):
        plot_style = replace(plot_style, class_order=labels, class_names=None)
    # Distinct points, which get no legend entry for a stack, on two diagonals, for an invertible covariance.
    values = np.linspace(*CANVAS_LIMITS, 2 * len(labels))
    X = pd.DataFrame({"x1": np.r_[values, values], "x2": np.r_[values, values[::-1]]})
    return X, pd.Series(4 * labels, name="class"), plot_style
