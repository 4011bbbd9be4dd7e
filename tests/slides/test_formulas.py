"""The typesetting of formulas, and the numbers in those of the step slides."""

import pptx
import pytest
from pypdf import PdfReader

import knnviz as kv
from knnviz.slides.formula import format_math_number, measure_formula
from tests.slides.helpers import create_pens_deck


@pytest.mark.parametrize(
    ("options", "expected_suffix"),
    [
        ({}, r"= \sqrt{(3 - 3)^2 + (7 - 4)^2} = 3"),
        ({"metric": "manhattan"}, r"= \left|3 - 3\right| + \left|7 - 4\right| = 3"),
        ({"metric": "chebyshev"}, r"\max\left(\left|3 - 1\right|;\ \left|7 - 4\right|\right) = 3"),
        ({"p": 3}, r"\left|7 - 4\right|^{3}\right)^{1/3} = 3"),
        ({"scale": "minmax"}, r"\sqrt{((3 - 7) / 6)^2 + ((7 - 7) / 3)^2} \approx 0.667"),
    ],
)
def test_distance_step_substitutes_the_numbers(options, expected_suffix):
    formula = create_pens_deck("step2", query=(3, 7), **options)["step2"].formula
    assert formula.endswith(expected_suffix)
    assert min(measure_formula(formula)) > 0


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "cosine"},
        {"metric": "correlation"},
        {"metric": "mahalanobis"},
        {"metric_params": {"w": [9, 1, 4, 2]}},
    ],
)
def test_distance_formula_ends_with_the_distance_of_the_model(options):
    X, y, query = *kv.datasets.iris(), (6, 3.1, 4.85, 1.6)
    formula = kv.lecture(X, y, slides="step2", query=query, view="pca", resolution=8, **options)[0].formula
    distances, _ = kv.KNNClassifier(**options).fit(X.to_numpy(), y).kneighbors([query])
    mantissa, _, exponent = formula.rpartition(r"\approx")[2].partition(r"\cdot 10^")
    assert float(mantissa) * 10 ** int(exponent.strip("{}") or 0) == pytest.approx(distances[0, 0], rel=0.01)
    assert "6 - " not in formula  # The Minkowski terms would not add up to it.
    assert min(measure_formula(formula)) > 0


def test_regression_step_lists_the_averaged_values():
    deck = kv.lecture([0, 1, 2, 9], [1.5, -2.5, 7, 9], slides="step5", query=[0.9], resolution=8)
    assert deck[0].formula.endswith(r"((-2.5) + 1.5 + 7)\, /\, 3 = 2")
    assert deck[0].title == "5. Average: the prediction is 2"


def test_extreme_number_is_a_power_of_ten():
    assert format_math_number(-2.5e-7, is_operand=True) == r"(-2.5 \cdot 10^{-7})"


def test_added_formula_is_typeset_and_other_text_is_literal(tmp_path):
    deck = create_pens_deck("title")
    slide = deck.add(title=r"$\alpha$", text="$x^2$", formula="$E = mc^2$\n" + r"\sqrt{x}")
    deck.save(tmp_path / "deck.pdf")
    deck.save(tmp_path / "deck.pptx")
    page = PdfReader(tmp_path / "deck.pdf").pages[1]
    assert page.extract_text().split() == [r"$\alpha$", "$x^2$", "2"]
    pptx_slide = pptx.Presentation(tmp_path / "deck.pptx").slides[1]
    assert pptx_slide.element.xpath(".//p:pic//@descr") == [r"$E = mc^2$ \sqrt{x}"]
    slide.formula = ""
    deck.save(tmp_path / "deck.pdf")
    plain_page = PdfReader(tmp_path / "deck.pdf").pages[1]
    assert len(page.get_contents().get_data()) > len(plain_page.get_contents().get_data()) + 1000


@pytest.mark.parametrize(
    ("formula", "message"),
    [(r"\frac{1}", "valid mathtext"), ("{" * 400, "valid mathtext"), ("x" * 1001, "at most 1,000")],
)
def test_invalid_formula_raises(formula, message, tmp_path):
    deck = create_pens_deck("title")
    with pytest.raises(kv.InputError, match=message):
        deck.add(formula=formula)
    deck["title"].formula = formula
    with pytest.raises(kv.InputError, match=message):
        deck.save(tmp_path / "deck.pdf")
