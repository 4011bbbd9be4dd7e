"""Predicting every cell of a mesh: by tiling where it proves the result, and otherwise cell by cell."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.data.labels import as_target
from knnviz.errors import InputError
from knnviz.mesh.class_codes import UnknownLabelsError, merge_classes
from knnviz.mesh.grid import Mesh
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.model_snapshot import select_probe_points
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.regions import Quantity, Regions
from knnviz.mesh.tiling.bounds import KeyBounds, create_key_bounds
from knnviz.mesh.tiling.cell_distances import CellDistances, has_cell_distances
from knnviz.mesh.tiling.planar_points import create_planar_points
from knnviz.mesh.tiling.subdivision import TileSubdivider, concatenate_indices
from knnviz.mesh.tiling.tie_break import MIN_PAIR_CELLS, break_ties
from knnviz.mesh.tiling.vote_bound_factory import create_vote_bound
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.projections.base import Plane, Projection, create_identity_projection

MIN_BATCH_CELLS = 64
MAX_BATCH_CELLS = 2**16
MAX_BATCH_VALUES = 2**22  # cells x features


def classify_mesh(model: Any, mesh: Mesh, *, n_jobs: int | None = None) -> Regions:
    """Compute exactly what a model predicts at the center of each cell of a mesh.

    Parameters
    ----------
    model : fitted estimator or function
        A model of two features, or a function of an (n, 2) array. `KNNClassifier`, `KNNRegressor` and
        scikit-learn's ``KNeighborsClassifier`` are evaluated in tiles of many cells, which is faster;
        any other model predicts every cell.
    mesh : Mesh
        The cells to predict, such as ``Mesh.around(X)``. Its x axis is the model's first feature.
    n_jobs : int, optional
        The number of joblib workers that evaluate another library's model, or -1 for all cores.

    Returns
    -------
    Regions
        Its `labels` have shape (ny, nx).

    Examples
    --------
    >>> import knnviz as kv
    >>> model = kv.KNNClassifier(1).fit([[0, 0], [3, 0]], ["cat", "dog"])
    >>> kv.classify_mesh(model, kv.Mesh((0, 3), (0, 1), resolution=(4, 1))).labels.tolist()
    [['cat', 'cat', 'dog', 'dog']]
    """
    predictor = as_predictor(model, n_jobs=n_jobs)
    projection = get_identity_projection(predictor, mesh)
    while True:
        try:
            regions = compute_regions(predictor, mesh, projection)
            break
        except UnknownLabelsError as error:  # `predict` returned labels that are not in `classes_`.
            classes = merge_classes(predictor.classes, error.args)
            predictor = predictor.with_layout(predictor.input_columns, classes)
    if predictor.is_regressor is None:  # Infer the classes, if any, from the predictions.
        target = as_target(regions.codes.ravel(), None, "prediction")
        return replace(regions, classes=target.classes, codes=target.values.reshape(mesh.shape))
    return regions


def compute_regions(model: Predictor | KNNModel, mesh: Mesh, projection: Projection) -> Regions:
    """Predict the point that `projection` maps to the center of each cell."""
    predictor = as_predictor(model)
    codes = _compute_quantity(predictor, mesh, projection, None, "winner")
    predictor.record_predictions(lambda: projection.unproject(select_probe_points(mesh, codes)))
    return create_regions(codes, predictor, mesh, projection)


def create_regions(codes: Array, predictor: Predictor, mesh: Mesh, projection: Projection) -> Regions:
    """Wrap `codes`, shape (ny, nx), in regions that compute vote fractions and ties on first access."""
    compute_quantity = partial(_compute_quantity, predictor, mesh, projection, codes)
    return Regions(mesh, predictor.classes, codes, compute_quantity)


def get_identity_projection(predictor: Predictor, mesh: Mesh) -> Plane:
    """Validate `mesh`, and return the projection whose axes are the model's one or two features."""
    if not isinstance(mesh, Mesh):
        raise InputError(
            f"mesh must be a Mesh, such as Mesh.around(X); got {type(mesh).__name__}", parameter="mesh"
        )
    if (feature_count := predictor.n_features or 2) > 2:
        raise InputError(f"a mesh has two axes; got a model of {feature_count} features: use plot_regions")
    return create_identity_projection(("x", "y")[:feature_count])


def _compute_quantity(
    predictor: Predictor, mesh: Mesh, projection: Projection, codes: Array | None, quantity: Quantity
) -> Array:
    if predictor.classes is None and quantity != "winner":
        raise InputError("only a classifier's regions have shares, confidence and ties; got a regressor's")
    predictor.check_unchanged()
    subdivider = create_subdivider(predictor, mesh, projection, quantity)
    return fill_cells(predictor, mesh, projection, quantity, subdivider, codes)


def fill_cells(
    predictor: Predictor,
    mesh: Mesh,
    projection: Projection,
    quantity: Quantity,
    subdivider: TileSubdivider | None,
    codes: Array | None = None,
) -> Array:
    """Return `quantity` for each cell, shape (ny, nx) or, for "shares", (ny, nx, classes).

    The model predicts the cells that `subdivider` leaves unresolved. "confidence" requires the `codes`.
    """
    cells, unresolved = _fill_by_tiling(predictor, projection, subdivider) if subdivider else (None, None)
    cell_count = mesh.nx * mesh.ny if unresolved is None else len(unresolved)
    batches = [
        block if unresolved is None else unresolved[block]
        for block in split_into_blocks(cell_count, get_batch_size(projection))
        if cell_count
    ]
    codes = codes if quantity == "confidence" else None  # Otherwise they would be sent to every worker.
    results = predictor.map_batches(
        partial(predict_cells, predictor, mesh, projection, quantity, codes), batches
    )
    if cells is None:
        values = np.concatenate(list(results))
        return values.reshape(mesh.shape + values.shape[1:])
    for batch, result in zip(batches, results, strict=True):
        cells.reshape(-1, *cells.shape[2:])[batch] = result
    return cells


def _fill_by_tiling(
    predictor: Predictor, projection: Projection, subdivider: TileSubdivider
) -> tuple[Array, Ints]:
    """Return the values of the cells, and the flat indices of those that are left to `predict`."""
    cells, groups = subdivider.fill_cells()
    unresolved = concatenate_indices(groups)
    if len(unresolved) < MIN_PAIR_CELLS or all(group.tied_classes is None for group in groups):
        return cells, unresolved

    def subdivide(model: KNNModel, required_cells: Ints) -> TileSubdivider | None:
        return create_subdivider(KNNPredictor(model), subdivider.mesh, projection, "winner", required_cells)

    def get_points(cell_indices: Ints) -> Floats:
        return projection.unproject(subdivider.mesh.points(cell_indices))

    winners = break_ties(predictor.knn_model, groups, get_points, subdivide)
    cells.reshape(-1)[unresolved] = winners.astype(cells.dtype)
    return cells, unresolved[winners < 0]


def predict_cells(
    predictor: Predictor,
    mesh: Mesh,
    projection: Projection,
    quantity: Quantity,
    codes: Array | None,
    cell_indices: Ints | slice,
) -> Array:
    """Return `quantity` for the cells at the flat `cell_indices`, shape (n,) or (n, classes)."""
    points = projection.unproject(mesh.points(np.r_[cell_indices]))
    if quantity == "tied":
        return predictor.find_ties(points)
    if quantity == "winner":
        predictions = predictor.predict(points)
        return (
            predictions
            if predictor.classes is None
            else predictions.astype(get_prediction_dtype(predictor.classes))
        )
    if codes is None:
        return predictor.predict_vote_fractions(points)
    return predictor.predict_confidence(points, codes.ravel()[cell_indices])


def get_batch_size(projection: Projection) -> int:
    """Return the number of cells to predict in one call, which decreases with the number of features."""
    feature_count = projection.unproject(np.zeros((1, 2))).shape[1]
    return min(MAX_BATCH_CELLS, max(MIN_BATCH_CELLS, MAX_BATCH_VALUES // feature_count))


def get_prediction_dtype(classes: Array | None) -> np.dtype[Any]:
    """Return the smallest integer type for the codes of `classes`, or float for regression."""
    return np.dtype(float) if classes is None else np.min_scalar_type(len(classes))


def create_subdivider(
    predictor: Predictor,
    mesh: Mesh,
    projection: Projection,
    quantity: Quantity,
    required_cells: Ints | None = None,
) -> TileSubdivider | None:
    """Return None if tiling does not apply."""
    if not (bounds := create_bounds(predictor, mesh, projection)):
        return None
    assert predictor.tile_model
    vote_bound = create_vote_bound(predictor.tile_model.model, quantity, predictor.tile_model.shares_ties)
    return TileSubdivider(bounds, mesh, vote_bound, required_cells)


def create_bounds(predictor: Predictor, mesh: Mesh, projection: Projection) -> KeyBounds | None:
    """Return None if tiling does not apply."""
    if (
        not isinstance(projection, Plane)
        or projection.band_counts
        or not (tile_model := predictor.tile_model)
    ):
        return None
    model, plane = tile_model.model, tile_model.transform_plane(projection)
    if model.collinear_search and tile_model.shares_ties:  # most points tie, so no list would shrink
        return None
    cell_distances = None
    if has_cell_distances(model, tile_model.shares_ties):
        cell_distances = CellDistances(model, plane, mesh)
    weights = model.params.weights
    if model.classes is None and weights != "uniform" and (callable(weights) or not cell_distances):
        return None
    if not (points := create_planar_points(model, plane, mesh, tile_model.relative_error)):
        return None
    return create_key_bounds(points, cell_distances)
