"""Limits on input and output sizes. Each is checked before the computation or allocation that it guards."""

from collections.abc import Sized
from dataclasses import dataclass
from itertools import islice
from string.templatelib import Template
from typing import Any

from knnviz.errors import REGRESSION_HINT, InputError, Parameter


@dataclass(frozen=True)
class Limit:
    maximum: int
    unit: str
    remedy: str | Template

    def check_count(self, count: float) -> None:
        """Raise `InputError` if `count` exceeds the limit."""
        if count > self.maximum:
            raise InputError(t"{count:,.0f} {self.unit} is over the limit of {self.maximum:,}; {self.remedy}")

    def to_bounded_list(self, values: Any) -> list[Any]:
        """Convert a scalar or an iterable to a list. An iterator is read to one item past the limit."""
        from numpy import iterable  # deferred: the command line's help imports this module

        if isinstance(values, str) or not iterable(values):
            return [values]
        if isinstance(values, Sized):
            self.check_count(len(values))
        return list(islice(values, self.maximum + 1))


MESH_CELLS = Limit(8192 * 8192, "mesh cells", "use a lower resolution or a larger step")
IMAGE_PIXELS = Limit(10_000 * 10_000, "image pixels", "use a smaller size or dpi")
FIGURE_CLASSES = Limit(60, "classes in a figure", t"if the target holds measurements, {REGRESSION_HINT}")
CONFUSION_CLASSES = Limit(5_000, "classes in a confusion matrix", "use precision, recall and f1")
PANELS = Limit(100, "panels", "compare fewer values or features")
FRAMES = Limit(2_000, "frames", "use fewer values of k")
VORONOI_CELLS = Limit(10_000, "Voronoi cells", t"use fewer rows, or omit {Parameter('voronoi')}")
TREE_CELLS = Limit(4_096, "cells of a k-d tree", t"use a larger {Parameter('leaf_size')}")
CONDENSED_ROWS = Limit(20_000, "rows to condense", t"use fewer rows, or {Parameter('method', 'edited')}")
UNIT_BALLS = Limit(12, "values of p", "use fewer, or several figures")
NOISE_STEPS = Limit(100, "noise counts", "pass fewer values")
NOISY_TABLE_CELLS = Limit(20_000_000, "feature values", "use fewer features or smaller noise_counts")
DENSIFIED_CELLS = Limit(
    100_000_000, "cells of a sparse matrix made dense", "use Euclidean or cosine distance without scaling"
)
FILE_BYTES = Limit(200_000_000, "bytes of file", "read it with pandas or polars and pass the frame")
WORKBOOK_BYTES = Limit(1_000_000_000, "bytes of unpacked workbook", FILE_BYTES.remedy)
# Within FILE_BYTES, only a file of mostly empty cells or of very uneven rows has so many.
TABLE_CELLS = Limit(100_000_000, "cells of table", FILE_BYTES.remedy)
SHEET_ROWS = Limit(1_048_576, "rows in a sheet", "write a .csv file")
