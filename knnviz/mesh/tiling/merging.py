"""Merging candidates that have the same Chebyshev distance from every cell of a tile.

Where one coordinate determines the distance, all points with the same value of it tie. With a constant
feature or a category, they can be most of the points, and no subdivision would shorten their lists.
"""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from knnviz._typing import Array, Ints
from knnviz.mesh.tiling.bounds import KeyBounds
from knnviz.mesh.tiling.geometry import MeshGeometry
from knnviz.mesh.tiling.planar_points import SpatialPoints
from knnviz.mesh.tiling.tiles import Tiles
from knnviz.mesh.tiling.vote_bounds import SingleClassBound, VoteBound

MIN_EQUAL_FRACTION = 0.05  # of the points; a value of a coordinate that fewer share causes only small ties
MIN_MEAN_LENGTH = 12  # shorter lists cost less than their merging


class CandidateMerger:
    """Replaces tied candidates by one *merged point* per class, which it appends to the `vote_bound`.

    Attributes
    ----------
    sources : int array of shape (point + merged point + 1,)
        The unique point that has the distances of each point. The last entry is for the padding.
    """

    def __init__(self, points: SpatialPoints, vote_bound: VoteBound, value_ids: Ints) -> None:
        """`value_ids` is (coordinate, point): positive and distinct for frequent values, else 0."""
        self.points, self.vote_bound, self._value_ids = points, vote_bound, value_ids
        self.sources = np.append(np.arange(value_ids.shape[1]), -1)

    @classmethod
    def from_bounds(cls, bounds: KeyBounds, vote_bound: VoteBound) -> Self | None:
        """Return None unless the metric is Chebyshev, and many points share a value of a coordinate."""
        points = bounds.points
        if not (isinstance(points, SpatialPoints) and points.power == math.inf and bounds.cell_distances):
            return None
        value_ids = np.empty(points.offsets.shape, np.int32)
        for coordinate, offsets in enumerate(points.offsets):
            _, _, inverse, counts = np.unique_all(offsets)
            is_frequent = counts > max(MIN_EQUAL_FRACTION * len(offsets), MIN_MEAN_LENGTH)
            ids = is_frequent.cumsum() * len(value_ids) + coordinate
            value_ids[coordinate] = (is_frequent * ids)[inverse]
        return cls(points, vote_bound, value_ids) if value_ids.any() else None

    def merge_candidates(self, tiles: Tiles, geometry: MeshGeometry) -> Tiles:
        if len(tiles.candidates) < MIN_MEAN_LENGTH * len(tiles):
            return tiles
        vote_bound, tile_indices = self.vote_bound, np.arange(len(tiles)).repeat(tiles.lengths)
        value_ids = self._find_dominant_values(tiles, geometry)
        entries = np.flatnonzero(value_ids)
        points, keys = (
            tiles.candidates[entries],
            tile_indices[entries] * (value_ids.max() + 1) + value_ids[entries],
        )
        if isinstance(vote_bound, SingleClassBound):
            keys = keys * vote_bound.n_classes + vote_bound.target[points]
        _, first_entries, groups, _ = np.unique_all(keys)
        if len(first_entries) == len(entries):
            return tiles

        if vote_bound.row_counts is None:
            vote_bound.row_counts = (self.sources >= 0).astype(np.intp)
        row_counts, representatives = vote_bound.row_counts[points], points[first_entries]
        merged_counts, merged_target = np.bincount(groups, row_counts), vote_bound.target[representatives]
        if not isinstance(vote_bound, SingleClassBound):
            merged_target = np.bincount(groups, row_counts * vote_bound.target[points]) / merged_counts
        candidates = tiles.candidates.copy()
        candidates[entries] = -1
        candidates[entries[first_entries]] = np.arange(len(first_entries)) + len(self.sources) - 1
        self.sources = _append_points(self.sources, self.sources[representatives])
        vote_bound.target = _append_points(vote_bound.target, merged_target)
        vote_bound.row_counts = _append_points(vote_bound.row_counts, merged_counts)
        if (position_ids := vote_bound.position_ids) is not None:
            vote_bound.position_ids = _append_points(position_ids, position_ids[representatives])
        is_retained = candidates >= 0
        return replace(
            tiles, candidates=candidates[is_retained], lengths=np.bincount(tile_indices[is_retained])
        )

    def _find_dominant_values(self, tiles: Tiles, geometry: MeshGeometry) -> Ints:
        """Return for each candidate the id of the value that sets its distance in the whole tile, or 0."""
        points, sources = self.points, self.sources[tiles.candidates]
        x, y = (
            geometry.split_axis(axis, indices, length, length)
            for axis, (indices, length) in enumerate(
                zip((tiles.columns, tiles.rows), tiles.size, strict=True)
            )
        )
        centers = points.steps @ np.stack([x.center, y.center])
        radii = np.abs(points.steps) @ np.stack(np.broadcast_arrays(x.radius, y.radius, x.center)[:2])
        differences = np.abs(centers.repeat(tiles.lengths, axis=1) - points.offsets.take(sources, axis=1))
        radii = (radii + points.distance_error).repeat(tiles.lengths, axis=1)
        # The largest lower bound must exceed every other upper bound.
        is_contender = differences + radii >= (differences - radii).max(axis=0)
        value_ids = (is_contender * self._value_ids.take(sources, axis=1)).max(axis=0)
        return value_ids * (is_contender.sum(axis=0, dtype=np.int8) == 1)


def _append_points(table: Array, values: Array) -> Array:
    """Insert `values` before the last entry of `table`, which is for the padding."""
    return np.concatenate([table[:-1], values, table[-1:]], dtype=table.dtype, casting="unsafe")
