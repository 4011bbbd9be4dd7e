"""Small data sets for teaching. All work offline, and the random ones are seeded.

Each returns ``(X, y)``: a pandas frame of features and a series of labels.
"""

import inspect
import string
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from knnviz._typing import Floats, Ints
from knnviz.data.builtin_names import BUILTIN_ATTRIBUTE
from knnviz.errors import InputError
from knnviz.validation import check_integer, check_number

if TYPE_CHECKING:
    import pandas as pd

type LabeledData = tuple[pd.DataFrame, pd.Series]

_WINE_FEATURES = (
    *("alcohol", "malic acid", "ash", "alcalinity of ash", "magnesium", "total phenols", "flavanoids"),
    *("nonflavanoid phenols", "proanthocyanins", "color intensity", "hue", "od280/od315 of diluted wines"),
    "proline",
)
_MIXTURE_VARIANCE = 0.2
_MIXTURE_SEED = 43  # its Bayes boundary is curved enough for a large k to underfit


class DatasetArrays(NamedTuple):
    """A data set before its conversion to pandas."""

    points: Any
    labels: Any
    feature_names: Sequence[str]
    target_name: str


BUILT_IN_DATASETS: dict[str, Callable[..., LabeledData]] = {}
"""The data set functions by their command-line names."""


def create_dataset_arrays(name: str) -> DatasetArrays:
    """Return a data set with its default parameters, without importing pandas."""
    arrays: DatasetArrays = inspect.unwrap(BUILT_IN_DATASETS[name])()
    return arrays


def _register_dataset[**P](create_arrays: Callable[P, DatasetArrays]) -> Callable[P, LabeledData]:
    """Add a function to `BUILT_IN_DATASETS`, and convert its result to a frame and a series."""

    @wraps(create_arrays)
    def create_frame(*args: P.args, **kwargs: P.kwargs) -> LabeledData:
        import pandas as pd

        points, labels, feature_names, target_name = create_arrays(*args, **kwargs)
        X, y = pd.DataFrame(points, columns=list(feature_names)), pd.Series(labels, name=target_name)
        X.attrs[BUILTIN_ATTRIBUTE] = y.attrs[BUILTIN_ATTRIBUTE] = True
        return X, y

    signature = inspect.signature(create_arrays).replace(return_annotation=LabeledData)
    create_frame.__signature__ = signature  # type: ignore[attr-defined]
    BUILT_IN_DATASETS[create_arrays.__name__] = create_frame
    return create_frame


@_register_dataset
def iris() -> DatasetArrays:
    """150 irises of three species, with four measurements each.

    Measured by Edgar Anderson and published by R. A. Fisher (1936); scikit-learn's copy.

    Examples
    --------
    >>> X, y = iris()
    >>> X.shape, y[0]
    ((150, 4), 'setosa')
    """
    points, classes = _read_sklearn_file("iris.csv", header_lines=1)
    names = [f"{part} {dimension} (cm)" for part in ("sepal", "petal") for dimension in ("length", "width")]
    return DatasetArrays(points, np.array(["setosa", "versicolor", "virginica"])[classes], names, "species")


@_register_dataset
def digits() -> DatasetArrays:
    """1,797 handwritten digits, as 8 x 8 pixels from 0 (background) to 16 (stroke), in row-major order.

    By E. Alpaydin and C. Kaynak (1998), from the UCI repository; scikit-learn's copy.

    Examples
    --------
    >>> digits()[0].shape
    (1797, 64)
    """
    points, classes = _read_sklearn_file("digits.csv.gz", header_lines=0)
    return DatasetArrays(
        points, classes, [f"pixel_{row}_{column}" for row, column in np.ndindex(8, 8)], "digit"
    )


@_register_dataset
def wine() -> DatasetArrays:
    """178 Italian wines of three cultivars, with 13 measurements on very different scales.

    By M. Forina and others, from the UCI repository; scikit-learn's copy.

    Examples
    --------
    >>> wine()[0].shape
    (178, 13)
    """
    points, classes = _read_sklearn_file("wine_data.csv", header_lines=1)
    return DatasetArrays(points, [f"cultivar {index + 1}" for index in classes], _WINE_FEATURES, "cultivar")


@_register_dataset
def pens() -> DatasetArrays:
    """Four pens, labeled GOOD or BAD: few enough to classify a fifth, at (3, 7), by hand.

    Examples
    --------
    >>> pens()[1].tolist()
    ['BAD', 'BAD', 'GOOD', 'GOOD']
    """
    points = [[7, 7], [7, 4], [3, 4], [1, 4]]
    return DatasetArrays(points, ["BAD", "BAD", "GOOD", "GOOD"], ["durability", "strength"], "quality")


@_register_dataset
def blobs(n_classes: int = 3, n_per_class: int = 40, *, spread: float = 0.5, seed: int = 0) -> DatasetArrays:
    """Isotropic Gaussian blobs, one per class, with centers uniform in [0, 5]².

    Parameters
    ----------
    n_classes : int, default 3
        The number of classes.
    n_per_class : int, default 40
        The number of points in each class.
    spread : float, default 0.5
        The standard deviation of each blob.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> blobs(4, 10)[0].shape
    (40, 2)
    """
    rng = _create_rng(seed)
    centers = rng.uniform(0, 5, (check_integer("n_classes", n_classes, 1), 1, 2))
    means = centers.repeat(_check_class_size(n_per_class), axis=1)
    return _sample_classes(means, check_number("spread", spread, minimum=0), rng)


@_register_dataset
def moons(n_per_class: int = 100, *, noise: float = 0.3, seed: int = 0) -> DatasetArrays:
    """Two interleaved half circles, with Gaussian noise.

    Parameters
    ----------
    n_per_class : int, default 100
        The number of points in each class.
    noise : float, default 0.3
        The standard deviation of the Gaussian noise that is added to each coordinate.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> moons(500)[0].shape
    (1000, 2)
    """
    arc = _polar_to_cartesian(1, np.linspace(0, np.pi, _check_class_size(n_per_class)))
    return _sample_classes(np.stack([arc, [1, 0.5] - arc]), noise, _create_rng(seed))


@_register_dataset
def circles(n_per_class: int = 100, *, noise: float = 0.15, seed: int = 0) -> DatasetArrays:
    """A circle of radius 1 around one of radius 0.5, with Gaussian noise.

    Parameters
    ----------
    n_per_class : int, default 100
        The number of points in each class.
    noise : float, default 0.15
        The standard deviation of the Gaussian noise that is added to each coordinate.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> circles()[0].shape
    (200, 2)
    """
    circle = _polar_to_cartesian(1, np.linspace(0, 2 * np.pi, _check_class_size(n_per_class), endpoint=False))
    return _sample_classes(np.stack([circle, circle / 2]), noise, _create_rng(seed))


@_register_dataset
def spirals(
    n_classes: int = 3, n_per_class: int = 100, *, noise: float = 0.05, seed: int = 0
) -> DatasetArrays:
    """One spiral arm of a single turn per class, with Gaussian noise.

    Parameters
    ----------
    n_classes : int, default 3
        The number of classes.
    n_per_class : int, default 100
        The number of points in each class.
    noise : float, default 0.05
        The standard deviation of the Gaussian noise that is added to each coordinate.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> spirals(2)[0].shape
    (200, 2)
    """
    radius = np.sqrt(np.linspace(0.01, 1, _check_class_size(n_per_class)))  # evenly spaced along the arm
    phases = np.arange(check_integer("n_classes", n_classes, 1))[:, None] / n_classes
    arms = _polar_to_cartesian(radius, 2 * np.pi * (radius + phases))
    return _sample_classes(arms, noise, _create_rng(seed))


@_register_dataset
def mixture(n_per_class: int = 100, seed: int = 0) -> DatasetArrays:
    """Two classes, each a mixture of ten Gaussians, so that the Bayes classifier is known.

    The construction is from Hastie, Tibshirani and Friedman, *The Elements of Statistical Learning*; the
    points are not the book's. Each combination of `n_per_class` and `seed` gives an independent sample of the
    same distribution, which `mixture_probability` and `mixture_bayes_error` describe.

    Parameters
    ----------
    n_per_class : int, default 100
        The number of points in each class.
    seed : int, default 0
        The seed of the sample. It does not change the distribution.

    Examples
    --------
    >>> mixture()[0].shape
    (200, 2)
    """
    centers, class_size = _generate_mixture_centers(), _check_class_size(n_per_class)
    rng = np.random.default_rng([_MIXTURE_SEED, class_size, check_integer("seed", seed, 0)])
    means = centers[[[0], [1]], rng.integers(10, size=(2, class_size))]
    return _sample_classes(means, _MIXTURE_VARIANCE**0.5, rng)


def mixture_probability(points: Any) -> Floats:
    """The true probability of `mixture`'s second class at each point. The Bayes boundary is at 0.5.

    Parameters
    ----------
    points : array-like of shape (..., 2)
        The coordinates of the points.

    Returns
    -------
    numpy.ndarray of shape (...)
        The probability at each point.

    Examples
    --------
    >>> (mixture_probability([[3, -2], [-2, 3]]) > 0.5).tolist()
    [False, True]
    """
    points = np.asarray(points, dtype=float)
    if points.shape[-1:] != (2,):
        raise InputError(
            f"points must have two features each; got an array of shape {points.shape}", parameter="points"
        )
    log_densities = _compute_mixture_log_densities(points)
    return np.exp(log_densities[1] - np.logaddexp(*log_densities))


def mixture_bayes_error() -> float:
    """The error rate of the Bayes classifier for `mixture`, by numerical integration.

    Examples
    --------
    >>> 0 < mixture_bayes_error() < 0.5
    True
    """
    centers, step = _generate_mixture_centers(), 0.025
    axis = np.arange(centers.min() - 3, centers.max() + 3, step)
    log_densities = _compute_mixture_log_densities(np.stack(np.meshgrid(axis, axis), axis=-1))
    return float(np.exp(np.minimum(*log_densities)).sum() * step**2 / 2)


@_register_dataset
def wave(n: int = 60, *, noise: float = 0.25, seed: int = 0) -> DatasetArrays:
    """For regression on one feature: ``y = sin(x)`` on [0, 10], plus Gaussian noise.

    Parameters
    ----------
    n : int, default 60
        The number of points.
    noise : float, default 0.25
        The standard deviation of the Gaussian noise that is added to the target.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> wave()[0].shape
    (60, 1)
    """
    rng = _create_rng(seed)
    x = np.sort(rng.uniform(0, 10, check_integer("n", n, 1)))
    return DatasetArrays(x[:, None], _add_noise(np.sin(x), noise, rng), ["x"], "y")


@_register_dataset
def hills(n: int = 300, *, noise: float = 0.05, seed: int = 0) -> DatasetArrays:
    """For regression on two features: the height of two hills in [0, 5]², plus Gaussian noise.

    Parameters
    ----------
    n : int, default 300
        The number of points.
    noise : float, default 0.05
        The standard deviation of the Gaussian noise that is added to the target.
    seed : int, default 0
        The seed of the random number generator.

    Examples
    --------
    >>> hills()[0].shape
    (300, 2)
    """
    rng = _create_rng(seed)
    points = rng.uniform(0, 5, (check_integer("n", n, 1), 2))
    gaussians = [np.exp(-((points - center) ** 2).sum(axis=1) / 1.5) for center in ([1.5, 1.7], [3.6, 3.5])]
    heights = _add_noise(gaussians[0] + 0.7 * gaussians[1], noise, rng)
    return DatasetArrays(points, heights, ["east", "north"], "height")


def _read_sklearn_file(name: str, header_lines: int) -> tuple[Floats, Ints]:
    """Return the points and class indices in a data file of scikit-learn, which is slow to import."""
    spec = find_spec("sklearn")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "datasets" / "data" / name
    table = np.loadtxt(path, delimiter=",", skiprows=header_lines)
    return table[:, :-1], table[:, -1].astype(int)


def _sample_classes(means: Floats, noise: float, rng: np.random.Generator) -> DatasetArrays:
    """Add noise to `means`, of shape (n_classes, n_per_class, 2). Labels are A to Z, or else integers."""
    class_count, class_size, _ = means.shape
    letters = list(string.ascii_uppercase[:class_count])
    classes = np.array(letters, dtype=object) if len(letters) == class_count else np.arange(class_count)
    points = _add_noise(means.reshape(-1, 2), noise, rng)
    return DatasetArrays(points, classes.repeat(class_size), ["x1", "x2"], "class")


def _add_noise(values: Floats, noise: float, rng: np.random.Generator) -> Floats:
    return rng.normal(values, check_number("noise", noise, minimum=0))


def _polar_to_cartesian(radius: Any, angle: Floats) -> Floats:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)


def _check_class_size(n_per_class: int) -> int:
    return check_integer("n_per_class", n_per_class, 1)


def _create_rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(check_integer("seed", seed, 0))


def _generate_mixture_centers() -> Floats:
    """Return the component means, of shape (2, 10, 2): ten around (1, 0) and ten around (0, 1)."""
    return _create_rng(_MIXTURE_SEED).normal(np.eye(2)[:, None], size=(2, 10, 2))


def _compute_mixture_log_densities(points: Floats) -> Floats:
    """Return each class's log density at `points` of shape (..., 2), as an array of shape (2, ...)."""
    # Computed in log space, because both densities underflow far from the data.
    log_sums = np.empty((2, *points.shape[:-1]))
    for class_index, centers in enumerate(_generate_mixture_centers()):
        squared_distances = [(points[..., 0] - x) ** 2 + (points[..., 1] - y) ** 2 for x, y in centers]
        exponents = np.divide(squared_distances, -2 * _MIXTURE_VARIANCE)
        largest = exponents.max(axis=0)
        log_sums[class_index] = largest + np.log(np.exp(exponents - largest).sum(axis=0))
    return log_sums - np.log(10 * 2 * np.pi * _MIXTURE_VARIANCE)
