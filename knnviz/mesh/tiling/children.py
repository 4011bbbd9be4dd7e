"""The state that the unproven children of a batch inherit from their tiles."""

import numpy as np

from knnviz._typing import Bools, Ints
from knnviz.mesh.tiling.candidates import CandidateFilter
from knnviz.mesh.tiling.tiles import Tiles
from knnviz.mesh.tiling.vote_bounds import ELIMINATED, TileResult


def create_children(candidates: CandidateFilter, result: TileResult, flat_indices: Ints) -> Tiles:
    """Return the children at `flat_indices` into (child row, child column, tile), with shorter lists."""
    batch = candidates.batch
    child_index = np.unravel_index(flat_indices, result.proven.shape)[::-1]
    parents = child_index[0]
    retained, remaining_k = candidates.possible, batch.remaining_k[parents]
    votes, retired_points = batch.retired_votes[parents], batch.retired_points[parents]
    if result.retired is not None:
        retained = retained ^ result.retired
        remaining_k -= candidates.count_rows(result.retired).T[child_index]
        if retired_points.size:
            counts, points = _select_entries(batch.lists, parents, result.retired.T[child_index])
            is_free = retired_points < 0
            retired_points[is_free & (is_free.cumsum(axis=1) <= counts[:, None])] = points
    if result.retired_votes is not None and result.slot_classes is not None:
        votes[:] = ELIMINATED
        vote_index = np.arange(len(parents))[:, None], result.slot_classes.T[parents]
        votes[vote_index] = result.retired_votes.T[child_index]
    lengths, lists = _select_entries(batch.lists, parents, retained.T[child_index])
    columns, rows = batch.locate_children(flat_indices)
    return Tiles(batch.child_size, columns, rows, lengths, lists, remaining_k, votes, retired_points)


def _select_entries(lists: Ints, parents: Ints, mask: Bools) -> tuple[Ints, Ints]:
    """Return the number of entries of ``lists[parents]`` that each row of `mask` selects, and the entries."""
    entries, list_width = np.flatnonzero(mask), lists.shape[1]
    boundaries = np.searchsorted(entries, np.arange(len(parents) + 1) * list_width)
    lengths = boundaries[1:] - boundaries[:-1]
    parent_shifts = (parents - np.arange(len(parents))) * list_width
    return lengths, lists.take(entries + parent_shifts.repeat(lengths)).astype(np.int32)
