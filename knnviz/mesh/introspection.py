"""Inspecting the structure of scikit-learn's pipelines and meta-estimators, without importing them."""

from typing import Any


def get_final_estimator(model: Any) -> Any:
    """Return the estimator to which scikit-learn's pipelines and parameter searches delegate."""
    return split_pipeline(model)[1]


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """Return the transformers that precede the final estimator, in order, and that estimator."""
    if not type(model).__module__.startswith("sklearn."):
        return [], model
    if hasattr(model, "best_estimator_"):
        return split_pipeline(model.best_estimator_)
    if type(model).__name__ == "FrozenEstimator":
        return split_pipeline(model.estimator)
    if not hasattr(model, "steps"):
        return [], model
    transformers, estimator = split_pipeline(model.steps[-1][1])
    return [step for _, step in model.steps[:-1] if hasattr(step, "transform")] + transformers, estimator


def apply_transformers(model: Any, inputs: Any) -> Any:
    """Return what the final estimator of `model` receives for `inputs`."""
    for transformer in split_pipeline(model)[0]:
        inputs = transformer.transform(inputs)
    return inputs


def get_last_step(model: Any) -> Any:
    """Return the last step of any library's possibly nested pipeline; otherwise `model` itself."""
    is_pipeline = isinstance(getattr(model, "steps", None), list)
    return get_last_step(model.steps[-1][1]) if is_pipeline else model


def get_step_names(model: Any) -> list[str]:
    """Return the class or function name of each step of a possibly nested pipeline, or that of `model`."""
    if isinstance(getattr(model, "steps", None), list):
        steps = [step for _, step in model.steps if not isinstance(step, str | None)]
        return [name for step in steps for name in get_step_names(step)]
    return [getattr(model, "__name__", type(model).__name__).replace("<lambda>", "")]


def get_estimator_type(model: Any) -> str | None:
    """Return scikit-learn's tag, such as "regressor" or "clusterer"; None if the model has none."""
    estimator = get_last_step(get_final_estimator(model))
    # The mixin sets no tag if it follows BaseEstimator among the base classes.
    if any(base.__name__ == "RegressorMixin" for base in type(estimator).__mro__):
        return "regressor"
    try:
        return estimator.__sklearn_tags__().estimator_type
    except AttributeError:
        return None


def has_category_encoder(model: Any) -> bool:
    """Test whether `model` contains a step such as ``OneHotEncoder``, which cannot interpolate values."""
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not hasattr(model, "get_params"):
        return False
    try:
        components = model.get_params(deep=True).values()
    except AttributeError:  # The constructor does not store its parameters.
        return False
    return any(type(component).__name__.endswith("Encoder") for component in components)
