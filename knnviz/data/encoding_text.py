"""Sentences that state how the text, boolean and categorical features of a data set are encoded."""

from collections.abc import Sequence

from knnviz.data.dataset import Dataset
from knnviz.data.schema import get_schema
from knnviz.formatting import MAX_LISTED_ITEMS, join_parts
from knnviz.i18n import localize_text, translate

MAX_LISTED_ORDERS = 2  # with more ordinal features, one sentence names them without their categories


def describe_encodings(data: Dataset) -> list[str]:
    """Return a sentence for each encoding that `data` uses; none if all features are numbers.

    Examples
    --------
    >>> from knnviz.data.conversion import as_dataset
    >>> describe_encodings(as_dataset({"sex": ["f", "m"], "age": [30, 40]}, ["no", "yes"]))
    ['sex: any two different values are 1 apart.']
    """
    if not data.feature_categories:
        return []
    columns = list(zip(data.feature_names, get_schema(data).columns, strict=True))
    nominal_names, ordinal_names, boolean_names = (
        [name for name, column in columns if column.encoding == encoding]
        for encoding in ("nominal", "ordinal", "boolean")
    )
    sentences = []
    if names := join_parts(_elide_items(nominal_names)):
        sentences.append(translate(t"{names}: any two different values are 1 apart."))
    if len(ordinal_names) > MAX_LISTED_ORDERS:
        names = join_parts(_elide_items(ordinal_names))
        sentences.append(translate(t"{names}: encoded by rank."))
    else:
        for name, column in columns:
            if column.encoding == "ordinal":
                order = join_parts(_elide_items(column.categories), " < ")
                sentences.append(translate(t"{name}: encoded by rank, {order}."))
    if names := join_parts(_elide_items(boolean_names)):
        sentences.append(translate(t"{names}: False is 0 and True is 1."))
    return sentences


def _elide_items(items: Sequence[object]) -> list[str]:
    if len(items) > MAX_LISTED_ITEMS:
        items = [*items[: MAX_LISTED_ITEMS - 2], "…", items[-1]]
    return list(map(localize_text, items))
