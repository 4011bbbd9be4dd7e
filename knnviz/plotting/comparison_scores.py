"""The scores of the panels of a comparison, and their text."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from knnviz.data.conversion import as_test_set
from knnviz.errors import InputError, Parameter
from knnviz.formatting import join_parts, quote_items
from knnviz.i18n import localize_number, localize_text, translate
from knnviz.i18n.direction import strip_direction_marks
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_data import to_dense
from knnviz.model_selection.k_scores import ERROR_TOLERANCE, KScores
from knnviz.model_selection.prediction_errors import compute_error
from knnviz.model_selection.scoring import ACCURACY, SCORINGS, Scoring, resolve_scoring
from knnviz.model_selection.splits import DEFAULT_FOLD_COUNT, CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.plotting.comparison_models import predict_folds
from knnviz.validation import check_choice


@dataclass(frozen=True, eq=False)
class ComparisonPanel:
    """The name, scene and scores of one panel."""

    name: str
    scene: Scene
    score: float | None
    """For regression, the mean squared error. None for a model that is not validated."""
    observed_score: float | None = None
    """For a model that cannot be validated, its score on the drawn rows, which may be its training data."""
    _: KW_ONLY
    scoring: str | None = None
    is_scored: bool = True
    """False omits the score, and also the label "not validated"."""
    dataset: str | None = None
    """The name of the data set, if there are several."""
    test: tuple[Any, Any] | None = None
    settings: tuple[str, ...] = ()
    """The parts of `name` that are kNN parameters; empty for a panel of `models`."""

    @property
    def key(self) -> str | tuple[str, str]:
        return str(self.name) if self.dataset is None else (self.dataset, str(self.name))

    @property
    def heading(self) -> str:
        return localize_text(self.name) + self.scene.title_suffix

    @property
    def scorer(self) -> Scoring:
        return resolve_scoring(self.scoring, self.scene.classes is None)

    @property
    def accuracy(self) -> float | None:
        """`score` if it is an accuracy, and otherwise None."""
        return self.score if self.scorer is ACCURACY else None

    @property
    def score_labels(self) -> list[str]:
        return self.format_scores()

    def format_scores(self, *, is_compact: bool = False) -> list[str]:
        """Return the scores in the panel's title. `is_compact` omits the name that the footnote gives."""
        labels, scorer = [], self.scorer
        if (observed := self.observed_score) is not None and scorer is ACCURACY:
            labels.append(translate(t"{observed:.1%} of these rows"))
        elif observed is not None:
            score = _label_score(observed, scorer)
            labels.append(translate(t"{score} on these rows"))
        if self.is_scored:
            format_score = _format_score if is_compact else _label_score
            labels.append(
                translate("not validated") if self.score is None else format_score(self.score, scorer)
            )
        if (agreement := self.scene.agreement) is not None:
            # Rounded down, so that 100% means every point.
            fraction = math.floor(round(100 * agreement, 6)) / 100
            labels.append(translate(t"agreement {fraction:.0%}"))
        return labels


@dataclass(frozen=True, eq=False)
class ComparisonRow:
    """The panels of one data set. `splits` and `baseline_error` are None if they are not scored."""

    panels: list[ComparisonPanel]
    splits: CVSplits | None = None
    baseline_error: float | None = None

    @property
    def name(self) -> str | None:
        return self.panels[0].dataset

    @property
    def no_gain_panels(self) -> list[ComparisonPanel]:
        """The validated panels that do not beat the baseline."""
        threshold = (self.baseline_error or 0) * (1 - ERROR_TOLERANCE)
        return [
            panel
            for panel in self.panels
            if panel.score is not None and _convert_error(panel.score, panel.scorer) >= threshold
        ]


@dataclass(frozen=True, eq=False)
class Validation:
    """The parameters of `compare` that determine the scores."""

    scores: bool
    scoring: str | None
    cv: Any
    seed: int

    def __post_init__(self) -> None:
        check_choice("scores", self.scores, (True, False, np.True_, np.False_))
        if self.scoring is not None:
            check_choice("scoring", self.scoring, SCORINGS)
        for name, default in (("scoring", None), ("cv", DEFAULT_FOLD_COUNT), ("seed", 0)):
            if not self.scores and getattr(self, name) != default:
                raise InputError(
                    t"{Parameter(name)} affects only the scores, which {Parameter('scores', False)} omits",
                    parameter=name,
                )

    def score_panels(self, panels: Sequence[ComparisonPanel], models: Sequence[Any]) -> ComparisonRow:
        """Score one data set's panels on the same splits. `models` are the arguments, maybe unfitted."""
        if not self.scores:
            return ComparisonRow(list(panels))
        panels = [replace(panel, scoring=self.scoring, is_scored=True) for panel in panels]
        data, test, scorer = panels[0].scene.data, panels[0].test, panels[0].scorer
        if test:
            splits = CVSplits.from_test_set(data, to_dense(as_test_set(*test, data)))
        elif len(data) > 1:
            splits = CVSplits.from_cv(data, self.cv, seed=self.seed)
        else:
            return ComparisonRow(panels)
        scored = [_score_panel(panel, model, splits) for panel, model in zip(panels, models, strict=True)]
        return ComparisonRow(scored, splits, splits.compute_baseline_error(scorer))


def _score_panel(panel: ComparisonPanel, model: Any, splits: CVSplits) -> ComparisonPanel:
    scene, scorer = panel.scene, panel.scorer
    if not scene.predictor.is_supervised:  # The labels of clusters are unrelated to those of the data.
        return panel
    if splits.test is not None:
        error = compute_error(scene.predictor.predict(splits.test.points), splits.test.target, scorer)
    elif isinstance(model, KNNModel):
        if (k := model.params.k) > splits.max_k:
            return panel
        error = KScores.from_dataset(splits.data, model.params, [k], splits, scoring=scorer.name).best_error
    elif (folds := predict_folds(model, scene, splits)) is None:
        error = compute_error(scene.predictor.predict(scene.data.points), scene.data.target, scorer)
        return replace(panel, observed_score=_convert_error(error, scorer))
    elif splits.is_leave_one_out:
        predictions, target = map(np.concatenate, zip(*folds, strict=True))
        error = compute_error(predictions, target, scorer)
    else:
        error = float(
            splits.average_errors(np.array([compute_error(*fold, scorer) for fold in folds]), scorer)
        )
    return replace(panel, score=_convert_error(error, scorer))


def _convert_error(value: float, scorer: Scoring) -> float:
    """Convert an error to a score, or a score to an error. For regression they are the same."""
    return value if scorer.is_regression else 1 - value


def _format_score(score: float, scorer: Scoring) -> str:
    if not scorer.is_regression:
        return localize_number(f"{score:.1%}")
    return localize_number(f"{score:,.0f}" if 99.95 <= score < 1e7 else f"{score:#.3g}")


def _label_score(score: float, scorer: Scoring) -> str:
    return join_parts(["MSE" if scorer.is_regression else scorer.label, _format_score(score, scorer)], " ")


def format_footnote(rows: Sequence[ComparisonRow]) -> str:
    """Describe the validation, the baseline and the projection."""
    duplicates = {row.name: [localize_text(row.splits.duplicates_note) if row.splits else ""] for row in rows}
    projections = {}
    for row in rows:
        scene = row.panels[0].scene
        description = scene.projection.description
        if scene.classes is None:
            note = translate(t"{description}. Agreement: points where the map is close to the full model.")
        else:
            note = translate(t"{description}. Agreement: points where the map shows the full model's class.")
        projections[row.name] = [description and note]
    return "\n".join(
        filter(None, [_describe_validation(rows), merge_notes(duplicates), merge_notes(projections)])
    )


def merge_notes(notes: dict[str | None, list[str]]) -> str:
    """Join the lines of each data set. A line that not all of them have gets the name of its data set."""
    lines = (
        line if all(line in other for other in notes.values()) else join_parts([name, line], ": ")
        for name, dataset_lines in notes.items()
        for line in filter(None, dataset_lines)
    )
    return "\n".join(dict.fromkeys(lines))


def _describe_validation(rows: Sequence[ComparisonRow]) -> str:
    scorer, sources, baselines = rows[0].panels[0].scorer, {}, {}
    for row in rows:
        if row.splits is not None and row.baseline_error is not None:
            sources[row.name] = (
                localize_text(row.splits.description)
                if row.splits.test is None
                else translate("the test points")
            )
            baselines[row.name] = _format_score(_convert_error(row.baseline_error, scorer), scorer)
    if not sources:
        return ""
    name, method, baseline = localize_text(scorer.label), _join_values(sources), _join_values(baselines)
    name = name[0].upper() + name[1:]
    if scorer.is_regression:
        text = translate(t"{name} (MSE): {method}. Always predicting the mean: {baseline}.")
    else:
        text = translate(t"{name}: {method}. Always predicting the majority class: {baseline}.")
    no_gain_panels = [panel for row in rows for panel in row.no_gain_panels]
    if not no_gain_panels:
        return text
    if len(no_gain_panels) == sum(panel.score is not None for row in rows for panel in row.panels):
        return f"{text} {translate('No panel beats that.')}"
    names = quote_items([format_model_name(item.name, item.dataset) for item in no_gain_panels], 4)
    return f"{text} {translate(t'No better: {names}.')}"


def format_model_name(name: str, dataset: str | None) -> str:
    """Return the name of a model, followed by that of its data set if there are several."""
    return localize_text(name) if dataset is None else translate(t"{name} on {dataset}")


def _join_values(values: dict[str | None, str]) -> str:
    """Return the value that all data sets have, or else each value with the name of its data set."""
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    return join_parts(translate(t"{value} ({name})") for name, value in values.items())


def format_summary(rows: Sequence[ComparisonRow]) -> str:
    """Return one line per panel with its scores, followed by the footnote; "" if none is scored."""
    panels = [panel for row in rows for panel in row.panels if panel.is_scored]
    names = [join_parts([panel.dataset, panel.heading]) for panel in panels]
    widths = [len(strip_direction_marks(name)) for name in names]
    lines = [
        join_parts([name, join_parts(panel.score_labels)], " " * (2 + max(widths) - width))
        for name, width, panel in zip(names, widths, panels, strict=True)
    ]
    return "\n".join([*lines, format_footnote(rows)]).strip() if panels else ""
