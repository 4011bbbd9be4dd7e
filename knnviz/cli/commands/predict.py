"""``knnviz predict``."""

from typing import TYPE_CHECKING

from knnviz import limits
from knnviz.cli import flags, outputs
from knnviz.cli.console import print_as_data, route_status
from knnviz.cli.loading import load_source, read_second_file
from knnviz.cli.option_groups import Arguments, bind_flags
from knnviz.neighbors.scan_threshold import avoid_scipy_import

if TYPE_CHECKING:
    from knnviz._typing import Array, Floats
    from knnviz.data.dataset import Dataset


@bind_flags(
    data=[*flags.TRAINING_DATA, flags.REGRESSION, flags.SECOND_SHEET],
    new_rows=flags.NEW_ROWS,
    output=flags.create_output_flag(
        f"A {flags.format_extensions('table')} file. By default, CSV on standard output."
    ),
    options=[flags.K, *flags.MODEL],
)
@avoid_scipy_import()
def run_predict(data: Arguments, new_rows: str, output: str | None, options: Arguments) -> None:
    """Label new rows, with the winner's share of each vote.

    \b
      knnviz predict iris.csv new-flowers.csv -o labels.csv
    """
    output = None if output == "-" else output
    extension = outputs.check_output(output, ["table"], [data["source"], new_rows])
    from knnviz.io.prediction_input import read_prediction_input

    with route_status(to_stderr=not output) as print_status:
        source = load_source(data, options, print_status)
        with read_second_file(new_rows, data) as read_options:
            prediction_input = read_prediction_input(new_rows, source, read_options)
        if extension == "xlsx":
            limits.SHEET_ROWS.check_count(len(prediction_input.is_complete) + 1)
        with print_as_data():
            prediction_input.write(output, *_predict_queries(source.data, prediction_input.queries, options))
        print_status(*prediction_input.get_summary_lines())
        if output:
            print_status(f"wrote {output}")


def _predict_queries(data: Dataset, queries: Floats, options: Arguments) -> tuple[Array, Floats | None]:
    """Return the predictions and their vote fractions, without the estimators' import of scikit-learn."""
    from knnviz.neighbors.fitting import fit_model
    from knnviz.neighbors.params import KNNParams

    votes = fit_model(data, options.get("k"), KNNParams.from_arguments(options)).compute_votes(queries)
    if data.classes is None:
        return votes.winner, None
    return data.classes[votes.winner], votes.vote_fractions.max(axis=1)
