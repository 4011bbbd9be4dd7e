"""Alternative text for maps and error curves, for screen readers."""

import numpy as np

from knnviz._typing import Floats
from knnviz.formatting import MAX_LISTED_ITEMS, SEMICOLON, join_items, join_parts, select_error_format
from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.model_selection.k_scores import KScores


def compute_area_fractions(scene: Scene) -> Floats:
    """Return the fraction of the map's cells that is assigned to each class, shape (classes,)."""
    codes = scene.regions.codes
    return np.bincount(codes.ravel(), minlength=len(np.asarray(scene.classes))) / codes.size


def describe_map(scene: Scene) -> str:
    """Describe the axes, the model, and the area of each class or the range of the predicted values."""
    if scene.classes is None:
        low, high = scene.regions.codes.min(), scene.regions.codes.max()
        summary = translate(t"predictions run from {low:.3g} to {high:.3g}")
    else:
        fractions = compute_area_fractions(scene)
        largest_codes = np.argsort(-fractions, kind="stable")[:MAX_LISTED_ITEMS]
        codes = [code for code in scene.data.class_order if code in largest_codes]
        entries = [(scene.data.class_names[code], fractions[code]) for code in codes]
        if len(fractions) > MAX_LISTED_ITEMS:
            entries.append((translate("all others"), max(1 - fractions[largest_codes].sum(), 0)))
        shares = join_parts((translate(t"{name}: {fraction:.0%}") for name, fraction in entries), SEMICOLON)
        summary = translate(t"the classes' shares are {shares}")
    axis_names, model = join_items([name for name in scene.projection.axis_names if name]), scene.title
    if axis_names:
        text = translate(t"Map of {axis_names} with {model}: {summary}.")
    else:
        text = translate(t"Map with {model}: {summary}.")
    return f"{text} {scene.caption or ''}".strip()


def describe_curve(scores: KScores, k: int) -> str:
    """Describe the errors at `k`, the best k and the baseline."""
    spec, is_selected = select_error_format(scores.best_error) if scores.regression else ".1%", scores.ks == k
    measure, best_k, best_error, is_test = (
        scores.measure,
        scores.best_k,
        scores.best_error,
        scores.splits.test is not None,
    )
    if is_selected.any():
        train_error, error = scores.train_error[is_selected][0], scores.cv_error[is_selected][0]
        curve_text = (
            translate(
                t"Curve of the {measure}: at k = {k} it is {error:{spec}} on test rows "
                t"and {train_error:{spec}} on training rows."
            )
            if is_test
            else translate(
                t"Curve of the {measure}: at k = {k} it is {error:{spec}} on validation rows "
                t"and {train_error:{spec}} on training rows."
            )
        )
    elif k > scores.splits.max_k:
        curve_text = translate(t"Curve of the {measure}: k = {k} is too large to validate.")
    else:
        curve_text = translate(t"Curve of the {measure}: k = {k} is not on the curve.")
    if is_test:
        best_text = translate(
            t"The training rows choose k = {best_k}, whose test error is {best_error:{spec}}."
        )
    else:
        best_text = translate(t"On validation rows it is lowest, {best_error:{spec}}, at k = {best_k}.")
    score = scores.baseline_error
    if scores.regression:
        baseline_text = translate(t"Always predicting the mean gives {score:{spec}}.")
    else:
        baseline_text = translate(t"Always predicting the majority class gives {score:{spec}}.")
    return " ".join([curve_text, best_text, baseline_text, *scores.caveats])
