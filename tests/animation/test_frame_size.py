"""A window, a screen's pixel ratio and the savefig rcParams do not change the saved frames."""

import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from PIL import Image
from pypdf import PdfReader

import knnviz as kv
from knnviz.slides.deck import Deck

X, y = kv.datasets.blobs(3, 8)
SIZE = (480, 270)


def create_sweep():
    return kv.animate_k(X, y, ks=[1, 3], size=SIZE, resolution=32)


def close_window(figure):
    plt.close(plt.figure(figure))


def move_to_hidpi_screen(figure):
    plt.figure(figure).canvas._set_device_pixel_ratio(2)


def resize_window(figure):
    plt.figure(figure).set_size_inches(3, 7)


@pytest.mark.parametrize("change_window", [close_window, move_to_hidpi_screen, resize_window])
def test_window_does_not_change_the_saved_frames(change_window):
    expected, animation = create_sweep().to_gif(), create_sweep()
    change_window(animation.figure)
    window_size = tuple(animation.figure.bbox.size)
    gif = animation.to_gif()
    assert Image.open(io.BytesIO(gif)).size == SIZE
    assert gif == expected
    assert tuple(animation.figure.bbox.size) == window_size


@pytest.mark.parametrize("change_window", [close_window, move_to_hidpi_screen, resize_window])
def test_window_does_not_change_an_animation_in_a_deck(change_window, tmp_path):
    def render_page(animation):
        deck = Deck()
        deck.add(animation)
        deck.save(tmp_path / "deck.pdf")
        return PdfReader(tmp_path / "deck.pdf").pages[0].get_contents().get_data()

    animation = create_sweep()
    change_window(animation.figure)
    assert render_page(animation) == render_page(create_sweep())


@pytest.mark.parametrize("change_window", [lambda figure: None, close_window, move_to_hidpi_screen])
def test_savefig_uses_the_frame_size(change_window, tmp_path):
    animation = create_sweep()
    change_window(animation.figure)
    animation.figure.savefig(tmp_path / "frame.png")
    assert Image.open(tmp_path / "frame.png").size == SIZE


def test_to_matplotlib_keeps_the_size_after_a_window_is_closed(tmp_path):
    animation = create_sweep()
    close_window(animation.figure)
    animation.to_matplotlib().save(tmp_path / "sweep.gif", writer="pillow")
    assert Image.open(tmp_path / "sweep.gif").size == SIZE


def test_savefig_rcparams_do_not_change_the_frames():
    with mpl.rc_context({"savefig.dpi": 31, "savefig.bbox": "tight", "figure.dpi": 57}):
        assert Image.open(io.BytesIO(create_sweep().to_gif())).size == SIZE


@pytest.mark.parametrize("change_window", [close_window, move_to_hidpi_screen])
def test_window_does_not_change_a_static_figure(change_window):
    expected, plot = kv.plot_points(X, y).to_bytes(), kv.plot_points(X, y)
    change_window(plot.figure)
    assert Image.open(io.BytesIO(plot.to_bytes())).size == Image.open(io.BytesIO(expected)).size
