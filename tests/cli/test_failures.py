import errno
import io
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from knnviz import limits
from knnviz.cli.console import format_message
from knnviz.errors import Message, Parameter


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("plto iris", "Did you mean 'plot'?"),
        ("plot", "Missing argument 'SOURCE'"),
        ("plot pens --metrc l1", "--metric"),
        ("plot pens -k", "requires an argument"),
        ("plot pens -k many", "'many' is not a number"),
        ("plot pens --colors red", "NAME=VALUE"),
        ("sweep pens --ks 9:1", "such as 1:31:2"),
        ("sweep pens --ks 1:9:0", "such as 1:31:2"),
    ],
)
def test_a_usage_error_is_one_line(run_cli, line, expected_text):
    result = run_cli(line, expect_failure=True)
    assert expected_text in result.error_line
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("plot irs", "neither a file nor a built-in data set"),
        ("plot missing.csv", "cannot read 'missing.csv'"),
        ("plot trees.csv --target knid", "did you mean 'kind'"),
        ("plot pens -k 0", "from 1 to 4"),
        ("plot pens -k 2.5", "got 2.5"),
        ("plot pens --metric near", "'euclidean'"),
        ("plot pens --resolution 100000", "over the limit"),
        ("plot missing.csv --dpi 9000", "image pixels is over the limit"),
        ("plot missing.csv --figsize 500,500", "image pixels is over the limit"),
        ("score missing.csv --curve a.png --dpi 9000", "image pixels is over the limit"),
        ("explain missing.csv --row 0 -o a.png --dpi 9000", "image pixels is over the limit"),
        ("plot trees.csv --at id=3", "'id' is not a feature"),
        ("sweep pens --ks 1:999999999", "over the limit"),
        ("score pens --ks 1:999999999", "from 1 to 4"),
        ("score pens --curve a.png --confusion ./a.png", "each need a file"),
        ("score wave --regression --confusion a.png", "are for classes"),
        ("explain pens", "as --query, or one row of the data as --row"),
        ("explain pens --query 1,2,3", "each of the 2 features"),
        ("explain pens --row 0 --fps 2 -o a.png", "--fps needs -o"),
        ("explain pens --row 0 --format rtf", "'markdown'"),
        ("predict pens trees.csv", "'trees.csv': there is no column 'durability'"),
    ],
)
def test_input_error_is_one_line(run_cli, trees_csv, line, expected_text):
    result = run_cli(line, expect_failure=True)
    assert expected_text in result.error_line
    assert result.exit_code == 1
    assert list(Path().iterdir()) == [trees_csv]


OUTPUT_EXTENSIONS = {
    "plot {} -o": "png",
    "sweep {} -o": "png",
    "score {} --curve": "png",
    "score {} --confusion": "png",
    "score pens --test {} -o": "png",
    "explain {} --row 0 -o": "txt",
    "slides {} -o": "pdf",
    "slides pens --template {} -o": "pptx",
    "predict {} new.csv -o": "csv",
    "predict pens {} -o": "csv",
}


@pytest.mark.parametrize("line", OUTPUT_EXTENSIONS)
def test_output_is_validated_before_reading(run_cli, line):
    prefix = line.format("missing.csv")
    assert "must end in one of" in run_cli(f"{prefix} a.docx", expect_failure=True).error_line
    assert (
        "'no' does not exist"
        in run_cli(f"{prefix} no/a.{OUTPUT_EXTENSIONS[line]}", expect_failure=True).error_line
    )


@pytest.mark.parametrize("line", OUTPUT_EXTENSIONS)
def test_no_command_overwrites_its_input(run_cli, trees_csv, line):
    content, alias = trees_csv.read_text(), Path(f"alias.{OUTPUT_EXTENSIONS[line]}")
    alias.symlink_to(trees_csv)
    assert "also an input" in run_cli(f"{line.format(trees_csv)} {alias}", expect_failure=True).error_line
    assert trees_csv.read_text() == content


@pytest.mark.parametrize(
    ("exception", "expected_text", "exit_code"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "no space left on device", 1),
        (KeyboardInterrupt(), "interrupted", 130),
        (MemoryError(), "out of memory", 1),
    ],
)
def test_failed_save_preserves_the_existing_file(run_cli, monkeypatch, exception, expected_text, exit_code):
    def write_partially(path, content):
        path.write_text("partial")
        raise exception

    Path("old.png").write_text("existing")
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    result = run_cli("plot pens --resolution 8 --dpi 20 -o old.png", expect_failure=True)
    assert expected_text in result.error_line
    assert result.exit_code == exit_code
    assert Path("old.png").read_text() == "existing"
    assert sorted(path.name for path in Path().iterdir()) == ["old.png", "trees.csv"]


def test_unexpected_exception_is_one_line(run_cli, monkeypatch):
    monkeypatch.setattr("knnviz.io.loader.load_data", lambda *_, **__: 1 / 0)
    [line] = run_cli("plot pens", expect_failure=True).stderr.splitlines()
    assert "unexpected ZeroDivisionError" in line


class BrokenPipeStream(io.StringIO):
    def write(self, text):
        raise BrokenPipeError


def test_files_are_written_despite_a_broken_pipe(run_cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", BrokenPipeStream())
    result = run_cli("score pens --curve c.svg", expect_failure=True)
    assert "closed" in result.error_line
    assert "<svg" in Path("c.svg").read_text()


def test_warning_is_printed_once_on_one_line(run_cli):
    [line] = run_cli("score trees.csv -f age -f girth").stderr.splitlines()
    assert line.startswith("warning: 'age' dominates the distance")
    assert "--scale 'standard'" in line


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (t"set {Parameter('target')}", "set --target"),
        (t"{Parameter('header', True)} or {Parameter('header', False)}", "--header or --no-header"),
        (t"set {Parameter('na_values', '')}", "set --na-values ''"),
        (
            t"got {Parameter('k', 2.5)}, {Parameter('row', 0)}, {Parameter('p', 1)}.",
            "got -k 2.5, --row 0, -p 1.",
        ),
        (t"the column k=3 of {'p=1'}", "the column k=3 of p=1"),
        (t"pass {Parameter('model')}", "pass model="),
    ],
)
def test_parameters_are_printed_as_flags(template, expected):
    assert format_message(Message(template)) == expected


def test_sheet_row_limit_is_checked_before_prediction(run_cli, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_ROWS", replace(limits.SHEET_ROWS, maximum=5))
    monkeypatch.delattr("knnviz.neighbors.fitting.fit_model")
    assert (
        "12 rows in a sheet"
        in run_cli("predict trees.csv trees.csv -o a.xlsx", expect_failure=True).error_line
    )


class TerminalStream(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "line", ["score control.csv", "explain control.csv --row 0", "predict control.csv control.csv"]
)
def test_terminal_output_escapes_control_characters(run_cli, trees_csv, monkeypatch, line):
    text = (
        trees_csv.read_text()
        .replace("oak", "[bold]oak")
        .replace("birch", "\x1b[2Jb")
        .replace("kind", "k=\x07")
    )
    Path("control.csv").write_text(text)
    monkeypatch.setattr(sys, "stdout", TerminalStream())
    output = run_cli(line).stderr + sys.stdout.getvalue()
    assert "[bold]oak" in output
    assert "target: k=\\x07" in output
    assert not {"\x1b", "\x07"} & set(output)
