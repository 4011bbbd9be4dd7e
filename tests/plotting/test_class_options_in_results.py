"""The options of classes and points, in lectures, the explorer, grids and regressions."""

import numpy as np
import pytest
from matplotlib.text import Text

import knnviz as kv
from knnviz.slides.slide import StaticImage

X = np.random.default_rng(0).normal(size=(40, 2))
Y = np.where(X[:, 0] > 0, "label_a", "label_b")
Y[:2] = "label_c"  # Small and never predicted, so that the caveats name it.
OPTIONS = {"class_order": ["label_b"], "class_names": ["Beta", "Alpha", "Gamma"], "resolution": 32}


def collect_text(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def test_lecture_shows_only_class_names():
    deck, texts = kv.lecture(X, Y, **OPTIONS), []
    for slide in (deck[name] for name in deck.names):
        texts += [slide.title, slide.text, slide.notes, slide.alt, slide.footnote]
        if isinstance(slide.image, StaticImage):
            texts.append(collect_text(slide.image.get_figure()))
    assert not [text for text in texts if "label_" in str(text)]
    assert "Beta" in collect_text(deck["confusion"].image.get_figure())


def test_explorer_shows_class_names_and_returns_labels():
    explorer = kv.explore(X, Y, show=False, fill=False, **OPTIONS)
    explorer.event_handler.controls.update_votes(
        explorer.event_handler.state.query_position(np.array([2.0, 0]))
    )
    assert "classified as Alpha" in collect_text(explorer.figure)
    assert "label_" not in collect_text(explorer.figure)
    assert np.array_equal(explorer.y, Y)
    assert explorer.artists["boundary"].axes is explorer.ax


def test_grids_show_class_names_and_expose_artists():
    pairs, comparison = kv.plot_pairs(X, Y, **OPTIONS), kv.compare(X, Y, k=[1, 5], **OPTIONS)
    for panel in (*pairs.maps.values(), *comparison.maps):
        assert [text.get_text() for text in panel.artists["legend"].get_texts()] == OPTIONS["class_names"]


def test_explanation_exposes_artists():
    assert {"boundary", "points"} <= set(kv.explain(X, Y, (0, 0), fill=False).plot().artists)


def test_marker_width_follows_scatter_kws():
    assert kv.plot_regions(X, Y, scatter_kws={"s": 25}, resolution=32).renderer.marker_width == 5


@pytest.mark.parametrize("features", [X[:, 0], X])
def test_scatter_kws_reach_regression_points(features):
    plot = kv.plot_regression(features, X[:, 1], scatter_kws={"s": 9, "alpha": 0.5}, resolution=32)
    assert all((artist.get_sizes(), artist.get_alpha()) == (9, 0.5) for artist in plot.artists["points"])


def test_confusion_matrix_takes_class_order_and_names():
    evaluation = kv.evaluate([[0], [1], [9]], list("aab"), k=1, test=([[0], [1], [8]], list("aab")))
    ax = evaluation.plot(class_order=["b"], class_names={"a": "Ash", "b": "Birch"}).ax
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Birch", "Ash"]
    assert [text.get_text() for text in ax.texts] == ["1", "0", "0", "2"]
