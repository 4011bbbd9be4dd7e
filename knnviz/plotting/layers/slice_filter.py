"""The option `within`: which points are close enough to a slice to be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knnviz._typing import Bools, Floats, Ints
from knnviz.data.column_lookup import find_column
from knnviz.data.dataset import Dataset
from knnviz.data.schema import get_schema
from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list, join_items, join_parts
from knnviz.i18n import translate, translate_plural
from knnviz.mesh.scene import Scene
from knnviz.plotting.style import PlotStyle
from knnviz.projections.base import Plane

MAX_CAPTION_RADII = 6
RELATIVE_TOLERANCE = 1e-5
"""Widens each radius, so that 1.1 is within 0.2 of 0.9 despite rounding, also for float32 input."""


@dataclass(frozen=True, eq=False)
class SliceFilter:
    """Selects the rows whose held features are each within a radius of the value that the slice holds."""

    columns: list[int]
    """The indices of the restricted features; empty if `within` is None, so that every row is selected."""
    centers: Floats
    radii: Floats
    description: str = ""
    """The condition, for the caption."""
    pinned_rows: Ints | None = None
    """Values of `Dataset.rows`: the training rows that are selected at any distance."""

    @classmethod
    def from_scene(cls, scene: Scene, plot_style: PlotStyle, pinned_rows: Ints | None = None) -> Self:
        """Validate `plot_style.within` for `scene`. `pinned_rows` are indices into `scene.data`."""
        within, plane, data = plot_style.within, scene.projection, scene.data
        if within is None:
            return cls([], np.empty(0), np.empty(0))
        if not (isinstance(plane, Plane) and plane.has_feature_axes) or plane.axes.any(axis=0).all():
            received = (
                "a map of every feature" if plane.has_feature_axes else f"a view of kind {plane.kind!r}"
            )
            raise InputError(
                t"{Parameter('within')} requires {Parameter('view', 'slice')} "
                t"and a feature that is not an axis; got {received}",
                parameter="within",
            )
        if not (plot_style.points or plot_style.test or plot_style.disagreement):
            raise InputError(
                t"{Parameter('within')} selects the points to draw; got {Parameter('points', False)}",
                parameter="within",
            )
        # The origin is NaN in a feature that has no observed value.
        held_columns = np.flatnonzero(~plane.axes.any(axis=0) & np.isfinite(plane.origin)).tolist()
        if isinstance(within, Mapping):
            radii, description = _parse_differences(within, data, held_columns)
        else:
            radii, description = _parse_deviations(within, data, plane.origin, held_columns)
        pinned_rows = None if pinned_rows is None else data.rows[pinned_rows]
        return cls(
            list(radii), plane.origin[list(radii)], np.array([*radii.values()]), description, pinned_rows
        )

    def select_rows(self, data: Dataset, *, is_test: bool = False) -> Bools:
        """Return the mask of the rows to draw. A missing value in a restricted feature excludes its row."""
        is_selected = self._select_points(data.points)
        if self.pinned_rows is not None and not is_test:
            is_selected |= np.isin(data.rows, self.pinned_rows)
        return is_selected

    def describe_rows(self, scene: Scene, plot_style: PlotStyle) -> str:
        """Return the caption's sentence on the number of points drawn; empty if `within` is None."""
        if not self.description:
            return ""
        phrases = []
        if plot_style.points or not plot_style.test:
            count, total = self._select_points(scene.data.points).sum(), len(scene.data)
            phrases.append(
                translate_plural(t"{count:,} of {total:,} point", t"{count:,} of {total:,} points", total)
            )
        if plot_style.test:
            test_data = scene.convert_test_set(*plot_style.test)
            count, total = self._select_points(test_data.points).sum(), len(test_data)
            phrases.append(
                translate_plural(
                    t"{count:,} of {total:,} test point", t"{count:,} of {total:,} test points", total
                )
            )
        counts, condition = join_items(phrases), self.description
        if self.pinned_rows is None or not plot_style.points:
            return translate(t"Showing {counts} {condition}.")
        return translate(t"Showing {counts} {condition}, and the query's neighbors.")

    def _select_points(self, points: Floats) -> Bools:
        limits = self.radii * (1 + RELATIVE_TOLERANCE) + np.spacing(np.abs(self.centers))
        return (np.abs(points[:, self.columns] - self.centers) <= limits).all(axis=1)


def _parse_deviations(
    factor: float, data: Dataset, origin: Floats, held_columns: list[int]
) -> tuple[dict[int, float], str]:
    """Return the radius of each held feature for `factor` standard deviations, and their description."""
    column_types = get_schema(data).columns
    radii, categorical_count = {}, 0
    for column in held_columns:
        values = np.sort(data.points[:, column])  # The rounding of the sum must not depend on the row order.
        values = values[~np.isnan(values)]
        levels = np.unique(values)
        is_binary = len(levels) == 2 and origin[column] in levels
        is_categorical = is_binary or column_types[column].codes is not None
        radii[column] = 0.0 if is_categorical or not len(values) else factor * float(values.std())
        categorical_count += is_categorical
    if held_columns and categorical_count == len(held_columns):
        return radii, translate("in the slice's categories")
    if factor == 1:
        condition = translate("within 1 standard deviation of the slice")
    else:
        condition = translate(t"within {factor:g} standard deviations of the slice")
    return radii, translate(t"{condition} and in its categories") if categorical_count else condition


def _parse_differences(
    within: Mapping[Any, float], data: Dataset, held_columns: list[int]
) -> tuple[dict[int, float], str]:
    """Return the radius of each feature that `within` names, and their description."""
    if not within:
        raise InputError(t"{Parameter('within')} must name a held feature; got {{}}", parameter="within")
    column_types = get_schema(data).columns
    radii = {}
    for feature, radius in within.items():
        column = _find_held_column(feature, data, held_columns)
        if column in radii:
            raise InputError(
                t"{Parameter('within')} names {data.feature_names[column]!r} twice", parameter="within"
            )
        if radius and column_types[column].is_text:
            raise InputError(
                t"the text feature {data.feature_names[column]!r} has no distances, so its value in "
                t"{Parameter('within')} must be 0, for an exact match; got {radius:g}",
                parameter="within",
            )
        radii[column] = radius
    if (count := len(radii)) > MAX_CAPTION_RADII:
        return radii, translate_plural(
            t"within the given range of {count:,} feature",
            t"within the given ranges of {count:,} features",
            count,
        )
    named_radii = [(data.feature_names[column], radius) for column, radius in radii.items()]
    conditions = []
    if ranges := join_parts(translate(t"±{radius:g} in {name}") for name, radius in named_radii if radius):
        conditions.append(translate(t"within {ranges}"))
    if names := join_parts(name for name, radius in named_radii if not radius):
        conditions.append(translate(t"with the slice's {names}"))
    return radii, join_items(conditions)


def _find_held_column(feature: Any, data: Dataset, held_columns: list[int]) -> int:
    """Return the index in `data` of `feature`: as in `at`, a name or an index in the input table."""
    table_names = data.columns or data.feature_names
    try:
        table_column = find_column(feature, table_names, noun="feature")
    except InputError as error:
        raise InputError(t"{Parameter('within')}: {error.message}", parameter="within") from None
    name = table_names[table_column]
    columns = [column for column, other in enumerate(data.feature_names) if other == name]
    occurrence = table_names[:table_column].count(name) if len(columns) > 1 else 0
    if occurrence >= len(columns) or columns[occurrence] not in held_columns:
        held_names = format_list([data.feature_names[column] for column in held_columns])
        raise InputError(
            t"{Parameter('within')} accepts the model's features that are not axes ({held_names}); "
            t"got {name!r}",
            parameter="within",
        )
    return columns[occurrence]
