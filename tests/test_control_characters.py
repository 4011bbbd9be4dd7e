"""Control characters in class names, feature names and titles give valid files in every format."""

import io
import re
import zipfile
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import knnviz as kv

CONTROL_CHARACTERS = "\x1b\x00\x0b\x9b\uffff"
POINTS, CODES = (np.asarray(part) for part in kv.datasets.blobs(2, 8))
X = {f"x{CONTROL_CHARACTERS}1": POINTS[:, 0], f"x{CONTROL_CHARACTERS}2": POINTS[:, 1]}
y = [f"c{CONTROL_CHARACTERS}{code}" for code in CODES]
TITLE_OPTION = {"title": f"t{CONTROL_CHARACTERS}\ud800"}
MAP_OPTIONS = {**TITLE_OPTION, "resolution": 32}

PLOTS = {
    "regions": lambda: kv.plot_regions(X, y, **MAP_OPTIONS),
    "names on the map": lambda: kv.plot_regions(X, y, legend="regions", **MAP_OPTIONS),
    "slice": lambda: kv.plot_regions(
        {**X, f"x{CONTROL_CHARACTERS}3": POINTS.sum(axis=1)}, y, view="slice", **MAP_OPTIONS
    ),
    "regression": lambda: kv.plot_regression(
        {**X, f"v{CONTROL_CHARACTERS}": POINTS[:, 0]}, f"v{CONTROL_CHARACTERS}", **MAP_OPTIONS
    ),
    "compare": lambda: kv.compare(
        X, y, models={f"m{CONTROL_CHARACTERS}": kv.KNNClassifier(3)}, **MAP_OPTIONS
    ),
    "pairs": lambda: kv.plot_pairs(X, y, **MAP_OPTIONS),
    "curve": lambda: kv.score_k(X, y, ks=[1, 3]).plot(**TITLE_OPTION),
    "confusion": lambda: kv.evaluate(X, y).plot(**TITLE_OPTION),
    "explain": lambda: kv.explain(X, y, row=0, **MAP_OPTIONS).plot(),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_figure_is_valid_in_every_format(name):
    plot = PLOTS[name]()
    for font_type in ("path", "none"):
        with mpl.rc_context({"svg.fonttype": font_type}):
            ElementTree.fromstring(plot.to_bytes("svg", dpi=30))
    Image.open(io.BytesIO(plot.to_bytes(dpi=30))).verify()
    assert len(PdfReader(io.BytesIO(plot.to_bytes("pdf", dpi=30)), strict=True).pages) == 1


def test_names_that_differ_only_in_a_control_character_stay_distinct():
    plot = kv.plot_points([[0, 0], [1, 1], [2, 0]], ["a\x07b", "a\x1bb", "a b"])
    assert [text.get_text() for text in plot.ax.get_legend().get_texts()] == [r"a\x07b", r"a\x1bb", "a b"]


@pytest.mark.parametrize(
    "create_animation",
    [
        lambda: kv.animate_k(X, y, ks=[1, 3], **MAP_OPTIONS),
        lambda: kv.explain(X, y, row=0, **MAP_OPTIONS).animate(),
    ],
)
def test_page_contains_no_control_character(create_animation, tmp_path):
    (file,) = create_animation().save(tmp_path / "page.html")
    assert not re.search(f"[{CONTROL_CHARACTERS}]", file.read_text(encoding="utf-8"))


def test_a_deck_is_valid_in_both_formats(tmp_path):
    deck = kv.lecture(X, y, slides=["title", "data", "step5", "confusion"], resolution=32, **TITLE_OPTION)
    deck.save(tmp_path / "deck.pptx")
    with zipfile.ZipFile(tmp_path / "deck.pptx") as archive:
        for part in archive.namelist():
            if part.endswith(".xml"):
                ElementTree.fromstring(archive.read(part))
    deck.save(tmp_path / "deck.pdf")
    assert len(PdfReader(tmp_path / "deck.pdf", strict=True).pages) == 4
    assert not re.search(f"[{CONTROL_CHARACTERS}]", deck._repr_html_())
