"""The predictions of a model on a mesh."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from knnviz._typing import Array, Bools, Floats
from knnviz.data.dataset import make_read_only
from knnviz.mesh.grid import Mesh

type Quantity = Literal["winner", "shares", "confidence", "tied"]
"""A result per cell: `Regions.codes` for "winner", and otherwise the attribute of that name."""


@dataclass(frozen=True, eq=False)
class Regions:
    """A model's prediction at the center of each cell of a mesh.

    Arrays have shape (ny, nx), and y increases with the row index. They are read-only, since the figure
    and the lazy attributes are computed from them.

    Attributes
    ----------
    mesh : Mesh
        The cells.
    classes : array or None
        The labels, in sorted order. None for regression.
    codes : array
        The index of each cell's class in `classes`; for regression, its predicted value.
    """

    mesh: Mesh
    classes: Array | None
    codes: Array = field(repr=False)
    compute_quantity: Callable[[Quantity], Array] = field(repr=False)

    def __post_init__(self) -> None:
        for name in ("classes", "codes"):
            object.__setattr__(self, name, make_read_only(getattr(self, name)))

    @cached_property
    def labels(self) -> Array:
        """The result of ``predict`` in each cell."""
        return self.codes if self.classes is None else make_read_only(self.classes[self.codes])

    @property
    def values(self) -> Array:
        """An alias of `labels`, for regression."""
        return self.labels

    @cached_property
    def shares(self) -> Floats:
        """The result of ``predict_proba`` in each cell, shape (ny, nx, classes)."""
        return make_read_only(self.compute_quantity("shares"))

    @cached_property
    def confidence(self) -> Floats:
        """The entry of `shares` for each cell's class. With a threshold, it may not be the largest.

        For a model with only ``decision_function``, the margin of the cell's class over the best other class,
        mapped linearly to the same range: 1 / classes at margin 0, and 1 from the upper quartile of the
        margins at the rows of the data (without data, from margin 1).
        """
        return make_read_only(self.compute_quantity("confidence"))

    @cached_property
    def tied(self) -> Bools:
        """A mask of the cells in which several classes have the most votes."""
        return make_read_only(self.compute_quantity("tied"))
