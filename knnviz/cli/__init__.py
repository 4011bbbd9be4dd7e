"""The entry point of the ``knnviz`` command: process setup, error reporting and exit codes."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from io import TextIOWrapper

import click

from knnviz.cli import console
from knnviz.cli.app import run_knnviz
from knnviz.errors import KnnvizError, KnnvizWarning

EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 1, 130, 141


def main() -> None:
    """Run the command in `sys.argv`, and exit the process."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # `nohup` ignores it.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console.enable_progress_logging()
    # Garbage collection during imports and at exit would take a tenth of a short run.
    gc.set_threshold(300_000)
    exit_code = run_command(sys.argv[1:])
    gc.freeze()
    # After a failed write, Python would flush the buffer again at exit and print a second error.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(exit_code)


def run_command(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code. An error is printed as one line on standard error.

    Examples
    --------
    >>> run_command(["plot", "pens", "-o", "pens.docx"])
    1
    """
    try:
        with warnings.catch_warnings(action="always", category=KnnvizWarning):
            warnings.showwarning = console.create_warning_printer()
            # Not Click's main function, which exits without a message on Ctrl-C and on a broken pipe.
            with run_knnviz.make_context("knnviz", list(arguments) or ["--help"]) as context:
                run_knnviz.invoke(context)
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except (Exception, KeyboardInterrupt) as error:
        message, exit_code = _describe_error(error)
        console.print_diagnostic("error", message)
        return exit_code
    return 0


def _describe_error(error: BaseException) -> tuple[str, int]:
    """Return the message and the exit code for an exception."""
    match error:
        case KnnvizError():
            return error.message, EXIT_FAILURE
        case click.ClickException():
            command = getattr(getattr(error, "ctx", None), "command_path", "knnviz")
            return f"{error.format_message().rstrip('.')} (see '{command} --help')", error.exit_code
        case KeyboardInterrupt():
            return "interrupted; no file was left half written", EXIT_INTERRUPTED
        case BrokenPipeError():
            return "the output was closed before all of it was printed", EXIT_BROKEN_PIPE
        case OSError(strerror=str(reason)):
            return f"{reason.lower()}; no file was left half written", EXIT_FAILURE
        case MemoryError():
            return "out of memory; try fewer rows, a lower --resolution or a smaller k", EXIT_FAILURE
    if sys.flags.dev_mode:
        raise error
    return f"unexpected {type(error).__name__}: {error} (set PYTHONDEVMODE=1 for a traceback)", EXIT_FAILURE
