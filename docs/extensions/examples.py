"""Running the examples of a Markdown page. The docs build shows their output, and the tests check them."""

import contextlib
import io
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt

from knnviz import cli

BLOCK = re.compile(r"^```(\S*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^(?:\$ )?|&& )(?:\S*/)?knnviz (.*?)(?= &&| [|>] |$)", re.MULTILINE)
SHELLS = ("sh", "bash", "shell", "console")
TABLE_EXTENSIONS = (".csv", ".tsv", ".txt", ".data", ".xlsx")


@dataclass(frozen=True)
class ExampleOutput:
    end: int
    """The offset in the page at which the block ends."""
    stdout: str
    paths: list[Path]
    """The files that the block wrote, in that order."""


def run_examples(text: str, filename: str, directory: Path) -> Iterator[ExampleOutput]:
    """Run the Python blocks and the knnviz commands of the page `text` in `directory`, in document order."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    with contextlib.chdir(directory), mpl.rc_context():
        for block in BLOCK.finditer(text):
            (language, code), previous_times = block.groups(), _get_modification_times(directory)
            with contextlib.redirect_stdout(io.StringIO()) as stdout:
                if language == "python":
                    padding = "\n" * text.count("\n", 0, block.start(2))  # for the line in a traceback
                    exec(compile(padding + code, filename, "exec"), namespace)
                elif language in SHELLS:
                    for line in COMMAND.findall(code.replace("\\\n", " ")):
                        _run_command(shlex.split(line, comments=True))
            changes = _get_modification_times(directory).items() - previous_times.items()
            paths = [path for path, _ in sorted(changes, key=lambda change: change[::-1])]
            yield ExampleOutput(block.end(), stdout.getvalue(), paths)
    plt.close("all")


def _get_modification_times(directory: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*") if path.is_file()}


def _run_command(arguments: list[str]) -> None:
    outputs = [
        arguments[index + 1] for index, argument in enumerate(arguments) if argument in ("-o", "--output")
    ]
    inputs = [
        argument for argument in arguments if argument.endswith(TABLE_EXTENSIONS) and argument not in outputs
    ]
    if arguments[0] == "explore" or "-" in arguments or not all(Path(name).exists() for name in inputs):
        return  # It needs a display, a pipe, or a user's file.
    assert cli.run_command(arguments) == 0, shlex.join(arguments)
    for output in map(Path, outputs):
        assert any(Path().glob(f"{output.stem}*{output.suffix}")), output  # Frames get a number.
