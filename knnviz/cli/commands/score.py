"""``knnviz score``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from knnviz.cli import flags, outputs
from knnviz.cli.console import format_message, print_result, route_status
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments, bind_flags
from knnviz.errors import InputError, Parameter
from knnviz.neighbors.scan_threshold import avoid_scipy_import

if TYPE_CHECKING:
    from knnviz.model_selection.evaluation import Evaluation
    from knnviz.model_selection.k_scores import KScores


@bind_flags(
    data=flags.DATA,
    curve_path=flags.create_output_flag(
        f"Draw the error curve: {flags.COMMON_FIGURE_EXTENSIONS}.", "--curve"
    ),
    confusion_path=flags.CONFUSION,
    as_json=flags.JSON,
    options=[flags.KS, *flags.VALIDATION, *flags.EVALUATION],
    model_options=flags.MODEL,
    figure_options=flags.FIGURE,
    curve_options=flags.CURVE,
    class_options=flags.CLASS_DISPLAY,
    save_options=flags.SAVING,
)
@avoid_scipy_import()
def run_score(
    data: Arguments,
    curve_path: str | None,
    confusion_path: str | None,
    as_json: bool,
    options: Arguments,
    model_options: Arguments,
    figure_options: Arguments,
    curve_options: Arguments,
    class_options: Arguments,
    save_options: Arguments,
) -> None:
    """Find the best k, and test it class by class.

    \b
      knnviz score wine --scale standard --ks 1:31 --curve errors.png
    """
    paths = [path for path in (curve_path, confusion_path) if path is not None]
    for path in paths:
        outputs.check_output(path, ["figure"], outputs.get_input_paths(data))
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError(f"the curve and the confusion matrix each need a file; got {curve_path!r} for both")
    if "regression" in data and (confusion_path or options.keys() & {"k", "test_size"}):
        raise InputError("--confusion, -k and --test-size are for classes; got --regression")
    for figure_flags, figure_path, flag in (
        (curve_options, curve_path, "--curve"),
        (class_options, confusion_path, "--confusion"),
    ):
        if figure_flags and not figure_path:
            name = min(figure_flags)
            raise InputError(t"{Parameter(name)} changes a figure, so it needs {flag} FILE", parameter=name)
    if paths:
        outputs.check_image_size(save_options, figure_options)
    with route_status(to_stderr=as_json) as print_status:
        source = load_source(data, options, print_status)
        from knnviz.model_selection.score_report import ScoreReport
        from knnviz.neighbors.params import KNNParams

        params = KNNParams.from_arguments(model_options)
        report = ScoreReport.from_table(
            source.X,
            source.y,
            params,
            has_scale="scale" in model_options,
            regression="regression" in data,
            **options,
        )
        if curve_path:
            _save_plot(report.scores, curve_path, save_options, figure_options | curve_options)
        if confusion_path and report.evaluation:
            _save_plot(report.evaluation, confusion_path, save_options, figure_options | class_options)
        if as_json:
            print_result(json.dumps(source.to_dict() | report.to_dict(), indent=2))
        else:
            sections = map(format_message, (report.scores, report.scaling_note, report.test_summary))
            print_result(*(f"\n{section}" for section in sections if section))
        print_status(*(f"wrote {path}" for path in paths))


def _save_plot(result: KScores | Evaluation, path: str, save_options: Arguments, options: Arguments) -> None:
    from knnviz.plotting.figure import use_agg_canvas

    with use_agg_canvas():
        result.plot(**options).save(path, **save_options)
