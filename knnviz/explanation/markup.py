"""Formats an explanation as terminal text, Markdown, LaTeX or HTML, and escapes user text in each."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest

from knnviz.explanation.neighbor_table import STATUS_LABELS, TableColumn
from knnviz.formatting import join_lines, truncate_middle
from knnviz.html_fragments import NO_MATH_CLASSES
from knnviz.i18n import Language, get_language, translate, use_stored_language
from knnviz.i18n.direction import RIGHT_TO_LEFT_MARK, isolate_text, strip_direction_marks, wrap_paragraph
from knnviz.latex import escape_latex

TERMINAL_WIDTH = 100
MAX_CELL_WIDTH = 28
MIN_HEADER_WRAP_WIDTH = 9


@dataclass(frozen=True)
class ExplanationDocument:
    """A summary sentence, a table, and the sentences that follow the table."""

    summary: str
    columns: list[TableColumn]
    details: list[str]
    language: Language = field(default_factory=get_language)

    @use_stored_language
    def to_text(self) -> str:
        columns = [_format_terminal_column(column) for column in self.columns]
        blanks = [" " * _get_display_width(column[0]) for column in columns]
        # Headers differ in their line count, so the columns are aligned at the bottom.
        reversed_rows = list(zip_longest(*map(reversed, columns)))
        mark = RIGHT_TO_LEFT_MARK * self.language.is_rtl
        lines = [
            mark + "  ".join(cell or blank for cell, blank in zip(row, blanks, strict=True)).rstrip()
            for row in reversed(reversed_rows)
        ]
        summary, *details = (
            "\n".join(wrap_paragraph(join_lines(sentence), partial(textwrap.wrap, width=TERMINAL_WIDTH)))
            for sentence in (self.summary, *self.details)
        )
        return "\n".join([summary, "", *lines, "", *details])

    @use_stored_language
    def to_markdown(self) -> str:
        summary, (header, *body), details = self._escape_content(escape_markdown)
        delimiters = ["--:" if self._is_right_aligned(column) else ":--" for column in self.columns]
        blocks = [summary, format_markdown_table(header, delimiters, body), details]
        return "\n\n".join(['<div dir="rtl">', *blocks, "</div>"] if self.language.is_rtl else blocks) + "\n"

    @use_stored_language
    def to_latex(self) -> str:
        # TeX has no glyphs for direction marks; babel's option `bidi` orders the text.
        summary, rows, details = self._escape_content(lambda text: escape_latex(strip_direction_marks(text)))
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        alignments = "".join("r" if column.is_right_aligned else "l" for column in self.columns)
        lines = [rf"\begin{{tabular}}{{{alignments}}}", r"\hline", header, r"\hline", *body, r"\hline"]
        table = "\n".join([r"\begin{center}", *lines, r"\end{tabular}", r"\end{center}"])
        return "\n\n".join([summary, table, details]) + "\n"

    @use_stored_language
    def to_html(self) -> str:
        summary, (header, *body), details = self._escape_content(html.escape)
        header_row = f"<tr>{self._format_html_cells('th', header)}</tr>"
        body_rows = []
        for row, status in zip(body, self.columns[-1].cells, strict=True):
            start_tag = '<tr style="opacity:0.6">' if status == translate(STATUS_LABELS["out"]) else "<tr>"
            body_rows.append(f"{start_tag}{self._format_html_cells('td', row)}</tr>")
        table = f"<table><thead>{header_row}</thead><tbody>{''.join(body_rows)}</tbody></table>"
        direction = ' dir="rtl"' * self.language.is_rtl
        return (
            f'<div class="{NO_MATH_CLASSES}"{direction}><p><b>{summary}</b></p>{table}<p>{details}</p></div>'
        )

    def _is_right_aligned(self, column: TableColumn) -> bool:
        return column.is_right_aligned or self.language.is_rtl

    def _format_html_cells(self, tag: str, row: list[str]) -> str:
        alignments = ("right" if self._is_right_aligned(column) else "left" for column in self.columns)
        return "".join(
            f'<{tag} style="text-align:{alignment}">{cell}</{tag}>'
            for cell, alignment in zip(row, alignments, strict=True)
        )

    def _escape_content(self, escape: Callable[[str], str]) -> tuple[str, list[list[str]], str]:
        """Return the escaped summary, table rows (the header first) and details, without line breaks."""

        def escape_line(text: str) -> str:
            return escape(join_lines(text))

        rows = zip(*([column.name, *column.cells] for column in self.columns), strict=True)
        escaped_rows = [[escape(isolate_text(join_lines(cell))) for cell in row] for row in rows]
        return escape_line(self.summary), escaped_rows, escape_line(" ".join(self.details))


def format_markdown_table(header: list[str], delimiters: list[str], body: list[list[str]]) -> str:
    """Join escaped cells into a table. `delimiters` holds the alignment of each column, such as "--:"."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, delimiters, *body))


def escape_markdown(text: str) -> str:
    """Return the Markdown source that shows `text` literally."""
    return re.sub(r"[\\`*_\[\]|$#~]", r"\\\g<0>", html.escape(text, quote=False))


def _format_terminal_column(column: TableColumn) -> list[str]:
    """Return the wrapped header, a separator and the cells, all padded to the same display width."""
    cells = [truncate_middle(join_lines(cell), MAX_CELL_WIDTH) for cell in column.cells]
    name = truncate_middle(join_lines(column.name), MAX_CELL_WIDTH)
    header = textwrap.wrap(name, max([MIN_HEADER_WRAP_WIDTH, *map(len, [*cells, *name.split()])]))
    width = max(map(_get_display_width, [*header, *cells]))
    padded = [(" " * (width - _get_display_width(line)), line) for line in (*header, "-" * width, *cells)]
    # In a right-to-left row, padding after a cell aligns it to the right.
    is_padded_first = column.is_right_aligned and not get_language().is_rtl
    return [
        padding + isolate_text(line) if is_padded_first else isolate_text(line) + padding
        for padding, line in padded
    ]


def _get_display_width(text: str) -> int:
    """Return the number of terminal cells: 0 for a combining character, 2 for a wide one, else 1."""
    return sum(
        0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in strip_direction_marks(text)
    )
