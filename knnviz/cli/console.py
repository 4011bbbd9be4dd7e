"""Terminal output: control characters are escaped, and the parameters in a `Message` are printed as flags."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO, TextIOWrapper
from typing import Any

from knnviz.cli.flags import FLAG_NAMES
from knnviz.cli.option_groups import format_flag
from knnviz.errors import KnnvizWarning, Message, Parameter
from knnviz.i18n.direction import remove_isolated_text

type StatusPrinter = Callable[..., None]

_CONTROL_CHARACTER = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e]")
_ISOLATE_CHARACTER = re.compile("[\u2066-\u2069]")


def format_message(text: object) -> str:
    """Return `text` as a string. In a `Message`, each parameter that has a flag is written as that flag.

    Examples
    --------
    >>> column = "k=1"
    >>> format_message(Message(t"{column!r} needs {Parameter('scale', 'standard')}"))
    "'k=1' needs --scale 'standard'"
    """
    return text.format_parameters(_format_parameter) if isinstance(text, Message) else str(text)


def _format_parameter(parameter: Parameter) -> str:
    if parameter.name not in FLAG_NAMES:
        return str(parameter)
    flag = format_flag(parameter.name)
    if parameter.value is False:
        return f"--no-{flag.removeprefix('--')}"
    return flag if parameter.value is ... or parameter.value is True else f"{flag} {parameter.value_text}"


def print_result(*lines: object, to_stderr: bool = False) -> None:
    """Print `lines`, with control characters replaced by their escape sequences."""
    text = "\n".join(map(_escape_line, "\n".join(map(format_message, lines)).split("\n")))
    print(text, file=sys.stderr if to_stderr else sys.stdout, flush=True)


def _escape_line(line: str) -> str:
    """Escape control characters. Balanced isolates remain, since right-to-left text needs them."""
    if _ISOLATE_CHARACTER.search(remove_isolated_text(line)):
        line = _ISOLATE_CHARACTER.sub(_escape_match, line)
    return _CONTROL_CHARACTER.sub(_escape_match, line)


def _escape_match(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


def print_status(*lines: str) -> None:
    """Print what was read or written. A broken pipe is ignored, so that output files are still written."""
    with suppress(BrokenPipeError):
        if lines:
            print_result(*lines)


def print_diagnostic(severity: str, message: object) -> None:
    """Print an error or a warning as one line on standard error."""
    with suppress(OSError):  # no other stream remains to report the failure on
        print_result(f"{severity}: {' '.join(format_message(message).splitlines())}", to_stderr=True)


@contextmanager
def route_status(*, to_stderr: bool) -> Iterator[StatusPrinter]:
    """Yield `print_status` or, with `to_stderr`, one that defers its lines until the block succeeds."""
    deferred_lines: list[str] = []
    yield (lambda *lines: deferred_lines.extend(lines)) if to_stderr else print_status
    if deferred_lines:
        print_result(*deferred_lines, to_stderr=True)


@contextmanager
def print_as_data() -> Iterator[None]:
    """Pass what the block prints to a pipe unchanged and as UTF-8, but escape it for a terminal."""
    if sys.stdout.isatty():
        with redirect_stdout(StringIO()) as buffer:
            yield
        if buffer.tell():
            print_result(buffer.getvalue().removesuffix("\n"))
        return
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    yield
    sys.stdout.flush()


def enable_progress_logging() -> None:
    """In a terminal, print the messages that the package logs before a long computation."""
    if sys.stderr and sys.stderr.isatty():
        logger = logging.getLogger("knnviz")
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)


def create_warning_printer() -> Callable[..., None]:
    """Return a `warnings.showwarning` that prints each message once, without its source location."""
    printed_texts: set[str] = set()

    def print_warning(warning: Warning | str, *_: Any) -> None:
        text = format_message(warning.args[0] if isinstance(warning, KnnvizWarning) else warning)
        if text not in printed_texts:
            printed_texts.add(text)
            print_diagnostic("warning", text)

    return print_warning
