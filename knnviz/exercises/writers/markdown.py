"""Writes a worksheet as one self-contained file of GitHub Flavored Markdown."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from knnviz.exercises.document import Answer, Block, Diagram, Paragraph, Table, Worksheet
from knnviz.exercises.rendering import RC_OVERRIDES, create_figure
from knnviz.explanation.markup import escape_markdown, format_markdown_table
from knnviz.i18n.direction import LEFT_TO_RIGHT_ISOLATE, POP_ISOLATE, has_rtl_characters
from knnviz.plotting.rc import lock_rc

PAGE_BREAK = '<div style="break-before: page"></div>'
DIAGRAM_DPI = 120


def write_markdown(worksheet: Worksheet, path: Path) -> None:
    parts, is_rtl = [], worksheet.language.is_rtl
    diagrams: list[Diagram] = []
    for variant in worksheet.variants:
        parts += [
            PAGE_BREAK,
            f"# {escape_markdown(worksheet.title)}",
            f"**{escape_markdown(variant.label)}**",
        ]
        if worksheet.name_label:
            parts.append(f"{escape_markdown(worksheet.name_label)} {_format_blank(40)}")
        for section in variant.sections:
            parts.append(f"## {escape_markdown(section.heading)}")
            parts += (_format_block(block, diagrams, is_rtl) for block in section.blocks)
    parts = ['<div dir="rtl">', *parts[1:], "</div>"] if is_rtl else parts[1:]
    # The images come last, as link definitions, so that the text stays editable.
    parts += (f"[grid-{number}]: {_encode_diagram(item)}" for number, item in enumerate(diagrams, 1))
    path.write_text("\n\n".join([f"<!-- {worksheet.marker} -->", *parts]) + "\n", encoding="utf-8")


def _format_block(block: Block, diagrams: list[Diagram], is_rtl: bool) -> str:
    """Return the Markdown of `block`. A diagram is appended to `diagrams`, and referenced by its number."""
    match block:
        case Paragraph(text):
            return escape_markdown(text)
        case Answer([], line_count):
            return "\n\n".join([_format_blank(80)] * line_count)
        case Answer(paragraphs):
            return "\n>\n".join(f"> {escape_markdown(text)}" for text in paragraphs)
        case Table():
            header, *body = ([_format_cell(cell, is_rtl) for cell in row] for row in block.rows)
            return format_markdown_table(header, [":-:"] * len(header), body)
        case Diagram():
            diagrams.append(block)
            return f"![{escape_markdown(block.alt_text)}][grid-{len(diagrams)}]"


def _format_cell(text: str, is_rtl: bool) -> str:
    if is_rtl and text and not has_rtl_characters(text):  # Otherwise the terms of a formula are reversed.
        text = f"{LEFT_TO_RIGHT_ISOLATE}{text}{POP_ISOLATE}"
    return escape_markdown(text)


def _format_blank(length: int) -> str:
    return escape_markdown("_" * length)


@lock_rc(RC_OVERRIDES)
def _encode_diagram(diagram: Diagram) -> str:
    buffer = BytesIO()
    create_figure(diagram.shapes, diagram.size).savefig(buffer, format="png", dpi=DIAGRAM_DPI)
    return f"data:image/png;base64,{b64encode(buffer.getvalue()).decode()}"
