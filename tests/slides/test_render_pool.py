"""The worker processes of ``knnviz slides``. They start only in a process without other threads."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import pytest
from pypdf import PdfReader

import knnviz as kv

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only forked workers inherit the patches")

SLIDE_NAMES = "title,data,step1,step5,sweep"
COMMAND_SCRIPT = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.
import knnviz.cli
from knnviz.errors import InputError, Parameter, emit_warning
from knnviz.slides.slide import StaticImage

os.process_cpu_count = lambda: 2
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The test may run under nohup.
main_pid = os.getpid()
{setup}
knnviz.cli.main()
"""
RUN_IN_WORKER = """
original_method = StaticImage._render_translated

def render_translated(*args):
    assert os.getpid() != main_pid
    {statement}
    return original_method(*args)

StaticImage._render_translated = render_translated
"""
MARK_WAITING = """
from concurrent.futures import Future
get_result = Future.result
Future.result = lambda self: (open('waiting', 'w').close(), get_result(self))[1]
"""


def start_command(directory, slide_names, output_name, setup):
    arguments = f"slides moons --resolution 32 --slides {slide_names} -o {output_name}".split()
    return subprocess.Popen(
        [sys.executable, "-c", COMMAND_SCRIPT.format(setup=setup), *arguments],
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def run_command(directory, slide_names, output_name, setup):
    process = start_command(directory, slide_names, output_name, setup)
    stderr = process.communicate(timeout=120)[1]
    return process.returncode, stderr


def read_contents(path):
    if path.suffix == ".pdf":
        return [page.extract_text() for page in PdfReader(path).pages]
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.startswith("ppt/")}


@pytest.mark.parametrize("extension", ["pptx", "pdf"])
def test_workers_give_the_same_deck_as_the_library(tmp_path, extension):
    actual_path, expected_path = tmp_path / f"actual.{extension}", tmp_path / f"expected.{extension}"
    setup = RUN_IN_WORKER.format(statement="pass")
    assert run_command(tmp_path, SLIDE_NAMES, actual_path.name, setup) == (0, "")
    assert list(tmp_path.iterdir()) == [actual_path]
    kv.lecture(*kv.datasets.moons(), slides=SLIDE_NAMES, resolution=32).save(expected_path)
    assert read_contents(actual_path) == read_contents(expected_path)


@pytest.mark.parametrize(
    ("statement", "expected_result"),
    [
        ("emit_warning(t'set {Parameter('k', 3)}')", (0, "warning: set -k 3\n")),
        ("raise InputError(t'set {Parameter('k', 3)}')", (1, "error: set -k 3\n")),
    ],
)
def test_diagnostics_of_a_worker_are_printed_once(tmp_path, statement, expected_result):
    setup = RUN_IN_WORKER.format(statement=statement)
    assert run_command(tmp_path, "data,regions", "deck.pptx", setup) == expected_result


def test_deck_is_written_without_semaphores(tmp_path):
    setup = "sys.modules['multiprocessing.synchronize'] = None"
    assert run_command(tmp_path, "data", "deck.pptx", setup) == (0, "")
    assert any(name.endswith(".png") for name in read_contents(tmp_path / "deck.pptx"))


@pytest.mark.parametrize(
    ("send_signal", "signal_number", "expected_stderr"),
    [
        (os.killpg, signal.SIGINT, "error: interrupted; no file was left half written\n"),
        (os.killpg, signal.SIGHUP, "error: interrupted; no file was left half written\n"),
        (os.kill, signal.SIGKILL, ""),
    ],
)
def test_workers_exit_with_the_main_process(tmp_path, send_signal, signal_number, expected_stderr):
    setup = RUN_IN_WORKER.format(statement="open('started', 'w').close(); time.sleep(600)")
    # Python discards a KeyboardInterrupt in a weakref callback, so the main process must not be importing.
    process = start_command(tmp_path, "data", "deck.pptx", setup + MARK_WAITING)
    markers = {tmp_path / "started", tmp_path / "waiting"}
    try:
        while not all(map(Path.exists, markers)):
            assert process.poll() is None
            time.sleep(0.05)
        send_signal(process.pid, signal_number)
        assert process.communicate(timeout=30)[1] == expected_stderr  # A worker would keep the pipes open.
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert not (tmp_path / "deck.pptx").exists()
    if signal_number != signal.SIGKILL:
        assert set(tmp_path.iterdir()) == markers


def test_interrupt_during_cleanup_leaves_no_temporary_files(tmp_path):
    setup = """
from concurrent.futures import ProcessPoolExecutor
kill_workers = ProcessPoolExecutor.kill_workers
ProcessPoolExecutor.kill_workers = lambda self: (kill_workers(self), signal.raise_signal(signal.SIGINT))
"""
    assert run_command(tmp_path, "data", "deck.pptx", setup) == (0, "")
    assert [path.name for path in tmp_path.iterdir()] == ["deck.pptx"]


def test_killed_worker_gives_an_error_with_a_workaround(tmp_path):
    setup = RUN_IN_WORKER.format(statement="os.kill(os.getpid(), 9)")
    exit_code, stderr = run_command(tmp_path, "data", "deck.pptx", setup)
    assert exit_code == 1
    assert stderr.startswith("error: a worker process was killed")
    assert "PYTHON_CPU_COUNT=1" in stderr
    assert list(tmp_path.iterdir()) == []
