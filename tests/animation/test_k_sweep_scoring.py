"""The parameter `scoring` of `animate_k`."""

import numpy as np
import pytest

import knnviz as kv


@pytest.mark.parametrize(("scoring", "durations"), [(None, [1, 3]), ("balanced_accuracy", [3, 1])])
def test_pause_is_on_the_best_k_of_the_scoring(scoring, durations):
    y = np.repeat([0, 1], [900, 100])
    X = np.random.default_rng(0).normal(size=(1000, 2)) + y[:, None]
    animation = kv.animate_k(X, y, [1, 301], scoring=scoring, fps=1, pause=2, resolution=16)
    assert animation.durations == durations


def test_regression_refuses_scoring():
    with pytest.raises(kv.InputError, match="requires classes"):
        kv.animate_k(*kv.datasets.wave(), scoring="f1_macro")
