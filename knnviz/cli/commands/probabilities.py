"""``knnviz probabilities``."""

from knnviz.cli import flags
from knnviz.cli.console import print_status
from knnviz.cli.figures import write_figure
from knnviz.cli.option_groups import Arguments, Flag, bind_flags

_FADE = Flag("fade", None, "Fade the areas far from every point.", section="Look")
_MAP = [*flags.exclude_flags(flags.MAP, "fill", "shade", "fade", "voronoi"), _FADE]


@bind_flags(
    data=flags.CLASSIFICATION_DATA,
    output=flags.FIGURE_OUTPUT,
    options=[flags.K, *flags.MODEL, flags.NCOLS, flags.CMAP, *_MAP],
    save_options=flags.SAVING,
)
def run_probabilities(
    data: Arguments, output: str | None, options: Arguments, save_options: Arguments
) -> None:
    """Draw each class's fraction of the vote in its own panel.

    \b
      knnviz probabilities iris -f 0 -f 1 -k 15 -o votes.png
    """
    plot, output = write_figure("plot_probabilities", "probabilities", data, output, options, save_options)
    print_status(*filter(None, [plot.maps[0].scene.caption]), f"wrote {output}")
