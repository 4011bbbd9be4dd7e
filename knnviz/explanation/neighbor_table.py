"""The table of a query's neighbors: selects its rows and features, and returns numbers or text."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from knnviz._typing import Array, Ints
from knnviz.data.schema import ColumnType
from knnviz.formatting import format_numbers
from knnviz.i18n import localize_number, mark_translatable, translate, translate_plural
from knnviz.neighbors.query_result import RUNNER_UP_COUNT, QueryResult

if TYPE_CHECKING:
    import pandas as pd

OMITTED_ROWS = -1
"""The index of a table line that replaces a range of omitted rows."""
MAX_SELECTED_FEATURES = 4
"""The number of features in the table if the data has more than `max_features`."""
MAX_DATAFRAME_FEATURES = 20
MAX_DATAFRAME_EXTRA_ROWS = 20
"""The number of tied neighbors beyond k that a data frame lists individually."""
COLUMN_NAMES = (
    mark_translatable("row"),
    mark_translatable("distance"),
    mark_translatable("rank"),
    mark_translatable("class"),
    mark_translatable("value"),
    mark_translatable("weight"),
    mark_translatable("status"),
)
RESERVED_COLUMN_NAMES = {str(name): name for name in COLUMN_NAMES}
STATUS_LABELS = {
    "in": mark_translatable("in", context="neighbor status"),
    "tied": mark_translatable("tied", context="neighbor status"),
    "out": mark_translatable("out", context="neighbor status"),
}


@dataclass(frozen=True, eq=False)
class TableColumn:
    """One formatted column of a `NeighborTable`."""

    name: str
    """A `DeferredText` unless it is a user's name, so it can be compared with the English name."""
    cells: list[str]
    """The cell of the query, then one for each of `indices`."""
    indices: Ints
    """For each line, its index into the arrays of the `QueryResult`, or `OMITTED_ROWS`."""
    is_right_aligned: bool


@dataclass(frozen=True)
class NeighborTable:
    """A table of at most `max_rows` training rows and `max_features` features."""

    query_result: QueryResult
    max_rows: int = 25
    max_features: int = 6
    has_runners_up: bool = True

    @property
    def full_row_count(self) -> int:
        """The number of neighbors and runners-up, before truncation to `max_rows`."""
        runner_up_count = RUNNER_UP_COUNT if self.has_runners_up else 0
        return min(self.query_result.neighbor_count + runner_up_count, len(self.query_result.rows))

    @cached_property
    def indices(self) -> Ints:
        """The listed rows, as indices into the arrays of `query_result`.

        Runners-up are dropped first. If the neighbors still do not fit, the table keeps the nearest ones,
        the last two and the runners-up.
        """
        neighbor_count, row_count = self.query_result.neighbor_count, self.full_row_count
        if row_count <= self.max_rows or neighbor_count < self.max_rows:
            return np.arange(min(row_count, self.max_rows))
        tail = np.arange(neighbor_count - 2, row_count)
        return np.r_[: self.max_rows - len(tail) - 1, tail]

    @cached_property
    def features(self) -> Ints:
        """The indices of the listed features: all if they fit, else those with the highest scores.

        The score, summed over the listed rows, is the scaled difference from the query for dense data,
        and the product with the query for sparse data.
        """
        query_result, model = self.query_result, self.query_result.model
        if model.data.n_features <= self.max_features:
            return np.arange(model.data.n_features)
        points = model.data.points[query_result.rows[self.indices]]
        if isinstance(points, np.ndarray):
            differences = np.abs(points - query_result.query) / model.metric_transform.spread
            nominal_features = list(model.data.nominal_features)
            differences[:, nominal_features] = differences[:, nominal_features] > 0
            scores = differences.sum(axis=0)
        else:
            scores = np.abs(query_result.point) * abs(points).sum(axis=0)
        selected = np.argsort(-scores, kind="stable")[: min(MAX_SELECTED_FEATURES, self.max_features)]
        return selected[scores[selected] > 0]

    @property
    def feature_notes(self) -> list[str]:
        """A sentence on how the features were selected; empty if all are listed."""
        total_count, listed_count = self.query_result.model.data.n_features, len(self.features)
        if listed_count == total_count:
            return []
        note = translate_plural(
            t"Distances use {total_count:,} feature",
            t"Distances use all {total_count:,} features",
            total_count,
        )
        if not listed_count:
            return [f"{note}."]
        if isinstance(self.query_result.query, np.ndarray):
            return [
                translate(
                    t"{note}; the table shows the {listed_count} in which these rows "
                    t"differ most from the query."
                )
            ]
        return [
            translate(
                t"{note}; the table shows the {listed_count} in which these rows "
                t"have most in common with the query."
            )
        ]

    def format_columns(self, *, ranked: bool = True) -> list[TableColumn]:
        """Format the query and the listed rows: by distance if `ranked`, else in the order of the data."""
        query_result, indices = self.query_result, self.indices
        gaps = np.flatnonzero(np.diff(indices) > 1) + 1
        if not ranked:
            indices = indices[np.argsort(query_result.rows[indices])]
        line_indices = np.insert(indices, gaps, OMITTED_ROWS)
        query_values = dict(zip(self._get_feature_names(), query_result.point[self.features], strict=True))
        columns, column_types = [], self._get_column_types()
        for name, values in self._get_column_values(indices).items():
            if name in column_types and column_types[name].categories:
                cells = [column_types[name].format_code(query_values[name]), *map(str, values)]
            elif name in query_values:
                cells = list(
                    map(localize_number, format_numbers([query_values[name], *values], aligned=True))
                )
            elif name in ("distance", "weight", "value"):
                cells = ["", *map(localize_number, format_numbers(values, aligned=True))]
            elif name == "class":
                class_names = query_result.model.data.class_names
                cells = ["", *(class_names[code] for code in query_result.target[indices])]
            elif name == "status":
                cells = ["", *(translate(STATUS_LABELS[status]) for status in values)]
            else:
                cells = [translate("query") if name == "row" else "", *map(str, values)]
            count = self.full_row_count - len(indices)
            for gap in gaps:
                cells.insert(gap + 1, translate(t"{count:,} more") if name == "row" else "…")
            is_text = name in ("class", "status") or (name in column_types and column_types[name].categories)
            columns.append(
                TableColumn(RESERVED_COLUMN_NAMES.get(name, name), cells, line_indices, not is_text)
            )
        return columns

    def to_dataframe(self) -> pd.DataFrame:
        """Return the unformatted values. Excess ties at the k-th distance are aggregated by class."""
        import pandas as pd

        neighbor_count = self.query_result.neighbor_count
        listed_count = min(neighbor_count, self.query_result.model.params.k + MAX_DATAFRAME_EXTRA_ROWS)
        indices = np.r_[:listed_count, neighbor_count : self.full_row_count]
        frame = pd.DataFrame(self._get_column_values(indices)).rename(columns=str)
        if listed_count == neighbor_count:
            return frame
        tied_rows = pd.DataFrame(self._get_column_values(np.arange(listed_count, neighbor_count)))
        has_classes = "class" in tied_rows
        aggregates = tied_rows.groupby("class" if has_classes else "rank", sort=False).agg(
            distance=("distance", "first"),
            weight=("weight", "sum"),
            status=("status", lambda rows: f"{len(rows):,} more tied"),
            **({"rank": ("rank", "first")} if has_classes else {"value": ("value", "mean")}),
        )
        frames = [frame[:listed_count], aggregates.reset_index(), frame[listed_count:]]
        return pd.concat(frames, ignore_index=True).astype({"row": "Int64"})

    def _get_column_values(self, indices: Ints) -> dict[str, Array]:
        """Return the values of the rows at `indices`, by column name."""
        query_result, data = self.query_result, self.query_result.model.data
        target, membership = query_result.target[indices], query_result.membership[indices]
        points = query_result.get_points(indices, self.features)
        return {
            "row": data.rows[query_result.rows[indices]],
            **{
                name: column_type.decode_column(values, "numpy", None) if column_type.categories else values
                for (name, column_type), values in zip(
                    self._get_column_types().items(), points.T, strict=True
                )
            },
            "distance": query_result.distance[indices],
            "rank": query_result.rank[indices],
            **({"value": target} if data.classes is None else {"class": data.classes[target]}),
            "weight": query_result.weight[indices],
            "status": np.select([membership == 1, membership > 0], ["in", "tied"], "out"),
        }

    def _get_column_types(self) -> dict[str, ColumnType]:
        """Return the type of each of `features`, by column name."""
        schema = self.query_result.model.data.schema
        names = zip(self._get_feature_names(), self.features, strict=True)
        return {name: schema.columns[feature] if schema else ColumnType(name) for name, feature in names}

    def _get_feature_names(self) -> list[str]:
        """Return unique column names for `features`. A name that is in use, like "weight", gets a suffix."""
        names: list[str] = []
        for feature in self.features:
            name = self.query_result.model.data.feature_names[feature]
            while name in RESERVED_COLUMN_NAMES or name in names:
                name = mark_translatable(t"{name} (feature)")
            names.append(name)
        return names
