"""The options of one error curve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import is_color_like

from knnviz.errors import InputError, Parameter
from knnviz.i18n import mark_translatable
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting.legend import check_legend_kws
from knnviz.validation import check_choice, check_number

X_LABELS = {
    "k": mark_translatable("k (number of neighbours)"),
    "1/k": "1 / k",
    "n/k": mark_translatable("n / k (degrees of freedom)"),
}
ERRORBAR_LABELS = {"sd": mark_translatable("± 1 s.d."), "se": mark_translatable("± 1 s.e.")}


@dataclass(frozen=True, eq=False)
class CurveOptions:
    """The parameters of `KScores.plot` that are specific to a curve. Its docstring describes them."""

    x: str = "k"
    k_axis: bool = False
    errorbar: Any = "sd"
    bayes_error: float | None = None
    train: bool = True
    validation: bool = True
    best: bool = True
    baseline: bool = True
    label: str | None = None
    color: Any = None
    legend_kws: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_choice("x", self.x, X_LABELS)
        check_choice("errorbar", self.errorbar, (*ERRORBAR_LABELS, False, None))
        for name in ("k_axis", "train", "validation", "best", "baseline"):
            if not isinstance(getattr(self, name), np.bool_):
                check_choice(name, getattr(self, name), (True, False))
        if self.bayes_error is not None:
            check_number("bayes_error", self.bayes_error, minimum=0)
        if self.label is not None and not (isinstance(self.label, str) and self.label.strip()):
            raise InputError(
                t"{Parameter('label')} must be nonempty text; got {self.label!r}", parameter="label"
            )
        if self.color is not None and not is_color_like(self.color):
            raise InputError(
                t"{Parameter('color')} must be a matplotlib color; got {self.color!r}", parameter="color"
            )
        if self.k_axis and self.x == "k":
            raise InputError(
                t"{Parameter('k_axis', True)} requires {Parameter('x', '1/k')} or {Parameter('x', 'n/k')}; "
                t"got {Parameter('x', 'k')}",
                parameter="k_axis",
            )
        if self.legend_kws is not None:
            object.__setattr__(self, "legend_kws", check_legend_kws(self.legend_kws))

    def check_scores(self, scores: KScores) -> None:
        """Raise `InputError` for an option that `scores` cannot honor."""
        if not self.validation and scores.splits.test is None:
            raise InputError(
                t"{Parameter('validation', False)} requires scores with a test set; "
                t"got {scores.splits.description}",
                parameter="validation",
            )
        if self.errorbar == "se":
            validated = (self.validation and scores.selection) or scores
            if validated.cv_se is None:
                raise InputError(
                    t"{Parameter('errorbar', 'se')} requires a validation curve with at least 2 folds; "
                    t"got {validated.splits.description}",
                    parameter="errorbar",
                )
