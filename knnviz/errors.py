"""Exceptions and warnings, and messages that record which parameters they name."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from string.templatelib import Interpolation, Template, convert
from typing import Any, Self

_warnings_suppressed = ContextVar("warnings_suppressed", default=False)


@dataclass(frozen=True)
class Parameter:
    """A keyword parameter in a message, with an optional value. The command line prints it as a flag."""

    name: str
    value: Any = ...

    @property
    def value_text(self) -> str:
        """The value as Python source; empty if there is none."""
        return (
            "" if self.value is ... else str(self.value) if isinstance(self.value, Real) else repr(self.value)
        )

    def __str__(self) -> str:
        return f"{self.name}={self.value_text}"


class Message(str):
    """A string built from a template string, which keeps its `Parameter` objects, also of nested messages.

    Examples
    --------
    >>> message = Message(t"{1500:,} rows need {Parameter('scale', 'standard')}")
    >>> print(message)
    1,500 rows need scale='standard'
    >>> message.format_parameters(lambda parameter: f"--{parameter.name}")
    '1,500 rows need --scale'
    """

    parts: tuple[str | Parameter, ...]

    def __new__(cls, text: str | Template) -> Self:
        parts = tuple(_flatten_parts(text))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def format_parameters(self, format_parameter: Callable[[Parameter], str]) -> str:
        """Return the text with each parameter replaced by `format_parameter(parameter)`."""
        return "".join(format_parameter(part) if isinstance(part, Parameter) else part for part in self.parts)

    def rename_parameter(self, old_name: str, new_name: str) -> Self:
        """Return a copy in which the parameter `old_name` is called `new_name`."""
        parts = (
            Parameter(new_name, part.value) if isinstance(part, Parameter) and part.name == old_name else part
            for part in self.parts
        )
        return type(self)(Template(*map(Interpolation, parts)))


def _flatten_parts(text: str | Template | Parameter) -> Iterator[str | Parameter]:
    if not isinstance(text, Template):
        yield from text.parts if isinstance(text, Message) else [text]
        return
    for item in text:
        if isinstance(item, str):
            yield item
        elif isinstance(item.value, Template | Message | Parameter) and not item.conversion:
            yield from _flatten_parts(item.value)
        else:
            yield format(convert(item.value, item.conversion), item.format_spec)


REGRESSION_HINT = Message(t"use {Parameter('regression', True)}, or the function plot_regression")


class KnnvizError(Exception):
    """An error that the user can correct. Its message is one line.

    Attributes
    ----------
    parameter : str or None
        The name of the parameter at fault, if there is one.
    """

    def __init__(self, message: str | Template, *, parameter: str | None = None) -> None:
        self.message = Message(message)
        self.parameter = parameter
        super().__init__(self.message)


class InputError(KnnvizError, ValueError):
    """Invalid input. The message states the value received and the valid values."""


class KnnvizWarning(UserWarning):
    """The result is correct, but may not be what the user intended."""


def emit_warning(message: str | Template) -> None:
    """Issue a `KnnvizWarning` that is attributed to the first caller outside the package."""
    if not _warnings_suppressed.get():
        package_prefix = f"{Path(__file__).parent}{os.sep}"
        warnings.warn(KnnvizWarning(Message(message)), skip_file_prefixes=(package_prefix,))


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Disable `emit_warning` in this thread. `warnings.catch_warnings` would affect all threads."""
    token = _warnings_suppressed.set(True)
    try:
        yield
    finally:
        _warnings_suppressed.reset(token)
