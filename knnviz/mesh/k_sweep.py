"""The regions of one fit for many values of k."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from knnviz._typing import Array
from knnviz.data.column_lookup import Columns
from knnviz.data.conversion import as_dataset
from knnviz.errors import InputError
from knnviz.mesh.classify import (
    create_bounds,
    create_regions,
    create_subdivider,
    fill_cells,
    get_batch_size,
    get_identity_projection,
    get_prediction_dtype,
)
from knnviz.mesh.grid import Mesh
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.regions import Regions
from knnviz.mesh.tiling.subdivision import TileSubdivider
from knnviz.mesh.tiling.sweep import SweepSubdivider
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.projections.base import Projection
from knnviz.signatures import public_function

MAX_SHARED_K = 100  # a larger k would lengthen the shared lists for all the others
MIN_SHARED_K_COUNT = 6
MAX_CACHE_BYTES = 2**25  # for the predictions that a sweep without tiling derives from one search


@public_function(KNNParams)
def sweep_k(
    X: Any,
    y: Any,
    ks: Iterable[int],
    *,
    mesh: Mesh | None = None,
    features: Columns | None = None,
    regression: bool | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
) -> Iterator[Regions]:
    """Yield the regions for each k in order, computing once what does not depend on k.

    Parameters
    ----------
    ks : iterable of int
        The values of k, each from 1 to the number of rows.
    mesh : Mesh, optional
        The cells to predict. By default ``Mesh.around`` the data, which must then have two features.

    Returns
    -------
    iterator of Regions

    Examples
    --------
    >>> import knnviz as kv
    >>> X, y = kv.datasets.pens()
    >>> [regions.codes.shape for regions in kv.sweep_k(X, y, [1, 3], mesh=kv.Mesh.around(X, resolution=8))]
    [(8, 8), (8, 8)]
    """
    params = replace(KNNParams.from_arguments(locals()), k=1)
    model = KNNModel(as_dataset(X, y, features, regression=regression), params)
    mesh = Mesh.around(model.data.points) if mesh is None else mesh
    sweep = KSweep(model, mesh, get_identity_projection(KNNPredictor(model), mesh), ks)
    return map(sweep.compute_regions, sweep.ks)


class KSweep:
    """Computes the regions for any of `ks`, in any order, and caches the work that they have in common."""

    def __init__(self, model: KNNModel, mesh: Mesh, projection: Projection, ks: Iterable[int]) -> None:
        self.ks = [model.check_k(k) for k in ks] if isinstance(ks, Iterable) else []
        if not self.ks:
            raise InputError(
                f"ks must be a nonempty sequence of integers, such as range(1, 30, 2); got {ks!r}",
                parameter="ks",
            )
        self.model = model.with_k(max(self.ks))
        self.mesh = mesh
        self.projection = projection
        self._cached_predictions: dict[int, Array] = {}

    def can_compute(self, predictor: Predictor, mesh: Mesh, projection: Projection) -> bool:
        """Test whether the arguments have this sweep's fit, mesh and projection, and one of its `ks`."""
        return (
            predictor.params is not None
            and predictor.params.k in self.ks
            and predictor.knn_model.unique_points is self.model.unique_points
            and mesh == self.mesh
            and projection is self.projection
        )

    def compute_regions(self, k: int) -> Regions:
        predictor = KNNPredictor(self.model.with_k(k))
        if k <= MAX_SHARED_K and self._shared_subdivider:
            subdivider: TileSubdivider | None = self._shared_subdivider.with_k(k)
        else:
            subdivider = create_subdivider(predictor, self.mesh, self.projection, "winner")
        if subdivider:
            codes = fill_cells(predictor, self.mesh, self.projection, "winner", subdivider)
        else:
            codes = self._predict_all_cells(k)
        return create_regions(codes, predictor, self.mesh, self.projection)

    @cached_property
    def _shared_subdivider(self) -> SweepSubdivider | None:
        """The work that all `ks` up to `MAX_SHARED_K` have in common; None if it would not pay off."""
        shared_ks = {k for k in self.ks if k <= MAX_SHARED_K}
        if len(shared_ks) < MIN_SHARED_K_COUNT:
            return None
        model = self.model.with_k(max(shared_ks))
        bounds = create_bounds(KNNPredictor(model), self.mesh, self.projection)
        return SweepSubdivider(bounds, self.mesh, model, len(shared_ks)) if bounds else None

    def _predict_all_cells(self, k: int) -> Array:
        """Return predictions of shape (ny, nx). One search per cell also fills the cache for the next ks."""
        if k not in self._cached_predictions:
            cell_count, dtype = self.mesh.nx * self.mesh.ny, get_prediction_dtype(self.model.classes)
            max_k_count = max(1, MAX_CACHE_BYTES // (cell_count * dtype.itemsize))
            ks = self.ks[self.ks.index(k) :][:max_k_count]
            self._cached_predictions = {}  # Free the previous array before allocating the next.
            predictions = np.empty((len(ks), cell_count), dtype)
            for block in split_into_blocks(cell_count, get_batch_size(self.projection) // 4):
                points = self.projection.unproject(self.mesh.points(np.r_[block]))
                predictions[:, block] = self.model.predict_for_ks(points, ks)
            self._cached_predictions = dict(zip(ks, predictions, strict=True))
        return self._cached_predictions[k].reshape(self.mesh.shape).copy()
