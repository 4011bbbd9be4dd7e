"""The document model that every writer reads. All of its text is translated, and none is markup."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from knnviz.i18n import Language

type Block = Paragraph | Answer | Table | Diagram
type Position = tuple[float, float]

KEY_MARKER = "KnnvizExerciseKey"
SHEET_MARKER = "KnnvizExerciseSheet"


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Answer:
    """Text in the key. If `paragraphs` is empty, `line_count` ruled lines."""

    paragraphs: list[str]
    line_count: int


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    is_answer: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Column]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The header, then each row of cells."""
        return list(zip(*([column.header, *column.cells] for column in self.columns), strict=True))


class Polyline(NamedTuple):
    """A stroked line, a filled polygon or both. Gray levels run from 0 (black) to 1 (white)."""

    vertices: list[Position]
    line_width: float = 0.5
    stroke_gray: float = 0
    fill_gray: float | None = None


class Label(NamedTuple):
    """One line of text, positioned by its baseline."""

    text: str
    position: Position
    alignment: float = 0
    """The fraction of the text's width that is left of `position`: 0, 0.5 or 1."""
    font_size: float = 9
    is_bold: bool = False


@dataclass(frozen=True)
class Diagram:
    """Shapes in drawing order. Coordinates are in points from the top left corner."""

    size: Position
    alt_text: str
    shapes: list[Polyline | Label]
    answer_shapes: list[Polyline | Label]
    """The shapes that only the key has."""


@dataclass(frozen=True)
class Section:
    """One problem."""

    heading: str
    blocks: list[Block]


@dataclass(frozen=True)
class VariantPages:
    label: str
    sections: list[Section]


@dataclass(frozen=True)
class Worksheet:
    title: str
    name_label: str
    """The text before the student's name line; empty in the key."""
    variants: list[VariantPages]
    language: Language
    page_size: Position
    """The width and the height in points."""

    @property
    def marker(self) -> str:
        """The ASCII text by which `save` recognizes a file that it wrote."""
        return SHEET_MARKER if self.name_label else KEY_MARKER


def remove_answers(variant: VariantPages) -> VariantPages:
    """Return a variant of the key as the student receives it."""
    sections = [replace(item, blocks=list(map(_remove_answer, item.blocks))) for item in variant.sections]
    return replace(variant, sections=sections)


def _remove_answer(block: Block) -> Block:
    match block:
        case Answer():
            return replace(block, paragraphs=[])
        case Table(columns):
            return Table(
                [replace(item, cells=[""] * len(item.cells)) if item.is_answer else item for item in columns]
            )
        case Diagram():
            shapes = [shape for shape in block.shapes if shape not in block.answer_shapes]
            return replace(block, shapes=shapes, answer_shapes=[])
    return block
