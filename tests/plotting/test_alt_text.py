import knnviz as kv
from knnviz.plotting.alt_text import describe_curve


def test_curve_description_says_why_a_k_has_no_score():
    scores = kv.score_k(*kv.datasets.moons(10), [1, 2, 4, 8])
    assert "at k = 4 it is" in describe_curve(scores, 4)
    assert "k = 5 is not on the curve" in describe_curve(scores, 5)
    assert "k = 19 is too large to validate" in describe_curve(scores, 19)
