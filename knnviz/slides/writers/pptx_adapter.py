"""All uses of python-pptx's private attributes and undocumented XML classes.

tests/slides/test_pptx_adapter.py checks each function against the installed release. Other modules use only
the documented API, and lxml operations on an object's `element`.
"""

from copy import deepcopy
from io import BytesIO
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.package import Package


def load_presentation(file_content: bytes) -> Any:
    """Load a .pptx or .potx file as a presentation. `pptx.Presentation` rejects a .potx file."""
    part: Any = Package.open(BytesIO(file_content)).main_document_part
    # The two formats differ only in this content type, which has no public setter.
    part._content_type = CONTENT_TYPE.PML_PRESENTATION_MAIN
    return part.presentation


def remove_thumbnail(presentation: Any) -> None:
    """Remove the preview image that file managers display."""
    _drop_relationships(presentation.part.package, RELATIONSHIP_TYPE.THUMBNAIL)


def create_element(tag: str) -> Any:
    """Create an XML element from a tag with a namespace prefix, such as "a:buNone"."""
    return OxmlElement(tag)


def get_paragraph_properties(paragraph: Any) -> Any:
    """Return the `a:pPr` element of `paragraph`, which is created if necessary."""
    return paragraph._p.get_or_add_pPr()


def set_alt_text(image_shape: Any, alt_text: str) -> None:
    image_shape.element.nvPicPr.cNvPr.set("descr", alt_text)


def copy_placeholder(pptx_slide: Any, layout_placeholder: Any) -> None:
    """Copy a layout's placeholder to `pptx_slide`, with its text and fields."""
    pptx_slide.shapes.clone_placeholder(layout_placeholder)
    element = pptx_slide.shapes[-1].element
    element.replace(element.get_or_add_txBody(), deepcopy(layout_placeholder.element.get_or_add_txBody()))


def add_notes_placeholder(notes_slide: Any) -> None:
    """Add the placeholder that `notes_slide.notes_text_frame` requires."""
    shape_id = 1 + max((shape.shape_id for shape in notes_slide.shapes), default=1)
    notes_slide.shapes.element.add_placeholder(shape_id, "Notes", PP_PLACEHOLDER.BODY, "horz", "full", 1)


def set_run_language(run: Any, language_code: str) -> None:
    """Set any BCP 47 tag. `Font.language_id` takes only the members of an enumeration."""
    run._r.get_or_add_rPr().set("lang", language_code)


def replace_app_properties(presentation: Any, xml: bytes) -> None:
    """Replace docProps/app.xml, which python-pptx copies from the template unchanged."""
    package = presentation.part.package
    _drop_relationships(package, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES)
    part = Part(PackURI("/docProps/app.xml"), CONTENT_TYPE.OFC_EXTENDED_PROPERTIES, package, xml)
    package.relate_to(part, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES)


def register_notes_master(presentation: Any) -> None:
    """List the notes master in presentation.xml, which python-pptx omits when it creates one."""
    if presentation.element.find("{*}notesMasterIdLst") is None:
        part, id_list = presentation.part, create_element("p:notesMasterIdLst")
        id_list.append(create_element("p:notesMasterId"))
        id_list[0].set(qn("r:id"), part.relate_to(part.notes_master_part, RELATIONSHIP_TYPE.NOTES_MASTER))
        presentation.element.find("{*}sldMasterIdLst").addnext(id_list)


def _drop_relationships(package: Any, relationship_type: str) -> None:
    for relationship_id, relationship in list(package._rels.items()):
        if relationship.reltype == relationship_type:
            package.drop_rel(relationship_id)
