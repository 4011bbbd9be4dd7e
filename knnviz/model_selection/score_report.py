"""The results of ``knnviz score``: the errors by k, and a test of the best k on reserved rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from knnviz.data.conversion import as_dataset
from knnviz.errors import InputError, Message, Parameter
from knnviz.model_selection.baseline import is_significantly_lower
from knnviz.model_selection.evaluation import Evaluation
from knnviz.model_selection.k_scores import KScores, compute_scores_with_warnings
from knnviz.model_selection.k_values import check_ks
from knnviz.model_selection.selection_split import SelectionSplit
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT, DEFAULT_TEST_SIZE, CVSplits, convert_test_pair
from knnviz.neighbors.fitting import compute_feature_spreads, resolve_k
from knnviz.neighbors.params import KNNParams

MIN_SPREAD_RATIO = 2  # with spreads more similar than this, standardizing does not justify a second search
MAX_MSE_RATIO = 0.8  # a mean squared error is an improvement below this fraction of another


@dataclass(frozen=True, eq=False)
class ScoreReport:
    scores: KScores
    evaluation: Evaluation | None
    """None for regression."""
    standardized: KScores | None
    """The scores with ``scale="standard"``, if no scale was specified and they are significantly better."""
    test_error: float | None
    """The test error of the tested k, under the same scoring; None for regression without a test set."""

    @classmethod
    def from_table(
        cls,
        X: Any,
        y: Any,
        params: KNNParams,
        *,
        has_scale: bool,
        regression: bool,
        ks: Any = None,
        k: int | None = None,
        cv: Any = DEFAULT_FOLD_COUNT,
        scoring: str | None = None,
        seed: int = 0,
        test: tuple[Any, Any] | None = None,
        test_size: float | None = None,
    ) -> Self:
        """Score `ks`, then test `k`, by default the best one. `params.k` is ignored.

        `has_scale` is whether the user specified a scale, even None; if not, standardizing is tried too.
        The other keywords are those of `score_k` and `evaluate`.
        """
        if test is not None and test_size is not None:
            raise InputError(
                t"{Parameter('test')} replaces the split, so it excludes {Parameter('test_size')}; "
                t"got {Parameter('test_size', test_size)}",
                parameter="test_size",
            )
        data = as_dataset(X, y, regression=regression)
        test_set = convert_test_pair(test, data)
        ks = None if ks is None else check_ks(ks, len(data))
        split = SelectionSplit.from_dataset(
            data, cv, seed=seed, test=test_set, test_size=test_size, required_k=min(ks or [1])
        )
        scores = compute_scores_with_warnings(data, params, ks, split.validation, scoring)
        standardized = None if has_scale else _score_standardized(scores)
        if regression:
            test_scores = split.test and KScores.from_dataset(data, params, [scores.best_k], split.test)
            return cls(scores, None, standardized, test_scores.best_error if test_scores else None)
        holdout = split.test or CVSplits.from_holdout(
            data, DEFAULT_TEST_SIZE if test_size is None else test_size, seed
        )
        if k is None:  # without reserved rows, `best_k` depends on the test rows and would bias the result
            k = scores.best_k if split.test else resolve_k(None, holdout.max_k)
        evaluation = Evaluation.from_splits(holdout, replace(params, k=k), scores.scorer)
        return cls(scores, evaluation, standardized, 1 - evaluation.score)

    @property
    def scaling_note(self) -> Message:
        """A sentence on `standardized`; empty if that is None."""
        if (scores := self.standardized) is None:
            return Message("")
        error = format(scores.best_error, ".4g" if scores.regression else ".4f")
        return Message(
            t"With {Parameter('scale', 'standard')} the validation {scores.measure} falls to {error}, "
            t"at k = {scores.best_k}."
        )

    @property
    def test_summary(self) -> str:
        """The test results as text; empty if there are none."""
        if self.evaluation:
            return repr(self.evaluation)
        if self.test_error is None:
            return ""
        return f"Test mean squared error at k = {self.scores.best_k}: {self.test_error:.4g}."

    def to_dict(self) -> dict[str, Any]:
        """Return the results as JSON-compatible values."""
        scaled = self.standardized
        return self.scores.to_dict() | {
            "standardized": scaled and {"best_k": scaled.best_k, "best_error": scaled.best_error},
            "test_error": self.test_error,
            "evaluation": self.evaluation and self.evaluation.to_dict(),
        }


def _score_standardized(scores: KScores) -> KScores | None:
    """Return the scores on the same splits with ``scale="standard"`` if they are better; otherwise None."""
    data = scores.splits.data
    spreads = compute_feature_spreads(data)
    if not scores.params.depends_on_units:
        return None
    if spreads.max() <= MIN_SPREAD_RATIO * spreads[spreads > 0].min(initial=np.inf):
        return None
    params = replace(scores.params, scale="standard")
    scaled = KScores.from_dataset(data, params, scores.ks.tolist(), scores.splits, scoring=scores.scoring)
    if scores.regression:
        return scaled if scaled.best_error < MAX_MSE_RATIO * scores.best_error else None
    target = scores.splits.validation_target
    is_better = is_significantly_lower(
        scaled.best_error, scores.best_error, target, len(target), scores.scorer
    )
    return scaled if is_better else None
