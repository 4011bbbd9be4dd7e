import warnings

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.text import Text

import knnviz as kv
from knnviz.plotting import text
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, get_legend_labels

NAMES = ["$$", "$5 to $9", r"\$", "_other", "<b>x</b>", "Ирис", "زهرة"]


@pytest.fixture
def bundled_fonts_only(monkeypatch):
    fonts = [font for font in font_manager.fontManager.ttflist if mpl.get_data_path() in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)
    text._find_font_family.cache_clear()
    yield
    text._find_font_family.cache_clear()


@pytest.mark.filterwarnings("error")
def test_names_are_rendered_literally():
    table = pd.DataFrame({"$x^$": range(7), "_y": range(7), "$_$": NAMES})
    plot = kv.plot_regions(table, "$_$", k=1, resolution=8, title="$1 or $2")
    assert get_legend_labels(plot) == sorted(NAMES)
    with mpl.rc_context({"svg.fonttype": "none"}):
        svg = plot.to_bytes("svg").decode()
    for name in [*NAMES, "$x^$", "_y", "$_$", "$1 or $2"]:
        assert f">{name.replace('<', '&lt;').replace('>', '&gt;')}</text>" in svg


@pytest.mark.parametrize(("content", "expected"), [("50% & more", True), ("é × 2", True), ("кот", False)])
def test_literal_text_follows_usetex_if_latex_has_its_characters(content, expected):
    with mpl.rc_context({"text.usetex": True}):
        assert text.set_literal_text(Text(), content).get_usetex() == expected


def test_mathtext_still_works_in_a_label_set_later():
    assert kv.plot_points(FOUR_POINTS, FOUR_LABELS).ax.set_xlabel("$x_1$").get_parse_math()


@pytest.mark.filterwarnings("error")
def test_fallback_font_supplies_a_missing_character(bundled_fonts_only):
    plot = kv.plot_points(FOUR_POINTS, np.repeat(["a", "ⓐ"], 2))
    plot.to_bytes()
    assert plot.ax.get_legend().get_texts()[1].get_fontfamily() == ["DejaVu Sans", "STIXGeneral"]


def test_missing_font_warns_once(bundled_fonts_only):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        plot = kv.plot_points(FOUR_POINTS, np.repeat(["猫", "犬"], 2), title="動物")
        for extension in ("png", "pdf", "svg"):
            plot.to_bytes(extension)
    assert len(caught) == 1
    assert "Noto Sans CJK" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore:no installed font")
def test_missing_glyph_in_bold_text_logs_nothing(bundled_fonts_only, caplog):
    plot = kv.plot_points(FOUR_POINTS, FOUR_LABELS, title="動物")
    plot.ax.title.set(weight="bold", size=13.7)  # matplotlib caches the lookup of each size.
    plot.to_bytes("png")
    assert caplog.messages == []


def test_long_name_wraps_and_keeps_both_ends():
    assert text.wrap_text("one two three", 8, 3) == "one two\nthree"
    assert text.wrap_text("start " + "and " * 50 + "end", 10, 2) == "start and\n…and end"
