import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from knnviz.cli import run_command

TREES = """id,height,girth,age,kind
1,21,1.9,80,oak
2,18,2.2,95,oak
3,23,2.5,90,oak
4,20,2.0,70,oak
5,19,NA,75,oak
6,22,2.4,85,oak
7,12,0.8,30,birch
8,15,0.7,35,birch
9,11,0.5,20,birch
10,14,0.9,40,birch
11,13,0.6,25,birch
"""


@dataclass
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def error_line(self):
        """The only line on standard error, which must report an expected error."""
        assert self.exit_code != 0
        [line] = self.stderr.splitlines()
        assert line.startswith("error: ")
        assert "unexpected" not in line.split()[1]
        return line


@pytest.fixture
def trees_csv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trees.csv").write_text(TREES)
    return Path("trees.csv")


@pytest.fixture
def run_cli(trees_csv, capsys):
    """Return a function that runs a command line in a directory with trees.csv, and checks its exit code."""

    def run_command_line(command_line, expect_failure=False):
        result = CommandResult(run_command(shlex.split(command_line)), *capsys.readouterr())
        assert bool(result.exit_code) == expect_failure, result.stderr
        return result

    return run_command_line
