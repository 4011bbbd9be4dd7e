"""Loading the data of a command. NumPy is imported only after the output path has been validated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from knnviz.cli import console
from knnviz.cli.option_groups import Arguments
from knnviz.errors import InputError, Message, Parameter

if TYPE_CHECKING:
    from knnviz.io.loader import LoadedData
    from knnviz.io.read_options import ReadOptions


def load_source(
    data: Arguments, options: Arguments, print_status: console.StatusPrinter = console.print_status
) -> LoadedData:
    """Load SOURCE and print a summary. Resolve the columns and the test file in `options`, in place."""
    from knnviz.data.labels import ContinuousTargetError
    from knnviz.io.loader import load_data, load_test_data
    from knnviz.io.read_options import ReadOptions

    for name in options.keys() & {"at", "colors"}:  # repeatable flags, each with a mapping
        options[name] = {key: value for mapping in options[name] for key, value in mapping.items()}
    is_slice = "at" in options or options.get("view", "").lower() == "slice"
    try:
        source = load_data(
            data["source"],
            data.get("target"),
            data.get("features"),
            regression="regression" in data,
            sliced=is_slice,
            options=ReadOptions.from_arguments(data),
        )
    except ContinuousTargetError as error:
        raise InputError(
            t"{error.problem}; add {Parameter('regression', True)} "
            t"(pairs, probabilities and explore take only classes)",
            parameter="regression",
        ) from None
    lines = source.get_summary_lines()
    if is_slice and "features" in data:
        options["features"] = [source.resolve_feature(column) for column in data["features"]]
    for name in ("at", "within"):
        if isinstance(values := options.get(name), dict):
            options[name] = {source.resolve_feature(column): value for column, value in values.items()}
    if "test" in data:
        with read_second_file(data["test"], data) as read_options:
            test = load_test_data(data["test"], source, read_options)
        options["test"] = test.X, test.y
        lines += [Message(t"test {line}") for line in test.get_summary_lines()[2:]]
    print_status(*lines)
    return source


@contextmanager
def read_second_file(path: str, data: Arguments) -> Iterator[ReadOptions]:
    """Yield the options for reading the second file of a command, and add its `path` to any error."""
    from knnviz.io.read_options import ReadOptions

    if path == data["source"] == "-":
        raise InputError("only one of the two files can be standard input")
    try:
        yield replace(ReadOptions.from_arguments(data), sheet=data.get("second_sheet"))
    except InputError as error:
        message = error.message.rename_parameter("sheet", "second_sheet")
        raise InputError(message if repr(path) in message else t"{path!r}: {message}") from None
