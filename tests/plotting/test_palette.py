from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
import seaborn as sns
from matplotlib.colors import to_rgb

from knnviz import InputError
from knnviz.plotting.colors import to_oklab
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.style import PlotStyle
from tests.plotting.helpers import to_rgb255

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
DEFICIENCY_MATRICES = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def create_style(classes, **options):
    labels = np.arange(classes) if isinstance(classes, int) else np.array(classes)
    return ClassStyle.from_labels(labels, PlotStyle(**options))


@pytest.mark.parametrize("palette", [None, "Set2", "tab10", "viridis"])
@pytest.mark.parametrize("count", [12, 25, 60])
def test_colors_are_unique(count, palette):
    style = create_style(count, palette=palette)
    assert len(np.unique(to_rgb255(style.colors), axis=0)) == count
    assert len(np.unique(to_rgb255(style.fills), axis=0)) == count or palette == "viridis"


@pytest.mark.parametrize("deficiency", DEFICIENCY_MATRICES)
def test_default_colors_are_distinct_with_color_vision_deficiency(deficiency):
    perceived = to_oklab(
        (create_style(10).colors ** 2.2 @ np.transpose(DEFICIENCY_MATRICES[deficiency])).clip(0, 1)
        ** (1 / 2.2)
    )
    assert min(np.linalg.norm(first - second) for first, second in combinations(perceived, 2)) > 0.05


def test_classes_differ_in_grayscale():
    assert np.diff(np.sort(to_oklab(create_style(3).colors)[:, 0])).min() > 0.07
    assert len(set(create_style(11).markers)) == 11


def test_palette_is_a_seaborn_name_a_list_or_the_color_cycle():
    assert np.allclose(create_style(3, palette="husl").colors, sns.color_palette("husl", 3))
    assert np.allclose(create_style(2, palette=["red", "#0000ff"]).colors, [(1, 0, 0), (0, 0, 1)])
    with mpl.rc_context({"axes.prop_cycle": mpl.cycler(color=["teal", "gold"])}):
        assert np.allclose(create_style(3).colors[:2], [to_rgb("teal"), to_rgb("gold")])


@pytest.mark.parametrize("key", [1, "1"])
def test_colors_keys_are_labels_or_their_strings(key):
    style = create_style(3, colors={key: "black"})
    assert np.allclose(style.colors, [create_style(3).colors[0], (0, 0, 0), create_style(3).colors[2]])


def test_default_color_is_replaced_if_another_class_uses_it():
    first, second = create_style(2, colors={1: "#0072b2"}).colors
    assert np.linalg.norm(to_oklab(first) - to_oklab(second)) > 0.2


def test_extra_keys_are_ignored_if_all_classes_have_colors():
    assert np.allclose(create_style(["a"], colors={"a": "red", "b": "blue"}).colors, [(1, 0, 0)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"palette": "rainbows"}, "such as 'colorblind'.*got 'rainbows'"),
        ({"palette": ["red"]}, "each of the 2 classes; got 1"),
        ({"palette": ["red", "blu"]}, "got 'blu'"),
        ({"palette": {"a": "red"}}, "colors= takes a dict"),
        ({"colors": {"A": "red"}}, "'a', 'b'; got 'A'"),
        ({"colors": {"a": "rde"}}, "got 'rde'"),
    ],
)
def test_invalid_colors_raise_with_the_value(options, message):
    with pytest.raises(InputError, match=message):
        create_style(["a", "b"], **options)
