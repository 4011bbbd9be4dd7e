"""Estimating a fine mesh of an external model from a coarse one, and predicting where the estimate fails.

The result is only for drawing: a detail that contains no predicted cell, and touches none, is missed.
"""

from functools import partial

import numpy as np

from knnviz._typing import Array, Bools, Floats, Ints
from knnviz.mesh.classify import get_batch_size, predict_cells
from knnviz.mesh.grid import Mesh
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.regions import Quantity, Regions
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.progress import share_progress_delay
from knnviz.projections.base import Projection

COARSE_RESOLUTION = 128
VALUE_TOLERANCE = 1e-3
"""The accepted error of an interpolated value, as a fraction of the range of the coarse values."""
BATCH_CELLS = 2**13  # small enough for a progress bar and for several workers


def select_coarse_mesh(predictor: Predictor, mesh: Mesh) -> Mesh:
    """Return the mesh from which `mesh` can be refined; `mesh` itself if every cell is to be predicted."""
    if predictor.tile_model or min(mesh.shape) <= 2 * COARSE_RESOLUTION:
        return mesh
    return mesh.with_resolution(COARSE_RESOLUTION)


class RegionRefiner:
    """Refines `coarse` to `mesh`, which has the same limits. A *block* is the cells in one coarse cell.

    Blocks are predicted beside every class change, and wherever a probe cell contradicts the estimate.
    So is each block that touches a contradicted cell, which follows a thin region to its end.
    """

    def __init__(
        self, predictor: Predictor, coarse: Regions, mesh: Mesh, projection: Projection, positions: Floats
    ) -> None:
        """`positions`, shape (n, 2), are those of the data, around which a model has its smallest regions."""
        self.predictor, self.coarse, self.mesh, self.projection = predictor, coarse, mesh, projection
        self._row_blocks, self._column_blocks = (
            (2 * np.arange(count) + 1) * COARSE_RESOLUTION // (2 * count) for count in mesh.shape
        )
        self._probes = np.union1d(self._select_staggered_cells(), self._select_cells_around(positions))

    def compute_regions(self) -> Regions:
        is_predicted = np.zeros(self.coarse.mesh.shape, bool)
        if self.coarse.classes is not None:
            windows = np.lib.stride_tricks.sliding_window_view(np.pad(self.coarse.codes, 1, "edge"), (3, 3))
            is_predicted = (windows != self.coarse.codes[..., None, None]).any(axis=(2, 3))
        codes, is_predicted = self._refine_cells("winner", self.coarse.codes, is_predicted, None)
        compute_quantity = partial(self._compute_quantity, codes, is_predicted)
        return Regions(self.mesh, self.coarse.classes, codes, compute_quantity)

    @share_progress_delay()
    def _compute_quantity(self, codes: Array, is_predicted: Bools, quantity: Quantity) -> Array:
        self.predictor.check_unchanged()
        codes_or_none = codes if quantity == "confidence" else None
        return self._refine_cells(quantity, getattr(self.coarse, quantity), is_predicted, codes_or_none)[0]

    def _refine_cells(
        self, quantity: Quantity, coarse_values: Array, is_selected: Bools, codes: Array | None
    ) -> tuple[Array, Bools]:
        """Return `quantity` on the mesh, and the mask of predicted blocks, which includes `is_selected`."""
        is_continuous = coarse_values.dtype.kind == "f"
        values = (
            self._interpolate_values(coarse_values) if is_continuous else self._expand_blocks(coarse_values)
        )
        if is_continuous and quantity != "winner":  # Extrapolation can leave the range of a fraction.
            values.clip(0, 1, out=values)
        tolerance = VALUE_TOLERANCE * np.ptp(coarse_values) if is_continuous else 0
        flat_values = values.reshape(-1, *values.shape[2:])
        predict_batch = partial(predict_cells, self.predictor, self.mesh, self.projection, quantity, codes)
        batch_size = min(BATCH_CELLS, get_batch_size(self.projection))
        is_selected, is_known = is_selected.copy(), np.zeros(len(flat_values), bool)
        is_pending = self._expand_blocks(is_selected).ravel()
        is_pending[self._probes] = True
        while len(cells := np.flatnonzero(is_pending & ~is_known)):
            batches = [cells[block] for block in split_into_blocks(len(cells), batch_size)]
            predictions = np.concatenate(list(self.predictor.map_batches(predict_batch, batches)))
            is_close = np.isclose(predictions, flat_values[cells], rtol=0, atol=tolerance)
            flat_values[cells], is_known[cells] = predictions, True
            rows, columns = np.divmod(cells[~is_close.reshape(len(cells), -1).all(axis=1)], self.mesh.nx)
            for row_offset, column_offset in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
                is_selected[
                    self._row_blocks.take(rows + row_offset, mode="clip"),
                    self._column_blocks.take(columns + column_offset, mode="clip"),
                ] = True
            is_pending = self._expand_blocks(is_selected).ravel()
        return values, is_selected

    def _expand_blocks(self, coarse_values: Array) -> Array:
        return coarse_values.take(self._column_blocks, axis=1).take(self._row_blocks, axis=0)

    def _interpolate_values(self, coarse_values: Floats) -> Floats:
        """Interpolate bilinearly between the coarse centers, and extrapolate to the limits of the mesh."""
        values = coarse_values
        for axis in (1, 0):
            count = self.mesh.shape[axis]
            offsets = (np.arange(count) + 0.5) * COARSE_RESOLUTION / count - 0.5
            lower = offsets.astype(np.intp).clip(0, COARSE_RESOLUTION - 2)
            fractions = (offsets - lower).reshape(-1, *[1] * (values.ndim - 1 - axis))
            values = values.take(lower, axis) + fractions * np.diff(values, axis=axis).take(lower, axis)
        return values

    def _select_staggered_cells(self) -> Ints:
        """Return one cell per block, such that every row and column of cells is probed every few blocks."""
        block_rows, block_columns = np.indices(self.coarse.mesh.shape).reshape(2, -1)
        indices = []
        for cell_blocks, blocks, phases in (
            (self._row_blocks, block_rows, block_columns + 2 * block_rows),
            (self._column_blocks, block_columns, block_rows + 4 * block_columns),
        ):
            indices.append(np.searchsorted(cell_blocks, blocks) + phases % np.bincount(cell_blocks)[blocks])
        return indices[0] * self.mesh.nx + indices[1]

    def _select_cells_around(self, positions: Floats) -> Ints:
        """Return the four cells whose centers surround each of the `positions` that is within the mesh."""
        mesh = self.mesh
        lower, upper = np.transpose([mesh.xlim, mesh.ylim])
        x, y = positions[((lower <= positions) & (positions <= upper)).all(axis=1)].T
        columns = (np.searchsorted(mesh.x, x) - [[0], [1]]).clip(0, mesh.nx - 1)
        rows = (np.searchsorted(mesh.y, y) - [[0], [1]]).clip(0, mesh.ny - 1)
        return (rows[:, None] * mesh.nx + columns).ravel()
