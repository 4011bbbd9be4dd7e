"""Subdivision for many values of k. The order of the candidates in a tile is computed once for all."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from knnviz.mesh.grid import Mesh
from knnviz.mesh.tiling.batch import TileBatch
from knnviz.mesh.tiling.bounds import KeyBounds
from knnviz.mesh.tiling.ranks import RankBounds, gather_row_counts, rank_candidates
from knnviz.mesh.tiling.subdivision import TileSubdivider
from knnviz.mesh.tiling.tiles import Tiles
from knnviz.mesh.tiling.vote_bound_factory import create_vote_bound
from knnviz.mesh.tiling.vote_bounds import SingleClassBound, VoteBound
from knnviz.neighbors.model import KNNModel

MAX_RANKED_LENGTH = 200  # the cost of ranking a list is quadratic in its length
MAX_LENGTH_RATIO = 3  # tiles with more candidates than this per neighbor are split in any case
MIN_RANKED_AREA = 64  # in cells


class SweepSubdivider(TileSubdivider):
    """Stops at small tiles, whose lists are valid for the model's k and for every smaller one."""

    allows_leaves = False

    def __init__(self, bounds: KeyBounds, mesh: Mesh, model: KNNModel, k_count: int) -> None:
        self.model = model
        # These bounds retire nothing, and what they prove holds for every smaller k.
        vote_bound = VoteBound(model) if model.classes is None else SingleClassBound(model, "winner")
        super().__init__(bounds, mesh, vote_bound)
        # Every k reads all ranks, so their number is limited by an estimate of the boundaries' total length.
        max_entries = k_count * math.sqrt(mesh.nx * mesh.ny * bounds.point_count)

        def should_split(tiles: Tiles) -> bool:
            has_long_lists = tiles.entry_count > MAX_LENGTH_RATIO * model.params.k * len(tiles)
            return math.prod(tiles.size) > MIN_RANKED_AREA and (
                has_long_lists or 3 * tiles.entry_count < max_entries
            )

        groups = self._subdivide_while(self.pending, should_split)
        self.pending = []
        self._ranked_batches: list[tuple[TileBatch, RankBounds]] = []
        for tiles in groups:
            if not (is_ranked := tiles.lengths <= MAX_RANKED_LENGTH).all():
                self.pending.append(tiles.apply_mask(~is_ranked))
            for job in tiles.iter_batches(tiles.size, is_ranked, allows_leaves=False):
                batch = TileBatch.from_tiles(tiles, job, self.geometry)
                row_counts = gather_row_counts(batch, vote_bound.row_counts)
                self._ranked_batches.append((batch, rank_candidates(bounds, batch, row_counts)))

    def with_k(self, k: int) -> TileSubdivider:
        """Return a subdivider that continues for `k`. This one is left unchanged."""
        other = copy(self)
        other.vote_bound = vote_bound = create_vote_bound(self.model.with_k(k), "winner")
        other.allows_leaves, other.unproven_cells = True, list(self.unproven_cells)
        other.values = self.values.astype(vote_bound.value_dtype)

        def set_k[Group: (Tiles, TileBatch)](group: Group) -> Group:
            count = len(group.lengths)
            return replace(
                group, remaining_k=np.full(count, k), retired_points=vote_bound.create_retired_points(count)
            )

        results = [other._evaluate_batch(set_k(batch), ranks) for batch, ranks in self._ranked_batches]
        other.pending = [*map(set_k, self.pending), *other._collect_results(results)]
        return other
