"""The contents of saved PDF decks."""

from io import BytesIO

import pytest
from fontTools.ttLib import TTFont
from pypdf import PdfReader

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.selection_split import SelectionSplit
from knnviz.neighbors.params import KNNParams
from knnviz.slides.text_fitting import wrap_lines
from tests.slides.helpers import ARABIC_TEXT, RUSSIAN_TEXT, create_pens_deck, create_sepal_deck


def save_and_load(deck, output_directory):
    deck.save(output_directory / "deck.pdf")
    return PdfReader(output_directory / "deck.pdf")


def test_each_step_has_one_page_with_a_vector_figure(tmp_path):
    deck = create_pens_deck(["title", "steps", "sweep"], ks=[1, 2, 3])
    pdf = save_and_load(deck, tmp_path)
    assert [tuple(page.mediabox) for page in pdf.pages] == [(0, 0, 960, 540)] * (1 + 5 + 5)
    assert [item.title for item in pdf.outline] == [slide.title for slide in deck]
    step_pages = pdf.pages[1:6]
    assert all("durability" in page.extract_text() and not page.images for page in step_pages)
    assert ["wins" in page.extract_text() for page in step_pages] == [False] * 4 + [True]


def test_long_sweep_has_five_pages_including_the_best_k(tmp_path):
    data = as_dataset(*kv.datasets.iris(), [0, 1])
    best_k = KScores.from_dataset(
        data, KNNParams(), None, SelectionSplit.from_dataset(data).validation
    ).best_k
    page_texts = [page.extract_text() for page in save_and_load(create_sepal_deck("sweep"), tmp_path).pages]
    assert len(page_texts) == 5
    assert "k = 1: acc" in page_texts[0]
    assert sum(f"k = {best_k}: acc" in text for text in page_texts) == 1


def test_cyrillic_text_appears_in_titles_and_figures(tmp_path):
    deck = create_pens_deck(["curve", "sweep"])
    deck["curve"].title = RUSSIAN_TEXT
    deck.phrases = {"error rate": "ошибка", "accuracy": "точность"}
    curve_text, *sweep_texts = (page.extract_text() for page in save_and_load(deck, tmp_path).pages)
    assert RUSSIAN_TEXT in curve_text
    assert "ошибка" in curve_text
    assert "error rate" not in curve_text
    assert all("точность" in text for text in sweep_texts)
    deck.phrases = {}
    assert "error rate" in save_and_load(deck, tmp_path).pages[0].extract_text()


def test_arabic_is_shaped_in_text_with_dollar_signs(tmp_path):
    deck = create_pens_deck("title", title=f"{ARABIC_TEXT} $1 $2")
    fonts = save_and_load(deck, tmp_path).pages[0]["/Resources"]["/Font"].values()
    files = [font["/DescendantFonts"][0]["/FontDescriptor"]["/FontFile2"].get_data() for font in fonts]
    characters = {code for file in files for code in TTFont(BytesIO(file)).getBestCmap()}
    assert {0xFEA7, 0xFEA0, ord("$")} <= characters  # an initial khah and a medial jeem


@pytest.mark.parametrize("title", ["W" * 100, "A title of very many words " * 5, f"{RUSSIAN_TEXT} " * 5])
def test_long_title_wraps_without_truncation(title, tmp_path):
    deck = create_pens_deck("title")
    deck.add(title=title)
    text = save_and_load(deck, tmp_path).pages[1].extract_text()
    slide_number = "2"
    assert "".join(text.split()) == "".join(title.split()) + slide_number
    assert len(text.splitlines()) > 2


def test_line_length_depends_on_glyph_width():
    assert len(wrap_lines("W" * 200, 400, 20)) > 2 * len(wrap_lines("i" * 200, 400, 20))


def test_unknown_extension_raises(tmp_path):
    with pytest.raises(kv.InputError, match=r"\.pptx, \.pdf"):
        create_pens_deck("title").save(tmp_path / "deck.key")


def test_pages_share_their_embedded_fonts(tmp_path):
    def count_fonts(slide_names):
        create_pens_deck(slide_names).save(tmp_path / "deck.pdf")
        return (tmp_path / "deck.pdf").read_bytes().count(b"/FontFile2")

    assert 0 < count_fonts(["title", "data", "steps", "regions"]) <= count_fonts(["step5"]) + 1
