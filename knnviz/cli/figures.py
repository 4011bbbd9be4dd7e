"""The steps that all commands which write one still figure have in common."""

from typing import Any

import knnviz as kv
from knnviz.cli import outputs
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments
from knnviz.neighbors.scan_threshold import avoid_scipy_import


@avoid_scipy_import()
def write_figure(
    function_name: str,
    default_stem: str,
    data: Arguments,
    output: str | None,
    options: Arguments,
    save_options: Arguments,
) -> tuple[Any, str]:
    """Call a public function on SOURCE, and save its figure. Return its result and the output path.

    The function is passed by name, so that an invalid `output` is rejected before NumPy is imported.
    """
    output = outputs.resolve_output(output, f"{default_stem}.png", ["figure"], data)
    outputs.check_image_size(save_options, options)
    source = load_source(data, options)
    from knnviz.plotting.figure import use_agg_canvas

    with use_agg_canvas():
        plot = getattr(kv, function_name)(source.X, source.y, **options)
    plot.save(output, **save_options)
    return plot, output
