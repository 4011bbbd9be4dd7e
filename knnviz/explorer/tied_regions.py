"""The classes and the ties of a mesh, from one pass instead of two."""

import numpy as np

from knnviz.data.dataset import make_read_only
from knnviz.mesh.classify import create_regions, create_subdivider, get_batch_size, get_prediction_dtype
from knnviz.mesh.scene import Scene
from knnviz.mesh.tiling.subdivision import concatenate_indices
from knnviz.neighbors.parallel import split_into_blocks

MAX_DIRECT_CELLS = 64 * 64
"""On a mesh this small, a vote in every cell takes less time than the proofs for its tiles."""


def cache_tied_regions(scene: Scene) -> None:
    """Compute `scene.regions` together with its `tied`, if that is faster than on first access.

    A weighted tile is proven only if one class outweighs all others, so none of its cells is tied. That does
    not hold where the proofs use the tie rule, as with uniform weights or the order of the classes, nor if
    dominated classes are excluded.
    """
    model, mesh, projection = scene.knn_model, scene.mesh, scene.projection
    if projection.band_counts or "regions" in vars(scene):
        return
    subdivider, cell_count = None, mesh.nx * mesh.ny
    if cell_count > MAX_DIRECT_CELLS:
        if (
            model.params.weights == "uniform"
            or model.params.ties != "nearest"
            or np.any(model.dominated_classes)
        ):
            return
        subdivider = create_subdivider(scene.predictor, mesh, projection, "winner")
    if subdivider:
        codes, groups = subdivider.fill_cells()
        unresolved = concatenate_indices(groups)
    else:
        codes, unresolved = np.empty(mesh.shape, get_prediction_dtype(scene.classes)), np.arange(cell_count)
    tied = np.zeros(mesh.shape, bool)
    for block in split_into_blocks(len(unresolved), get_batch_size(projection)) if len(unresolved) else ():
        cells = unresolved[block]
        vote = model.compute_votes(projection.unproject(mesh.points(cells)))
        codes.flat[cells], tied.flat[cells] = vote.winner, vote.tied
    regions = vars(scene)["regions"] = create_regions(codes, scene.predictor, mesh, projection)
    vars(regions)["tied"] = make_read_only(tied)
