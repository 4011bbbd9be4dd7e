"""The per-class options of a comparison whose data sets have different classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz.data.class_options import omit_unknown_labels
from knnviz.data.dataset import Dataset
from knnviz.mesh.class_codes import extend_classes
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.style import CLASS_OPTIONS, PlotStyle
from knnviz.plotting.theme import Rgb


def split_class_options(
    datasets: Sequence[Dataset], plot_style: PlotStyle, background: Rgb
) -> tuple[ClassStyle | None, list[dict[str, Any]]]:
    """Return the style of the union of the classes, and each data set's part of the options that name labels.

    The style is None if there is nothing to split. It keeps a default color or marker of one data set
    distinct from an explicit one of a later data set.
    """
    options = {
        name: value
        for name in CLASS_OPTIONS
        if (value := getattr(plot_style, name)) and (name == "class_order" or isinstance(value, Mapping))
    }
    if not options or len({data.class_keys for data in datasets}) == 1:
        return None, [{} for _ in datasets]
    labels = dict.fromkeys(
        label for data in datasets for label in np.asarray(data.classes)[data.class_order].tolist()
    )
    union = replace(extend_classes(datasets[0], labels), categories=tuple(labels))
    # A list of colors that is too short for the union restarts in each data set.
    palette = plot_style.palette
    is_too_short = isinstance(palette, list | tuple | np.ndarray) and len(palette) < len(labels)
    union_options: dict[str, Any] = dict.fromkeys(CLASS_OPTIONS) | options
    union_options["palette"] = None if is_too_short else palette
    style = ClassStyle.from_dataset(union, replace(plot_style, **union_options), background)
    all_classes = np.asarray(union.classes)
    return style, [
        {name: omit_unknown_labels(name, value, data, all_classes) for name, value in options.items()}
        for data in datasets
    ]
