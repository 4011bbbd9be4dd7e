"""Calling a function that is passed as `X`, and returns a random sample for each seed."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

from knnviz.errors import InputError


def accepts_seed(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(seed=0)
    except TypeError, ValueError:
        return False
    return True


def generate_table(function: Callable[..., Any], seed: int) -> tuple[Any, Any]:
    """Return the (X, y) that `function` generates for `seed`."""
    if not accepts_seed(function):
        name = getattr(function, "__name__", type(function).__name__)
        raise InputError(
            f"a function as X must take the keyword seed; got {name}: pass its result instead", parameter="X"
        )
    sample = function(seed=seed)
    if not (isinstance(sample, tuple | list) and len(sample) == 2):
        raise InputError(
            f"a function as X must return a pair (X, y); got a {type(sample).__name__}", parameter="X"
        )
    return sample[0], sample[1]
