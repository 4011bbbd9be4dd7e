"""The rectangular grid of cells on which a model is evaluated."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz import limits
from knnviz._typing import Floats
from knnviz.errors import InputError
from knnviz.mesh.scales import LINEAR, AxisScale
from knnviz.validation import check_integer, check_number

type Interval = tuple[float, float]
type Resolution = int | tuple[int, int]
type Step = float | tuple[float, float]

DEFAULT_RESOLUTION = 1024
DEFAULT_MARGIN = 0.06
LIMIT_TOLERANCE = 1e-3
"""Limits that differ by less than this fraction of a cell select the same mesh."""
SAMPLE_COUNT = 9
"""The number of positions per axis at which `fit_to_view` compares two scales."""


@dataclass(frozen=True, init=False)
class Mesh:
    """A rectangular grid of cells, in data units.

    Parameters
    ----------
    xlim, ylim : (low, high)
        The outer edges of the cells.
    resolution : int or (nx, ny)
        The number of cells along each axis.
    step : float or (dx, dy), optional
        The size of a cell, which overrides `resolution`. The upper limits are rounded up to a cell edge.
    xscale, yscale : {"linear", "log", "symlog", "asinh", "logit"}, optional
        The cells are equal in size on an axis with this scale, unless `step` is set.

    Examples
    --------
    >>> Mesh((0, 1), (0, 2), step=0.5).x
    array([0.25, 0.75])
    >>> Mesh((1, 10_000), (0, 2), resolution=2, xscale="log").x
    array([  10., 1000.])
    """

    xlim: Interval
    ylim: Interval
    nx: int
    ny: int
    scales: tuple[AxisScale, AxisScale]
    """The scales of the x and y axes that display the mesh."""
    has_fixed_step: bool
    margins: tuple[float | None, float | None] = field(compare=False)
    """For each axis, the margin that the limits add to the data: 0 if they are otherwise derived from the
    data, and None if they were explicit."""

    def __init__(
        self,
        xlim: Interval,
        ylim: Interval,
        *,
        resolution: Resolution = DEFAULT_RESOLUTION,
        step: Step | None = None,
        xscale: str | AxisScale | None = None,
        yscale: str | AxisScale | None = None,
    ) -> None:
        intervals = [check_interval("xlim", xlim), check_interval("ylim", ylim)]
        scales = _parse_scales(xscale, yscale)
        for parameter, scale, interval in zip(("xscale", "yscale"), scales, intervals, strict=True):
            scale.check_domain(parameter, interval)
        if step is None:
            nx, ny = (check_integer("resolution", count, 1) for count in parse_pair("resolution", resolution))
        else:
            steps = [check_number("step", size, above=0) for size in parse_pair("step", step)]
            ratios = [(high - low) / size for (low, high), size in zip(intervals, steps, strict=True)]
            limits.MESH_CELLS.check_count(max(ratios))  # before rounding, which fails for infinity
            nx, ny = (max(1, math.ceil(round(ratio, 9))) for ratio in ratios)
            intervals = [
                (low, low + count * size)
                for (low, _), count, size in zip(intervals, (nx, ny), steps, strict=True)
            ]
        limits.MESH_CELLS.check_count(nx * ny)
        vars(self).update(xlim=intervals[0], ylim=intervals[1], nx=nx, ny=ny)
        vars(self).update(scales=scales, has_fixed_step=step is not None, margins=(None, None))

    @classmethod
    def around(
        cls,
        X: Any,
        *,
        resolution: Resolution = DEFAULT_RESOLUTION,
        step: Step | None = None,
        margin: float = DEFAULT_MARGIN,
        xlim: Interval | None = None,
        ylim: Interval | None = None,
        xscale: str | AxisScale | None = None,
        yscale: str | AxisScale | None = None,
    ) -> Self:
        """Create the mesh that covers two columns of data.

        Parameters
        ----------
        X : array, list of rows, or pandas or polars frame
            The points to cover, shape (n, 2).
        resolution : int or (nx, ny)
            The number of cells along each axis.
        step : float or (dx, dy), optional
            The size of a cell, which overrides `resolution`.
        margin : float
            The space added on each side of the data, as a fraction of its range on the axis scale.
        xlim, ylim : (low, high), optional
            The limits of that axis, instead of the range of the data plus `margin`.
        xscale, yscale : {"linear", "log", "symlog", "asinh", "logit"}, optional
            The cells are equal in size on an axis with this scale, unless `step` is set.

        Examples
        --------
        >>> Mesh.around([[0, 10], [2, 14]], margin=0.5).xlim
        (-1.0, 3.0)
        """
        from knnviz.data.conversion import as_points

        points = as_points(X)
        if points.shape[1] != 2:
            raise InputError(f"a mesh needs exactly 2 features; got {points.shape[1]}", parameter="X")
        margin, scales = check_number("margin", margin, minimum=0), _parse_scales(xscale, yscale)
        extents = [(float(column.min()), float(column.max())) for column in points.T]
        max_range = max(high - low for low, high in extents) or float(np.abs(points).max()) or 1
        intervals = []
        for index, (explicit_limits, scale, (low, high)) in enumerate(
            zip((xlim, ylim), scales, extents, strict=True)
        ):
            if explicit_limits is not None:
                intervals.append(explicit_limits)
                continue
            scale.check_domain("xy"[index] + "scale", points[:, index])
            if high > low:
                intervals.append(scale.add_margin(low, high, margin))
                continue
            # A constant feature has a range of zero, so a relative margin would be zero too.
            padding = max(max_range / 2, abs(low) * 1e-9) if scale.is_linear else 0.5
            intervals.append(tuple(scale.to_data(scale.to_scaled([low]) + np.array([-padding, padding]))))
        mesh = cls(*intervals, resolution=resolution, step=step, xscale=scales[0], yscale=scales[1])
        vars(mesh)["margins"] = tuple(
            None if explicit_limits is not None else margin if high > low and step is None else 0.0
            for explicit_limits, (low, high) in zip((xlim, ylim), extents, strict=True)
        )
        return mesh

    def fit_to_view(self, xlim: Interval, ylim: Interval, scales: tuple[AxisScale, AxisScale]) -> Mesh:
        """Return the mesh for other ascending limits and scales; `self` if it already matches them.

        The cell counts are kept. With an explicit `step`, the cell size and alignment are kept instead,
        up to the limit on mesh cells.
        """
        offsets = np.empty((2, SAMPLE_COUNT))  # the cell coordinates of evenly spaced display positions
        for index, (scale, interval) in enumerate(zip(scales, (xlim, ylim), strict=True)):
            samples = np.interp(range(SAMPLE_COUNT), (0, SAMPLE_COUNT - 1), scale.to_scaled(interval))
            offsets[index] = self.to_cell_coordinates(index, scale.to_data(samples))
        errors = offsets - np.linspace(0, (self.nx, self.ny), SAMPLE_COUNT, axis=1)
        if not self.has_fixed_step:
            if (np.abs(errors) < LIMIT_TOLERANCE).all():
                return self
            return Mesh(xlim, ylim, resolution=(self.nx, self.ny), xscale=scales[0], yscale=scales[1])
        if (errors[:, [0, -1]] * (-1, 1) < LIMIT_TOLERANCE).all():  # the view lies within this mesh
            return self
        first, last = np.floor(offsets[:, 0] + LIMIT_TOLERANCE), np.ceil(offsets[:, -1] - LIMIT_TOLERANCE)
        last = np.maximum(last, first + 1)
        if np.prod(last - first) > limits.MESH_CELLS.maximum:  # the cells are far smaller than pixels
            return Mesh(xlim, ylim, xscale=scales[0], yscale=scales[1])
        intervals = (tuple(self.to_data_coordinates(index, [first[index], last[index]])) for index in (0, 1))
        return Mesh(*intervals, step=self.step)

    def with_resolution(self, resolution: Resolution) -> Mesh:
        """Return a mesh with the same limits and scales, and other cell counts."""
        mesh = Mesh(self.xlim, self.ylim, resolution=resolution, xscale=self.scales[0], yscale=self.scales[1])
        vars(mesh)["margins"] = self.margins
        return mesh

    def with_axis(self, axis_index: int, interval: Interval, cell_count: int) -> Mesh:
        """Return a mesh with other limits and another cell count on axis 0 (x) or 1 (y)."""
        mesh, name = object.__new__(Mesh), "xy"[axis_index]
        vars(mesh).update({item.name: getattr(self, item.name) for item in fields(self)})
        vars(mesh).update({f"{name}lim": interval, f"n{name}": cell_count})
        return mesh

    @property
    def shape(self) -> tuple[int, int]:
        """(ny, nx), the shape of every array of cells."""
        return self.ny, self.nx

    @property
    def step(self) -> tuple[float, float]:
        """The width and height of a cell; their means, if the mesh is not `is_uniform`."""
        return (self.xlim[1] - self.xlim[0]) / self.nx, (self.ylim[1] - self.ylim[0]) / self.ny

    @property
    def is_uniform(self) -> bool:
        """Whether all cells have the same size in data units."""
        return self.has_fixed_step or all(scale.is_linear for scale in self.scales)

    def to_data_coordinates(self, axis_index: int, cell_coordinates: Any) -> Floats:
        """Map offsets in cells from the lower limit of axis 0 (x) or 1 (y), shape (n,), to data values."""
        scale, start, cell_size = self._get_spacing(axis_index)
        return scale.to_data(start + np.asarray(cell_coordinates) * cell_size)

    def to_cell_coordinates(self, axis_index: int, values: Any) -> Floats:
        """The inverse of `to_data_coordinates`."""
        scale, start, cell_size = self._get_spacing(axis_index)
        return (scale.to_scaled(values) - start) / cell_size

    def _get_spacing(self, axis_index: int) -> tuple[AxisScale, float, float]:
        """Return the scale in which an axis has equal cells, and the lower limit and cell size in it."""
        scale = LINEAR if self.has_fixed_step else self.scales[axis_index]
        start, stop = scale.to_scaled((self.xlim, self.ylim)[axis_index])
        return scale, start, (stop - start) / (self.nx, self.ny)[axis_index]

    @cached_property
    def x(self) -> Floats:
        """The center of each column of cells, shape (nx,)."""
        return self.to_data_coordinates(0, np.arange(self.nx) + 0.5)

    @cached_property
    def y(self) -> Floats:
        """The center of each row of cells, shape (ny,)."""
        return self.to_data_coordinates(1, np.arange(self.ny) + 0.5)

    @property
    def x_edges(self) -> Floats:
        """The edges of the columns, shape (nx + 1,)."""
        return np.r_[self.xlim[0], self.to_data_coordinates(0, np.arange(1, self.nx)), self.xlim[1]]

    @property
    def y_edges(self) -> Floats:
        """The edges of the rows, shape (ny + 1,)."""
        return np.r_[self.ylim[0], self.to_data_coordinates(1, np.arange(1, self.ny)), self.ylim[1]]

    def points(self, cells: Any = None) -> Floats:
        """Return cell centers, shape (n, 2): all in row-major order, or those at the flat indices `cells`."""
        rows, columns = np.divmod(np.arange(self.nx * self.ny) if cells is None else cells, self.nx)
        return np.column_stack([self.x[columns], self.y[rows]])


def _parse_scales(xscale: Any, yscale: Any) -> tuple[AxisScale, AxisScale]:
    return AxisScale.from_option("xscale", xscale), AxisScale.from_option("yscale", yscale)


def parse_pair(parameter: str, value: Any) -> tuple[Any, Any]:
    """Return the values for x and y from a scalar or a pair."""
    if np.ndim(value) == 0:
        return value, value
    if np.shape(value) != (2,):
        raise InputError(
            f"{parameter} must be one number, or one for x and one for y; got {value!r}", parameter=parameter
        )
    return value[0], value[1]


def check_interval(parameter: str, interval: Any) -> Interval:
    """Return `interval` as two finite, ascending floats, or raise `InputError`."""
    if np.shape(interval) == (2,):
        low, high = (check_number(parameter, limit) for limit in interval)
        if low < high:
            return low, high
    raise InputError(
        f"{parameter} must be (low, high) with low below high; got {interval!r}", parameter=parameter
    )
