"""The figure of an explanation at sizes from a journal's column to a poster."""

import pickle
from functools import cache
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from scipy import sparse

import knnviz as kv
from knnviz.plotting.layout.context import MIN_FONT_SIZE
from tests.plotting.helpers import assert_text_fits, contains_box

SQUARE = (3.3, 3.3)
SIZES = [((3.3, 2.6), None), (SQUARE, None), ((3.3, 4.5), None), ((6, 4), "poster"), ((20, 12), None)]


def explain_iris(**options):
    """Return an explanation with a zoomed map, coincident points and a distance tie."""
    return kv.explain(*kv.datasets.iris(), features=[0, 1], **{"row": 71, "scale": "standard", **options})


def explain_word_counts():
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.poisson(0.1, (80, 200)))
    return kv.explain(X, rng.choice(["sport", "politics", "science"], 80), row=3, metric="cosine")


EXPLANATIONS = {
    "map": cache(explain_iris),
    "thumbnails": cache(lambda: kv.explain(*kv.datasets.digits(), row=5, k=7)),
    "text": cache(explain_word_counts),
    "regression": cache(lambda: kv.explain(*kv.datasets.hills(), (2, 2.5))),
}


def get_table_axes(plot):
    return next(ax for ax in plot.figure.axes if ax is not plot.ax)


def get_table_strings(plot):
    return [text.get_text() for text in get_table_axes(plot).texts]


def get_visible_texts(artist):
    return [text for text in artist.findobj(Text) if text.get_visible() and text.get_text()]


@pytest.mark.parametrize(("figsize", "context"), SIZES)
@pytest.mark.parametrize("name", EXPLANATIONS)
def test_text_is_legible_and_all_neighbors_are_listed(name, figsize, context):
    explanation = EXPLANATIONS[name]()
    plot = explanation.plot(figsize=figsize, context=context)
    assert_text_fits(plot.figure)
    assert min(text.get_fontsize() for text in get_visible_texts(plot.figure)) >= MIN_FONT_SIZE - 1e-6
    assert not any("…" in text.get_text() for text in plot.figure.texts)
    neighbor_rows = explanation.table["row"][explanation.table["status"] != "out"]
    assert set(map(str, neighbor_rows)) <= set(get_table_strings(plot))
    boxes = [text.get_window_extent() for ax in plot.figure.axes for text in ax.texts if text.get_visible()]
    assert not any(first.padded(-1).overlaps(second.padded(-1)) for first, second in combinations(boxes, 2))


def test_narrow_figure_has_a_reduced_table_below_a_map_of_full_width():
    plot = explain_iris().plot(figsize=SQUARE)
    assert get_table_axes(plot).bbox.y1 < plot.ax.bbox.y0
    assert {"rank", "status"}.isdisjoint(get_table_strings(plot))
    assert plot.ax.get_aspect() == 1 and plot.ax.bbox.width > 0.75 * plot.figure.bbox.width
    outline_box = plot.picture.layer.outline.get_window_extent()
    assert contains_box(plot.ax.bbox, outline_box) and outline_box.height > 0.5 * plot.ax.bbox.height
    assert plot.picture.layer.rings.get_sizes()[0] ** 0.5 < 12


def test_omitted_neighbors_are_counted():
    explanation = kv.explain(*kv.datasets.moons(), (0.5, 0.25), k=30)
    strings = get_table_strings(explanation.plot(figsize=(3.3, 3)))
    listed_count = len(
        set(map(str, explanation.table["row"][:30])).intersection(strings[: strings.index("distance")])
    )
    assert f"{30 - listed_count} more" in strings and "weight" not in strings


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, False),
        ({"step": 4}, True),
        ({"table": False}, True),
        ({"legend": True}, True),
        ({"legend_kws": {"title": "species"}}, True),
        ({"misclassified": True}, True),
    ],
)
def test_legend_is_omitted_only_if_the_tally_replaces_it(options, expected):
    plot = explain_iris().plot(figsize=(3.3, 4.5), resolution=16, **options)
    assert (plot.ax.get_legend() is not None) == expected


@pytest.mark.parametrize("figsize", [SQUARE, (3.3, 4.5), None])
def test_labels_and_overview_cover_no_point(figsize):
    X, y = kv.datasets.moons(1000)
    plot = kv.explain(X, y, (0.5, 0.25), k=9).plot(figsize=figsize)
    plot.figure.draw_without_rendering()
    labels = get_visible_texts(plot.ax)
    artists = [*set(labels).intersection(plot.picture.layer.spoke_labels.texts[:9]), *plot.ax.child_axes]
    points = plot.ax.transData.transform(X)
    assert len(artists) > 1
    assert not any(
        artist.get_window_extent().count_contains(points) for artist in artists if artist.get_visible()
    )


def test_limits_of_the_user_are_not_extended():
    explanation = explain_iris()
    assert explanation.plot(figsize=SQUARE, xlim=(5, 7)).ax.get_xlim() == (5, 7)
    plot = explanation.plot(figsize=SQUARE)
    plot.ax.set(xlim=(5, 7), ylim=(2, 4))
    plot.figure.set_size_inches(9, 4)
    assert_text_fits(plot.figure)
    assert plot.ax.viewLim.bounds == (5, 2, 2, 2)
    _, ax = plt.subplots(figsize=(8, 2))
    assert explanation.plot(ax).ax.get_xlim() == explanation.plot().ax.get_xlim()


def test_enlarging_the_figure_restores_the_table():
    plot = explain_iris().plot(figsize=SQUARE)
    plot.figure.set_size_inches(12, 6)
    assert_text_fits(plot.figure)
    assert {"rank", "status", "out"} <= set(get_table_strings(plot))
    assert_text_fits(pickle.loads(pickle.dumps(plot.figure)))


def test_animation_refuses_table_false_from_explain():
    explanation = explain_iris(table=False)
    with pytest.raises(kv.InputError, match="got table=False"):
        explanation.animate()
    assert len(explanation.animate(table=True).figure.axes) == 2


def test_zoomed_map_of_default_size_is_square():
    plot = explain_iris().plot()
    assert plot.picture.overview and plot.ax.viewLim.width == pytest.approx(plot.ax.viewLim.height)


def test_long_class_names_do_not_shrink_the_table_below_the_minimum():
    plot = explain_iris(class_names=[f"Iris subspecies no. {index}" for index in range(3)]).plot(
        figsize=SQUARE
    )
    assert_text_fits(plot.figure)
    assert min(text.get_fontsize() for text in get_table_axes(plot).texts) >= MIN_FONT_SIZE
