"""The options of an explanation's figures, other than those of `PlotStyle`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from knnviz.mesh.specs import MeshSpec
from knnviz.signatures import OptionGroup
from knnviz.validation import check_choice


@dataclass(frozen=True, eq=False)
class ExplanationStyle(OptionGroup):
    """The components of an explanation's figure.

    Parameters
    ----------
    regions : bool, optional
        Whether to draw the decision regions or, for regression, the predicted curve or surface. By default
        only for a projection of more features, along a path, or with `fill`, `boundary_kws`, `shade`,
        `hatch_ties`, `voronoi` or `misclassified`.
    zoom : bool, optional
        Whether to zoom in on the neighborhood and show all rows in an inset. By default only if the
        neighborhood is small relative to the data. It has no effect with `xlim` or `ylim`, or along a path.
    table : bool, optional
        Whether to draw the table of neighbors, the votes, the heading and the caption. False leaves only
        the map, or the thumbnails or distance chart that replace it.
    caption : bool, optional
        Whether to write the sentences on the votes and ties below the figure.
    image_shape : (height, width), (height, width, 3) or False, optional
        The shape of a row as a grayscale or RGB image, to draw thumbnails instead of a map. By default it
        is inferred from the column names and the values; False disables thumbnails.
    """

    regions: bool | None = None
    zoom: bool | None = None
    table: bool = True
    caption: bool = True
    image_shape: Sequence[int] | bool | None = None
    mesh: MeshSpec = field(default_factory=MeshSpec)
    has_explicit_view: bool = False
    """Whether `view` or `at` was passed, which requests a map even of images or text."""
    zoom_padding_factor: float = 1.8
    """The size of the zoomed extent, as a multiple of the neighborhood's size."""

    def __post_init__(self) -> None:
        for name in ("regions", "zoom", "table", "caption"):
            check_choice(name, getattr(self, name), (None, True, False))

    def with_arguments(self, arguments: Mapping[str, Any]) -> Self:
        return super().with_arguments({**arguments, "mesh": self.mesh.with_arguments(arguments)})
