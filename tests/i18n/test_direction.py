from io import BytesIO
from itertools import pairwise

import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path
from pypdf import PdfReader

import knnviz as kv
from knnviz.formatting import format_coordinates, join_items, join_parts
from knnviz.i18n import translate, use_language
from knnviz.i18n.direction import is_rtl_paragraph, strip_direction_marks
from knnviz.plotting.text import set_literal_text, wrap_text


def get_visual_order(line, characters):
    """Return `characters` from left to right, as matplotlib positions their glyphs."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    glyphs = sorted(text_to_path.get_glyphs_with_font(font, line)[0], key=lambda glyph: glyph[1])
    by_index = {f"{font.get_char_index(ord(character)):x}": character for character in characters}
    return "".join(by_index.get(name.rpartition("-")[2], "") for name, *_ in glyphs)


def test_arabic_sentence_that_starts_with_a_formula_runs_right_to_left():
    k = 7
    with use_language("ar"):
        title = join_parts([translate(t"k = {k}"), translate("distance weights"), "Q"])
        assert get_visual_order(translate(t"Choose k = {k}"), "k=7") == "k=7"
    assert get_visual_order(title, "k=7Q") == "Qk=7"


def test_arabic_names_do_not_reorder_an_english_sentence():
    explanation = kv.explain([[0], [1], [2]], ["ء", "د", "ء"], [0], k=3)
    assert get_visual_order(explanation.steps[-1].sentence, "21ءد") == "2ء1دء"
    assert "\u2068" not in explanation.to_latex()


@pytest.mark.parametrize("width", [12, 20, 35])
@pytest.mark.parametrize("line_count", [2, 20])
def test_wrapped_lines_keep_their_direction_and_close_their_isolates(width, line_count):
    name, agreement = "long Latin name of 3 words", "النموذج 1"
    with use_language("ar"):
        percent = "95%"
        text = translate(t"{agreement}, and at {percent} of those predicted as class {name}")
    wrapped = wrap_text(text, width, line_count)
    assert strip_direction_marks(wrapped) == strip_direction_marks(
        wrap_text(strip_direction_marks(text), width, line_count)
    )
    for line in wrapped.split("\n"):
        assert is_rtl_paragraph(line)
        assert sum(map(line.count, "\u2066\u2067\u2068")) == line.count("\u2069")


def test_pdf_does_not_repeat_kerning_after_a_direction_mark():
    def count_repeated_kerns(set_text):
        figure, buffer = Figure(), BytesIO()
        set_text(figure.text(0, 0.5, ""), "\u200f\u2068k = 5\u2069، مسافة \u2068setosa\u2069")
        figure.savefig(buffer, format="pdf")
        operations = PdfReader(buffer).pages[0].get_contents().operations
        pairs = pairwise(operations)
        return sum(a[1] == b"Td" and b[1] == b"TJ" and isinstance(b[0][0][0], float | int) for a, b in pairs)

    assert count_repeated_kerns(lambda text, content: text.set_text(content)) > 0, "matplotlib has fixed it"
    assert count_repeated_kerns(set_literal_text) == 0


@pytest.mark.parametrize(
    ("language", "items", "expected_list", "expected_point"),
    [
        ("en", ["1.5", "2", "3"], "1.5, 2 and 3", "(1.5, 2, 3)"),
        ("ru", ["1,5", "2", "3"], "1,5; 2 и 3", "(1,5; 2; 3)"),
        ("ru", ["1", "2", "3"], "1, 2 и 3", "(1; 2; 3)"),
        ("ar", ["1.5", "2", "3"], "1.5، 2 و3", "(1.5, 2, 3)"),
    ],
)
def test_lists_follow_the_locale(language, items, expected_list, expected_point):
    with use_language(language):
        assert strip_direction_marks(join_items(items)) == expected_list
        assert format_coordinates(items) == expected_point


@pytest.mark.parametrize("language", ["ru", "ar"])
def test_text_table_is_sized_after_translation(language):
    text = strip_direction_marks(str(kv.explain(*kv.datasets.pens(), [3, 7], k=3, language=language)))
    header, rule, *rows = text.split("\n\n")[1].split("\n")[-7:]
    gaps = [index for index, character in enumerate(rule) if character == " "]
    assert all(row.ljust(len(rule))[index] == " " for row in (header, *rows) for index in gaps)


def test_arabic_markup_declares_its_direction():
    explanation = kv.explain(*kv.datasets.pens(), [3, 7], k=3, language="ar")
    assert 'dir="rtl"' in explanation.to_markdown()
    assert 'dir="rtl"' in explanation._repr_html_()
    assert explanation.to_latex() == strip_direction_marks(explanation.to_latex())


@pytest.mark.parametrize("legend_kws", [{"ncols": 2}, {"loc": "outside lower center"}])
def test_arabic_legend_starts_at_the_right(legend_kws):
    plot = kv.plot_regions(*kv.datasets.pens(), k=1, legend_kws=legend_kws, language="ar")
    plot.figure.canvas.draw()
    first, second = plot.artists["legend"].get_texts()
    assert (first.get_text(), second.get_text()) == ("رديء", "جيد")
    assert first.get_window_extent().x0 > second.get_window_extent().x1
