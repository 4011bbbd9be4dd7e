"""The rows and columns that a figure's table lists, and the order in which a small figure omits them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.neighbor_table import NeighborTable, TableColumn
from knnviz.neighbors.query_result import QueryResult

MIN_TABLE_ROWS, MAX_TABLE_ROWS = 4, 11
"""The minimum is the nearest neighbor, the count of omitted ones, and the last two."""


@dataclass(frozen=True)
class TableContent:
    """A selection of rows and columns that applies to any query."""

    max_rows: int = MAX_TABLE_ROWS
    max_features: int = 0
    omitted_columns: tuple[str, ...] = ()
    has_runners_up: bool = True

    def create_table(self, query_result: QueryResult) -> NeighborTable:
        return NeighborTable(query_result, self.max_rows, self.max_features, self.has_runners_up)

    def format_columns(self, query_result: QueryResult, step: ExplanationStep) -> list[TableColumn]:
        columns = self.create_table(query_result).format_columns(ranked=step >= ExplanationStep.RANK)
        return [column for column in columns if column.name not in self.omitted_columns]

    def list_reductions(self, query_results: Sequence[QueryResult]) -> list[TableContent]:
        """Return `self`, then ever smaller tables. Neighbors are omitted last."""
        narrow = replace(self, omitted_columns=("rank", *find_redundant_columns(query_results)))
        neighbor_count = max(result.neighbor_count for result in query_results)
        max_rows = min(max(neighbor_count, MIN_TABLE_ROWS), self.max_rows)
        short = replace(narrow, has_runners_up=False, max_rows=max_rows)
        row_limits = range(max_rows, MIN_TABLE_ROWS - 1, -1)
        return [self, narrow, short, *(replace(short, max_features=0, max_rows=rows) for rows in row_limits)]


def find_redundant_columns(query_results: Sequence[QueryResult]) -> tuple[str, ...]:
    """Return "status", which the highlight of the neighbors shows, and "weight" if all of theirs are 1."""
    has_unit_weights = all((result.weight[: result.neighbor_count] == 1).all() for result in query_results)
    return ("status", "weight") if has_unit_weights else ("status",)
