"""Typesetting of formulas with matplotlib's mathtext, which needs no LaTeX. Lengths are in points."""

from functools import lru_cache

import numpy as np
from matplotlib import rcParamsDefault
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Bbox, BboxTransform

from knnviz.errors import InputError
from knnviz.formatting import format_number, format_value, split_paragraphs
from knnviz.i18n import localize_number
from knnviz.plotting.rc import lock_rc

FORMULA_FONT_SIZE = 25
LINE_GAP = 12
PADDING = 3
MAX_FORMULA_LENGTH = 1_000


def typeset_formula(formula: object) -> Path | None:
    """Return the glyph outlines of `formula`, with its lines centered; None if it is empty."""
    lines = tuple(line for text in split_paragraphs(formula) if (line := text.strip("$ ")))
    if (length := sum(map(len, lines))) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"formula must have at most {MAX_FORMULA_LENGTH:,} characters; got {length:,}",
            parameter="formula",
        )
    return _typeset_lines(lines) if lines else None


def measure_formula(formula: object) -> tuple[float, float]:
    """Return the width and height of `formula` at `FORMULA_FONT_SIZE`; zeros if it is empty."""
    path = typeset_formula(formula)
    return (0, 0) if path is None else _get_extent(path).padded(PADDING).bounds[2:]


def draw_formula(figure: Figure, formula: object, bbox: Bbox, color: str) -> None:
    """Draw `formula` so that it fills `bbox`, which is in figure coordinates."""
    if path := typeset_formula(formula):
        extent = _get_extent(path).padded(PADDING)
        transform = BboxTransform(extent, bbox)
        patch = PathPatch(path, facecolor=color, linewidth=0, transform=transform + figure.transFigure)
        figure.add_artist(patch).set(snap=False, sketch_params=None, path_effects=[])


def format_math_number(value: float | str, *, is_operand: bool = False) -> str:
    """Format `value` as mathtext, unless it is text from `format_numbers`.

    With `is_operand`, a negative number is in parentheses.
    """
    mantissa, _, exponent = (value if isinstance(value, str) else format_number(value)).partition("e")
    text = localize_number(mantissa).replace(",", "{,}")  # The braces omit the space after a comma.
    text += rf" \cdot 10^{{{int(exponent)}}}" if exponent else ""
    if float(value) >= 0:
        return text
    return f"({text})" if is_operand else f"{{{text}}}"  # In braces, the sign is not spaced as an operator.


@lru_cache(maxsize=256)
@lock_rc({"mathtext.default": rcParamsDefault["mathtext.default"]})
def _typeset_lines(lines: tuple[str, ...]) -> Path:
    font, paths, top = FontProperties(size=FORMULA_FONT_SIZE, math_fontfamily="stix"), [], 0.0
    for line in lines:
        try:
            path = TextPath((0, 0), f"${line}$", prop=font)
            extent = _get_extent(path)
        except (ValueError, RecursionError) as error:
            reason = str(error).strip().splitlines()[-1]
            raise InputError(
                f"formula must be valid mathtext, such as r'\\sqrt{{x^2}}'; got {format_value(line)}: "
                f"{reason}",
                parameter="formula",
            ) from None
        paths.append(path.transformed(Affine2D().translate(-extent.x0 - extent.width / 2, top - extent.y1)))
        top -= extent.height + LINE_GAP
    return Path.make_compound_path(*paths)


def _get_extent(path: Path) -> Bbox:
    """Return the box of the control points. `Path.get_extents` would solve for each curve's extrema."""
    vertices = np.asarray(path.vertices)[path.codes != Path.CLOSEPOLY]
    return Bbox([vertices.min(axis=0), vertices.max(axis=0)])
