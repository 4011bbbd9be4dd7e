"""The group of all commands."""

import click

from knnviz import __version__
from knnviz.cli.commands.compare import run_compare
from knnviz.cli.commands.exercises import run_exercises
from knnviz.cli.commands.explain import run_explain
from knnviz.cli.commands.explore import run_explore
from knnviz.cli.commands.pairs import run_pairs
from knnviz.cli.commands.plot import run_plot
from knnviz.cli.commands.predict import run_predict
from knnviz.cli.commands.probabilities import run_probabilities
from knnviz.cli.commands.score import run_score
from knnviz.cli.commands.slides import run_slides
from knnviz.cli.commands.sweep import run_sweep

COMMANDS = (
    run_plot,
    run_compare,
    run_pairs,
    run_probabilities,
    run_sweep,
    run_score,
    run_explain,
    run_predict,
    run_slides,
    run_exercises,
    run_explore,
)


class OrderedGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=OrderedGroup,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="knnviz %(version)s", help="Show the version.")
def run_knnviz() -> None:
    """Show how k-nearest neighbours decides, on a file of yours or a built-in data set.

    \b
      knnviz plot iris -o iris.png
      knnviz score birds.csv --target species --scale standard
      knnviz explain pens --query 3,7 -k 3

    'knnviz COMMAND --help' lists a command's options.
    """
