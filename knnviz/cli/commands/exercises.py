"""``knnviz exercises``."""

import knnviz as kv
from knnviz.cli import flags, outputs
from knnviz.cli.console import print_status
from knnviz.cli.option_groups import Arguments, bind_flags


@bind_flags(
    output=flags.create_output_flag(
        f"A {flags.format_extensions('worksheet')} file; the key of NAME.pdf is NAME-key.pdf. "
        "By default, a new PDF in the working directory."
    ),
    options=flags.EXERCISES,
    save_options=[flags.PAPER],
)
def run_exercises(output: str | None, options: Arguments, save_options: Arguments) -> None:
    """Write a worksheet for each student, and the key.

    \b
      knnviz exercises --count 30 -o sheet.pdf
    """
    output = outputs.resolve_output(output, "exercises.pdf", ["worksheet"], {"source": "-"})
    paths = kv.make_exercises(**options).save(output, **save_options)
    print_status(*(f"wrote {path}" for path in paths))
