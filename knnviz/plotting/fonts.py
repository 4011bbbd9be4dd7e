"""Embedding fonts as TrueType (Type 42), since many publishers reject matplotlib's default, Type 3."""

from functools import cache
from pathlib import PurePath
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from knnviz.plotting.rc import lock_rc

TRUETYPE = 42


class TrueTypeFigure(Figure):
    """A figure whose `savefig`, and hence ``plt.savefig``, embeds TrueType fonts."""

    def savefig(self, fname: Any, **kwargs: Any) -> None:
        # `PdfPages` embeds its fonts when it is closed, so its pages must use the rcParams of that time.
        if hasattr(fname, "savefig"):
            super().savefig(fname, **kwargs)
            return
        suffix = PurePath(fname).suffix if isinstance(fname, str | PurePath) else ""
        extension = kwargs.get("format") or suffix[1:] or mpl.rcParams["savefig.format"]
        with lock_rc(), lock_rc(get_font_overrides(self, extension.lower())):
            super().savefig(fname, **kwargs)


def get_font_overrides(figure: Figure, extension: str) -> dict[str, Any]:
    """Return the rcParams that embed the fonts of `figure` as TrueType or, in PGF, use the document's."""
    if extension == "pgf" and mpl.rcParams["font.family"][0] in font_manager.font_family_aliases:
        # A theme resolves a generic family to a name, which the file would select with fontspec.
        return {"pgf.rcfonts": False}
    if extension not in ("pdf", "eps", "ps"):
        return {}
    fonts = {
        text.get_fontproperties() for text in figure.findobj(Text) if text.get_text() and text.get_visible()
    }
    if not all(_has_truetype_outlines(path) for font in fonts for path in _find_font_files(font)):
        return {}
    # The PDF backend reads both keys.
    return {"pdf.fonttype": TRUETYPE, "ps.fonttype": TRUETYPE}


def _find_font_files(font: font_manager.FontProperties) -> list[str]:
    """Return the file of each installed family of `font`: its first choice and the fallbacks."""
    paths: list[str] = []
    for family in font.get_family():
        single_font = font.copy()
        single_font.set_family(family)
        try:
            paths.append(font_manager.findfont(single_font, fallback_to_default=False))
        except ValueError:
            continue
    return paths


@cache
def _has_truetype_outlines(path: str) -> bool:
    """Whether the font can be embedded as Type 42. One with CFF outlines, such as Noto Sans CJK, cannot."""
    table = font_manager.get_font(path).get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1
