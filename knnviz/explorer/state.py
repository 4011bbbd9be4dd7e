"""The explorer's data, model parameters and undo history, independent of matplotlib."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from knnviz._typing import Floats
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.explorer.sources import Sampler
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.scene import Scene
from knnviz.mesh.voronoi import select_distinct_rows
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.query_result import QueryResult

MAX_UNDO_STEPS = 200


class ExplorerState:
    """Holds a scene and replaces it on every change. Arrays, including the user's, are never modified.

    A `position` is a point in the data coordinates of the map, shape (2,). Unless `has_model`, the
    scene's predictor is that of an earlier scene, and must not be used.
    """

    def __init__(self, scene: Scene, sampler: Sampler | None = None) -> None:
        self.scene, self.has_voronoi, self.sampler = scene, False, sampler
        self.has_model = True
        """False without rows, and while the points have no invertible covariance for Mahalanobis."""
        self.requested_params = scene.knn_model.params
        """The selected parameters. Their k may exceed the row count."""
        self._initial_params = self.requested_params
        self._history: deque[Dataset] = deque(maxlen=MAX_UNDO_STEPS)

    @property
    def is_empty(self) -> bool:
        return not len(self.scene.data)

    @property
    def params(self) -> KNNParams:
        """The parameters of the model, whose k is at most the row count."""
        return self.scene.knn_model.params if self.has_model else self.requested_params

    @property
    def is_editable(self) -> bool:
        """Whether the axes show all features as numbers, so that a position determines a whole row."""
        return not (self.scene.projection.description or self.scene.projection.band_counts)

    def check_not_empty(self) -> None:
        if self.is_empty:
            raise InputError("the explorer has 0 points; click the map to add one")

    def check_model(self) -> None:
        self.check_not_empty()
        if not self.has_model:
            raise InputError("metric 'mahalanobis' requires 3 points that are not collinear")

    def set_k(self, k: int) -> None:
        self.requested_params = replace(self.requested_params, k=k)
        self.scene = (
            self.scene.with_k(min(k, len(self.scene.data))) if self.has_model else replace(self.scene)
        )

    def set_params(self, **changes: Any) -> None:
        """Change parameters. The initial `bandwidth` and `metric_params` are used wherever they apply."""
        names = "k", "weights", "metric", "p", "scale"
        current = {name: getattr(self.requested_params, name) for name in names}
        params = self._initial_params.create_variant(**current | changes)
        self._fit_scene(self.scene, params)

    def toggle_voronoi(self) -> None:
        if not self.has_voronoi:
            select_distinct_rows(self.scene.data)  # Too many cells must raise now, not during a draw.
        self.has_voronoi = not self.has_voronoi

    def query_position(self, position: Floats) -> QueryResult:
        """Return the neighbors and the vote at `position`."""
        return QueryResult.from_query(self.scene.knn_model, self.scene.projection.unproject(position[None]))

    def add_point(self, position: Floats, class_code: int) -> int:
        """Append a point and return its row index."""
        data = self.scene.data
        points = np.vstack([data.points, self.scene.projection.unproject(position[None])])
        target, rows = np.r_[data.target, class_code], np.r_[data.rows, data.rows.max(initial=-1) + 1]
        self._edit_data(replace(data, points=points, target=target, rows=rows))
        return len(data)

    def move_point(self, row: int, position: Floats) -> None:
        """Move a point without recording an undo step. Call `push_history` once at the start of a drag."""
        points = self.scene.data.points.copy()
        points[row] = self.scene.projection.unproject(position[None])[0]
        self.set_data(replace(self.scene.data, points=points))

    def delete_point(self, row: int) -> None:
        data = self.scene.data
        self._edit_data(data.take_rows(np.arange(len(data)) != row))

    def resample_data(self) -> None:
        """Replace all rows with the sampler's next sample."""
        assert self.sampler is not None
        sample = self.scene.convert_test_set(*self.sampler.generate_sample())
        self._edit_data(
            replace(self.scene.data, points=sample.points, target=sample.target, rows=sample.rows)
        )

    def push_history(self) -> None:
        """Record the current data as an undo step."""
        self._history.append(self.scene.data)

    def undo_edit(self) -> None:
        if not self._history:
            raise InputError("there is no edit to undo")
        self.set_data(self._history[-1])
        self._history.pop()

    def set_data(self, data: Dataset) -> None:
        """Replace the rows without recording an undo step."""
        positions = self.scene.projection.project(data.points) if len(data) else np.empty((0, 2))
        scene = replace(self.scene, data=data, positions=positions, is_spread=not len(data))
        self._fit_scene(scene, self.requested_params)

    def _edit_data(self, data: Dataset) -> None:
        previous_data = self.scene.data
        if self.has_voronoi:
            select_distinct_rows(data)
        self.set_data(data)
        self._history.append(previous_data)

    def _fit_scene(self, scene: Scene, params: KNNParams) -> None:
        """Store `scene`, refitted with `params`. If that raises an error, nothing changes."""
        model, data = None, scene.data
        try:
            if len(data):
                model = KNNModel(data, replace(params, k=min(params.k, len(data))))
        except InputError:
            if not (params.fits_covariance and self.is_editable):  # Otherwise, more points can resolve it.
                raise
        self.scene = replace(scene, predictor=KNNPredictor(model) if model else scene.predictor)
        self.requested_params, self.has_model = params, model is not None
