"""Compact vector output for a collection whose paths repeat."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from knnviz.plotting.layers.glyphs import create_collection


def group_equal_glyphs(ax: Axes, collection: PathCollection) -> list[PathCollection]:
    """Split a collection with one path and style per offset into one collection per distinct glyph.

    A vector backend then writes each outline once, not once per offset. The glyphs are reordered.
    """
    source: Any = collection
    paths, offsets = source.get_paths(), np.asarray(source.get_offsets())
    styles = np.c_[source.get_sizes(), source.get_linewidth(), source.get_facecolor(), source.get_edgecolor()]
    groups = defaultdict(list)
    for index, (path, style) in enumerate(zip(paths, styles, strict=True)):
        groups[path.vertices.round(4).tobytes(), style.round(4).tobytes()].append(index)
    collections: list[PathCollection] = []
    for indices in groups.values():
        size, linewidth, *colors = styles[indices[0]]
        glyph_style = {"linewidths": linewidth, "facecolors": [colors[:4]], "edgecolors": [colors[4:]]}
        collections.append(
            create_collection(ax, [paths[indices[0]]], [size], offsets[indices], **glyph_style)
        )
    return collections
