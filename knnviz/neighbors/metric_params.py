"""The validated `metric_params` of a model, and the linear maps that whiten a covariance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from knnviz._typing import Floats
from knnviz.errors import InputError
from knnviz.formatting import format_value

MIN_EIGENVALUE_RATIO = 1e-12  # a correlation matrix with a smaller eigenvalue is singular, but for rounding
SYMMETRY_TOLERANCE = 1e-5  # a numerical inverse is only nearly symmetric


@dataclass(frozen=True)
class MetricParams:
    """One entry of a `metric_params` dict. It holds bytes, so it is immutable, comparable and hashable."""

    key: str
    """"V" (a covariance), "VI" (its inverse) or "w" (a weight for each feature)."""
    feature_count: int
    buffer: bytes = field(repr=False)

    @classmethod
    def from_mapping(cls, mapping: Any) -> Self:
        if not isinstance(mapping, Mapping) or list(mapping) not in (["V"], ["VI"], ["w"]):
            received = f"the keys {list(mapping)}" if isinstance(mapping, Mapping) else format_value(mapping)
            raise _create_error(f"must be a dict with one key, 'V', 'VI' or 'w'; got {received}")
        [(key, value)] = mapping.items()
        try:
            values = np.asarray(value, float)
        except TypeError, ValueError:
            values = np.array(np.nan)
        if not np.isfinite(values).all():
            raise _create_error(f"must have finite numbers in {key!r}; got {format_value(value)}")
        if not values.size or values.shape != values.shape[:1] * (1 if key == "w" else 2) or not values.ndim:
            expected = "(features,)" if key == "w" else "(features, features)"
            raise _create_error(f"must have shape {expected} in {key!r}; got {values.shape}")
        params = cls(key, len(values), (values + 0.0).tobytes())  # adding 0.0 turns -0.0 into 0.0
        if key != "w":
            _ = params.whitening  # validates the matrix
        elif values.min() < 0 or not values.any():
            raise _create_error(
                f"must have no negative weight in 'w', and not only 0; got {format_value(value)}"
            )
        return params

    def check_feature_count(self, feature_count: int) -> None:
        if self.feature_count != feature_count:
            raise _create_error(
                f"must match the {feature_count:,} feature(s) of the data in {self.key!r}; "
                f"got shape {self.values.shape}"
            )

    def select_features(self, features: Sequence[int]) -> Self:
        """Return the parameters for `features`, which may be a subset or a permutation."""
        if self.key == "w":
            return self.from_mapping({"w": self.values[list(features)]})
        others = np.delete(np.arange(self.feature_count), features)
        matrix = self.values[np.ix_(features, features)]
        if self.key == "VI" and len(others):  # the Schur complement inverts the covariance of `features`
            scales = 1 / self.whitening[0][others]
            cross_terms = self.values[np.ix_(others, features)] / scales[:, None]
            other_terms = self.values[np.ix_(others, others)] / scales / scales[:, None]
            matrix = matrix - cross_terms.T @ np.linalg.lstsq(other_terms, cross_terms)[0]
        return self.from_mapping({self.key: matrix})

    @property
    def values(self) -> Floats:
        values = np.frombuffer(self.buffer)
        return values if self.key == "w" else values.reshape(self.feature_count, -1)

    @cached_property
    def whitening(self) -> tuple[Floats, Floats]:
        """The result of `compute_whitening` for "V" or "VI"."""
        matrix, is_inverse = self.values, self.key == "VI"
        scales = np.sqrt(np.abs(matrix.diagonal()))
        if (np.abs(matrix - matrix.T) > SYMMETRY_TOLERANCE * np.outer(scales, scales)).any():
            raise _create_error(
                f"must have a symmetric matrix in {self.key!r}; got {format_value(matrix.tolist())}"
            )
        if (whitening := compute_whitening(matrix, is_inverse=is_inverse)) is None:
            expected = "nonzero, positive semidefinite" if is_inverse else "nonsingular, positive definite"
            raise _create_error(
                f"must have a {expected} matrix in {self.key!r}; got {format_value(matrix.tolist())}"
            )
        return whitening


def compute_whitening(matrix: Floats, *, is_inverse: bool = False) -> tuple[Floats, Floats] | None:
    """Return `spread` and `W`, such that the Mahalanobis length of x is the norm of ``x / spread @ W``.

    `matrix` is a covariance, or its inverse. Return None if it defines no distance. Dividing by `spread`
    first makes the accuracy of `W` independent of the units of the features.
    """
    scales = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    normalized = matrix / scales / scales[:, None]
    eigenvalues, eigenvectors = np.linalg.eigh((normalized + normalized.T) / 2)
    threshold = MIN_EIGENVALUE_RATIO * eigenvalues[-1]
    if threshold <= 0 or eigenvalues[0] < (-threshold if is_inverse else threshold):
        return None
    if is_inverse:
        return 1 / scales, eigenvectors * np.sqrt(np.where(eigenvalues > threshold, eigenvalues, 0))
    return scales, eigenvectors / np.sqrt(eigenvalues)


def _create_error(problem: str) -> InputError:
    return InputError(f"metric_params {problem}", parameter="metric_params")
