"""Positions the blocks of a worksheet on pages, as shapes. Lengths are in points from the top left."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from knnviz.exercises.document import (
    Answer,
    Block,
    Diagram,
    Label,
    Paragraph,
    Polyline,
    Table,
    VariantPages,
    Worksheet,
)
from knnviz.exercises.text_layout import (
    CELL_PADDING,
    FONT_SIZE,
    PAGE_MARGIN,
    fit_columns,
    get_text_width,
    measure_width,
    wrap_text,
)
from knnviz.i18n.direction import RIGHT_TO_LEFT_MARK, has_rtl_characters

type Shape = Polyline | Label

LINE_HEIGHT_EMS = 1.36
BLOCK_GAP, SECTION_GAP = 6, 12
RULED_LINE_HEIGHT = 21
FILLED_ROW_HEIGHT = 16
BLANK_ROW_HEIGHTS = (21, 19, 17, 15)


@dataclass
class _Box:
    """Shapes that stay on one page, appended from top to bottom. `x` runs in the reading direction."""

    width: float
    is_rtl: bool
    blank_row_height: float = 0
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)

    def add_label(self, text: str, x: float, y: float, alignment: float, size: float, is_bold: bool) -> None:
        if self.is_rtl:
            x, alignment = self.width - x, 1 - alignment
            # Each line is shaped separately, so it needs a mark with the direction of its paragraph.
            if has_rtl_characters(text):
                text = RIGHT_TO_LEFT_MARK + text.removeprefix(RIGHT_TO_LEFT_MARK)
        self.shapes.append(Label(text, (x, y), alignment, size, is_bold))

    def add_line(
        self, x: tuple[float, float], y: tuple[float, float], line_width: float, gray: float
    ) -> None:
        x = (self.width - x[0], self.width - x[1]) if self.is_rtl else x
        self.shapes.append(Polyline(list(zip(x, y, strict=True)), line_width, gray))

    def add_text(
        self, text: str, size: float, *, is_bold: bool = False, x: float = 0, end: float = 0
    ) -> None:
        """Append wrapped text between the indents `x` and `end`."""
        direction_mark = RIGHT_TO_LEFT_MARK * (self.is_rtl and has_rtl_characters(text))
        for line in wrap_text(text, self.width - x - end, size, is_bold):
            self.add_label(direction_mark + line, x, self.height + size, 0, size, is_bold)
            self.height += LINE_HEIGHT_EMS * size

    def add_block(self, block: Block) -> None:
        top = self.height
        match block:
            case Paragraph(text):
                self.add_text(text, FONT_SIZE)
            case Answer([], line_count):
                for _ in range(line_count):
                    self.height += RULED_LINE_HEIGHT
                    self.add_line((0, self.width), (self.height, self.height), 0.4, 0.5)
            case Answer(paragraphs):
                for text in paragraphs:
                    self.add_text(text, FONT_SIZE, x=10)
                self.add_line((1, 1), (top, self.height), 2, 0.5)
            case Table():
                self._add_table(block)
            case Diagram((width, height)):
                self.shapes += _translate_shapes(block.shapes, (self.width - width) / 2, top)
                self.height += height
        self.height += BLOCK_GAP

    def _add_table(self, table: Table) -> None:
        widths, size = fit_columns(table, self.width)
        edges, row_edges, line_height = [0, *accumulate(widths)], [self.height], LINE_HEIGHT_EMS * size
        first_shape_index = len(self.shapes)
        for row_index, row in enumerate(table.rows):
            is_header = row_index == 0
            cells = [
                wrap_text(cell, width - 2 * CELL_PADDING, size, is_header) if is_header else [cell]
                for cell, width in zip(row, widths, strict=True)
            ]
            height = FILLED_ROW_HEIGHT if all(row) else self.blank_row_height
            height += line_height * (max(map(len, cells)) - 1)
            for lines, left, width in zip(cells, edges, widths, strict=False):
                baseline = self.height + (height - line_height * (len(lines) - 1)) / 2 + 0.35 * size
                for index, line in enumerate(filter(None, lines)):
                    self.add_label(
                        line, left + width / 2, baseline + index * line_height, 0.5, size, is_header
                    )
            self.height += height
            row_edges.append(self.height)
        top, header_bottom = row_edges[:2]
        header = [(0, top), (self.width, top), (self.width, header_bottom), (0, header_bottom)]
        self.shapes.insert(first_shape_index, Polyline(header, 0.1, 0.92, 0.92))
        for y in row_edges:
            self.add_line((0, self.width), (y, y), 0.5, 0.35)
        for x in edges:
            self.add_line((x, x), (top, self.height), 0.5, 0.35)


def layout_pages(worksheet: Worksheet, variant: VariantPages) -> list[list[Shape]]:
    """Return the shapes of each page of `variant`: an even number of pages, for duplex printing.

    Rows to fill in are as tall as two pages allow. No problem is split between pages.
    """
    for blank_row_height in BLANK_ROW_HEIGHTS:
        if len(pages := list(_paginate_sections(worksheet, variant, blank_row_height))) <= 2:
            break
    else:
        pages = list(_paginate_sections(worksheet, variant, BLANK_ROW_HEIGHTS[0]))
    return pages + [[]] * (len(pages) % 2)


def _paginate_sections(
    worksheet: Worksheet, variant: VariantPages, blank_row_height: float
) -> Iterator[list[Shape]]:
    page = _create_header(worksheet, variant)
    for index, section in enumerate(variant.sections):
        box = _Box(page.width, page.is_rtl, blank_row_height, SECTION_GAP)
        box.add_text(section.heading, 11.5, is_bold=True)
        box.height += 2
        for block in section.blocks:
            box.add_block(block)
        if index and page.height + box.height - BLOCK_GAP > worksheet.page_size[1] - 2 * PAGE_MARGIN:
            yield _translate_shapes(page.shapes, PAGE_MARGIN, PAGE_MARGIN)
            page = _create_header(worksheet, variant)
        page.shapes += _translate_shapes(box.shapes, 0, page.height)
        page.height += box.height
    yield _translate_shapes(page.shapes, PAGE_MARGIN, PAGE_MARGIN)


def _create_header(worksheet: Worksheet, variant: VariantPages) -> _Box:
    """Return the title, the variant number and the name line. Every page has them, as pages get separated."""
    box = _Box(get_text_width(worksheet.page_size), worksheet.language.is_rtl)
    box.add_label(variant.label, box.width, 14, 1, 12, True)
    box.add_text(worksheet.title, 14, is_bold=True, end=measure_width(variant.label, 12, True) + 20)
    box.height += 2
    box.add_line((0, box.width), (box.height, box.height), 1.2, 0)
    if worksheet.name_label:
        box.height += 25
        box.add_label(worksheet.name_label, 0, box.height, 0, FONT_SIZE, False)
        start = measure_width(worksheet.name_label, FONT_SIZE) + 8
        box.add_line((start, 0.7 * box.width), (box.height + 2, box.height + 2), 0.5, 0)
        box.height += 2
    return box


def _translate_shapes(shapes: list[Shape], dx: float, dy: float) -> list[Shape]:
    return [
        shape._replace(position=(shape.position[0] + dx, shape.position[1] + dy))
        if isinstance(shape, Label)
        else shape._replace(vertices=[(x + dx, y + dy) for x, y in shape.vertices])
        for shape in shapes
    ]
