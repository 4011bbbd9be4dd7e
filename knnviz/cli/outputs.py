"""Validation of a command's output, before it imports NumPy or reads any data."""

from collections.abc import Iterable
from itertools import count
from pathlib import Path

from knnviz import limits
from knnviz.atomic_write import check_output_path
from knnviz.cli.option_groups import Arguments
from knnviz.formats import OutputKind, get_formats


def get_input_paths(arguments: Arguments) -> list[str]:
    return [arguments[name] for name in ("source", "test", "template") if name in arguments]


def check_output(path: str | None, kinds: Iterable[OutputKind], input_paths: Iterable[str]) -> str | None:
    """Validate that `path` is writable, of one of `kinds`, and not an input. Return its extension."""
    if path is None:
        return None
    extension = check_output_path(path, get_formats(*kinds))
    from knnviz.io.writer import check_not_input

    check_not_input(path, *input_paths)
    return extension


def check_image_size(save_options: Arguments, options: Arguments) -> None:
    """Apply the pixel limit now; `save` would apply it only after the computation."""
    from knnviz.plotting.export import DEFAULT_DPI
    from knnviz.plotting.figure import DEFAULT_FIGURE_SIZE

    dpi = save_options.get("dpi") or DEFAULT_DPI
    match options.get("figsize", DEFAULT_FIGURE_SIZE):
        case (width, height):
            limits.IMAGE_PIXELS.check_count(width * height * dpi * dpi)


def resolve_output(path: str | None, default_name: str, kinds: Iterable[OutputKind], data: Arguments) -> str:
    """Validate and return `path`. None selects an unused name, such as "iris-plot.png" for "plot.png"."""
    if path is None:
        source = data["source"]
        base = Path(default_name if source == "-" else f"{Path(source).stem}-{default_name}")
        candidates = (base.with_stem(f"{base.stem}-{number}") if number > 1 else base for number in count(1))
        path = str(next(candidate for candidate in candidates if not candidate.exists(follow_symlinks=False)))
    check_output(path, kinds, get_input_paths(data))
    return path
