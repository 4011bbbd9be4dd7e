"""Bounds on the rank of each candidate in each child, from comparing all pairs. They do not depend on k."""

from typing import Any, NamedTuple

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import KeyBounds
from knnviz.neighbors.parallel import split_into_blocks

MAX_COMPARISONS = 2**22  # in memory at once


class RankBounds(NamedTuple):
    """The range of the 0-based ranks of each candidate's rows: (candidate, child row, child column, tile)."""

    min_rank: Ints
    max_rank: Ints


def gather_row_counts(batch: TileBatch, row_counts: Ints | None) -> Ints | None:
    """Convert (point + 1,) to (candidate, 1, 1, tile), in a type that holds more than the sum of a list."""
    if row_counts is None:
        return None
    # The narrower the integers, the more of them one SIMD instruction processes.
    counts = batch.gather_values(row_counts)
    return counts.astype(get_min_int_dtype(int(counts.sum(axis=0).max()) + 1))


def rank_candidates(bounds: KeyBounds, batch: TileBatch, row_counts: Ints | None) -> RankBounds:
    """`row_counts` is the result of `gather_row_counts`."""
    uses_corners = bounds.has_corner_order and not batch.is_leaf
    lower, upper = bounds.compute_key_bounds(batch.to_corners() if uses_corners else batch)
    return compare_pairs(lower, upper, batch, row_counts)


def compare_pairs(lower: Floats, upper: Floats, batch: TileBatch, row_counts: Ints | None) -> RankBounds:
    """Rank the candidates by bounds in each child, or at the cells of `batch.to_corners()`."""
    candidate_count, tile_count = len(lower), lower.shape[-1]
    if candidate_count * lower.size > MAX_COMPARISONS and tile_count > 1:
        blocks = [
            compare_pairs(
                np.ascontiguousarray(lower[..., block]),
                np.ascontiguousarray(upper[..., block]),
                batch,
                None if row_counts is None else row_counts[..., block],
            )
            for block in split_into_blocks(
                tile_count, MAX_COMPARISONS * tile_count // (candidate_count * lower.size)
            )
        ]
        return RankBounds(*(np.concatenate(ranks, axis=-1) for ranks in zip(*blocks, strict=True)))
    precedes = (upper[:, None] < lower).view(np.int8)  # [i, j]: i precedes j
    if precedes.shape[2] > len(batch.offset_y):
        precedes = precedes[:, :, 1:] & precedes[:, :, :-1]
    if precedes.shape[3] > len(batch.offset_x):
        precedes = precedes[:, :, :, 1:] & precedes[:, :, :, :-1]
    if row_counts is None:
        dtype = get_min_int_dtype(candidate_count + 1)
        min_rank, farther_count = (precedes.sum(axis=axis, dtype=dtype) for axis in (0, 1))
        return RankBounds(min_rank, candidate_count - 1 - farther_count)
    dtype, row_counts = row_counts.dtype, np.broadcast_to(row_counts, precedes.shape[1:]).copy()
    min_rank = (precedes * row_counts[:, None]).sum(axis=0, dtype=dtype)
    farther_count = (precedes * row_counts).sum(axis=1, dtype=dtype)
    return RankBounds(min_rank, row_counts.sum(axis=0, dtype=dtype) - 1 - farther_count)


def get_min_int_dtype(max_value: int) -> np.dtype[Any]:
    """Return the narrowest signed integer type that holds `max_value`."""
    return np.min_scalar_type(-max_value - 1)
