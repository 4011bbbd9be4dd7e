"""``knnviz explore``."""

from collections import ChainMap
from pathlib import Path
from typing import Any

import knnviz as kv
from knnviz.cli import console, flags, outputs
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments, Flag, bind_flags, format_flag
from knnviz.cli.parsers import parse_number
from knnviz.errors import InputError

SOURCE = Flag(
    "source",
    "[SOURCE]",
    f"{flags.SOURCE.help} By default, an empty canvas.",
    is_positional=True,
    is_optional=True,
)
SEED = Flag("seed", "N", "The first sample of generated data, such as moons. Default: 0.", parse_number)
OUTPUT = flags.create_output_flag(
    f"A new file for the points, written when the window closes: {flags.format_extensions('table')}."
)


@bind_flags(
    data=[SOURCE, *flags.exclude_flags(flags.CLASSIFICATION_DATA, "source")],
    output=OUTPUT,
    options=[SEED, flags.K, *flags.MODEL, *flags.MAP],
)
def run_explore(data: Arguments, output: str | None, options: Arguments) -> None:
    """Open a window in which to change k and drag points.

    \b
      knnviz explore iris -f 2 -f 3
      knnviz explore moons
      knnviz explore -o points.csv
    """
    outputs.check_output(output, ["table"], outputs.get_input_paths(data))
    if output is not None and Path(output).expanduser().exists():
        raise InputError(
            f"{output!r} exists and may hold drawn points; choose another name", parameter="output"
        )
    X, y = _load_arguments(data, options)
    from knnviz.explorer.explorer import check_display

    check_display()
    explorer = kv.explore(X, y, show=False, **options)
    try:
        explorer.show()
    finally:  # Also after Ctrl-C, which would otherwise discard the points.
        if output is not None:
            _save_points(explorer, output)


def _load_arguments(data: Arguments, options: Arguments) -> tuple[Any, Any]:
    """Return X and y for `explore`: a table, a generator function, or None for an empty canvas."""
    if "source" not in data:
        if data:
            raise InputError(f"{format_flag(next(iter(data)))} requires SOURCE")
        if "colors" in options:  # A repeatable flag, with one mapping each time.
            options["colors"] = dict(ChainMap(*reversed(options["colors"])))
        return None, None
    source = load_source(data, options)
    from knnviz.data.generators import accepts_seed
    from knnviz.datasets import BUILT_IN_DATASETS

    loader = None if Path(data["source"]).is_file() else BUILT_IN_DATASETS.get(data["source"].lower())
    if loader is None or not accepts_seed(loader) or source.target_name != loader()[1].name:
        return source.X, source.y
    options.setdefault("features", list(source.feature_names))
    return loader, None


def _save_points(explorer: Any, output: str) -> None:
    if not len(explorer.y):
        console.print_status(f"there are 0 points, so {output} was not written")
        return
    is_taken = Path(output).expanduser().exists()  # The file was created while the window was open.
    console.print_status(f"wrote {explorer.save_points(None if is_taken else output)}")
