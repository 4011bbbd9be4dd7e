"""The data and model that a slide shows, with the measurements that test the slide's claim."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz._typing import Array
from knnviz.data.builtin_names import BUILTIN_NAMES
from knnviz.data.conversion import as_dataset
from knnviz.data.dataset import Dataset
from knnviz.data.row_order import sample_rows
from knnviz.i18n import translate_plural
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import frame_test_set, project_model
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.scoring import Scoring
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.plotting.style import CLASS_OPTIONS, PlotStyle
from knnviz.slides.text_formatting import join_sentences

MIN_ROWS_FOR_SCORE = 20
SWEEP_FRAME_COUNT = 14
MEASUREMENT_RESOLUTION = 96
"""The cells per axis on which maps are compared, so that the choice of an example ignores `resolution`."""
MIN_VALUE_CHANGE = 0.15
"""A predicted value has visibly changed if it moves by this fraction of the target's standard deviation."""
MAX_SIMPLE_CLASS_COUNT = 3
MAX_SIGNAL_ERROR_RATIO = 0.7
MIN_ERROR_RATIO, MIN_ERROR_RATE_GAP = 1.1, 0.01


def generate_built_in(
    dataset: Callable[..., Any], *args: Any, seed: int = 0, **options: Any
) -> tuple[Any, int]:
    """Return the columns of a built-in `dataset` and the index of its target, without importing pandas."""
    points, labels, feature_names, target_name = inspect.unwrap(dataset)(*args, seed=seed, **options)
    names = [BUILTIN_NAMES.get(name, name) for name in (*feature_names, target_name)]
    return dict(zip(names, [*np.transpose(points), np.asarray(labels)], strict=True)), len(feature_names)


@dataclass(frozen=True, eq=False)
class Example:
    """A model of the user's data, of two of its features, or of a built-in data set. Results are cached."""

    model: KNNModel
    scene_data: SceneData
    spec: SceneSpec
    splits: CVSplits | None
    """The validation splits, which exclude the reserved test rows; None for one row."""
    scorer: Scoring
    plot_style: PlotStyle
    ks: list[int] | None = None
    note: str = ""
    """A sentence that identifies the data; empty for the user's data with all its features."""
    is_built_in: bool = False
    _errors: dict[KNNParams, float] = field(default_factory=dict, init=False)
    _scenes: dict[KNNParams, Scene] = field(default_factory=dict, init=False)
    _cell_values: dict[KNNParams, Array] = field(default_factory=dict, init=False)

    @classmethod
    def from_built_in(cls, X: Any, y: Any, lecture: Example, note: str) -> Self:
        """Fit the default model to `X` and `y`, with those options of `lecture` that apply to any data."""
        data = as_dataset(X, y, regression=lecture.is_regression)
        data_options: dict[str, Any] = dict.fromkeys([*CLASS_OPTIONS, "test", "bayes", "within", "aspect"])
        if not isinstance(lecture.plot_style.palette, str):
            data_options["palette"] = None  # A list has one color for each of the user's classes.
        return cls(
            KNNModel(data, KNNParams(ties=lecture.params.ties)),
            SceneData(data, None, len(data)),
            SceneSpec(mesh=MeshSpec(lecture.spec.mesh.resolution)),
            CVSplits.from_cv(data),
            lecture.scorer,
            replace(lecture.plot_style, **data_options),
            note=note,
            is_built_in=True,
        )

    @property
    def data(self) -> Dataset:
        return self.model.data

    @property
    def params(self) -> KNNParams:
        return self.model.params

    @property
    def is_regression(self) -> bool:
        return self.data.classes is None

    @property
    def has_exact_map(self) -> bool:
        """Whether the axes are all the features, and numeric, so that the map shows the model's distances."""
        data = self.data
        return data.n_features <= 2 and not (data.feature_categories or self.scene.projection.description)

    @property
    def is_planar(self) -> bool:
        return self.data.n_features == 2 and self.has_exact_map and self.scene.projection.is_identity

    def with_model(self, model: KNNModel) -> Self:
        """Return the example of a `model` with other rows or parameters, and a scene of its own."""
        return replace(self, model=model)

    @cached_property
    def scene(self) -> Scene:
        """The scene of `model`. By default it has half the usual resolution, since a deck has many maps."""
        scene = project_model(replace(self.scene_data, data=self.data), self.model, self.spec)
        scene = frame_test_set(scene, self.plot_style.test, self.spec.mesh)
        if self.spec.mesh.has_cell_size:
            return scene
        mesh = scene.mesh
        return scene.with_mesh(mesh.with_resolution((mesh.nx // 2, max(mesh.ny // 2, 1))))

    def get_scene(self, params: KNNParams) -> Scene:
        """Return the scene of a model with `params`, on the projection and mesh of `scene`."""
        if params not in self._scenes:
            self._scenes[params] = self.scene if params == self.params else self.scene.with_params(params)
        return self._scenes[params]

    def take_sample(self, row_count: int, k: int) -> Self:
        """Return the example of at most `row_count` rows, with the same scaling and without scores."""
        count, total = min(row_count, len(self.data)), len(self.data)
        data = self.data.take_rows(sample_rows(self.data, count))
        model = KNNModel(data, self.with_k(k), self.model.metric_transform)
        sample_note = (
            translate_plural(t"A sample of {count:,} point.", t"A sample of {count:,} points.", count)
            if count < total
            else ""
        )
        note, plot_style = join_sentences(self.note, sample_note), replace(self.plot_style, test=None)
        return replace(self, model=model, splits=None, note=note, plot_style=plot_style)

    def with_k(self, k: int) -> KNNParams:
        return replace(self.params, k=k)

    @cached_property
    def scores(self) -> KScores | None:
        """The errors for `ks`; None unless at least two values of k can be validated."""
        if self.splits is None:
            return None
        scores = KScores.from_dataset(self.data, self.params, self.ks, self.splits, scoring=self.scorer.name)
        self._errors.update(zip(map(self.with_k, scores.ks.tolist()), scores.cv_error.tolist(), strict=True))
        return scores if len(scores.ks) > 1 else None

    @property
    def sweep_ks(self) -> list[int]:
        """The k of each sweep frame, in ascending order, including the best k. It requires `scores`."""
        assert self.scores is not None
        ks = np.sort(self.scores.ks)
        if self.ks is None and len(ks) > SWEEP_FRAME_COUNT:
            # Consecutive values are sampled geometrically, because the regions change most at small k.
            create_sequence: Any = np.geomspace if ks[-1] == len(ks) else np.linspace
            ks = ks[create_sequence(1, len(ks), SWEEP_FRAME_COUNT).round().astype(int) - 1]
        return sorted({*ks.tolist(), self.scores.best_k})

    @property
    def can_compare_scores(self) -> bool:
        """Whether there are enough rows for a meaningful validation score at the k of `params`."""
        return bool(self.splits) and len(self.data) >= MIN_ROWS_FOR_SCORE and self.params.k <= self.max_k

    @property
    def has_signal(self) -> bool:
        """Whether the model clearly beats the baseline, so that its maps show structure and not noise."""
        return (
            self.can_compare_scores
            and self.get_error(self.params) <= MAX_SIGNAL_ERROR_RATIO * self.baseline_error
        )

    @property
    def max_k(self) -> int:
        """The largest k that can be validated."""
        return self.splits.max_k if self.splits else 0

    @property
    def baseline_error(self) -> float:
        assert self.splits is not None
        return self.splits.compute_baseline_error(self.scorer)

    def get_error(self, params: KNNParams) -> float:
        """Return the validation error of a model with `params`."""
        if params not in self._errors:
            scores = KScores.from_dataset(
                self.data, params, [params.k], self.splits, scoring=self.scorer.name
            )
            self._errors[params] = scores.best_error
        return self._errors[params]

    def is_worse(self, params: KNNParams, reference: KNNParams, min_gap: float = MIN_ERROR_RATE_GAP) -> bool:
        """Return whether `params` has a clearly higher error. `min_gap` applies only to classification."""
        error, reference_error = self.get_error(params), self.get_error(reference)
        has_gap = self.is_regression or error - reference_error >= min_gap
        return has_gap and error > MIN_ERROR_RATIO * reference_error

    def measure_roughness(self, params: KNNParams) -> float:
        """Return the length of the boundaries, in cells; for regression, the total variation of the map."""
        values = self._predict_cells(params)
        steps = np.concatenate([np.diff(values, axis=axis).ravel() for axis in (0, 1)])
        return float(np.abs(steps).sum() if self.is_regression else np.count_nonzero(steps))

    def measure_changed_area(self, all_params: Iterable[KNNParams]) -> float:
        """Return the fraction of the map on which the predictions of `all_params` are not all equal."""
        ranges = np.ptp([self._predict_cells(params) for params in all_params], axis=0)
        return float(np.mean(ranges > (MIN_VALUE_CHANGE * self.data.target.std() * self.is_regression)))

    def has_visible_change(self, all_params: Iterable[KNNParams], min_area: float) -> bool:
        """Return whether `min_area` of the map changes, or more for many classes, which fragment it."""
        class_factor = max(1, len(self.data.class_names) / MAX_SIMPLE_CLASS_COUNT)
        return self.measure_changed_area(all_params) >= class_factor * min_area

    def _predict_cells(self, params: KNNParams) -> Array:
        if params not in self._cell_values:
            scene = self.get_scene(params)
            resolution = MEASUREMENT_RESOLUTION, 1 if scene.projection.is_1d else MEASUREMENT_RESOLUTION
            self._cell_values[params] = scene.with_mesh(scene.mesh.with_resolution(resolution)).regions.codes
        return self._cell_values[params].astype(float)
