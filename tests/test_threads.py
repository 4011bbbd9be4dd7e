"""Calls from several threads give the serial results, and leave process-wide state as it was."""

import sys
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info, threadpool_limits

import knnviz as kv
from knnviz.errors import KnnvizWarning, emit_warning, suppress_warnings
from knnviz.plotting.rc import lock_rc

X, y = kv.datasets.blobs(3, 8)
LOW_RESOLUTION = {"resolution": 32}


@pytest.fixture(autouse=True)
def _switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


def run_in_threads(jobs):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda job: job(), jobs))


def save_and_read(result, path):
    files = result.save(path) or [path]
    if path.suffix == ".pptx":  # The archive holds timestamps.
        with zipfile.ZipFile(path) as archive:
            return [archive.read(name) for name in archive.namelist() if name.startswith("ppt/")]
    return [file.read_bytes() for file in files]


def create_sweep(**plot_style):
    return kv.animate_k(X, y, ks=[1, 3], size=(320, 180), **LOW_RESOLUTION, **plot_style)


def create_deck(**plot_style):
    return kv.lecture(X, y, slides=["title", "regions"], **LOW_RESOLUTION, **plot_style)


RESULT_FACTORIES = {
    "regions.png": partial(kv.plot_regions, X, y, **LOW_RESOLUTION),
    "regions.svg": partial(kv.plot_regions, X, y, **LOW_RESOLUTION),
    "regression.pdf": partial(kv.plot_regression, X, np.arange(len(X)), **LOW_RESOLUTION),
    "compare.png": partial(kv.compare, X, y, k=[1, 3], **LOW_RESOLUTION),
    "curve.png": lambda **plot_style: kv.score_k(X, y, ks=[1, 3]).plot(**plot_style),
    "confusion.png": lambda **plot_style: kv.evaluate(X, y).plot(**plot_style),
    "explain.png": lambda **plot_style: kv.explain(X, y, row=0, **plot_style).plot(),
    "sweep.gif": create_sweep,
    "sweep.html": create_sweep,
    "sweep.pdf": create_sweep,
    "deck.pdf": create_deck,
    "deck.pptx": create_deck,
}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_threads_save_the_serial_files_and_restore_global_state(name, tmp_path):
    def save_result(index):
        (directory := tmp_path / str(index)).mkdir()  # A frame's checksum covers its file name.
        return save_and_read(RESULT_FACTORIES[name](dark=index % 2 == 0), directory / name)

    expected = [save_result(0), save_result(1)]
    assert expected[0] != expected[1]
    rc, filters = dict(mpl.rcParams), list(warnings.filters)
    results = run_in_threads([partial(save_result, index) for index in range(2, 6)])
    assert [result == expected[index % 2] for index, result in enumerate(results)] == [True] * 4
    assert dict(mpl.rcParams) == rc
    assert warnings.filters == filters


def test_each_thread_gets_its_own_pyplot_figure():
    plots = run_in_threads([partial(kv.plot_points, X, y)] * 8)
    assert sorted(plot.figure.number for plot in plots) == plt.get_fignums() == list(range(1, 9))


def test_a_worker_thread_creates_no_window(monkeypatch):
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "tk")
    (plot,) = run_in_threads([partial(kv.plot_points, X, y)])
    assert plot.figure.canvas.manager is None
    assert plot.to_bytes().startswith(b"\x89PNG")


def test_one_animation_can_be_saved_from_several_threads():
    animation = kv.animate_k(X, y, ks=[1, 3, 5, 7], size=(320, 180), **LOW_RESOLUTION)
    expected = animation.to_gif()
    assert [gif == expected for gif in run_in_threads([animation.to_gif] * 4)] == [True] * 4


def test_a_theme_keeps_an_rcparam_that_was_set_meanwhile():
    with mpl.rc_context():
        with lock_rc({"text.color": "red"}):
            mpl.rcParams["lines.linewidth"] = 7
        assert (mpl.rcParams["text.color"], mpl.rcParams["lines.linewidth"]) == ("black", 7)


def test_a_user_draw_waits_for_another_threads_theme():
    figure, colors = Figure(), []
    figure.canvas.mpl_connect("draw_event", lambda event: colors.append(mpl.rcParams["text.color"]))
    with ThreadPoolExecutor(1) as pool, lock_rc({"text.color": "red"}):
        drawing = pool.submit(figure.draw_without_rendering)
        with pytest.raises(TimeoutError):
            drawing.result(timeout=0.3)
    assert set(colors) == {"black"}


def test_predicting_from_threads_restores_the_blas_thread_count():
    rng = np.random.default_rng(0)
    points, labels, queries = rng.random((1500, 64)), rng.integers(10, size=1500), rng.random((1500, 64))
    expected = kv.KNNClassifier().fit(points, labels).predict(queries)
    model = kv.KNNClassifier().fit(points, labels)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        for _ in range(3):
            results = run_in_threads([partial(model.predict, queries)] * 8)
            assert threadpool_info() == before
    assert (np.array(results) == expected).all()


def test_suppressing_warnings_does_not_affect_another_thread():
    entered, finished = Event(), Event()

    def warn_suppressed():
        with suppress_warnings():
            emit_warning("suppressed")
            entered.set()
            finished.wait(timeout=60)

    with ThreadPoolExecutor(1) as pool, pytest.warns(KnnvizWarning) as record:
        pool.submit(warn_suppressed)
        entered.wait(timeout=60)
        emit_warning("emitted")
        finished.set()
    assert [str(warning.message) for warning in record] == ["emitted"]
