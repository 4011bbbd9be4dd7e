"""``knnviz slides``."""

from dataclasses import replace

import knnviz as kv
from knnviz.cli import flags, outputs
from knnviz.cli.console import print_status
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments, bind_flags
from knnviz.cli.parsers import parse_scale

# The value stays text here, because a parsed "none" could not be told from an omitted flag.
SCALE_HELP = "standard, minmax or none. Default: standard if the units make the unscaled model clearly worse."
MODEL = [
    replace(flag, help=SCALE_HELP, parser=None) if flag.name == "scale" else flag for flag in flags.MODEL
]


@bind_flags(
    data=flags.DATA,
    output=flags.create_output_flag(
        f"A {flags.format_extensions('deck')} file. By default, a new PPTX in the working directory."
    ),
    options=[*flags.DECK, flags.K, flags.KS, *MODEL, *flags.VIEW, *flags.MESH, *flags.SLIDE_STYLE],
)
def run_slides(data: Arguments, output: str | None, options: Arguments) -> None:
    """Build a lecture on the data, as PowerPoint or PDF.

    \b
      knnviz slides iris -f 2 -f 3 -o lecture.pptx
    """
    output = outputs.resolve_output(output, "lecture.pptx", ["deck"], data | options)
    source = load_source(data, options)
    if "scale" in options:
        options["scale"] = parse_scale(options["scale"])
    from knnviz.slides.render_pool import use_render_pool

    with use_render_pool(is_pdf=output.lower().endswith(".pdf")):
        deck = kv.lecture(source.X, source.y, regression="regression" in data, **options)
        deck.save(output)
    omissions = (f"left out slide {name!r}: {reason}" for name, reason in deck.left_out.items())
    print_status(*omissions, f"wrote {output}")
