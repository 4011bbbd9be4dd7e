"""Tests that need a subprocess: imports, stream encodings and resource limits."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

SLOW_IMPORTS = {"matplotlib", "matplotlib.pyplot", "numpy", "pandas", "scipy", "seaborn", "sklearn"}
LIST_MODULES = """
import sys
import knnviz.cli
knnviz.cli.run_command(sys.argv[1:])
print(*sys.modules)
"""


def run_python(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *arguments], check=False, **options)


@pytest.mark.parametrize(
    ("line", "expected_modules"),
    [
        ("--help", set()),
        ("sweep --help", set()),
        ("plot iris -o a.docx", set()),
        ("score trees.csv", {"numpy"}),
        ("plot trees.csv -f 1 -f 2 -o a.png", {"numpy", "matplotlib"}),
        ("pairs trees.csv -f 1 -f 2 --resolution 8 --dpi 20 -o a.png", {"numpy", "matplotlib"}),
    ],
)
def test_command_imports_only_required_libraries(trees_csv, line, expected_modules):
    modules = run_python("-c", LIST_MODULES, *line.split(), text=True).stdout.splitlines()[-1].split()
    assert "knnviz.cli" in modules
    assert SLOW_IMPORTS & set(modules) == expected_modules


def test_module_runs_as_the_command():
    process = run_python("-m", "knnviz", "--version", text=True)
    assert (process.returncode, process.stdout) == (0, f"knnviz {version('knnviz')}\n")


def test_an_ascii_console_gets_escapes_and_a_piped_table_gets_utf8(trees_csv):
    trees_csv.write_text(trees_csv.read_text().replace("oak", "дуб"), encoding="utf-8")
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u0434" in run_python("-m", "knnviz", "explain", trees_csv, "--row", "0", env=env).stdout
    assert "дуб,дуб".encode() in run_python("-m", "knnviz", "predict", trees_csv, trees_csv, env=env).stdout


@pytest.mark.parametrize("is_terminal", [True, False])
def test_tsne_is_logged_only_in_a_terminal(trees_csv, is_terminal):
    script = f"import sys, knnviz.cli; sys.stderr.isatty = lambda: {is_terminal}; knnviz.cli.main()"
    process = run_python(
        "-c", script, "plot", trees_csv, "--view", "tsne", "--resolution", "8", "--dpi", "20"
    )
    assert process.returncode == 0
    assert (b"10 rows with t-SNE" in process.stderr) == is_terminal


def test_workbook_over_the_file_size_limit_is_one_error(trees_csv):
    resource = pytest.importorskip("resource")
    Path("new.csv").write_text("height\n" + "12\n" * 2000)
    process = run_python(
        *["-m", "knnviz", "predict", trees_csv, "new.csv", "-f", "height", "-o", "labels.xlsx"],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    [line] = process.stderr.splitlines()
    assert line.startswith(b"error: file too large")
    assert not Path("labels.xlsx").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_standard_output_on_a_full_device_is_one_error(trees_csv):
    with Path("/dev/full").open("w") as full_device:
        env = os.environ | {"PYTHONUNBUFFERED": ""}
        process = run_python(
            "-m", "knnviz", "predict", trees_csv, trees_csv, "--scale", "minmax", stdout=full_device, env=env
        )
    [line] = process.stderr.splitlines()
    assert line.startswith(b"error: no space left")
    assert process.returncode == 1
