import os
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbclient
import nbformat
import numpy as np
import pytest
import seaborn as sns
from matplotlib.figure import Figure

import knnviz as kv
from knnviz.plotting.colors import is_dark
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, render_pixels


def create_plot(**options):
    return kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, resolution=16, **options)


@pytest.mark.parametrize("options", [{}, {"context": "poster", "dark": True, "palette": "deep"}])
def test_rcparams_and_backend_are_unchanged(options, tmp_path):
    original_state = dict(mpl.rcParams), mpl.get_backend()
    create_plot(**options).save(tmp_path / "map.svg")
    assert (dict(mpl.rcParams), mpl.get_backend()) == original_state


def test_user_theme_applies_and_persists_after_its_context_exits():
    with plt.style.context("dark_background"), sns.plotting_context("talk"):
        mpl.rcParams["font.sans-serif"] = ["DejaVu Serif"]
        image_in_block, later_plot = render_pixels(create_plot()), create_plot()
    assert np.array_equal(image_in_block, render_pixels(later_plot))
    assert (image_in_block[0, 0] == 0).all()
    assert later_plot.ax.get_xticklabels()[-1].get_fontsize() == 16.5
    assert not is_dark(later_plot.renderer.theme.foreground)
    assert all(map(is_dark, later_plot.renderer.style.fills))


def test_context_and_dark_apply_to_ticks_created_later():
    plot = create_plot(context="poster", dark=True)
    plot.ax.set_xticks(np.linspace(0, 3, 30))
    label = plot.ax.get_xticklabels()[-1]
    assert (label.get_fontsize(), is_dark(label.get_color())) == (22, False)
    assert is_dark(render_pixels(plot)[0, 0] / 255)


def test_dark_axes_in_a_light_figure_keep_their_text_readable():
    plot = create_plot(ax=plt.gca(), dark=True, context="talk")
    assert is_dark(plot.ax.get_facecolor())
    assert all(is_dark(text.get_color()) for text in [plot.ax.title, *plot.ax.get_legend().get_texts()])
    assert plot.ax.xaxis.label.get_fontsize() == 18


def test_figsize_option_or_rcparam_is_kept():
    assert tuple(create_plot(figsize=(5, 3)).figure.get_size_inches()) == (5, 3)
    with mpl.rc_context({"figure.figsize": (7, 2)}):
        assert tuple(create_plot().figure.get_size_inches()) == (7, 2)


def test_default_iris_is_small_in_every_format(tmp_path):
    plot = kv.plot_regions(*kv.datasets.iris(), features=[0, 1])
    for name, signature in [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<?xml")]:
        plot.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(signature)
        assert (tmp_path / name).stat().st_size < 300_000
    assert "<image" not in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("name", "dpi", "message"),
    [("a.bmp", None, r"\.png, \.pdf, \.svg"), ("a.png", 0, "dpi must be"), ("a.png", 9000, "over the limit")],
)
def test_invalid_save_arguments_raise_and_write_nothing(name, dpi, message, tmp_path):
    with pytest.raises(kv.InputError, match=message):
        create_plot().save(tmp_path / name, dpi=dpi)
    assert not list(tmp_path.iterdir())


def test_failed_save_keeps_the_existing_file(tmp_path, monkeypatch):
    file, plot = tmp_path / "map.png", create_plot()
    file.write_text("old")

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "draw", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        plot.save(file)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")


def test_figure_is_registered_with_pyplot():
    assert create_plot().figure is plt.gcf()


def test_agg_figures_need_no_slow_import():
    script = """if True:
        import sys, knnviz as kv
        from knnviz.plotting.figure import use_agg_canvas
        with use_agg_canvas():
            kv.plot_regions([[0, 0], [1, 1]], ["a", "b"], k=1, resolution=8).to_bytes()
        print({"matplotlib.pyplot", "seaborn", "sklearn", "scipy"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_notebook_shows_each_figure_once():
    call = "kv.plot_points([[0, 0], [1, 1]], ['a', 'b'])"
    cells = [f"import knnviz as kv; {call}", f"plot = {call}", "plot", f"{call}.show()", f"{call};"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook).execute(env={k: v for k, v in os.environ.items() if k != "MPLBACKEND"})
    for cell in notebook.cells:
        assert ["image/png" in output.get("data", {}) for output in cell.outputs] == [True]
