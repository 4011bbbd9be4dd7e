"""If one of these fails, matplotlib has changed a private attribute: update `matplotlib_adapter.py`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from io import BytesIO
from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import MultipleLocator
from PIL import Image

from knnviz.plotting.matplotlib_adapter import (
    MemoryFontCanvas,
    attach_legend,
    cache_ticks,
    find_colorbar_axes,
    get_drawn_ticks,
    get_figure_texts,
    get_legend_loc,
    get_render_lock,
    get_renderer,
    get_title_pad,
    get_titles,
    is_horizontal_colorbar,
    repack_legend,
    set_collection_sizes,
    set_dpi_without_resizing,
    set_original_dpi,
    set_quad_coordinates,
    set_title_pad,
)


def test_figure_draw_holds_the_render_lock():
    acquired = []

    class LockProbe(Artist):
        def draw(self, renderer):
            with ThreadPoolExecutor(1) as pool:
                acquired.append(pool.submit(get_render_lock().acquire, blocking=False).result())

    figure = Figure()
    figure.add_artist(LockProbe())
    figure.draw_without_rendering()
    assert acquired == [False], "Figure.draw no longer holds Figure._render_lock"


def test_cached_ticks_are_located_once_for_each_view():
    ax = Figure().add_subplot(title="title", ylabel="y")
    ax.yaxis.set_major_locator(locator := MultipleLocator(0.25))
    expected_bounds = ax.get_tightbbox().bounds
    locator.tick_values = Mock(wraps=locator.tick_values)
    with cache_ticks([ax]):
        assert ax.get_tightbbox().bounds == expected_bounds
        assert locator.tick_values.call_count == 1, "Axis no longer locates its ticks in _update_ticks"
        ax.set_ylim(-0.5, 0)
        assert [tick.get_loc() for tick in get_drawn_ticks(ax.yaxis)] == [-0.5, -0.25, 0]
        cached_bounds = ax.get_tightbbox().bounds
    assert ax.get_tightbbox().bounds == cached_bounds != expected_bounds
    assert locator.tick_values.call_count > 3


@pytest.mark.parametrize(
    ("string", "families", "has_warning"),
    [
        ("AV fi, Метод خوارزمية", ["DejaVu Sans"], False),
        ("a ⟲ خ", ["cmr10", "DejaVu Sans"], False),
        ("a 語", ["DejaVu Sans", "Last Resort High-Efficiency"], False),
        ("a 語", ["DejaVu Sans"], True),
    ],
)
def test_fonts_in_memory_render_like_font_files(string, families, has_warning):
    def render_pixels(canvas_class):
        canvas = canvas_class(Figure((3, 2)))
        for rotation, size in ((30, 9), (0, 14)):
            canvas.figure.text(0.5, 0.5, string, family=families, rotation=rotation, size=size, ha="center")
        with pytest.warns(UserWarning, match="missing from font") if has_warning else nullcontext():
            canvas.draw()
        return np.array(canvas.buffer_rgba())

    assert np.array_equal(render_pixels(MemoryFontCanvas), render_pixels(FigureCanvasAgg))


def test_renderer_reads_its_fonts_from_memory(monkeypatch):
    monkeypatch.setattr("matplotlib.backends.backend_agg.get_font", Mock(side_effect=AssertionError))
    figure = MemoryFontCanvas(Figure()).figure
    text = figure.text(0, 0, "a")
    figure.savefig(BytesIO(), format="png")
    assert text.get_window_extent().width > 0, "RendererAgg no longer gets its fonts from _prepare_font"


def test_quad_coordinates_can_be_replaced():
    quads = QuadMesh(np.zeros((2, 2, 2)))
    set_quad_coordinates(quads, np.ones((2, 3, 2)))
    assert quads.get_coordinates().shape == (2, 3, 2), "QuadMesh no longer reads _coordinates"


def test_collection_sizes_can_be_replaced():
    collection = PathCollection([], [1.0])
    set_collection_sizes(collection, np.array([4.0]))
    assert collection.get_sizes().tolist() == [4], "PathCollection no longer reads _sizes"


def test_savefig_falls_back_on_the_original_dpi():
    figure, file = Figure(figsize=(1, 1), dpi=100), BytesIO()
    set_original_dpi(figure, 30)
    figure.savefig(file, format="png", dpi="figure")
    assert Image.open(file).size == (30, 30), "savefig no longer reads Figure._original_dpi"


def test_dpi_can_be_set_without_resizing_the_window():
    figure = Figure(figsize=(1, 1), dpi=100)
    figure.canvas.manager = Mock()
    set_dpi_without_resizing(figure, 30)
    assert figure.bbox.width == 30
    assert not figure.canvas.manager.resize.called, "Figure._set_dpi no longer honors forward=False"


def test_titles_ticks_and_renderer_are_accessible():
    figure = Figure(dpi=50)
    ax = figure.add_subplot(xlim=(0.5, 2.5))
    ax.xaxis.set_major_locator(MultipleLocator(1))
    assert [tick.get_loc() for tick in get_drawn_ticks(ax.xaxis)] == [1, 2]
    assert (figure.suptitle("a"), figure.supxlabel("b"), None) == get_figure_texts(figure)
    assert tuple(ax.set_title("a", loc=loc) for loc in ("left", "center", "right")) == get_titles(ax)
    set_title_pad(ax, 20)
    assert get_title_pad(ax) == pytest.approx(20)
    assert get_renderer(ax.figure).dpi == 50


def test_repack_legend_changes_the_columns_and_keeps_the_texts():
    ax = Figure().add_subplot()
    lines = ax.plot(np.eye(2))
    attach_legend(ax, legend := Legend(ax, lines, ["a", "b"], loc="upper left", title="c"))
    first, second = legend.get_texts()
    repack_legend(legend, lines, 2, 10, True)
    ax.figure.draw_without_rendering()
    assert first.get_window_extent().x1 < second.get_window_extent().x0 < legend.get_window_extent().x1
    assert (legend.get_texts(), legend.get_title().get_text(), get_legend_loc(legend)) == (
        [first, second],
        "c",
        2,
    )
    legend.remove()
    assert ax.get_legend() is None


def test_colorbar_axes_are_found():
    figure = Figure()
    ax, colorbar_ax = figure.subplots(1, 2)
    figure.colorbar(ax.imshow([[0, 1]]), cax=colorbar_ax)
    assert find_colorbar_axes(figure) == [colorbar_ax]
    assert not is_horizontal_colorbar(colorbar_ax)
