"""Per-class options in a comparison of data sets with different classes."""

import numpy as np
import pytest
from matplotlib.colors import to_hex

import knnviz as kv
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS

DATASETS = {"pets": (FOUR_POINTS, FOUR_LABELS), "digits": (FOUR_POINTS, [0, 0, 1, 1])}


def compare_datasets(**options):
    return kv.compare(DATASETS, k=[1], scores=False, resolution=8, **options)


def test_names_and_order_apply_to_the_union_of_the_classes():
    comparison = compare_datasets(class_names={"cat": "Cat", 1: "one"}, class_order=[1, "dog"])
    labels = [text.get_text() for text in comparison.artists[0]["legend"].get_texts()]
    assert labels == ["one", "dog", "Cat", "0"]


def test_defaults_differ_from_the_explicit_styles_of_a_later_data_set():
    styles = [renderer.style for renderer in compare_datasets(colors={1: "#0072b2"}, markers={0: "o"}).maps]
    colors = [to_hex(color) for color in np.vstack([style.colors for style in styles])]
    markers = [*styles[0].markers, *styles[1].markers]
    assert (colors[3], markers[2]) == ("#0072b2", "o")
    assert len(set(colors)) == len(set(markers)) == 4


@pytest.mark.parametrize(
    "options",
    [
        {"class_names": {"emu": "E"}},
        {"class_order": ["emu"]},
        {"markers": {"emu": "o"}},
        {"colors": {"emu": "r"}},
    ],
)
def test_label_of_no_data_set_is_refused(options):
    with pytest.raises(kv.InputError, match="'0', '1', 'cat', 'dog'; got 'emu'"):
        compare_datasets(**options)
