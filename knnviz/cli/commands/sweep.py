"""``knnviz sweep``."""

import knnviz as kv
from knnviz.cli import flags, outputs
from knnviz.cli.console import print_status
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments, bind_flags
from knnviz.neighbors.scan_threshold import avoid_scipy_import

_LIST_FLAGS = {flag.name: flag for flag in flags.MODEL_LISTS if flag.name in ("weights", "scale")}
VOTING_FLAGS = [_LIST_FLAGS.get(flag.name, flag) for flag in flags.VOTING]


@bind_flags(
    data=flags.DATA,
    output=flags.create_output_flag(
        f"A {flags.format_extensions('video')} file; {flags.format_extensions('page')} for an interactive "
        f"page; {flags.format_extensions('frames')} for numbered frames. "
        "By default, a new GIF in the working directory."
    ),
    options=[flags.KS, flags.METRIC_LIST, *VOTING_FLAGS, *flags.SWEEP, *flags.MAP],
)
@avoid_scipy_import()
def run_sweep(data: Arguments, output: str | None, options: Arguments) -> None:
    """Animate the regions as k changes.

    \b
      knnviz sweep moons --ks 1:31:2 --curve -o k.gif
    """
    output = outputs.resolve_output(output, "sweep.gif", ["video", "page", "frames"], data)
    source = load_source(data, options)
    paths = kv.animate_k(source.X, source.y, regression="regression" in data, **options).save(output)
    print_status(f"wrote {paths[0]} to {paths[-1]}" if len(paths) > 1 else f"wrote {paths[0]}")
