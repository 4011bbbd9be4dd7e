import inspect
import re

import numpy as np
import pytest
import sklearn.datasets

from knnviz import datasets, score_k
from knnviz.data.conversion import as_dataset
from knnviz.errors import InputError

SEEDED_LOADERS = [
    loader for loader in datasets.BUILT_IN_DATASETS.values() if "seed" in inspect.signature(loader).parameters
]


@pytest.mark.parametrize(
    ("name", "shape", "class_count"),
    [
        ("iris", (150, 4), 3),
        ("digits", (1797, 64), 10),
        ("wine", (178, 13), 3),
        ("pens", (4, 2), 2),
        ("blobs", (120, 2), 3),
        ("moons", (200, 2), 2),
        ("circles", (200, 2), 2),
        ("spirals", (300, 2), 3),
        ("mixture", (200, 2), 2),
        ("wave", (60, 1), None),
        ("hills", (300, 2), None),
    ],
)
def test_shapes(name, shape, class_count):
    data = as_dataset(*datasets.BUILT_IN_DATASETS[name](), regression=None)
    assert data.points.shape == shape
    assert (None if data.classes is None else len(data.classes)) == class_count
    assert data.has_feature_names and data.target_name


@pytest.mark.parametrize("loader", SEEDED_LOADERS)
def test_seed_determines_sample(loader):
    assert loader(seed=1)[0].equals(loader(seed=1)[0])
    assert not loader(seed=1)[0].equals(loader(seed=2)[0])


def test_blob_means_and_spreads():
    X, y = datasets.blobs(30, 1000)
    groups = X.groupby(y)
    assert len(groups) == 30
    assert np.allclose(groups.std(), 0.5, atol=0.05)
    assert np.allclose(groups.mean(), 2.5, atol=2.55)


@pytest.mark.parametrize("seed", [0, 3])
def test_mixture_agrees_with_its_probabilities(seed):
    X, y = datasets.mixture(20_000, seed)
    probabilities, is_second_class = datasets.mixture_probability(X), (y == "B").to_numpy()
    assert np.mean((probabilities > 0.5) != is_second_class) == pytest.approx(
        datasets.mixture_bayes_error(), abs=0.007
    )
    for mask in (probabilities < 0.3, (probabilities > 0.3) & (probabilities < 0.7), probabilities > 0.7):
        assert is_second_class[mask].mean() == pytest.approx(probabilities[mask].mean(), abs=0.015)


def test_mixture_error_is_lowest_at_medium_k():
    scores = score_k(*datasets.mixture(), [1, 15, 125], test=datasets.mixture(3000))
    small_k_error, medium_k_error, large_k_error = scores.cv_error
    assert datasets.mixture_bayes_error() < medium_k_error < min(small_k_error, large_k_error) - 0.03


def test_mixture_probability_far_from_the_data():
    assert datasets.mixture_probability([[1e3, -1e3], [-1e3, 1e3]]).tolist() == [0, 1]


@pytest.mark.parametrize("kwargs", [{"n_per_class": 0}, {"noise": -1}, {"seed": 1.5}])
def test_invalid_parameter_is_rejected(kwargs):
    with pytest.raises(InputError, match=next(iter(kwargs))):
        datasets.moons(**kwargs)


@pytest.mark.parametrize("function", [*datasets.BUILT_IN_DATASETS.values(), datasets.mixture_probability])
def test_parameters_are_documented_with_defaults(function):
    for name, parameter in inspect.signature(function).parameters.items():
        default = "" if parameter.default is parameter.empty else f", default {parameter.default}"
        assert re.search(rf"^{name} : .+{default}$", function.__doc__, re.MULTILINE), name


@pytest.mark.parametrize("name", ["iris", "digits", "wine"])
def test_data_files_match_the_loaders_of_scikit_learn(name):
    X, y = datasets.BUILT_IN_DATASETS[name]()
    expected = getattr(sklearn.datasets, f"load_{name}")()
    assert X.to_numpy().tolist() == expected.data.tolist()
    assert y.factorize(sort=True)[0].tolist() == expected.target.tolist()
    assert [column.replace("_", " ") for column in X] == [
        column.replace("_", " ") for column in expected.feature_names
    ]
