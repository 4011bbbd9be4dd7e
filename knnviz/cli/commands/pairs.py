"""``knnviz pairs``."""

from knnviz.cli import flags
from knnviz.cli.console import print_status
from knnviz.cli.figures import write_figure
from knnviz.cli.option_groups import Arguments, bind_flags

_SINGLE_MAP_OPTIONS = ("view", "at", "within", "fade", "step", "xlim", "ylim", "aspect")


@bind_flags(
    data=flags.CLASSIFICATION_DATA,
    output=flags.FIGURE_OUTPUT,
    options=[flags.K, *flags.MODEL, *flags.exclude_flags(flags.MAP, *_SINGLE_MAP_OPTIONS)],
    save_options=flags.SAVING,
)
def run_pairs(data: Arguments, output: str | None, options: Arguments, save_options: Arguments) -> None:
    """Draw the regions of a model of each pair of features.

    \b
      knnviz pairs iris -k 15 -o pairs.png
    """
    _, output = write_figure("plot_pairs", "pairs", data, output, options, save_options)
    print_status(f"wrote {output}")
