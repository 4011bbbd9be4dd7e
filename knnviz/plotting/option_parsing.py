"""Validated copies of the style options that are collections. matplotlib is imported on first use."""

from collections.abc import Callable, Hashable, Iterable, KeysView, Mapping, Set
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np

from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_value
from knnviz.validation import check_choice, check_number

SCATTER_KEYS = (
    "s",
    "alpha",
    "marker",
    "color",
    "facecolor",
    "edgecolor",
    "linewidth",
    "zorder",
    "rasterized",
)
COMPUTED_LINE_KEYS = ("data", "xdata", "ydata", "transform", "figure")


def parse_class_order(value: Any) -> tuple[Any, ...]:
    labels = tuple(value) if _is_sequence(value) else None
    if labels is None or not all(isinstance(label, Hashable) for label in labels):
        raise _create_error("class_order", "a list of class labels", value)
    return labels


def parse_class_names(value: Any) -> dict[Any, str] | list[str]:
    def parse_name(name: Any) -> str:
        if not isinstance(name, str | Real):
            raise _create_error("class_names", "text for each class", name)
        return str(name)

    if not _is_sequence(value) and not hasattr(value, "items"):
        raise _create_error("class_names", "a dict from label to name, or a list of names", value)
    return _parse_items(value, parse_name)


def parse_markers(value: Any) -> Any:
    """Return one marker, or a list or dict of them."""
    is_polygon = isinstance(value, tuple) and all(isinstance(item, Real) for item in value)  # As in (5, 1).
    is_vertex_array = isinstance(value, np.ndarray) and value.ndim == 2
    if hasattr(value, "items") or (_is_sequence(value) and not is_polygon and not is_vertex_array):
        return _parse_items(value, lambda marker: _parse_marker("markers", marker))
    return _parse_marker("markers", value)


def parse_within(value: Any) -> float | dict[Any, float]:
    def parse_distance(distance: Any) -> float:
        return check_number("within", distance, minimum=0)

    if isinstance(value, Mapping):
        return {feature: parse_distance(distance) for feature, distance in value.items()}
    return parse_distance(value)


def parse_scatter_kws(value: Any) -> dict[str, Any]:
    """Return the keywords by their names in `SCATTER_KEYS`, with hashable values."""
    from matplotlib.collections import Collection

    parsed = {}
    for key, item in _normalize_keywords("scatter_kws", value, Collection).items():
        if key not in SCATTER_KEYS:
            raise InputError(
                t"the keys of {Parameter('scatter_kws')} must be among {', '.join(SCATTER_KEYS)} "
                t"({Parameter('colors')} sets the color of each class); got {key!r}",
                parameter="scatter_kws",
            )
        try:
            if item is not None:
                parsed[key] = _parse_scatter_value(key, item)
        except InputError as error:
            raise InputError(error.message, parameter="scatter_kws") from None
    if parsed.get("facecolor") == "none" and (
        parsed.get("edgecolor") == "none" or parsed.get("linewidth") == 0
    ):
        raise InputError(
            t"{Parameter('scatter_kws')} with facecolor 'none' needs an outline; got {value!r}",
            parameter="scatter_kws",
        )
    return parsed


def parse_boundary_kws(value: Any) -> dict[str, Any]:
    """Return the keywords by their full names, such as "linewidth" for "lw"."""
    from matplotlib.lines import Line2D

    parsed = {}
    for key, item in _normalize_keywords("boundary_kws", value, Line2D).items():
        if key in COMPUTED_LINE_KEYS or not hasattr(Line2D, f"set_{key}"):
            raise InputError(
                t"the keys of {Parameter('boundary_kws')} must be style properties of Line2D, such as color, "
                t"linewidth, linestyle, alpha or label; got {key!r}",
                parameter="boundary_kws",
            )
        if item is None:
            continue
        try:
            Line2D([], []).set(**{key: item})
        except (ValueError, TypeError, AttributeError) as error:
            reason = " ".join(str(error).split())
            raise InputError(
                t"{Parameter('boundary_kws')} has an invalid {key!r}: {reason}", parameter="boundary_kws"
            ) from None
        parsed[key] = deepcopy(item) if isinstance(item, list | tuple | np.ndarray) else item
    return parsed


def parse_legend_kws(value: Any) -> dict[str, Any]:
    """Return a shallow copy: the values may be artists and transforms of the user's figure."""
    _check_keywords("legend_kws", value)
    return {key: item.copy() if isinstance(item, list | dict) else item for key, item in value.items()}


OPTION_PARSERS: dict[str, Callable[[Any], Any]] = {
    "class_order": parse_class_order,
    "class_names": parse_class_names,
    "markers": parse_markers,
    "within": parse_within,
    "scatter_kws": parse_scatter_kws,
    "boundary_kws": parse_boundary_kws,
    "legend_kws": parse_legend_kws,
}
"""By field of `PlotStyle`. Each accepts its own result, since `dataclasses.replace` parses again."""


def _parse_scatter_value(key: str, value: Any) -> Any:
    from matplotlib.colors import is_color_like, to_rgba

    name = f"scatter_kws[{key!r}]"
    if key == "marker":
        return _parse_marker(name, value)
    if key == "rasterized":
        check_choice(name, value, (True, False))
        return value
    if key.endswith("color"):
        if key == "edgecolor" and isinstance(value, str) and value == "face":
            return value
        if not is_color_like(value) or (key == "color" and not to_rgba(value)[3]):
            raise _create_error(name, "one color", value)
        return to_rgba(value) if to_rgba(value)[3] else "none"
    if key == "s":
        return check_number(name, value, above=0)
    number = check_number(name, value, minimum=-np.inf if key == "zorder" else 0)
    if key == "alpha" and number > 1:
        raise _create_error(name, "from 0 to 1", value)
    return number


def _parse_marker(name: str, marker: Any) -> Any:
    """Return a hashable form of a visible matplotlib marker."""
    from matplotlib.markers import MarkerStyle
    from matplotlib.path import Path

    try:
        parsed = Path(np.array(marker, float)) if isinstance(marker, list | np.ndarray) else marker
        if len(MarkerStyle(parsed).get_path()):
            return parsed
    except ValueError, TypeError, IndexError, ZeroDivisionError:
        pass
    raise _create_error(name, "a visible matplotlib marker, such as 'o', '^' or 'x'", marker)


def _normalize_keywords(name: str, value: Any, artist_class: Any) -> dict[str, Any]:
    from matplotlib.cbook import normalize_kwargs

    _check_keywords(name, value)
    try:
        return normalize_kwargs(dict(value), artist_class)
    except TypeError as error:  # Two aliases of one property.
        raise InputError(t"{Parameter(name)} sets a property twice: {error}", parameter=name) from None


def _check_keywords(name: str, value: Any) -> None:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise _create_error(name, "a dict of matplotlib keywords", value)


def _parse_items[T](value: Any, parse_item: Callable[[Any], T]) -> dict[Any, T] | list[T]:
    if hasattr(value, "items"):  # A mapping, or a pandas series that is indexed by label.
        return {key: parse_item(item) for key, item in value.items()}
    return [parse_item(item) for item in value]


def _is_sequence(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    is_unordered = isinstance(value, Set) and not isinstance(value, KeysView)
    return isinstance(value, Iterable) and not (is_scalar or is_unordered or isinstance(value, Mapping))


def _create_error(name: str, expected: str, value: Any) -> InputError:
    return InputError(f"{name} must be {expected}; got {format_value(value)}", parameter=name)
