"""The presentation to which a deck's slides are added: a custom template, or the default 16:9 one."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import pptx
from pptx.dml.color import RGBColor
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR
from pptx.util import Pt

from knnviz import limits
from knnviz.atomic_write import PathLike
from knnviz.errors import InputError
from knnviz.formatting import format_value
from knnviz.plotting.theme import DARK_BACKGROUND
from knnviz.slides import layout
from knnviz.slides.layout import SLIDE_HEIGHT, SLIDE_WIDTH, Box
from knnviz.slides.writers import pptx_adapter

type PlaceholderTypes = tuple[PP_PLACEHOLDER, ...]

TITLE_TYPES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
BODY_TYPES = (PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.SUBTITLE)
SLIDE_NUMBER_TYPES = (PP_PLACEHOLDER.SLIDE_NUMBER,)
FOOTER_TYPES = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, *SLIDE_NUMBER_TYPES)
MIN_BODY_AREA_FRACTION = 0.35
"""A body placeholder that covers less of the slide is too small for a figure."""


@dataclass(frozen=True)
class PptxTemplate:
    """A python-pptx presentation, with the layouts selected for the title slide and for other slides."""

    presentation: Any
    cover_layout: Any
    content_layout: Any
    is_default: bool

    @classmethod
    def from_path(cls, path: PathLike | None, *, dark: bool = False) -> Self:
        """Load the template at `path`, or create the default one if it is None. `dark` affects only that."""
        presentation = _create_default_presentation(dark) if path is None else _load_presentation(path)
        layouts = [
            pptx_layout
            for master in presentation.slide_masters
            for pptx_layout in master.slide_layouts
            if (title := find_placeholder(pptx_layout, TITLE_TYPES)) is not None and title.width
        ]
        if not layouts:
            raise InputError(
                f"the template {str(path)!r} needs a layout with a title placeholder; it has none",
                parameter="template",
            )
        content_layout = min(layouts, key=_rank_content_layout)
        cover_layout = next(filter(_is_cover_layout, layouts), content_layout)
        return cls(presentation, cover_layout, content_layout, is_default=path is None)

    @property
    def emu_per_point(self) -> float:
        """The length of one point of `slides.layout`, in PowerPoint's English Metric Units."""
        return self.presentation.slide_height / SLIDE_HEIGHT

    def get_shape_box(self, shape: Any) -> Box:
        lengths = (shape.left, shape.top, shape.width, shape.height)
        return Box(*(length / self.emu_per_point for length in lengths))

    @property
    def body_box(self) -> Box:
        """The content layout's body placeholder or, if that is too small, the area beyond the title."""
        slide_width = self.presentation.slide_width / self.emu_per_point
        min_area = MIN_BODY_AREA_FRACTION * slide_width * SLIDE_HEIGHT * self.emu_per_point**2
        body = find_placeholder(self.content_layout, BODY_TYPES)
        if body is not None and body.width and body.width * body.height > min_area:
            return self.get_shape_box(body)
        title_box = self.get_shape_box(find_placeholder(self.content_layout, TITLE_TYPES))
        height_above = title_box.top - 20
        height_below = SLIDE_HEIGHT - 40 - title_box.top - title_box.height
        top = 20 if height_above > height_below else title_box.top + title_box.height
        return Box(36, top, slide_width - 72, max(height_above, height_below, 100))


def find_placeholder(parent: Any, types: PlaceholderTypes) -> Any:
    """Return the first placeholder with one of `types` on a slide, layout or master, or None."""
    return next((shape for shape in parent.placeholders if shape.placeholder_format.type in types), None)


def set_shape_box(shape: Any, box: Box, emu_per_point: float) -> None:
    shape.left, shape.top, shape.width, shape.height = (round(length * emu_per_point) for length in box)


def _is_cover_layout(pptx_layout: Any) -> bool:
    has_centered_title = find_placeholder(pptx_layout, (PP_PLACEHOLDER.CENTER_TITLE,)) is not None
    return has_centered_title or pptx_layout.element.get("type") == "title"


def _rank_content_layout(pptx_layout: Any) -> tuple[bool, bool, int]:
    """Return a sort key that is lowest for a layout with a title and one generic content placeholder.

    Layout names are localized, so they cannot identify it.
    """
    types = [shape.placeholder_format.type for shape in pptx_layout.placeholders]
    content_types = [shape_type for shape_type in types if shape_type not in TITLE_TYPES + FOOTER_TYPES]
    return _is_cover_layout(pptx_layout), content_types != [PP_PLACEHOLDER.OBJECT], len(content_types)


def _load_presentation(path: PathLike) -> Any:
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"template must be the path of a .pptx or .potx file; got {format_value(path)}",
            parameter="template",
        )
    file_path = Path(path).expanduser()
    if not file_path.is_file():
        raise InputError(
            f"there is no template {str(path)!r}; give the path of a .pptx or .potx file",
            parameter="template",
        )
    limits.FILE_BYTES.check_count(file_path.stat().st_size)
    try:
        return pptx_adapter.load_presentation(file_path.read_bytes())
    except (AttributeError, BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise InputError(
            f"the template {str(path)!r} is not a .pptx or .potx file, or is damaged", parameter="template"
        ) from error


def _create_default_presentation(dark: bool) -> Any:
    """Return python-pptx's built-in template, widened to 16:9, with the same layout as the PDF."""
    presentation: Any = pptx.Presentation()
    _widen_slides(presentation)
    master = presentation.slide_master
    cover_layout = master.slide_layouts[0]
    for parent, types, box in (
        (master, TITLE_TYPES, layout.TITLE_BOX),
        (master, BODY_TYPES, layout.BODY_BOX),
        (master, SLIDE_NUMBER_TYPES, layout.SLIDE_NUMBER_BOX.mirror_within(layout.SLIDE_BOX)),
        (cover_layout, TITLE_TYPES, layout.COVER_TITLE_BOX),
        (cover_layout, BODY_TYPES, layout.SUBTITLE_BOX),
    ):
        set_shape_box(find_placeholder(parent, types), box, Pt(1))
    _set_heading_styles(master, cover_layout)
    [title_color] = master.element.xpath(".//p:titleStyle//a:solidFill/*")
    color = pptx_adapter.create_element("a:srgbClr")
    color.set("val", (layout.LIGHT_TITLE_COLOR if dark else layout.DARK_TITLE_COLOR).removeprefix("#"))
    title_color.getparent().replace(title_color, color)
    if dark:
        _apply_dark_theme(master)
    presentation.core_properties.author = presentation.core_properties.comments = ""
    pptx_adapter.remove_thumbnail(presentation)  # it depicts an unrelated slide
    return presentation


def _widen_slides(presentation: Any) -> None:
    """Set the slide width to `SLIDE_WIDTH`, and scale the shapes of the master and its layouts to match."""
    master, scale = presentation.slide_master, Pt(SLIDE_WIDTH) / presentation.slide_width
    presentation.slide_width = Pt(SLIDE_WIDTH)
    del presentation.element.find("{*}sldSz").attrib["type"]
    for parent in (master, *master.slide_layouts):
        for tag, attribute in (("a:off", "x"), ("a:ext", "cx")):
            for element in parent.element.xpath(f".//a:xfrm/{tag}"):
                element.set(attribute, str(round(int(element.get(attribute)) * scale)))


def _set_heading_styles(master: Any, cover_layout: Any) -> None:
    """Left-align the titles and the subtitle, and set their fonts and margins."""
    title, subtitle = find_placeholder(cover_layout, TITLE_TYPES), find_placeholder(cover_layout, BODY_TYPES)
    for list_style, font_size, bold in (
        (master.element.xpath(".//p:titleStyle")[0], layout.TITLE_FONT_SIZE, True),
        (title.element.xpath(".//a:lstStyle")[0], layout.COVER_TITLE_FONT_SIZE, True),
        (subtitle.element.xpath(".//a:lstStyle")[0], layout.SUBTITLE_FONT_SIZE, False),
    ):
        if (properties := list_style.find("{*}lvl1pPr")) is None:
            properties = pptx_adapter.create_element("a:lvl1pPr")
            list_style.append(properties)
            properties.append(pptx_adapter.create_element("a:defRPr"))
        properties.set("algn", "l")
        properties.find("{*}defRPr").attrib.update({"sz": str(100 * font_size), "b": str(int(bold))})
    shapes = [find_placeholder(master, types) for types in (TITLE_TYPES, SLIDE_NUMBER_TYPES)]
    for frame in (shape.text_frame for shape in (*shapes, subtitle)):
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    for tint in subtitle.element.xpath(".//a:tint"):  # gray text has too little contrast when projected
        tint.getparent().remove(tint)


def _apply_dark_theme(master: Any) -> None:
    color_map = master.element.find("{*}clrMap")
    color_map.attrib.update({"bg1": "dk1", "tx1": "lt1", "bg2": "dk2", "tx2": "lt2"})
    master.background.fill.solid()
    master.background.fill.fore_color.rgb = RGBColor.from_string(DARK_BACKGROUND.removeprefix("#"))
