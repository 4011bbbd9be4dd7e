import pandas as pd
import pytest

import knnviz as kv
from knnviz.slides.step_formulas import format_distance


@pytest.mark.parametrize(("color", "expected"), [("blue", "(0)^2} = 0.75"), ("red", "(1)^2} = 1.25")])
def test_distance_formula_substitutes_category_differences(color, expected):
    X = pd.DataFrame({"size": [1, 4, 5], "color": ["blue", "green", "red"]})
    explanation = kv.explain(X, ["a", "b", "b"], {"size": 1.75, "color": color}, k=1)
    assert f"(1.75 - 1)^2 + {expected}" in format_distance(explanation.query_result)
