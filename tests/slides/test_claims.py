"""Each slide shows its claim on the user's data, on two of its features, or on a built-in example."""

import re

import numpy as np
import pandas as pd
import pytest

import knnviz as kv
from tests.slides.helpers import get_regression_deck, get_wine_deck

BUILT_IN_NOTE = "Built-in example"
FALLBACK_NAMES = ["idea", "k", "sweep", "scaling", "weights", "dimensionality"]


def make_mixed_scale_data(informative_feature):
    """Return data whose feature 1 has 25 times the spread of the others. One feature determines the class."""
    X = np.random.default_rng(0).uniform(0, 1, (120, 2 if informative_feature == 0 else 9))
    y = X[:, informative_feature] > 0.5
    X[:, 1] *= 25
    return X, y


def get_panel_scores(slide):
    return [float(score) for score in re.findall(r"(?:accuracy|MSE) ([\d.]+\d)", slide.alt)]


@pytest.fixture(scope="module")
def noise_deck():
    rng = np.random.default_rng(0)
    return kv.lecture(rng.normal(size=(200, 2)), rng.integers(2, size=200), resolution=32)


def test_noise_falls_back_to_built_in_examples_and_says_so(noise_deck):
    assert [name for name in noise_deck.names if BUILT_IN_NOTE in noise_deck[name].footnote] == FALLBACK_NAMES


def test_built_in_example_shows_each_claim(noise_deck):
    overfit, balanced, underfit = get_panel_scores(noise_deck["k"])
    assert balanced > max(overfit, underfit) + 3
    unscaled, scaled = get_panel_scores(noise_deck["scaling"])
    assert scaled > unscaled + 10
    uniform, weighted = get_panel_scores(noise_deck["weights"])
    assert weighted > uniform + 10


def test_data_that_shows_the_claim_is_used():
    deck = get_regression_deck()
    assert not any(BUILT_IN_NOTE in deck[name].footnote for name in ("idea", "k", "sweep", "weights"))
    overfit, balanced, underfit = get_panel_scores(deck["k"])
    assert balanced < min(overfit, underfit) / 1.1


def test_wide_data_uses_its_informative_features():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)), columns=list("abcdef"))
    deck = kv.lecture(X, X.b + X.e > 0, slides="regions,projection", resolution=8)
    ax = deck["regions"].image.get_figure().axes[0]
    assert {ax.get_xlabel(), ax.get_ylabel()} == {"b", "e"}
    assert "two most informative features" in deck["regions"].footnote
    assert "6 features" in deck["projection"].footnote


def test_requested_view_shows_all_features():
    deck = kv.lecture(*kv.datasets.iris(), slides="regions", view="pca", resolution=8)
    assert deck["regions"].footnote.startswith("PCA plane through 4 features")


def test_metrics_with_similar_maps_use_a_sample():
    slide = kv.lecture(*kv.datasets.moons(), slides="metrics", resolution=32)["metrics"]
    assert "A sample of" in slide.footnote
    assert int(re.search(r"(\d+)%", slide.title)[1]) >= 7


def test_scaling_slide_shows_the_dominant_feature():
    slide = get_wine_deck()["scaling"]
    assert slide.text.startswith("“proline” varies")
    unscaled, scaled = get_panel_scores(slide)
    assert scaled > unscaled + 10


@pytest.mark.filterwarnings("error")
def test_auto_scale_standardizes_without_a_warning():
    deck = kv.lecture(*make_mixed_scale_data(0), slides="title")
    assert "k = 5, standardised." in deck["title"].notes


def test_scale_none_keeps_the_model_unscaled():
    with pytest.warns(UserWarning, match="dominates the distance"):
        deck = kv.lecture(*make_mixed_scale_data(0), slides="title", scale=None)
    assert deck["title"].notes.endswith("k = 5.")


def test_auto_scale_keeps_the_units_if_scaling_harms():
    assert kv.lecture(*make_mixed_scale_data(1), slides="title")["title"].notes.endswith("k = 5.")


@pytest.mark.parametrize("get_deck", [get_wine_deck, get_regression_deck])
def test_variance_is_highest_at_the_smallest_k(get_deck):
    titles = [ax.get_title() for ax in get_deck()["bias_variance"].image.get_figure().axes]
    first, *others = (float(re.search(r"(?:variance|disagreement) ([\d.]+)", title)[1]) for title in titles)
    assert first > 1.5 * max(others)


def test_quiz_answers_match_a_calculation_by_hand():
    assert get_wine_deck()["answer2"].title == "Answer: “A” for k = 1, but “B” for k = 3"
    assert get_regression_deck()["answer2"].title == "Answer: 10 for k = 1, but 7 for k = 3"


def test_cost_and_optional_slides_report_a_saving():
    deck = kv.lecture(*kv.datasets.moons(), slides="cost,prototypes,sample_size", resolution=16)
    for text in (deck["cost"].text, deck["prototypes"].title):
        count, total = map(int, re.search(r"(\d+) of (\d+)", text).groups())
        assert 0 < count <= total / 2
    assert deck["prototypes"].image.render_image({}).startswith(b"\x89PNG")
    assert len(deck["sample_size"].image.get_frame_sequence()) > 5


def test_wide_data_without_a_representative_pair_use_principal_components():
    deck = kv.lecture(*kv.datasets.digits(), slides=["voronoi", "ties"], resolution=32)
    assert all("two principal components" in slide.footnote for slide in deck)


def test_regression_query_reveals_the_prediction_only_in_the_last_step():
    deck, heights = get_regression_deck(), []
    for number in range(1, 6):
        [marker] = (
            deck[f"step{number}"].image.get_figure().findobj(lambda artist: artist.get_gid() == "query")
        )
        heights.append(marker.get_offsets()[0, 1])
    assert heights[-1] == pytest.approx(float(deck["step5"].title.split()[-1]), abs=0.01)
    assert heights[:4] == [pytest.approx(marker.axes.get_ylim() @ np.array([0.95, 0.05]))] * 4
