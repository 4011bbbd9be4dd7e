"""Checks of parameter values, which raise `InputError`."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Real
from typing import Any

from knnviz.errors import InputError, Parameter

SYNONYMS = {"k": ("n_neighbors",), "n_neighbors": ("k", "ks"), "n_neighbours": ("n_neighbors", "k", "ks")}
"""For a keyword, the names that other functions or estimators use for it, most likely first."""


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Validate that `value` is one of `choices`. Non-strings are compared by identity, so 1 is not True."""
    if not any(value is choice or (isinstance(value, str) and value == choice) for choice in choices):
        raise _create_error(name, value, f"one of {', '.join(map(repr, choices))}")


def check_options(names: Iterable[str], valid_names: Collection[str]) -> None:
    """Validate the names of keyword arguments. The error suggests similar valid names."""
    for name in names:
        if name not in valid_names:
            synonyms = [synonym for synonym in SYNONYMS.get(name, ()) if synonym in valid_names]
            matches = " or ".join(
                map(repr, synonyms[:1] or get_close_matches(name, sorted(valid_names), n=2))
            )
            hint = (
                f"did you mean {matches}?" if matches else f"the options are {', '.join(sorted(valid_names))}"
            )
            raise InputError(f"unknown option {name!r}; {hint}", parameter=name)


def check_integer(name: str, value: Any, minimum: int, maximum: int | None = None, reason: str = "") -> int:
    """Return `value`, such as 2 or 2.0, as an int within inclusive bounds. `reason` explains `maximum`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    is_integer = is_number and abs(value) < math.inf and value % 1 == 0
    if not is_integer or value < minimum or (maximum is not None and value > maximum):
        bounds = f"of at least {minimum:,}" if maximum is None else f"from {minimum:,} to {maximum:,}"
        raise _create_error(name, value, f"an integer {bounds}" + (f" ({reason})" if reason else ""))
    return int(value)


def check_number(name: str, value: Any, *, above: float = -math.inf, minimum: float = -math.inf) -> float:
    """Validate and return a finite number. `above` is an exclusive bound, and `minimum` an inclusive one."""
    is_finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not is_finite or value <= above or value < minimum:
        bounds = [
            f" {text} {bound:g}"
            for text, bound in (("above", above), ("of at least", minimum))
            if bound > -math.inf
        ]
        raise _create_error(name, value, f"a finite number{''.join(bounds)}")
    return float(value)


def _create_error(name: str, value: Any, requirement: str) -> InputError:
    return InputError(
        f"{name} must be {requirement}; got {Parameter(name, value).value_text}", parameter=name
    )
