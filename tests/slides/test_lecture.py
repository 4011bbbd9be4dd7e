"""The slides of a lecture, and the consistency of their text with the data."""

import inspect
import pickle
import re
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import knnviz as kv
from knnviz.neighbors.metrics import METRICS, Metric
from knnviz.slides import example
from knnviz.slides.registry import SLIDES
from knnviz.slides.translation import translate_text
from tests.slides.helpers import (
    CYRILLIC_LANGUAGE,
    STEP_NAMES,
    create_pens_deck,
    create_sepal_deck,
    get_regression_deck,
    get_wine_deck,
    join_texts,
)


def get_training_rows(X, y):
    """Return the rows that `evaluate` does not reserve for testing."""
    train_mask = ~np.isin(np.arange(len(y)), kv.evaluate(X, y, scale="standard").test.rows)
    return X[train_mask], y[train_mask]


def test_default_deck_has_its_slides_in_order():
    assert get_wine_deck().names == [
        *("title", "data", "idea", *STEP_NAMES, "regions", "voronoi", "projection", "question1", "answer1"),
        *("k", "sweep", "curve", "distance", "metrics", "scaling", "weights", "ties", "bias_variance"),
        *("dimensionality", "cost", "confusion", "question2", "answer2", "summary"),
    ]


def test_regression_deck_replaces_the_slides_on_classes():
    names, regression_names = set(get_wine_deck().names), set(get_regression_deck().names)
    assert names - regression_names == {"projection", "ties", "confusion"}
    assert regression_names - names == {"predictions"}
    assert not get_regression_deck().left_out
    assert not any(re.search(r"\bclass|\bvote", slide.title + slide.text) for slide in get_regression_deck())
    scores = kv.score_k(*kv.datasets.wave())
    expected_title = f"Evaluation at k = {scores.best_k}: the mean squared error is {scores.best_error:.3g}"
    assert get_regression_deck()["predictions"].title == expected_title


@pytest.mark.parametrize("get_deck", [get_wine_deck, get_regression_deck])
def test_each_slide_has_notes_and_alt_text_and_never_mentions_rows(get_deck):
    for slide in get_deck():
        assert slide.title and slide.notes and (slide.alt or slide.is_cover)
        assert not re.search(r"\brows?\b", f"{slide.title} {slide.text} {slide.footnote}")


@pytest.mark.parametrize("name", SLIDES)
def test_registered_slide_has_a_builder_and_is_documented(name):
    assert callable(resolve_name(SLIDES[name]))
    assert f'"{name}"' in kv.lecture.__doc__


def test_numbers_match_the_results_of_public_functions():
    deck = create_sepal_deck("sweep,curve,metrics,scaling,ties,confusion")
    X, y = kv.datasets.iris()
    X = X.iloc[:, :2]
    training_data = get_training_rows(X, y)
    scores = kv.score_k(*training_data)
    assert f"{scores.best_error:.1%}, at k = {scores.best_k}" in deck["curve"].title
    assert f"pauses at k = {scores.best_k}," in deck["sweep"].notes
    result = kv.evaluate(X, y, k=scores.best_k)
    assert f"k = {scores.best_k}: {result.n_correct} of {result.n_test} correct" in deck["confusion"].title
    manhattan_error = kv.score_k(*training_data, [5], metric="manhattan").best_error
    assert f"Manhattan: {1 - manhattan_error:.1%}" in deck["metrics"].notes
    assert f"{1 - kv.score_k(*training_data, [5], scale='standard').best_error:.1%}" in join_texts(
        deck["scaling"]
    )
    tie_mask = kv.plot_regions(X, y, features=[0, 1], k=4, resolution=32).regions.tied
    assert f"k = 4, the vote is tied on {tie_mask.mean():.0%}" in deck["ties"].title


def test_step_slides_explain_the_pens_example():
    deck = create_pens_deck("steps", query=(3, 7), k=3)
    assert r"3 \leq 3.606 \leq 4 \,\right] \leq 5" in deck["step3"].formula
    assert deck["step5"].title == "5. Vote: “GOOD” wins with 2 of 3 votes"


def test_default_query_has_a_split_vote_and_no_tie():
    assert re.search("wins with [34] of 5 votes", get_wine_deck()["step5"].title)


def test_feature_weights_follow_the_two_selected_features():
    options = {"metric_params": {"w": [1, 1, 1, 1]}, "resolution": 8}
    deck = kv.lecture(*kv.datasets.iris(), slides="regions,metrics,scaling,cost", **options)
    assert "two most informative" in deck["regions"].footnote


def test_metrics_slide_keeps_three_panels_when_a_metric_is_added(monkeypatch):
    monkeypatch.setitem(METRICS, "cubic", Metric("cubic", "Cubic", 3.0, symbol="L3", summary="cubed gaps"))
    assert "side: Euclidean; Manhattan; Chebyshev." in create_pens_deck("metrics")["metrics"].alt
    assert "side: Cubic; Euclidean; Manhattan." in create_pens_deck("metrics", metric="cubic")["metrics"].alt


def test_accuracies_are_omitted_for_four_rows():
    slide = create_pens_deck("metrics")["metrics"]
    assert slide.title.endswith("% of the map")
    assert "rectangle around the data" in slide.footnote
    assert "accuracy" not in join_texts(slide).lower()


@pytest.mark.parametrize(
    ("X", "y", "unavailable_names"),
    [
        (*kv.datasets.pens(), {"confusion"}),
        (np.arange(30.0), np.arange(30) // 10, set()),
        (np.random.default_rng(0).random((30, 2)), ["a"] * 30, set()),
        ([[0, 0], [1, 1]], ["a", "b"], {"curve", "confusion"}),
        ([[0, 0]], ["a"], {"curve", "confusion"}),
    ],
)
def test_unavailable_slide_raises_only_if_requested(X, y, unavailable_names):
    deck = kv.lecture(X, y, resolution=8)
    assert set(deck.left_out) == unavailable_names
    assert unavailable_names.isdisjoint(deck.names)
    for name in unavailable_names:
        with pytest.raises(kv.InputError, match=f"'{name}' cannot be made for this data: "):
            kv.lecture(X, y, slides=[name], resolution=8)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["size", "color"], {}),
        (["size", "mass"], {"metric": "mahalanobis", "weights": "gaussian", "bandwidth": 1}),
    ],
)
def test_deck_supports_text_features_and_model_variants(columns, options):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"size": rng.normal(size=80), "mass": rng.normal(size=80), "color": rng.choice(["red", "blue"], 80)}
    )
    deck = kv.lecture(X[columns], (X["size"] > 0) ^ (X["color"] == "red"), resolution=16, **options)
    assert not deck.left_out
    assert all(deck[name].image.render_image({}).startswith(b"\x89PNG") for name in ("step5", "regions"))


def test_slides_can_be_selected_reordered_deleted_and_replaced():
    deck = create_pens_deck(["regions", "step5", "Title", "data"], title="Pens")
    assert deck.names == ["regions", "step5", "title", "data"]
    assert deck["title"].title == "Pens"
    deck.select("data, regions, title")
    del deck["title"]
    deck.add(title="Questions?", after="data")
    deck.add(title="Replacement", name="data")
    assert deck.names == ["data", "added1", "regions"]
    assert deck[0].title == "Replacement"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slides": ["regoins"]}, "did you mean 'regions'"),
        ({"slides": []}, "slides must be one or more slide names"),
        ({"metrik": "l1"}, "did you mean 'metric'"),
        ({"figsize": (4, 3)}, "lecture does not take figsize="),
        ({"query": [(1, 2), (3, 4)]}, "one point; got 2"),
        ({"k": 9}, "from 1 to 4"),
        ({"template": "missing.pptx"}, "no template 'missing.pptx'"),
    ],
)
def test_invalid_option_raises(options, message):
    with pytest.raises(kv.InputError, match=message):
        create_pens_deck(**options)


def test_add_declares_and_validates_its_text_keywords():
    deck = create_pens_deck("title")
    texts = {name: name.upper() for name in ("title", "text", "footnote", "notes", "alt", "formula")}
    assert texts.keys() <= inspect.signature(deck.add).parameters.keys()
    slide = deck.add(**texts)
    assert {name: getattr(slide, name) for name in texts} == texts
    with pytest.raises(kv.InputError, match="did you mean 'title'"):
        deck.add(titel="Questions")


def test_add_rejects_an_object_that_is_not_a_figure():
    with pytest.raises(kv.InputError, match="got a str"):
        create_pens_deck("title").add("figure.png")


def test_added_figure_is_a_snapshot():
    deck, figure = create_pens_deck("title"), Figure()
    figure.add_subplot().plot([0, 1])
    image = deck.add(figure).image
    expected_png = image.render_image({})
    figure.clear()
    assert image.render_image({}) == expected_png


def test_projection_and_scores_are_computed_once(monkeypatch):
    projected_models, scored_ks = [], []
    project_model, compute_scores = example.project_model, example.KScores.from_dataset

    def record_projection(scene_data, model, spec):
        projected_models.append(model)
        return project_model(scene_data, model, spec)

    def record_scores(data, params, ks, *args, **kwargs):
        if data.n_features == 4:
            scored_ks.append(ks)
        return compute_scores(data, params, ks, *args, **kwargs)

    monkeypatch.setattr(example, "project_model", record_projection)
    monkeypatch.setattr(example.KScores, "from_dataset", record_scores)
    names = "data,steps,regions,k,sweep,curve,ties,confusion,summary"
    kv.lecture(*kv.datasets.iris(), slides=names, view="pca", resolution=16)
    assert [model.data.n_features for model in projected_models].count(4) == 1
    assert scored_ks.count(None) == 1


def test_deck_can_be_pickled_before_and_after_saving(tmp_path):
    deck = create_sepal_deck("step2,sweep", ks=[1, 15], language="ru")
    deck.add(kv.plot_points(*kv.datasets.pens()), formula="x^2")
    state = pickle.dumps(deck)
    deck.save(tmp_path / "deck.pdf")
    assert pickle.loads(pickle.dumps(deck))[0].image.render_image({}) == deck[0].image.render_image({})
    pickle.loads(state).save(tmp_path / "copy.pdf")
    assert (tmp_path / "copy.pdf").read_bytes() == (tmp_path / "deck.pdf").read_bytes()


def test_whole_deck_can_be_pickled():
    for deck in (get_wine_deck(), get_regression_deck()):
        assert repr(pickle.loads(pickle.dumps(deck))) == repr(deck)


def test_explanation_can_be_pickled_after_plotting():
    explanation = kv.explain(*kv.datasets.pens(), (3, 7), k=3)
    explanation.plot()
    assert repr(pickle.loads(pickle.dumps(explanation))) == repr(explanation)


def test_unknown_phrase_raises_with_the_nearest_text(tmp_path):
    deck = create_pens_deck("curve")
    deck.phrases = {"eror rate": "x"}
    with pytest.raises(kv.InputError, match=r"'eror rate'.*did you mean 'error rate'"):
        deck.save(tmp_path / "deck.pdf")
    assert not list(tmp_path.iterdir())


def test_phrase_of_a_deleted_slide_or_of_slide_text_is_accepted():
    deck = create_pens_deck("title,curve")
    deck.phrases = {"error rate": "x", "similarity": "resemblance"}
    del deck["curve"]
    assert "by resemblance" in deck._repr_html_()
    assert deck["title"].text.endswith("by similarity")


def test_english_phrase_replaces_its_translation():
    deck = create_pens_deck("title", language=CYRILLIC_LANGUAGE)
    deck.phrases = {"k-nearest neighbours": "kNN"}
    assert ">kNN</h4>" in deck._repr_html_()


def test_phrases_are_replaced_at_word_boundaries_in_one_pass():
    phrases = {"error": "rate", "error rate": "доля ошибок", "rate": "x"}
    assert translate_text("error\nrate, errors, error", phrases) == "доля ошибок, errors, rate"


def test_notebook_preview_escapes_html():
    deck = create_pens_deck(["data"])
    deck["data"].title = deck["data"].alt = '"><script>x</script>'
    html = deck._repr_html_()
    assert "<script>" not in html
    assert html.count("&lt;script&gt;") == 2
    assert "data:image/png" in html
