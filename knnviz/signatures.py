"""Support for public functions with many keywords: shared parameter docs, and typed option objects."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import wraps
from string.templatelib import Template
from typing import Any, Self, cast

from knnviz.errors import InputError, Parameter
from knnviz.i18n import LanguageOption, use_language
from knnviz.validation import check_options

COMMON_PARAMETERS = """
Parameters
----------
X : array, list of rows, or pandas or polars frame
    The features, one row per point.
y : sequence, or the name of a column of `X`
    The class of each row or, for regression, its value.
features : sequence of str or int, optional
    The columns of `X` to use, by name or 0-based position. By default all but `y`. A text, boolean or
    categorical column is encoded: by rank if it is ordered, and otherwise with any two values 1 apart.
    If `y` is a column of `X`, a text column is a feature only if it is named here.
regression : bool, optional
    Whether `y` holds values instead of classes. By default, if it holds non-integer numbers.
ax : matplotlib.axes.Axes, optional
    The axes to draw in. By default, those of a new figure.
"""
_PARAMETERS_SECTION = re.compile(r"^Parameters\n-+\n(?P<entries>(?:.+\n?)*)", re.MULTILINE)
_ENTRY = re.compile(r"^(?P<names>\w+(?:, \w+)*)(?P<description>.*(?:\n +.+)+)", re.MULTILINE)


class OptionGroup:
    """A base for frozen dataclasses whose fields are keyword parameters of public functions."""

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Create an instance from the `locals()` of a public function. None selects a field's default."""
        return cls(**cls._select_fields(arguments))

    def with_arguments(self, arguments: Mapping[str, Any]) -> Self:
        """Return a copy in which the `arguments` that are not None replace their fields."""
        return replace(self, **self._select_fields(arguments))  # type: ignore[type-var]

    @classmethod
    def _select_fields(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        names = (field.name for field in fields(cls))  # type: ignore[arg-type]
        return {name: arguments[name] for name in names if arguments.get(name) is not None}


def public_function[**P, R](
    *documented_by: type,
    unsupported: Mapping[str, str | Template] | None = None,
    exclusive: Mapping[str, tuple[str, ...]] | None = None,
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Complete the docstring of a function, validate the names of its keywords, and activate `language`.

    Parameters
    ----------
    *documented_by : type
        Classes whose "Parameters" sections describe the parameters that the function's own does not.
    unsupported : dict, optional
        For keywords of related functions that this one lacks, the reason to give in the error.
    exclusive : dict, optional
        For a keyword, the keywords that must not be passed together with it.
    """

    def decorate_function(function: Callable[P, R]) -> Callable[P, R]:
        # Annotations stay strings: some name classes of libraries that are imported only on first use.
        signature = inspect.signature(function, annotation_format=Format.STRING)
        names = [name for name in signature.parameters if name != "self"]

        @wraps(function)
        def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
            for name, reason in (unsupported or {}).items():
                if name in kwargs:
                    raise InputError(
                        t"{function.__name__} does not take {Parameter(name)}: {reason}", parameter=name
                    )
            check_options(kwargs, names)
            _check_exclusive(kwargs, exclusive or {})
            with use_language(cast("LanguageOption", kwargs.get("language"))):
                return function(*args, **kwargs)

        sources = [COMMON_PARAMETERS, *(cls.__doc__ for cls in reversed(documented_by)), function.__doc__]
        call_function.__doc__ = _insert_parameter_docs(function.__doc__, names, sources)
        call_function.__signature__ = signature  # type: ignore[attr-defined]
        return call_function

    return decorate_function


def public_class[T](*documented_by: type) -> Callable[[type[T]], type[T]]:
    """Fill the "Parameters" section of a class's docstring, as `public_function` does for a function."""

    def decorate_class(cls: type[T]) -> type[T]:
        names = list(inspect.signature(cls).parameters)
        cls.__doc__ = _insert_parameter_docs(
            cls.__doc__, names, [source.__doc__ for source in reversed(documented_by)]
        )
        return cls

    return decorate_class


def _check_exclusive(arguments: Mapping[str, Any], exclusive: Mapping[str, tuple[str, ...]]) -> None:
    for name, others in exclusive.items():
        for other in others:
            if arguments.get(name) is not None and arguments.get(other) is not None:
                raise InputError(
                    t"pass either {Parameter(name)} or {Parameter(other)}; got both", parameter=other
                )


def parse_parameter_docs(docstring: str | None) -> dict[str, str]:
    """Return the text after each name in the "Parameters" section: the type, and the indented description."""
    section = _PARAMETERS_SECTION.search(docstring or "")
    entries = _ENTRY.finditer(section["entries"] if section else "")
    return {name: entry["description"] for entry in entries for name in entry["names"].split(", ")}


def _insert_parameter_docs(docstring: str | None, names: list[str], sources: list[str | None]) -> str | None:
    """Rewrite the "Parameters" section with one entry per name, from the last of `sources` that has one."""
    descriptions = {name: text for source in sources for name, text in parse_parameter_docs(source).items()}
    entries = "".join(f"{name}{descriptions[name]}\n" for name in names if name in descriptions)
    return docstring and _PARAMETERS_SECTION.sub(
        lambda _: f"Parameters\n----------\n{entries}", docstring, count=1
    )
