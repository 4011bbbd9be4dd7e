"""Models fitted to resampled training sets: their combined regions, variance and error."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz._typing import Array, Floats, Ints
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import sample_rows
from knnviz.mesh.classify import get_batch_size
from knnviz.mesh.grid import Mesh
from knnviz.mesh.k_sweep import KSweep
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.regions import Regions
from knnviz.mesh.scene import Scene
from knnviz.model_selection.resampling import (
    compute_overlap_factors,
    create_bootstrap_samples,
    round_to_odd,
    shuffle_rows,
)
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.parallel import split_into_blocks
from knnviz.neighbors.params import KNNParams
from knnviz.projections.base import Projection

DEFAULT_SAMPLE_COUNT = 15
MAX_DEFAULT_K = 125
MAX_ROWS, MAX_WIDE_ROWS = 2000, 400
"""The rows that are resampled. With more than two features, every mesh cell needs its own search."""
MAX_SCORED_ROWS = 2000


def select_scene_rows(scene: Scene, rows: Ints, k: int = 1) -> Scene:
    """Return `scene` refitted to `rows`, which keep their positions in the figure."""
    data = scene.data.take_rows(rows)
    predictor = KNNPredictor(KNNModel(data, replace(scene.knn_model.params, k=k)))
    return replace(scene, data=data, predictor=predictor, positions=scene.positions[rows])


class Ensemble:
    """One model for each of `samples`, which are row indices of `data`, and for each of `ks`.

    Empty `ks` select the defaults. `source_rows` is None for independent samples; for bootstrap samples, it
    holds the indices of the rows of `data` in the data set that they were selected from.
    """

    def __init__(
        self,
        data: Dataset,
        samples: Sequence[Ints],
        params: KNNParams,
        ks: Sequence[int],
        source_rows: Ints | None = None,
    ) -> None:
        self.data, self.samples, self.source_rows = data, samples, source_rows
        self.ks = list(ks) or _select_default_ks(data.take_rows(samples[0]) if source_rows is None else data)
        self.models = [KNNModel(data.take_rows(rows), replace(params, k=1)) for rows in samples]
        self._last_prediction: tuple[Mesh, Array] | None = None

    @classmethod
    def from_bootstrap(
        cls,
        data: Dataset,
        params: KNNParams,
        ks: Sequence[int] = (),
        sample_count: int = DEFAULT_SAMPLE_COUNT,
        seed: int = 0,
    ) -> Self:
        """Resample `data` or, if it is large, a subset that has at least twice the largest k."""
        max_rows = MAX_ROWS if data.n_features <= 2 else MAX_WIDE_ROWS
        rows = shuffle_rows(data, 0)[: max(max_rows, 2 * max(ks, default=0))]
        subset = data.take_rows(rows)
        return cls(subset, create_bootstrap_samples(subset, sample_count, seed), params, ks, rows)

    @classmethod
    def from_datasets(cls, datasets: Sequence[Dataset], params: KNNParams, ks: Sequence[int] = ()) -> Self:
        """Use independent samples, which have the same features and class codes."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(data, name) for data in datasets])
            for name in ("points", "target", "rows")
        }
        ends = np.cumsum([len(data) for data in datasets])
        return cls(replace(datasets[0], **arrays), np.split(np.arange(ends[-1]), ends[:-1]), params, ks)

    def predict_mesh(self, mesh: Mesh, projection: Projection) -> Array:
        """Return class codes or values, shape (ks, samples, ny, nx). The last mesh is cached."""
        if self._last_prediction is None or self._last_prediction[0] != mesh:
            self._last_prediction = mesh, self._predict_cells(mesh, projection)
        return self._last_prediction[1]

    def _predict_cells(self, mesh: Mesh, projection: Projection) -> Array:
        if not projection.is_embedding:
            sweeps = (KSweep(model, mesh, projection, self._clip_ks(model)) for model in self.models)
            return np.stack([[sweep.compute_regions(k).codes for k in sweep.ks] for sweep in sweeps], axis=1)
        # An embedding cannot be tiled, and is costly to invert, so all models share each inverted block.
        blocks = split_into_blocks(mesh.nx * mesh.ny, get_batch_size(projection))
        codes = [self._predict_points(projection.unproject(mesh.points(np.r_[block]))) for block in blocks]
        return np.concatenate(codes, axis=-1).reshape(len(self.ks), len(self.models), *mesh.shape)

    def _predict_points(self, points: Floats) -> Array:
        """Return class codes or values, shape (ks, samples, points)."""
        return np.stack([model.predict_for_ks(points, self._clip_ks(model)) for model in self.models], axis=1)

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """The variance and the error for each k, at rows that the models were not fitted to.

        Both are means over the rows. The variance of classes is the fraction of pairs of models that
        disagree. They are NaN if no row is absent from two samples. Bootstrap samples overlap, which
        nearly halves the variance at k = 1; that is corrected.
        """
        rows = sample_rows(self.data, MAX_SCORED_ROWS)
        is_held_out = np.array([~np.isin(rows, sample) for sample in self.samples])
        is_scored = is_held_out.sum(axis=0) > 1
        if not is_scored.any():
            return np.full(len(self.ks), np.nan), np.full(len(self.ks), np.nan)
        scored, is_held_out = self.data.take_rows(rows[is_scored]), is_held_out[:, is_scored]
        predictions = self._predict_points(scored.points)
        if scored.classes is None:
            variance = predictions.var(axis=1, ddof=1, where=is_held_out)
            losses = (predictions - scored.target) ** 2
        else:
            codes = range(len(scored.classes))
            votes = np.array([((predictions == code) & is_held_out).sum(axis=1) for code in codes])
            model_counts = is_held_out.sum(axis=0)
            variance = 1 - (votes * (votes - 1)).sum(axis=0) / (model_counts * (model_counts - 1))
            losses = predictions != scored.target
        if self.source_rows is not None and 1 in self.ks:
            variance[np.equal(self.ks, 1)] /= compute_overlap_factors(
                self.data, self.models[0].params, scored.points
            )
        error = losses.mean(axis=1, where=is_held_out).mean(axis=1)
        # Two models disagree only where one is wrong. With few samples, the correction can exceed that bound.
        max_variance = np.inf if scored.classes is None else np.minimum(2 * error, 1)
        return np.minimum(variance.mean(axis=1), max_variance), error

    def _clip_ks(self, model: KNNModel) -> list[int]:
        """Limit k to the size of the sample, which varies if rows have copies."""
        return [min(k, len(model.data)) for k in self.ks]


def _select_default_ks(data: Dataset) -> list[int]:
    row_count, class_size = len(data), len(data) / 3
    if data.classes is not None:
        # Above the size of a class, its whole region depends on the sample. Very rare classes are ignored.
        sizes = np.unique_counts(data.target).counts
        class_size = int(sizes[sizes >= sizes.mean() / 3].min())
    large_k = round_to_odd(min(0.75 * class_size, row_count / 2, MAX_DEFAULT_K))
    return sorted({1, round_to_odd(min(row_count**0.5, large_k / 3)), large_k})


@dataclass(frozen=True, eq=False)
class EnsembleScene(Scene):
    """A scene whose regions are the most frequent class, or the mean value, of an ensemble at its k."""

    ensemble: Ensemble = field(kw_only=True)

    @classmethod
    def from_scene(cls, scene: Scene, ensemble: Ensemble) -> Self:
        return cls(**{name: getattr(scene, name) for name in scene.__match_args__}, ensemble=ensemble)

    @property
    def sample_codes(self) -> Array:
        """The predictions of each model, shape (samples, ny, nx)."""
        k_index = self.ensemble.ks.index(self.knn_model.params.k)
        return self.ensemble.predict_mesh(self.mesh, self.projection)[k_index]

    @cached_property
    def regions(self) -> Regions:
        codes = self.sample_codes
        if self.classes is None:
            return Regions(self.mesh, None, codes.mean(axis=0), lambda quantity: np.empty(0))
        shares = np.stack([(codes == code).mean(axis=0) for code in range(len(self.classes))], axis=-1)
        confidence = shares.max(axis=-1)
        is_tied = (shares == confidence[..., None]).sum(axis=-1) > 1
        quantities = {"shares": shares, "confidence": confidence, "tied": is_tied}
        # Of tied classes, that of the earliest model wins, so that class names have no effect.
        model_support = np.take_along_axis(np.moveaxis(shares, -1, 0), codes.astype(np.intp), axis=0)
        winners = np.take_along_axis(codes, model_support.argmax(axis=0)[None], axis=0)[0]
        return Regions(self.mesh, self.classes, winners, quantities.__getitem__)
