"""The private python-pptx API that `pptx_adapter` uses. After a failure here, update that module."""

import zipfile
from io import BytesIO

import pptx
import pytest
from PIL import Image

from knnviz.slides.writers import pptx_adapter
from knnviz.slides.writers.pptx_template import SLIDE_NUMBER_TYPES, find_placeholder

API_CHANGED = f"python-pptx {pptx.__version__} changed a private API; update slides/writers/pptx_adapter.py"


@pytest.fixture
def presentation():
    return pptx.Presentation()


@pytest.fixture
def pptx_slide(presentation):
    return presentation.slides.add_slide(presentation.slide_layouts[1])


def save_to_archive(presentation):
    buffer = BytesIO()
    presentation.save(buffer)
    return zipfile.ZipFile(buffer)


def test_private_attributes_exist(presentation, pptx_slide):
    title = pptx_slide.shapes.title
    for instance, attribute in (
        (presentation.part, "_content_type"),
        (presentation.part.package, "_rels"),
        (presentation.part.package, "drop_rel"),
        (title.text_frame.paragraphs[0], "_p"),
        (title.text_frame.paragraphs[0].add_run(), "_r"),
        (title.element, "get_or_add_txBody"),
        (pptx_slide.shapes, "clone_placeholder"),
        (pptx_slide.shapes.element, "add_placeholder"),
    ):
        assert hasattr(instance, attribute), f"{API_CHANGED}: {type(instance).__name__}.{attribute}"


def test_load_presentation_converts_the_potx_content_type(presentation):
    potx = BytesIO()
    with save_to_archive(presentation) as source, zipfile.ZipFile(potx, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))
    with save_to_archive(pptx_adapter.load_presentation(potx.getvalue())) as archive:
        assert b"presentation.main" in archive.read("[Content_Types].xml"), API_CHANGED


def test_remove_thumbnail_drops_the_image(presentation):
    def has_thumbnail():
        with save_to_archive(presentation) as archive:
            return any("thumbnail" in name for name in archive.namelist())

    assert has_thumbnail(), API_CHANGED
    pptx_adapter.remove_thumbnail(presentation)
    assert not has_thumbnail(), API_CHANGED


def test_paragraph_properties_accept_a_new_element(pptx_slide):
    title = pptx_slide.shapes.title
    properties = pptx_adapter.get_paragraph_properties(title.text_frame.paragraphs[0])
    properties.append(pptx_adapter.create_element("a:buNone"))
    assert title.element.xpath(".//a:p/a:pPr/a:buNone"), API_CHANGED


def test_set_alt_text_sets_the_description(pptx_slide):
    png = BytesIO()
    Image.new("RGB", (1, 1)).save(png, "png")
    image_shape = pptx_slide.shapes.add_picture(png, 0, 0)
    pptx_adapter.set_alt_text(image_shape, "A pixel")
    assert image_shape.element.xpath(".//p:cNvPr/@descr") == ["A pixel"], API_CHANGED


def test_copy_placeholder_keeps_the_slide_number_field(pptx_slide):
    pptx_adapter.copy_placeholder(pptx_slide, find_placeholder(pptx_slide.slide_layout, SLIDE_NUMBER_TYPES))
    placeholder = find_placeholder(pptx_slide, SLIDE_NUMBER_TYPES)
    assert placeholder.element.xpath(".//a:fld/@type") == ["slidenum"], API_CHANGED


def test_add_notes_placeholder_creates_the_text_frame(pptx_slide):
    notes_slide = pptx_slide.notes_slide
    element = notes_slide.notes_placeholder.element
    element.getparent().remove(element)
    assert notes_slide.notes_text_frame is None
    pptx_adapter.add_notes_placeholder(notes_slide)
    assert notes_slide.notes_text_frame is not None, API_CHANGED
