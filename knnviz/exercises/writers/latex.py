"""Writes a worksheet as one self-contained LaTeX document: for pdfLaTeX in English, else for XeLaTeX."""

import re
from pathlib import Path

from knnviz.exercises.document import (
    Answer,
    Block,
    Diagram,
    Label,
    Paragraph,
    Polyline,
    Table,
    Worksheet,
)
from knnviz.exercises.text_layout import CELL_PADDING, PAGE_MARGIN, fit_columns, get_text_width
from knnviz.i18n.direction import has_rtl_characters
from knnviz.latex import escape_latex

PREAMBLE = r"""\usepackage{array,fancyhdr,tikz}
\pagestyle{fancy}
\fancyhf{}
\fancyfoot[C]{\small\variantlabel}
\renewcommand{\headrulewidth}{0pt}
\setlength{\footskip}{16pt}
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{5pt}
\setlength{\arrayrulewidth}{0.4bp}
\newcolumntype{C}[1]{>{\centering\arraybackslash}m{#1}}
\newcommand{\answerline}{\par\rule{0pt}{15pt}\textcolor{gray}{\hrulefill}\par}
\newenvironment{problem}[1]
  {\par\medskip\begin{minipage}{\linewidth}\setlength{\parskip}{5pt}\alignment{\large\bfseries #1\par}}
  {\end{minipage}\par}"""
# XeTeX's own direction primitives, since the bidi package is missing from many TeX installations.
RTL_PREAMBLE = r"""\setmainfont{DejaVu Sans}[Script=%s,Scale=0.92]
\newfontfamily\latinfont{DejaVu Sans}[Scale=0.92]
\TeXXeTstate=1
\newcommand{\RL}[1]{\leavevmode\beginR #1\endR}
\newcommand{\LR}[1]{\leavevmode\beginL{\latinfont #1}\endL}
\newcommand{\alignment}{\raggedleft}"""
SYMBOLS = str.maketrans(
    {"²": "$^2$", "≈": r"$\approx$", "−": "$-$", **dict.fromkeys("\u200e\u200f\u2066\u2067\u2068\u2069")}
)
# A left-to-right isolate, or words of ASCII characters that start and end with a letter or a digit.
LTR_RUN = re.compile(
    "([\u2066\u2068][^\u0590-\u08ff\u2066-\u2069]*\u2069|[A-Za-z0-9](?:[ -'*-~]*[A-Za-z0-9])?)"
)


def write_latex(worksheet: Worksheet, path: Path) -> None:
    lines, is_rtl = [*_format_preamble(worksheet), r"\begin{document}"], worksheet.language.is_rtl
    for variant in worksheet.variants:
        title, label = (_format_text(text, is_rtl) for text in (worksheet.title, variant.label))
        header = [rf"{{\Large\bfseries {title}}}", r"\hfill", rf"{{\large\bfseries {label}}}"]
        name = [_format_text(worksheet.name_label, is_rtl), "~", r"\rule{0.6\linewidth}{0.4pt}"]
        order = -1 if is_rtl else 1
        lines += [
            "",
            rf"\cleardoublepage\def\variantlabel{{{label}}}",
            "".join(header[::order]) + r"\par\smallskip\hrule height 1.2pt",
        ]
        if worksheet.name_label:
            lines.append(rf"\bigskip{{\alignment {''.join(name[::order])}\par}}")
        for section in variant.sections:
            lines += ["", rf"\begin{{problem}}{{{_format_text(section.heading, is_rtl)}}}"]
            lines += (_format_block(block, worksheet) + r"\par" for block in section.blocks)
            lines.append(r"\end{problem}")
    path.write_text("\n".join([*lines, r"\end{document}", ""]), encoding="utf-8")


def _format_preamble(worksheet: Worksheet) -> list[str]:
    language, (width, height) = worksheet.language, worksheet.page_size
    is_english = language.code == "en"
    if language.is_rtl:
        script = "Hebrew" if re.search("[\u0590-\u05ff]", worksheet.title) else "Arabic"
        fonts = [RTL_PREAMBLE % script]
    else:
        fonts = [] if is_english else [r"\setmainfont{DejaVu Sans}[Scale=0.92]"]
        fonts.append(r"\newcommand{\alignment}{\raggedright}")
    return [
        f"% !TEX program = {'pdflatex' if is_english else 'xelatex'}",
        f"% {worksheet.marker}",
        r"\documentclass[twoside]{article}",
        rf"\usepackage[paperwidth={width}bp,paperheight={height}bp,margin={PAGE_MARGIN}bp]{{geometry}}",
        *([] if is_english else [r"\usepackage{fontspec}"]),
        *fonts,
        PREAMBLE,
        rf"\setlength{{\tabcolsep}}{{{CELL_PADDING - 1}bp}}",
    ]


def _format_text(text: str, is_rtl: bool) -> str:
    """Escape `text`, typeset its roots and, if `is_rtl`, set the direction of each run."""
    if is_rtl and not has_rtl_characters(text):
        return text and rf"\LR{{{_format_text(text, False)}}}"
    if is_rtl:
        runs = [_format_text(run, index % 2 == 1) for index, run in enumerate(LTR_RUN.split(text))]
        return rf"\RL{{{''.join(runs)}}}"
    source = re.sub(
        r"√(?:\((.*?)\)|(\d+))",
        lambda match: rf"$\sqrt{{{(match[1] or match[2]).replace('²', '^2')}}}$",
        escape_latex(text),
    )
    return source.translate(SYMBOLS).replace("k = ", "k~=~")


def _format_block(block: Block, worksheet: Worksheet) -> str:
    is_rtl = worksheet.language.is_rtl
    match block:
        case Paragraph(text):
            return _format_text(text, is_rtl)
        case Answer([], line_count):
            return r"\answerline" * line_count
        case Answer(paragraphs):
            return "\\par\n".join(_format_text(text, is_rtl) for text in paragraphs)
        case Table():
            return _format_table(block, get_text_width(worksheet.page_size), is_rtl)
        case Diagram():
            shapes = "\n".join(_format_shape(shape, is_rtl) for shape in block.shapes)
            start = r"\begin{tikzpicture}[x=1bp,y=-1bp,inner sep=0pt,line cap=round,line join=round]"
            return f"\\medskip\\centerline{{{start}\n{shapes}\n\\end{{tikzpicture}}}}"


def _format_table(table: Table, width: float, is_rtl: bool) -> str:
    (widths, font_size), order = fit_columns(table, width), -1 if is_rtl else 1
    columns = "|".join(f"C{{{item - 2 * CELL_PADDING + 1.5:.1f}bp}}" for item in widths[::order])
    header, *body = ([_format_text(cell, is_rtl) for cell in row[::order]] for row in table.rows)
    rows = [" & ".join(row) + r" \\ \hline" for row in ([rf"\textbf{{{cell}}}" for cell in header], *body)]
    stretch = 1.45 if all(table.rows[-1]) else 1.8
    start = rf"{{\fontsize{{{font_size:.1f}}}{{10.5}}\selectfont\renewcommand{{\arraystretch}}{{{stretch}}}%"
    return "\n".join([start, rf"\begin{{tabular}}{{|{columns}|}} \hline", *rows, r"\end{tabular}}"])


def _format_shape(shape: Polyline | Label, is_rtl: bool) -> str:
    if isinstance(shape, Label):
        anchor, (x, y) = {0: "base west", 0.5: "base", 1: "base east"}[shape.alignment], shape.position
        font = rf"\fontsize{{{shape.font_size}}}{{11}}\selectfont" + r"\bfseries" * shape.is_bold
        text = _format_text(shape.text, is_rtl)
        return rf"\node[anchor={anchor},font={font}] at ({x:.1f},{y:.1f}) {{{text}}};"
    fill = "" if shape.fill_gray is None else f",fill=white!{100 * shape.fill_gray:.0f}!black"
    path = " -- ".join(f"({x:.1f},{y:.1f})" for x, y in shape.vertices)
    return rf"\draw[line width={shape.line_width}bp,white!{100 * shape.stroke_gray:.0f}!black{fill}] {path};"
