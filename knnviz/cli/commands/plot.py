"""``knnviz plot``."""

from knnviz.cli import flags
from knnviz.cli.console import print_status
from knnviz.cli.figures import write_figure
from knnviz.cli.option_groups import Arguments, bind_flags


@bind_flags(
    data=flags.DATA,
    output=flags.FIGURE_OUTPUT,
    options=[flags.K, *flags.MODEL, *flags.MAP],
    save_options=flags.SAVING,
)
def run_plot(data: Arguments, output: str | None, options: Arguments, save_options: Arguments) -> None:
    """Draw the decision regions under the data.

    \b
      knnviz plot iris.csv -f 0 -f 1 -k 5 -o iris.png
    """
    function_name = "plot_regression" if "regression" in data else "plot_regions"
    plot, output = write_figure(function_name, "plot", data, output, options, save_options)
    print_status(*filter(None, [plot.renderer.scene.caption]), f"wrote {output}")
