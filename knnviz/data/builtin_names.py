"""The names in the built-in data sets. Figures and sentences translate them, unlike a user's names."""

from typing import Any

from knnviz.i18n import DeferredText, mark_translatable

BUILTIN_ATTRIBUTE = "knnviz_dataset"
"""The key in the `attrs` of a built-in frame or series. pandas keeps it when rows or columns are selected."""

_NAMES = (
    mark_translatable("sepal length (cm)"),
    mark_translatable("sepal width (cm)"),
    mark_translatable("petal length (cm)"),
    mark_translatable("petal width (cm)"),
    mark_translatable("species"),
    mark_translatable("setosa"),
    mark_translatable("versicolor"),
    mark_translatable("virginica"),
    mark_translatable("digit"),
    mark_translatable("alcohol"),
    mark_translatable("malic acid"),
    mark_translatable("ash"),
    mark_translatable("alcalinity of ash"),
    mark_translatable("magnesium"),
    mark_translatable("total phenols"),
    mark_translatable("flavanoids"),
    mark_translatable("nonflavanoid phenols"),
    mark_translatable("proanthocyanins"),
    mark_translatable("color intensity"),
    mark_translatable("hue"),
    mark_translatable("od280/od315 of diluted wines"),
    mark_translatable("proline"),
    mark_translatable("cultivar"),
    mark_translatable("cultivar 1"),
    mark_translatable("cultivar 2"),
    mark_translatable("cultivar 3"),
    mark_translatable("durability"),
    mark_translatable("strength"),
    mark_translatable("quality"),
    mark_translatable("east"),
    mark_translatable("north"),
    mark_translatable("height"),
    mark_translatable("class"),
    mark_translatable("GOOD", context="pen quality"),
    mark_translatable("BAD", context="pen quality"),
)
BUILTIN_NAMES = {str(name): name for name in _NAMES}


def mark_builtin_name(name: object, source: Any) -> str:
    """Return `name` as text: a `DeferredText` if `source` is a frame or a series of a built-in data set."""
    if isinstance(name, DeferredText):
        return name
    attributes = getattr(source, "attrs", None)
    is_builtin = isinstance(attributes, dict) and BUILTIN_ATTRIBUTE in attributes
    return BUILTIN_NAMES.get(str(name), str(name)) if is_builtin else str(name)
