"""``knnviz compare``."""

from knnviz.cli import flags
from knnviz.cli.console import print_result, print_status
from knnviz.cli.figures import write_figure
from knnviz.cli.option_groups import Arguments, bind_flags
from knnviz.errors import InputError


@bind_flags(
    data=flags.DATA,
    output=flags.FIGURE_OUTPUT,
    model_options=flags.MODEL_LISTS,
    options=[flags.SCORES, *flags.VALIDATION, flags.NCOLS, *flags.MAP],
    save_options=flags.SAVING,
)
def run_compare(
    data: Arguments, output: str | None, model_options: Arguments, options: Arguments, save_options: Arguments
) -> None:
    """Draw and score one panel for each of several settings.

    One or two of the flags under Model can be lists. One list gives a row of panels, and two give a grid.

    \b
      knnviz compare moons -k 1,5,15 --metric euclidean,manhattan -o panels.png
    """
    if not model_options:
        raise InputError("there is nothing to compare; pass a list, such as -k 1,5,15")
    options |= model_options | {"regression": "regression" in data}
    comparison, output = write_figure("compare", "compare", data, output, options, save_options)
    if summary := comparison.summary:
        print_result(f"\n{summary}")
    print_status(f"wrote {output}")
