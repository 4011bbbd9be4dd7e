"""Escaping text for LaTeX."""

import re

LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After \\, LaTeX would parse these as its arguments.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "…": r"\ldots{}",
    }
)


def escape_latex(text: str) -> str:
    """Return the LaTeX source that typesets `text` literally."""
    # The empty group prevents the ligature of two hyphens into a dash.
    return re.sub("-(?=-)", "-{}", text.translate(LATEX_ESCAPES))
