"""The data, model, projection and mesh of a figure, and the results computed from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from knnviz import limits
from knnviz._typing import Array, Bools, Floats
from knnviz.data.conversion import as_test_set
from knnviz.data.dataset import Dataset
from knnviz.data.encoding_text import describe_encodings
from knnviz.errors import emit_warning
from knnviz.i18n import localize_text, translate
from knnviz.mesh.agreement import Agreement
from knnviz.mesh.bands import collapse_bands, expand_bands, spread_points
from knnviz.mesh.class_codes import UnknownLabelsError, append_classes
from knnviz.mesh.classify import compute_regions
from knnviz.mesh.domain import clip_to_domain
from knnviz.mesh.grid import Interval, Mesh
from knnviz.mesh.k_sweep import KSweep
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.missing_values import impute_medians, select_drawable_rows
from knnviz.mesh.model_snapshot import ModelChangedError
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.refinement import RegionRefiner, select_coarse_mesh
from knnviz.mesh.regions import Regions
from knnviz.mesh.scales import AxisScale
from knnviz.mesh.scene_data import to_dense
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams
from knnviz.progress import share_progress_delay
from knnviz.projections.base import Plane, Projection


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that a renderer draws. It is immutable, and computes each result on first access."""

    data: Dataset
    predictor: Predictor
    projection: Projection
    positions: Floats
    """The coordinates of the training rows in the figure, shape (n, 2)."""
    mesh: Mesh
    is_automatic: bool = False
    """Whether knnviz selected the projection."""
    n_jobs: int | None = None
    ylim: Interval | None = None
    """The requested limits of a regression curve's values, which a one-dimensional mesh does not have."""
    yscale: str | AxisScale | None = None
    """The requested scale of a regression curve's values."""
    sweep: KSweep | None = None
    """The cache that the scenes for different values of k have in common."""
    is_target_predicted: bool = False
    """Whether `data.target` holds the model's predictions, because there is no `y`."""
    is_spread: bool = False
    """Whether `positions` are already spread within their bands. A subset of the rows keeps its offsets."""
    allows_refinement: bool = False
    """Whether `regions` may be refined from a coarser mesh, because the user set no cell size."""

    def __post_init__(self) -> None:
        positions = self._assign_heights(self.positions, self.data.target)
        if not self.is_spread:
            positions = spread_points(positions, self.data, self.projection)
        vars(self).update(positions=positions, is_spread=True)

    @property
    def classes(self) -> Array | None:
        return self.data.classes

    @property
    def params(self) -> KNNParams | None:
        """None for an external model."""
        return self.predictor.params

    @property
    def knn_model(self) -> KNNModel:
        """Raises `InputError` for an external model."""
        return self.predictor.knn_model

    @property
    def title(self) -> str:
        return self.predictor.title + self.title_suffix

    @property
    def title_suffix(self) -> str:
        """Text appended to the title when every vote is tied."""
        return self.predictor.title_suffix

    @cached_property
    def predictable_classes(self) -> Bools:
        """A mask, by class code, of the classes that the model can predict."""
        predictor, labels = self.predictor, np.asarray(self.classes).tolist()
        if (fitted_classes := predictor.fitted_classes) is None:
            is_predictable = np.full(len(labels), predictor.is_supervised)
        else:
            fitted_labels = set(fitted_classes.tolist())
            is_predictable = np.array([label in fitted_labels for label in labels])
        if not (is_predictable.all() or predictor.declares_all_classes):
            # A class without rows was added because it was predicted, possibly on another mesh.
            is_predictable |= np.bincount(self.data.target, minlength=len(labels)) == 0
            is_predictable[self.regions.codes] = True
        return is_predictable

    @property
    def shows_probabilities(self) -> bool:
        """Whether `regions.confidence` holds probabilities, and not vote fractions or decision margins."""
        return not (self.predictor.has_vote_fractions or self.predictor.has_margins)

    @property
    def confidence_label(self) -> str:
        """The name of the quantity in `regions.confidence`."""
        if self.predictor.has_margins:
            return translate("decision margin")
        return translate("probability") if self.shows_probabilities else translate("share of the vote")

    @property
    def winner_fractions(self) -> list[float]:
        """Vote fractions that a winner can have, including the extremes. Empty if they are continuous."""
        tile_model = self.predictor.tile_model if self.predictor.has_vote_fractions else None
        if tile_model is None:
            return []
        model, fractions = tile_model.model, []
        ks = self.sweep.ks if self.sweep else [model.params.k]
        if model.params.weights != "uniform" and max(ks) > 1:
            return []
        class_sizes = np.bincount(model.data.target)
        votes = np.arange(min(int(class_sizes.max()), max(ks)) + 1)
        capacities = np.minimum(votes, class_sizes[:, None]).sum(axis=0)  # If no class has more votes.
        for k in ks:
            lowest, highest = int(np.searchsorted(capacities, k)), min(k, int(votes[-1]))
            fractions += [count / k for count in (highest, (lowest + highest + 1) // 2, lowest)]
        if max(ks) == 1:  # Only rows at equal distances divide one vote.
            fractions.append(round(float(self.regions.confidence.min()), 6))
        return fractions

    def get_confidence_levels(self, fractions: Sequence[float] = ()) -> dict[float, str]:
        """Return up to three values of `regions.confidence`, descending, with their labels for a legend.

        They are selected from `fractions`, if there are any.
        """
        class_count = max(len(np.asarray(self.classes)), 2)
        if self.predictor.has_margins:
            scale, lowest = self.predictor.margin_scale, 1 / class_count
            margin = scale / 2
            return {
                1: translate(t"margin {scale:g} or more"),
                (1 + lowest) / 2: translate(t"margin {margin:g}"),
                lowest: translate("margin 0"),
            }
        fractions = sorted(fractions or (1, 0.75, 0.5), reverse=True)
        midpoint = (fractions[0] + fractions[-1]) / 2
        middle = min(fractions, key=lambda fraction: round(abs(fraction - midpoint), 9))
        levels = {
            fraction: translate(t"probability {fraction:.0%}")
            if self.shows_probabilities
            else translate(t"{fraction:.0%} of the vote")
            for fraction in (fractions[0], middle, fractions[-1])
        }
        if self.shows_probabilities and class_count == 2:  # A threshold may select the less probable class.
            fraction = 0.5
            levels[fraction] = translate(t"probability {fraction:.0%} or less")
        return levels

    @cached_property
    @share_progress_delay()
    def regions(self) -> Regions:
        """The regions to draw, on `mesh`. Public results use `exact_regions`."""
        if (exact := self.exact_regions).mesh == self.mesh:
            return exact
        refiner = RegionRefiner(self.predictor, exact, self.mesh, self.projection, self.positions)
        return refiner.compute_regions()

    @cached_property
    def exact_regions(self) -> Regions:
        """The model's prediction in every cell of `mesh` or, if `regions` are refined, of a coarser mesh."""
        mesh = collapse_bands(self.mesh, self.projection)
        if self.allows_refinement and not self.projection.band_counts:
            mesh = select_coarse_mesh(self.predictor, mesh)
        if self.sweep and self.sweep.can_compute(self.predictor, mesh, self.projection):
            regions = self.sweep.compute_regions(self.knn_model.params.k)
        else:
            regions = compute_regions(self.predictor, mesh, self.projection)
        return expand_bands(regions, self.mesh, self.projection)

    @cached_property
    def misclassified(self) -> Bools:
        """A mask of the training rows whose prediction differs from their class."""
        return self.predictor.predict(self.data.points) != self.data.target

    @property
    def attainable_values(self) -> Array:
        """For regression, values whose range contains every prediction on the mesh."""
        values = self.predictor.bounding_values
        return self.regions.values.ravel() if values is None else values

    @property
    def disagrees(self) -> Bools | None:
        """A mask of the rows drawn on another prediction than their own; None if all features are axes."""
        return self._agreement.disagrees if self._agreement else None

    @property
    def agreement(self) -> float | None:
        """The fraction of rows drawn on their own prediction; None if all features are axes."""
        return self._agreement.fraction if self._agreement else None

    @property
    def class_agreement(self) -> dict[Any, float] | None:
        """`agreement` among the rows predicted as each class; also None for regression."""
        return dict(self._agreement.class_fractions) if self._agreement and self.classes is not None else None

    @property
    def lowest_agreement(self) -> float:
        """The agreement of the worst failing class, or else `agreement`; 1 if all features are axes."""
        return self._agreement.lowest_fraction if self._agreement else 1.0

    @property
    def has_low_agreement(self) -> bool:
        """Whether knnviz selected the projection, and its agreement is insufficient."""
        return self.is_automatic and self._agreement is not None and not self._agreement.is_sufficient

    @property
    def caption(self) -> str | None:
        """The description of the projection and of its agreement; None if all features are axes."""
        if not self._agreement:
            return None
        description = self.projection.description
        may_be_imputed = self.predictor.may_accept_missing_values and not self._axis_columns
        if may_be_imputed and (count := np.isnan(self.data.points).any(axis=1).sum()):
            row_count = len(self.data)
            description = translate(
                t"{description}, with medians for missing values in {count:,} of {row_count:,} rows"
            )
        return f"{localize_text(description)}.\n{localize_text(self._agreement.description)}."

    @property
    def encoding_note(self) -> str:
        """How knnviz's own model measures categories; empty without any, or for an external model."""
        return " ".join(describe_encodings(self.data)) if self.params else ""

    def prepare_sweep(self, ks: Iterable[int]) -> Self:
        """Return a scene whose `with_k` results for `ks` reuse each other's work."""
        mesh = collapse_bands(self.mesh, self.projection)
        return replace(self, sweep=KSweep(self.knn_model, mesh, self.projection, ks))

    def with_k(self, k: int) -> Self:
        return replace(self, predictor=KNNPredictor(self.knn_model.with_k(k)))

    def with_params(self, params: KNNParams) -> Self:
        """Return a scene refitted with `params`, with the same projection and mesh."""
        return replace(self, predictor=KNNPredictor(KNNModel(self.knn_model.data, params)))

    def with_data(self, data: Dataset) -> Self:
        """Return a scene refitted on `data`, with the same projection and mesh, and k at most its length."""
        params = self.knn_model.params
        predictor = KNNPredictor(KNNModel(data, replace(params, k=min(params.k, len(data)))))
        positions = self.projection.project(data.points)
        return replace(self, data=data, predictor=predictor, positions=positions, is_spread=False)

    def with_mesh(self, mesh: Mesh) -> Self:
        """Return the scene on another mesh. If an uncopyable model has changed, warn and return `self`."""
        try:
            self.predictor.check_unchanged()
        except ModelChangedError as error:
            # Raising would abort the draw of a figure that is still valid.
            emit_warning(t"the regions keep their previous limits: {error.message}")
            return self
        return replace(self, mesh=mesh).with_predicted_classes()

    def with_model(self, model: Any) -> Self:
        """Return the scene of another model, with the same projection and mesh, and the union of classes."""
        predictor, data = as_predictor(model, n_jobs=self.n_jobs).align(self.data)
        return replace(self, predictor=predictor, data=data).with_predicted_classes()

    def with_models(self, models: Iterable[Any]) -> list[Self]:
        """Apply `with_model` to each model, and give all scenes the same classes, hence the same colors."""
        scenes, data = [], self.data
        for model in models:
            scenes.append(replace(self, data=data).with_model(model))
            data = scenes[-1].data
        return [scene._with_classes_of(data) for scene in scenes]

    def with_predicted_classes(self) -> Self:
        """Add the undeclared labels that the model predicts. This must precede the assignment of colors."""
        if self.classes is None or self.predictor.declares_all_classes:
            return self
        try:
            _ = self.regions, self._agreement
        except UnknownLabelsError as error:
            return self._with_classes_of(append_classes(self.data, error.args)).with_predicted_classes()
        return self

    def clip_to_domain(self, xlim: Interval, ylim: Interval) -> tuple[Interval, Interval]:
        """Return the parts of the axis limits in which the predictor is defined; low >= high if none."""
        clip_limits = partial(clip_to_domain, self.predictor, self.projection, self.positions, strict=False)
        return clip_limits(0, xlim), clip_limits(1, ylim)

    def convert_test_set(self, X: Any, y: Any) -> Dataset:
        """Return the test rows that can be drawn."""
        keep_incomplete = partial(select_drawable_rows, self.predictor, self._axis_columns)
        return to_dense(as_test_set(X, y, self.data, keep_incomplete))

    def project_test_set(self, X: Any, y: Any) -> tuple[Floats, Array, Bools]:
        """Return the positions (n, 2), the codes or values (n,) and the error mask (n,) of test rows."""
        test_data = self.convert_test_set(X, y)
        positions = self.projection.project(impute_medians(test_data, self.data).points)
        is_error = self.predictor.predict(test_data.points) != test_data.target
        positions = self._assign_heights(positions, test_data.target)
        return spread_points(positions, test_data, self.projection, is_test=True), test_data.target, is_error

    @property
    def _axis_columns(self) -> list[int]:
        """The indices of the features that are axes; empty for a fitted plane or an embedding."""
        if isinstance(self.projection, Plane) and self.projection.has_feature_axes:
            return np.flatnonzero(self.projection.axes.any(axis=0)).tolist()
        return []

    @cached_property
    def _agreement(self) -> Agreement | None:
        if not self.projection.description:
            return None
        return Agreement.from_projection(self.predictor, self.projection, self.data, self.positions)

    def _assign_heights(self, positions: Floats, target: Array) -> Floats:
        """In a one-dimensional projection, set y to each row's value, or to one height per class."""
        if not self.projection.is_1d:
            return positions
        heights = target
        if self.classes is not None:
            heights = 0.9 - 0.8 * (np.argsort(self.data.class_order)[target] + 0.5) / len(self.classes)
        return np.column_stack([positions[:, 0], heights])

    def _with_classes_of(self, data: Dataset) -> Self:
        """Return the scene of `data`, which has the same rows and possibly more classes."""
        if data.classes is not None:
            limits.FIGURE_CLASSES.check_count(len(data.classes))
        if data is self.data:
            return self
        return replace(self, data=data, predictor=self.predictor.align(data)[0])
