"""The contents of saved PowerPoint decks."""

import time
import zipfile
from io import BytesIO
from itertools import combinations

import pptx
import pytest
from PIL import Image
from pptx.enum.shapes import MSO_SHAPE_TYPE
from pptx.util import Inches, Pt

import knnviz as kv
from tests.slides.helpers import ARABIC_TEXT, RTL_LANGUAGE, RUSSIAN_TEXT, create_pens_deck


@pytest.fixture
def template_path(tmp_path):
    """A 4:3 template with one slide and a localized layout name."""
    presentation = pptx.Presentation()
    presentation.slide_layouts[1].name = "Заголовок и объект"
    presentation.slides.add_slide(presentation.slide_layouts[2]).shapes.title.text = "Our faculty"
    presentation.save(tmp_path / "faculty.pptx")
    return tmp_path / "faculty.pptx"


def save_and_load(deck, output_directory):
    deck.save(output_directory / "deck.pptx")
    return pptx.Presentation(output_directory / "deck.pptx")


def get_image_shapes(pptx_slide):
    return [shape for shape in pptx_slide.shapes if shape.shape_type == MSO_SHAPE_TYPE.PICTURE]


def get_content_shapes(pptx_slide):
    return [shape for shape in pptx_slide.shapes if "Number" not in shape.name]


def get_alt_texts(pptx_slide):
    return pptx_slide.element.xpath(".//p:pic/p:nvPicPr/p:cNvPr/@descr")


def assert_valid_layout(presentation, pptx_slides):
    """Assert that shapes are inside the slide and do not overlap, and that no placeholder is empty."""
    for pptx_slide in pptx_slides:
        bounds = [
            (shape.left, shape.top, shape.left + shape.width, shape.top + shape.height)
            for shape in get_content_shapes(pptx_slide)
        ]
        for left, top, right, bottom in bounds:
            assert 0 <= left < right <= presentation.slide_width
            assert 0 <= top < bottom <= presentation.slide_height
        for pair in combinations(bounds, 2):
            lefts, tops, rights, bottoms = zip(*pair, strict=True)
            assert min(rights) <= max(lefts) or min(bottoms) <= max(tops)
        assert all(shape.text for shape in pptx_slide.placeholders)


def test_default_deck_round_trips(tmp_path):
    deck = create_pens_deck("title,data,steps,sweep,distance,scaling")
    presentation = save_and_load(deck, tmp_path)
    assert presentation.slide_width * 9 == presentation.slide_height * 16
    assert presentation.core_properties.last_modified_by == ""
    assert_valid_layout(presentation, presentation.slides)
    for slide, pptx_slide in zip(deck, presentation.slides, strict=True):
        assert pptx_slide.shapes.title.text == slide.title
        assert pptx_slide.notes_slide.notes_text_frame.text == slide.notes
        assert get_alt_texts(pptx_slide) == list(filter(None, [slide.alt, slide.formula]))
    [sweep_shape] = get_image_shapes(presentation.slides[deck.names.index("sweep")])
    assert sweep_shape.image.content_type == "image/gif"
    assert Image.open(BytesIO(sweep_shape.image.blob)).n_frames > 2
    step_slides = list(presentation.slides)[2:7]
    assert len({get_image_shapes(pptx_slide)[0].image.sha1 for pptx_slide in step_slides}) == 5


def test_plots_axes_results_and_animations_can_be_added(tmp_path):
    deck, data = create_pens_deck("title"), kv.datasets.pens()
    plot = kv.plot_points(*data)
    for figure in (plot, plot.ax, kv.score_k(*data), kv.animate_k(*data, [1, 3], resolution=8)):
        deck.add(figure, title="Added")
    added_slides = list(save_and_load(deck, tmp_path).slides)[1:]
    extensions = [get_image_shapes(pptx_slide)[0].image.ext for pptx_slide in added_slides]
    assert extensions == ["png", "png", "png", "gif"]


def test_only_arabic_paragraphs_are_right_to_left(tmp_path):
    deck = create_pens_deck("title")
    deck.add(title=f"k = 5 {ARABIC_TEXT}", text=f"{RUSSIAN_TEXT}\n{ARABIC_TEXT}\nThe winner is قط.")
    title_and_body = list(save_and_load(deck, tmp_path).slides[1].placeholders)[:2]
    properties = [element for shape in title_and_body for element in shape.element.xpath(".//a:p/a:pPr")]
    directions = [(element.get("rtl"), element.get("algn")) for element in properties]
    assert directions == [("1", "r"), (None, None)] * 2


@pytest.mark.parametrize(("language", "deck_tag"), [("en", "en-GB"), (RTL_LANGUAGE, "ar-SA")])
def test_runs_have_the_language_of_their_script(language, deck_tag, tmp_path):
    deck = create_pens_deck("title", language=language)
    deck.add(title=f"Method: {RUSSIAN_TEXT}, {ARABIC_TEXT}!", text="1 + 2", notes=RUSSIAN_TEXT)
    presentation = save_and_load(deck, tmp_path)
    cover, added = presentation.slides
    assert added.element.xpath(".//a:r/a:rPr/@lang") == ["en-GB", "ru-RU", "ar-SA", deck_tag]
    assert added.notes_slide.element.xpath(".//a:r/a:rPr/@lang") == ["ru-RU"]
    assert deck_tag in cover.element.xpath(".//a:r/a:rPr/@lang")
    assert cover.element.xpath(".//a:p/a:pPr/@rtl") == ["1", "1"] * (deck_tag == "ar-SA")
    assert presentation.core_properties.language == deck_tag


def test_metadata_describes_the_deck_and_lists_the_notes_master(tmp_path):
    deck = create_pens_deck("title", title="Pens")
    deck.add(title="Without notes")
    presentation = save_and_load(deck, tmp_path)
    properties = presentation.core_properties
    assert (properties.title, properties.author, properties.revision) == ("Pens", "", 1)
    assert abs(properties.created.timestamp() - time.time()) < 86_400
    tags = [element.tag.rpartition("}")[2] for element in presentation.element]
    assert tags[:3] == ["sldMasterIdLst", "notesMasterIdLst", "sldIdLst"]
    [relationship_id] = presentation.element.xpath(".//p:notesMasterId/@r:id")
    assert presentation.part.related_part(relationship_id) is presentation.notes_master.part
    with zipfile.ZipFile(tmp_path / "deck.pptx") as archive:
        assert archive.namelist().count("docProps/app.xml") == 1
        assert b"<Slides>2</Slides><Notes>1</Notes>" in archive.read("docProps/app.xml")


def test_markup_is_escaped_and_control_characters_become_spaces(tmp_path):
    deck = create_pens_deck("data")
    slide, markup = deck["data"], '</a:t><b x="&amp;">$1$'
    slide.title = slide.text = slide.notes = slide.alt = slide.footnote = f"{markup}\0\x1b\ud800\uffffend"
    [pptx_slide] = save_and_load(deck, tmp_path).slides
    texts = [shape.text for shape in get_content_shapes(pptx_slide) if shape.has_text_frame]
    texts += [pptx_slide.notes_slide.notes_text_frame.text, *get_alt_texts(pptx_slide)]
    assert texts == [f"{markup}    end"] * 5


def test_long_title_shrinks_and_oversized_text_raises(tmp_path):
    deck = create_pens_deck("data")
    deck["data"].title = "A long title " * 9
    title_shape = save_and_load(deck, tmp_path).slides[0].shapes.title
    assert Pt(18) <= title_shape.text_frame.paragraphs[0].runs[0].font.size < Pt(28)
    original_bytes = (tmp_path / "deck.pptx").read_bytes()
    deck["data"].text = "word " * 5000
    with pytest.raises(kv.InputError, match="too long to be read"):
        deck.save(tmp_path / "deck.pptx")
    assert (tmp_path / "deck.pptx").read_bytes() == original_bytes


def test_template_size_layouts_slides_and_file_are_preserved(template_path, tmp_path):
    original_bytes = template_path.read_bytes()
    deck = create_pens_deck(["title", "data", "metrics"], template=template_path)
    save_and_load(deck, tmp_path)
    presentation = save_and_load(deck, tmp_path)  # a second save must not duplicate the slides
    template_slide, *lecture_slides = presentation.slides
    assert template_slide.shapes.title.text == "Our faculty"
    assert presentation.slide_width == Inches(10)
    layout_names = [pptx_slide.slide_layout.name for pptx_slide in lecture_slides]
    assert layout_names == ["Title Slide", *["Заголовок и объект"] * 2]
    assert_valid_layout(presentation, lecture_slides)
    with pytest.raises(kv.InputError, match="it is the template"):
        deck.save(template_path)
    assert template_path.read_bytes() == original_bytes


def test_potx_template_is_saved_as_a_presentation(template_path, tmp_path):
    potx_path = tmp_path / "template.potx"
    with zipfile.ZipFile(template_path) as source, zipfile.ZipFile(potx_path, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))
    assert len(save_and_load(create_pens_deck("title", template=potx_path), tmp_path).slides) == 2


def test_template_without_body_or_notes_placeholders_is_supported(tmp_path):
    template = pptx.Presentation()
    for pptx_layout in list(template.slide_layouts):
        if pptx_layout.name != "Title Only":
            template.slide_layouts.remove(pptx_layout)
    for shape in list(template.notes_master.shapes):
        shape.element.getparent().remove(shape.element)
    template.save(tmp_path / "template.pptx")
    deck = create_pens_deck(["title", "data"], template=tmp_path / "template.pptx")
    presentation = save_and_load(deck, tmp_path)
    assert_valid_layout(presentation, presentation.slides)
    for slide, pptx_slide in zip(deck, presentation.slides, strict=True):
        assert slide.text in [shape.text for shape in pptx_slide.shapes if shape.has_text_frame]
        assert pptx_slide.notes_slide.notes_text_frame.text == slide.notes


def test_invalid_template_file_raises(tmp_path):
    (tmp_path / "template.pptx").write_text("a,b\n")
    with pytest.raises(kv.InputError, match=r"not a \.pptx or \.potx"):
        create_pens_deck(template=tmp_path / "template.pptx")
