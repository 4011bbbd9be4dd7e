"""The decimal, group and percent symbols of tick labels."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, Formatter

from knnviz.i18n import Language, get_language, localize_number, use_language


def localize_ticks(axes: Iterable[Axes]) -> None:
    """Make the current formatters of `axes` and their insets follow the active language.

    They keep their class, so that `Axes.ticklabel_format` still works.
    """
    if localize_number("1,000.5%") == "1,000.5%":
        return
    for ax in axes:
        localize_ticks(ax.child_axes)  # type: ignore[arg-type]
        for axis in (ax.xaxis, ax.yaxis):
            for formatter in (axis.get_major_formatter(), axis.get_minor_formatter()):
                # These two hold the labels of `Axis.set_ticks`, which may be a user's categories.
                if isinstance(formatter, FixedFormatter) or isinstance(
                    getattr(formatter, "func", 0), partial
                ):
                    continue
                for name in ("format_ticks", "get_offset"):
                    vars(formatter)[name] = partial(_call_localized, formatter, name, get_language())


def _call_localized(formatter: Formatter, method_name: str, language: Language, *args: Any) -> Any:
    labels = getattr(type(formatter), method_name)(formatter, *args)
    with use_language(language):
        return _localize_label(labels) if isinstance(labels, str) else list(map(_localize_label, labels))


def _localize_label(label: str) -> str:
    if "$" in label:  # The braces omit the space that mathtext adds after a comma.
        return re.sub(r"(?<=\d)\.(?=\d)", f"{{{get_language().decimal_symbol}}}", label)
    return re.sub(r"\d[\d.,]*%?", lambda match: localize_number(match[0]), label)
