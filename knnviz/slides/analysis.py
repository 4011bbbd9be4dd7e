"""The model of a lecture, and the examples from which each slide selects one that shows its claim."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz import datasets
from knnviz.data.conversion import as_test_set
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError
from knnviz.i18n import translate
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import SceneSpec
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.k_values import check_ks
from knnviz.model_selection.scoring import resolve_scoring
from knnviz.model_selection.selection_split import SelectionSplit
from knnviz.neighbors.fitting import compute_spreads, fit_model, warn_about_data
from knnviz.neighbors.model import KNNModel
from knnviz.plotting.class_display import relabel_model
from knnviz.plotting.style import PlotStyle
from knnviz.slides.example import Example, generate_built_in
from knnviz.slides.feature_selection import create_pca_example, select_informative_pair

MIN_ROWS_FOR_DEFAULT_K = 7
"""With fewer rows, the default k = 5 would include nearly all of them."""
MIN_AUTO_SPREAD_RATIO, MIN_AUTO_SCORE_GAIN = 3, 0.03
"""``scale="auto"`` standardizes if the standard deviations differ by this ratio, and it gains this score."""


class SlideUnavailableError(InputError):
    """The data do not support a slide. The message is the reason, which `Deck.left_out` reports."""


class SlideNotApplicableError(SlideUnavailableError):
    """The slide is for another kind of data, such as regression, so `Deck.left_out` omits it."""


@dataclass(frozen=True, eq=False)
class LectureAnalysis:
    """The inputs of a lecture, and the results that are computed from them on first use."""

    full: Example
    """The model of all features. Only it selects the best k and is tested."""
    selection_split: SelectionSplit | None
    test_data: Dataset | None
    query: Any
    seed: int

    @classmethod
    def from_spec(
        cls,
        X: Any,
        y: Any,
        spec: SceneSpec,
        plot_style: PlotStyle,
        *,
        has_auto_scale: bool = False,
        query: Any = None,
        ks: Iterable[int] | None = None,
        cv: Any = None,
        scoring: str | None = None,
        seed: int = 0,
    ) -> Self:
        """Validate the data, reserve the test rows, and fit the model."""
        scene_data = SceneData.from_spec(X, y, None, spec, plot_style.test)
        row_count, k = len(scene_data.data), spec.k
        if k is None and row_count < MIN_ROWS_FOR_DEFAULT_K:
            k = 3 if row_count > 3 else 1
        model = relabel_model(fit_model(scene_data.data, k, spec.params, quiet=True), plot_style)
        data, scorer = model.data, resolve_scoring(scoring, model.classes is None)
        valid_ks = None if ks is None else check_ks(ks, row_count)
        test_data = as_test_set(*plot_style.test, data) if plot_style.test else None
        split = None
        if row_count > 1:
            split = SelectionSplit.from_dataset(
                data, cv, seed=seed, test=test_data, required_k=min(valid_ks or [1])
            )
        splits = split.validation if split else None
        full = Example(model, scene_data, spec, splits, scorer, plot_style, valid_ks)
        if has_auto_scale and _needs_scaling(full):
            full = replace(full, model=KNNModel(data, replace(model.params, scale="standard")))
        warn_about_data(data, full.params)
        return cls(full, split, test_data, query, seed)

    @property
    def is_regression(self) -> bool:
        return self.full.is_regression

    @property
    def scores(self) -> KScores:
        """The errors of `full` for at least two values of k."""
        if self.full.scores is None:
            raise SlideUnavailableError("it needs two values of k that can be validated")
        return self.full.scores

    @property
    def has_requested_map(self) -> bool:
        """Whether `full` has at most two features, or the options describe a map of all its features."""
        spec, mesh = self.full.spec, self.full.spec.mesh
        options = spec.view, spec.at, mesh.xlim, mesh.ylim, mesh.step, mesh.xscale, mesh.yscale
        return self.full.data.n_features <= 2 or any(option is not None for option in options)

    @cached_property
    def pair(self) -> Example | None:
        """The model of the two most informative features of wide data, if they represent it."""
        return select_informative_pair(self.full) if self.full.data.n_features > 2 else None

    @cached_property
    def pca_example(self) -> Example | None:
        """The model of two principal components, for wide data that no `pair` represents."""
        return create_pca_example(self.full) if self.full.data.n_features > 2 and not self.pair else None

    @property
    def main(self) -> Example:
        """The example of the slides that introduce the user's data."""
        return self.full if self.has_requested_map else self.pair or self.full

    @cached_property
    def built_in_examples(self) -> list[Example]:
        """Examples on which every slide's claim holds for at least one. The last has two features."""
        note = translate("Built-in example, where this is easier to see.")
        if self.is_regression:
            sources = [
                generate_built_in(datasets.wave, 80, noise=0.35),
                generate_built_in(datasets.hills, 120, noise=0.2),
            ]
        else:
            sources = [generate_built_in(datasets.moons, 80, noise=0.32, seed=1)]
        return [Example.from_built_in(X, y, self.full, note) for X, y in sources]

    def select_example(self, shows_claim: Callable[[Example], object]) -> Example:
        """Return the first example that `shows_claim`: the user's data, its 2D reduction, or a built-in."""
        return next(filter(shows_claim, self.iterate_examples()), None) or self.built_in_examples[-1]

    def iterate_examples(self) -> Iterator[Example]:
        """Yield the examples in order of preference. Each is computed only if it is reached."""
        if self.has_requested_map:
            yield self.full
        if reduced_example := self.pair or self.pca_example:
            yield reduced_example
        yield from self.built_in_examples


def _needs_scaling(example: Example) -> bool:
    """Return whether the units of the features make the unscaled model clearly worse in validation."""
    spreads = compute_spreads(example.data.points)
    return bool(
        example.can_compare_scores
        and spreads.max() >= MIN_AUTO_SPREAD_RATIO * spreads.min(initial=np.inf, where=spreads > 0)
        and example.is_worse(example.params, replace(example.params, scale="standard"), MIN_AUTO_SCORE_GAIN)
    )
