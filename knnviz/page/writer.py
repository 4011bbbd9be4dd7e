"""Writes an animation as one HTML file, with the template, styles and script of assets/ inlined."""

import base64
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.colors import to_hex, to_rgb

from knnviz.animation.base import Animation
from knnviz.animation.k_sweep_frames import SweepFrames
from knnviz.explanation.figure_builder import ExplanationFigureBuilder
from knnviz.formatting import join_lines
from knnviz.i18n import get_language, translate
from knnviz.page.content import Layer, LookupTable, Page, compress_json
from knnviz.page.explanation_page import create_explanation_page
from knnviz.page.frame_page import create_frame_page
from knnviz.page.sweep_page import create_sweep_page
from knnviz.plotting.colors import is_dark

ASSET_DIRECTORY = Path(__file__).parent / "assets"


def write_page(animation: Animation, path: Path) -> None:
    match animation.page_source:
        case SweepFrames() as sweep:
            page = create_sweep_page(sweep.with_best_frames, animation.title)
        case ExplanationFigureBuilder() as builder:
            page = create_explanation_page(builder, animation)
        case _:
            page = create_frame_page(animation)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSET_DIRECTORY),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else join_lines(value),
    )
    html = environment.get_template("page.html").render(
        page=page,
        join_lines=join_lines,
        labels=_translate_labels(),
        language=get_language(),
        background=to_hex(page.background),
        is_dark=is_dark(to_rgb(page.background)),
        payload=base64.b64encode(compress_json(_create_payload(page))).decode(),
        **{
            kind: Markup((ASSET_DIRECTORY / f"page.{kind}").read_text(encoding="utf-8"))
            for kind in ("css", "js")
        },
    )
    path.write_text(html, encoding="utf-8")


def _create_payload(page: Page) -> dict[str, Any]:
    """Return the data of the script."""
    layers: LookupTable[Layer] = LookupTable()
    panels = [
        {
            "frames": [[layers[layer] for layer in frame] for frame in panel.frames],
            "sliderFractions": panel.slider_fractions,
        }
        for panel in (page.picture, page.curve)
        if panel
    ]
    return {
        "layers": list(layers),
        "panels": panels,
        "sliderValues": list(map(int, page.slider_values)),
        "sliderLabels": page.slider_labels,
        "durations": [round(1000 * duration) for duration in page.durations],
        "loop": bool(page.loop),
        "classColors": {code: color for code, (_, color, _) in page.classes.items()},
        "queries": page.queries,
    }


def _translate_labels() -> dict[str, str]:
    """Return the fixed text of the template. Catalogs are extracted from Python files only."""
    return {
        "play": translate("Play"),
        "pause": translate("Pause"),
        "slider": translate("Frame"),
        "k_slider": translate("Number of neighbours"),
        "ties": translate("Tied cells"),
        "quiz": translate("Quiz"),
        "query": translate("Query"),
        "hint": translate("Point at the map or tap it to place a query."),
        "keyboard_hint": translate("While the map has the focus, the arrow keys move the query."),
        "question": translate("Which class does the model predict at the star?"),
        "correct": translate("Correct."),
        "incorrect": translate("Not this time."),
        "next": translate("Next point"),
        "tally": translate("Votes"),
        "curve_hint": translate("Click the curve to choose k."),
        "details": translate("In words"),
        "table": translate("The nearest rows"),
        "noscript": translate("This page needs JavaScript to show its pictures."),
    }
