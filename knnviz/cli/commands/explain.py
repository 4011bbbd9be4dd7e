"""``knnviz explain``."""

from typing import TYPE_CHECKING

import knnviz as kv
from knnviz.cli import flags, outputs
from knnviz.cli.console import print_as_data, print_result, route_status
from knnviz.cli.loading import load_source
from knnviz.cli.option_groups import Arguments, bind_flags, format_flag
from knnviz.errors import InputError
from knnviz.formats import OutputKind, get_formats
from knnviz.neighbors.scan_threshold import avoid_scipy_import
from knnviz.validation import check_choice

if TYPE_CHECKING:
    from knnviz.explanation.explanation import Explanation

_OUTPUT_KINDS: tuple[OutputKind, ...] = ("figure", "video", "page", "document")


@bind_flags(
    data=flags.DATA,
    options=[flags.QUERY, flags.ROW, flags.K, *flags.MODEL, *flags.MAP, *flags.EXPLANATION_STYLE],
    output=flags.create_output_flag(
        f"A figure ({flags.COMMON_FIGURE_EXTENSIONS}), an animation "
        f"({flags.format_extensions('video', 'page')}) or the table ({flags.format_extensions('document')})."
    ),
    text_format=flags.FORMAT,
    figure_options=[flags.LECTURE_STEP, *flags.SAVING],
    animation_options=flags.QUERY_ANIMATION,
)
@avoid_scipy_import()
def run_explain(
    data: Arguments,
    options: Arguments,
    output: str | None,
    text_format: str | None,
    figure_options: Arguments,
    animation_options: Arguments,
) -> None:
    """Show why one point gets its prediction.

    \b
      knnviz explain pens --query 3,7 -k 3 -o why.png
    """
    input_paths = outputs.get_input_paths(data)
    extension = outputs.check_output(output, _OUTPUT_KINDS, input_paths)
    # Not the extension alone: here .gif and .webp are animations, although figures have these formats too.
    kind = get_formats(*_OUTPUT_KINDS)[extension].kind if extension else None
    check_choice("--format", text_format or "text", ("text", "markdown", "latex"))
    _check_flags_apply(figure_options, kind == "figure", flags.COMMON_FIGURE_EXTENSIONS)
    _check_flags_apply(animation_options, kind in ("video", "page"), flags.format_extensions("video", "page"))
    if kind == "figure":
        outputs.check_image_size(figure_options, options)
    is_markup = text_format in ("markdown", "latex")
    with route_status(to_stderr=is_markup) as print_status:
        source = load_source(data, options, print_status)
        explanation = kv.explain(source.X, source.y, regression="regression" in data, **options)
        if output:
            _save_explanation(explanation, output, figure_options, animation_options)
        if is_markup:
            with print_as_data():
                markup = explanation.to_markdown() if text_format == "markdown" else explanation.to_latex()
                print_result(markup.rstrip())
        else:
            print_result(f"\n{explanation}")
        if output:
            print_status(f"wrote {output}")


def _check_flags_apply(options: Arguments, is_applicable: bool, extensions: str) -> None:
    """Reject `options` that would have no effect, because the output does not have one of `extensions`."""
    if options and not is_applicable:
        name = min(options)
        raise InputError(
            f"{format_flag(name)} needs -o with a name that ends in {extensions}",
            parameter=name,
        )


def _save_explanation(
    explanation: Explanation, path: str, figure_options: Arguments, animation_options: Arguments
) -> None:
    if animation_options:
        explanation.animate(**animation_options).save(path)
    elif figure_options:
        from knnviz.plotting.figure import use_agg_canvas

        save_options = dict(figure_options)
        with use_agg_canvas():
            explanation.plot(step=save_options.pop("lecture_step", None)).save(path, **save_options)
    else:
        explanation.save(path)
