"""Every product, made in Russian from data with Cyrillic names, has no English word and no decimal point."""

import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from pptx import Presentation
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import knnviz as kv
from knnviz.cli import run_command
from knnviz.i18n import use_language
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import SceneSpec
from knnviz.plotting.alt_text import describe_curve, describe_map

TECHNICAL_TERMS = re.compile(r"t-SNE|PCA|LDA|MSE|kNN|1-NN|CSV|JavaScript|O\(nm\)|exp\(|\$.*?\$|\b[A-G]{2}\b")
RUSSIAN = {"language": "ru"}


def create_data(feature_count=2, class_count=3):
    rng = np.random.default_rng(0)
    codes = np.arange(45) % class_count
    points = (rng.normal(size=(45, feature_count)) + 1.2 * codes[:, None]).round(2) / 3
    names = ["длина", "ширина", "масса", "возраст", "цена", "высота", "объём", "глубина"][:feature_count]
    return pd.DataFrame(points, columns=names), pd.Series(np.array(["дуб", "ель", "липа"])[codes], name="вид")


X, y = create_data()
WIDE_X = create_data(8)[0]
VALUES = (X["длина"] + X["ширина"] ** 2).rename("урожай")
MIXED_X = X.assign(почва=["глина", "песок", "торф", "песок", "глина"] * 9)


def get_figure_text(figure):
    figure.canvas.draw()
    return "\n".join(text.get_text() for text in figure.findobj(Text) if text.get_visible())


def assert_is_russian(text):
    assert re.search("[а-я]{4}", text)
    assert re.findall(r".{0,30}(?:[A-Za-z]{2}|\d\.\d).{0,30}", TECHNICAL_TERMS.sub("", text)) == []


FIGURES = {
    "layers": lambda: kv.plot_regions(
        X,
        y,
        k=4,
        shade=True,
        hatch_ties=True,
        voronoi=True,
        misclassified=True,
        test=(X[:5], y[:5]),
        metric="manhattan",
        weights="gaussian",
        scale="minmax",
        **RUSSIAN,
    ),
    "unnamed": lambda: kv.plot_regions(X.to_numpy(), y.tolist(), k=45, p=1.5, **RUSSIAN),
    "pca": lambda: kv.plot_regions(WIDE_X, y, view="pca", disagreement=True, fade=True, **RUSSIAN),
    "lda": lambda: kv.plot_regions(*create_data(4, 2), view="lda", **RUSSIAN),
    "tsne": lambda: kv.plot_regions(WIDE_X, y, view="tsne", **RUSSIAN),
    "embedding": lambda: kv.plot_regions(WIDE_X, y, view=X.to_numpy(), **RUSSIAN),
    "slice": lambda: kv.plot_regions(
        WIDE_X, y, view="slice", at={"масса": 0.5}, within={"масса": 0.3}, **RUSSIAN
    ),
    "categories": lambda: kv.plot_regions(MIXED_X, y, view="slice", within=1.5, **RUSSIAN),
    "margins": lambda: kv.plot_regions(X, y, model=SVC().fit(X, y), shade=True, title="", **RUSSIAN),
    "points": lambda: kv.plot_points(WIDE_X, y, **RUSSIAN),
    "curve": lambda: kv.plot_regression(X[["длина"]], VALUES.to_numpy(), **RUSSIAN),
    "surface": lambda: kv.plot_regression(
        WIDE_X, VALUES, view="pca", test=(WIDE_X[:4], VALUES[:4]), **RUSSIAN
    ),
    "probabilities": lambda: kv.plot_probabilities(X, y, **RUSSIAN),
    "pairs": lambda: kv.plot_pairs(WIDE_X.to_numpy()[:, :3], y, **RUSSIAN),
    "comparison": lambda: kv.compare(WIDE_X, y, k=[1, 45], ties=["first", "last"], view="pca", **RUSSIAN),
    "models": lambda: kv.compare(
        X, y, k=3, models={"опорные": SVC(), "линейная": LogisticRegression()}, shade=True, **RUSSIAN
    ),
    "regressions": lambda: kv.compare(X, VALUES, k=[1, 5], **RUSSIAN),
    "scores": lambda: kv.score_k(X, y, scoring="f1_macro", scale="standard").plot(x="n/k", **RUSSIAN),
    "test scores": lambda: kv.score_k(X, VALUES, test=(X[:9], VALUES[:9])).plot(**RUSSIAN),
    "confusion matrix": lambda: kv.evaluate(X, y, weights="distance").plot(**RUSSIAN),
    "explanation": lambda: kv.explain(WIDE_X, y, row=3, view="pca", **RUSSIAN).plot(),
    "later language": lambda: kv.explain(X, VALUES, [0.5, 0.25]).plot(**RUSSIAN),
    "unit balls": lambda: kv.plot_unit_balls(**RUSSIAN),
    "bias and variance": lambda: kv.plot_bias_variance(
        WIDE_X, y, k=[1, 9], n_samples=3, view="pca", **RUSSIAN
    ),
    "dimensionality": lambda: kv.plot_dimensionality(X, y, noise_counts=[0, 5], **RUSSIAN),
    "prototypes": lambda: kv.plot_prototypes(X, y, **RUSSIAN),
    "k-d tree": lambda: kv.plot_kd_tree(X, y, query=[0.5, 0.25], **RUSSIAN),
    "explorer": lambda: kv.explore(X, y, show=False, **RUSSIAN),
    "iris": lambda: kv.plot_regions(*kv.datasets.iris(), view="slice", **RUSSIAN),
    "wine": lambda: kv.explain(*kv.datasets.wine(), row=0, view="pca", **RUSSIAN).plot(),
}


@pytest.mark.filterwarnings("ignore::knnviz.KnnvizWarning")
@pytest.mark.parametrize("name", FIGURES)
def test_figure(name):
    assert_is_russian(get_figure_text(FIGURES[name]().figure))


@pytest.mark.parametrize(
    "create_animation",
    [
        lambda: kv.animate_k(WIDE_X, y, [1, 3], view="pca", metric="manhattan", **RUSSIAN),
        lambda: kv.animate_n(X, y, [10, 45], **RUSSIAN),
        lambda: kv.explain(X, y, [0.5, 0.25], **RUSSIAN).animate(),
    ],
)
def test_frames_in_a_worker_thread(create_animation):
    sequence = create_animation().frame_sequence

    def get_frame_text(index):
        sequence.set_frame(index)
        return get_figure_text(sequence.figure) + sequence.describe_frame(index)

    with ThreadPoolExecutor(1) as pool:
        assert_is_russian("\n".join(pool.map(get_frame_text, range(len(sequence)))))


def test_later_changes_of_a_users_axes_keep_the_language():
    figure, ax = plt.subplots()
    kv.plot_regions(X + 2, y, ax=ax, fill=False, **RUSSIAN)
    kv.plot_regions(X + 2, y, k=9, ax=ax, fill=False, **RUSSIAN)
    ax.set(xscale="log", xlim=(1.5, 3.5), ylim=(2, 2.5))
    assert_is_russian(get_figure_text(figure))
    assert not re.search(r"\d\.\d", get_figure_text(figure))


@pytest.mark.parametrize(
    ("features", "target", "options"),
    [
        (WIDE_X, y, {"row": 3, "k": 30, "scale": "standard"}),
        (MIXED_X, y, {"query": [0.5, 0.25, "торф"], "weights": "distance"}),
        (X, VALUES, {"query": [0.5, 0.25], "k": 9, "weights": "gaussian"}),
        ([[-1], [1], [2], [-3]], list("ЯЮЯЮ"), {"query": [0], "k": 2}),
        ([[-1], [1], [1.5]], list("ЯЮЯ"), {"query": [0], "k": 1}),
    ],
)
def test_explanation(features, target, options):
    explanation = kv.explain(features, target, **options, **RUSSIAN)
    markup = [explanation.to_markdown(), explanation.to_latex(), explanation._repr_html_()]
    texts = [re.sub(r"\\\w+(\{[a-z]+\})*|<.*?>", "", text) for text in markup]
    steps = [text for step in explanation.steps for text in step]
    assert_is_russian("\n".join([str(explanation), *texts, *steps, *explanation.ties]))


def test_alt_text_and_notes_of_earlier_results():
    scores, scene = (
        kv.score_k(X, np.roll(y, 1)[np.argsort(VALUES) % 7], cv=0.3),
        build_scene(WIDE_X, y, SceneSpec()),
    )
    with use_language("ru"):
        assert scores.notes
        assert_is_russian("\n".join([describe_curve(scores, 1), describe_map(scene), *scores.notes]))


@pytest.mark.parametrize(
    "create_animation",
    [
        lambda: kv.animate_k(WIDE_X, y, [1, 3], view="pca", metric=["euclidean", "manhattan"], **RUSSIAN),
        lambda: kv.explain(*kv.datasets.pens(), [3.5, 7], k=3, **RUSSIAN).animate(),
    ],
)
def test_page(create_animation, tmp_path):
    create_animation().save(tmp_path / "page.html")
    source = re.sub(r"<(script|style).*?</\1>", "", (tmp_path / "page.html").read_text(), flags=re.DOTALL)
    labels = re.findall(r'(?:alt|aria-label|title)="(.*?)"', source)
    assert_is_russian(unescape("\n".join([re.sub(r"<.*?>", "\n", source, flags=re.DOTALL), *labels])))


def test_exercises(tmp_path):
    for path in kv.make_exercises(count=1, **RUSSIAN).save(tmp_path / "sheet.md"):
        assert_is_russian(re.sub(r"<.*?>|&\w+;|\[grid-\d+\].*", "", path.read_text()))


@pytest.mark.parametrize("target", [y, VALUES], ids=["classification", "regression"])
def test_deck(target, tmp_path, monkeypatch):
    texts, draw_text = set(), Text.draw

    def record_text(text, renderer):
        texts.add(text.get_text() * text.get_visible())
        draw_text(text, renderer)

    monkeypatch.setattr(Text, "draw", record_text)
    kv.lecture(WIDE_X.iloc[:, :3], target, **RUSSIAN).save(tmp_path / "deck.pptx")
    for slide in Presentation(tmp_path / "deck.pptx").slides:
        texts.update(slide.element.xpath(".//a:t/text()"), slide.notes_slide.element.xpath(".//a:t/text()"))
        texts.update(slide.element.xpath(".//p:cNvPr/@descr[not(contains(., '\\'))]"))  # Without formulas.
    assert_is_russian("\n".join(texts))


def test_results_errors_and_users_names_stay_unchanged():
    features, species = kv.datasets.iris()
    explanation = kv.explain(features, species, row=0, **RUSSIAN)
    assert (explanation.prediction, explanation.votes["setosa"]) == ("setosa", 5)
    assert list(explanation.table) == ["row", *features, "distance", "rank", "class", "weight", "status"]
    assert "щетинистый" in str(explanation)
    own_features, own_species = pd.DataFrame(dict(features.items())), species.tolist()
    own_features.attrs = {}
    assert re.search("sepal.*setosa", str(kv.explain(own_features, own_species, row=0, **RUSSIAN)), re.DOTALL)
    comparison = kv.compare(X, y, metric=["euclidean", "manhattan"], **RUSSIAN)
    assert list(comparison.accuracy) == ["k = 5, Euclidean", "k = 5, Manhattan"]
    with use_language("ru"), pytest.raises(kv.InputError, match="rows with 5-fold cross-validation"):
        kv.score_k(X, y, [44])
    with use_language("ru"), pytest.warns(kv.KnnvizWarning, match="^left out k = 44: with 5-fold cross"):
        kv.score_k(X, y, [1, 44])


def test_categories_with_numeric_names_are_not_localized():
    features = X.assign(ширина=pd.Categorical(["1.5", "2.5", "3.5"] * 15))
    assert "2.5" in get_figure_text(kv.plot_regions(features, y, **RUSSIAN).figure)


def test_command_line_translates_built_in_names(capsys):
    assert run_command(["explain", "iris", "--row", "70", "--language", "ru"]) == 0
    assert_is_russian(capsys.readouterr().out.partition("left out")[2])
