"""Replacements for scikit-learn's ``KNeighborsClassifier`` and ``KNeighborsRegressor``, over `KNNModel`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from knnviz._typing import Array, Floats, Ints, Matrix
from knnviz.data.conversion import as_dataset, as_queries, drop_incomplete_rows
from knnviz.data.dataset import Dataset
from knnviz.data.labels import as_target
from knnviz.data.table import Table, as_table
from knnviz.errors import InputError
from knnviz.limits import DENSIFIED_CELLS
from knnviz.neighbors.metrics import METRICS, resolve_metric_name
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.multi_output import compute_output_votes, predict_output_values
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.neighbors.voting import VoteResult
from knnviz.signatures import public_class, public_function
from knnviz.validation import check_choice, check_integer, check_options

ALGORITHMS = ("auto", "ball_tree", "kd_tree", "brute")


class _KNNEstimator(MultiOutputMixin, BaseEstimator):
    """The fitting and the neighbor search of both estimators.

    Parameters
    ----------
    n_neighbors : int, default 5
        The number of neighbors, from 1 to the number of training rows. Rows tied at the k-th distance share
        the remaining weight equally.
    algorithm, leaf_size, n_jobs
        Accepted for scikit-learn's calls, and without effect: the search is selected from the size of the
        job, and every search finds the same neighbors.
    p : float, optional
        The power of the "minkowski" metric, at least 1; by default 2. Other metrics ignore it.
    """

    @public_function()
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        bandwidth: float | None = None,
        scale: str | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.bandwidth = bandwidth
        self.scale = scale

    def set_params(self, **params: Any) -> Self:
        """Set parameters of the constructor, and return the estimator. They apply without a new `fit`."""
        check_options((name.partition("__")[0] for name in params), self.get_params())
        return super().set_params(**params)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the estimator to a copy of the training data, and return the estimator.

        Parameters
        ----------
        X : array, list of rows, pandas or polars frame, or SciPy sparse matrix
            The features, (rows, features).
        y : sequence, table of shape (rows, outputs), or the name of a column of `X`
            The target or targets of each row.
        """
        if y is None:  # scikit-learn's estimator checks require this wording
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None", parameter="y"
            )
        is_regressor = isinstance(self, RegressorMixin)
        columns = _split_columns(y)
        if columns is not None and len(columns) == 1 and not is_regressor:
            y, columns = column_or_1d(y, warn=True), None
        data = as_dataset(
            _check_matrix(X), columns[0] if columns else y, regression=is_regressor, missing="error"
        )
        self._model = self._fit_model(data)
        self._outputs = [data, *(_replace_target(data, column) for column in (columns or [])[1:])]
        self.outputs_2d_ = columns is not None
        self.n_samples_fit_, self.n_features_in_ = len(data), data.n_features
        if data.has_feature_names:
            self.feature_names_in_ = np.array(list(map(str, data.feature_names)), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if not is_regressor:
            classes = [np.array(output.classes) for output in self._outputs]
            self.classes_: Any = classes if self.outputs_2d_ else classes[0]
        return self

    @property
    def model_(self) -> KNNModel:
        """The fitted `KNNModel`, of the first output if there are several."""
        return self._get_model().with_k(self._check_n_neighbors(None))

    @property
    def effective_metric_(self) -> str:
        """`metric`; for "minkowski", the name of the metric that `p` selects, if it has one."""
        params = self._get_model().params
        if self.metric != "minkowski" or (self.metric_params or {}).get("w") is not None:
            return self.metric
        names = (metric.name for metric in METRICS.values() if metric.power == params.power)
        return next(names, "minkowski")

    @property
    def effective_metric_params_(self) -> dict[str, Any]:
        """The parameters of `effective_metric_`."""
        params = self._get_model().params
        defaults = {"p": params.power, "w": None} if self.effective_metric_ == "minkowski" else {}
        return defaults | {name: value for name, value in (self.metric_params or {}).items() if name != "p"}

    @public_function()
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Find the nearest training rows of each query.

        Parameters
        ----------
        X : array, list of rows, pandas or polars frame, or SciPy sparse matrix, optional
            The queries. By default the training rows, each of which is excluded from its own neighbors.
        n_neighbors : int, optional
            The number of rows to return; by default, the estimator's. It is exact, even if more rows are
            tied at the last distance and share its vote.
        return_distance : bool, default True
            Whether to return the distances too.

        Returns
        -------
        distances : array of shape (queries, n_neighbors)
            In ascending order. Only if `return_distance` is true.
        indices : array of shape (queries, n_neighbors)
            The indices of the training rows.
        """
        model = self._get_model()
        queries, excluded_rows = self._prepare_queries(X)
        count = self._check_n_neighbors(n_neighbors, excludes_row=X is None)
        distance, rows = model.find_nearest_rows(queries, count + (X is None))
        if excluded_rows is not None:
            query_rows = excluded_rows[:, None]
            ranks = np.argsort(rows == query_rows, axis=1, kind="stable")[:, :count]
            distance, rows = distance[query_rows, ranks], rows[query_rows, ranks]
        return (distance, rows) if return_distance else rows

    @public_function()
    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Return the result of `kneighbors` as a sparse matrix of shape (queries, training rows).

        Parameters
        ----------
        X : array, list of rows, pandas or polars frame, or SciPy sparse matrix, optional
            The queries. By default the training rows, each of which is excluded from its own neighbors.
        n_neighbors : int, optional
            The number of entries in each row; by default, the estimator's.
        mode : {"connectivity", "distance"}, default "connectivity"
            Whether an entry is 1 or the distance.
        """
        check_choice("mode", mode, ("connectivity", "distance"))
        distances, rows = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(rows.size)
        is_array = sklearn.get_config()["sparse_interface"] == "sparray"
        return (sparse.csr_array if is_array else sparse.csr_matrix)(
            (values, rows.ravel(), np.arange(0, rows.size + 1, rows.shape[1])),
            shape=(len(rows), self.n_samples_fit_),
        )

    def _check_n_neighbors(self, n_neighbors: int | None, *, excludes_row: bool = False) -> int:
        value = self.n_neighbors if n_neighbors is None else n_neighbors
        reason = "the number of other rows" if excludes_row else "the number of rows"
        return check_integer("n_neighbors", value, 1, self.n_samples_fit_ - excludes_row, reason)

    def _get_model(self) -> KNNModel:
        """Return the model with k = 1, refitted to the stored rows if parameters were set after `fit`."""
        check_is_fitted(self)
        if self._create_knn_params() != self._model.params:
            self._model = self._fit_model(self._model.data)
        return self._model

    def _fit_model(self, data: Dataset) -> KNNModel:
        # As in scikit-learn, `n_neighbors` may exceed the rows or be None until it is used.
        if self.n_neighbors is not None:
            check_integer("n_neighbors", self.n_neighbors, 1)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        check_integer("leaf_size", self.leaf_size, 1)
        params = self._create_knn_params()
        if sparse.issparse(data.points) and not params.supports_sparse:
            DENSIFIED_CELLS.check_count(len(data) * data.n_features)
            data = replace(data, points=data.points.toarray())
        return KNNModel(data, params)

    def _create_knn_params(self) -> KNNParams:
        """Return the parameters with k = 1. As in scikit-learn, only "minkowski" reads `p`."""
        metric_params = dict(self.metric_params or {})
        p = metric_params.pop("p", self.p)
        is_minkowski = isinstance(self.metric, str) and resolve_metric_name(self.metric) == "minkowski"
        arguments = {"k": 1, "p": p if is_minkowski else None, "metric_params": metric_params or None}
        return KNNParams.from_arguments(vars(self) | arguments)

    def _get_equivalent_model(self) -> KNNModel | None:
        """Return `model_` if it is certain to reproduce `predict` and `predict_proba`, else None."""
        base_class = KNNRegressor if isinstance(self, KNNRegressor) else KNNClassifier
        for name in ("predict", "predict_proba", "_prepare_queries", "model_"):
            if name in vars(self) or getattr(type(self), name, None) is not getattr(base_class, name, None):
                return None
        if not hasattr(self, "_model") or self.outputs_2d_:
            return None
        model = self.model_
        is_relabeled = model.classes is not None and list(self.classes_) != list(model.classes)
        return None if is_relabeled else model

    def _prepare_queries(self, X: Any) -> tuple[Matrix, Ints | None]:
        """Return the validated queries and, if `X` is None, the training row to exclude for each."""
        data = self._model.data
        if X is None:
            return data.points, np.arange(len(data))
        X = _check_matrix(X)
        if not _has_columns(X) and X.shape[1] != data.n_features:
            raise InputError(  # scikit-learn's estimator checks require this wording
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{data.n_features} features as input",
                parameter="X",
            )
        return as_queries(X, data, copy=False), None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@public_class(_KNNEstimator, KNNParams)
class KNNClassifier(ClassifierMixin, _KNNEstimator):
    """A k-nearest-neighbors classifier whose predictions depend on neither row order nor class labels.

    Parameters
    ----------

    Examples
    --------
    >>> pens = [[7, 7], [7, 4], [3, 4], [1, 4]]
    >>> model = KNNClassifier(3).fit(pens, ["bad", "bad", "good", "good"])
    >>> model.predict([[3, 7]]).tolist()
    ['good']
    """

    @public_function()
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = None,
        metric_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        bandwidth: float | None = None,
        scale: str | None = None,
        ties: str = "nearest",
    ) -> None:
        super().__init__(
            n_neighbors,
            weights=weights,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
            bandwidth=bandwidth,
            scale=scale,
        )
        self.ties = ties

    def predict(self, X: Any) -> Array:
        """Return the class of each row of `X`. If `X` is None, predict each training row from the others."""
        model, arguments = self.model_, self._prepare_queries(X)
        if not self.outputs_2d_:
            return self.classes_[model.predict(*arguments)]
        votes = compute_output_votes(model, self._outputs, *arguments)
        labels = [classes[vote.winner] for classes, vote in zip(self.classes_, votes, strict=True)]
        has_mixed_types = len({column.dtype.kind for column in labels}) > 1
        return np.stack(labels, axis=1, dtype=object if has_mixed_types else None)

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """Return the fraction of the vote for each of `classes_`: (rows, classes), or one such per output.

        scikit-learn derives a prediction from these by `argmax`, which selects the first maximum. So if a
        later class wins a tie, its fraction is increased by 1 ulp.
        """
        votes = compute_output_votes(self.model_, self._outputs, *self._prepare_queries(X))
        probabilities = list(map(_to_probabilities, votes))
        return probabilities if self.outputs_2d_ else probabilities[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@public_class(_KNNEstimator, KNNParams)
class KNNRegressor(RegressorMixin, _KNNEstimator):
    """A k-nearest-neighbors regressor: it predicts the weighted mean target of the nearest rows.

    Parameters
    ----------

    Examples
    --------
    >>> KNNRegressor(2).fit([[0], [1], [5]], [1.0, 2.0, 9.0]).predict([[0.4]]).tolist()
    [1.5]
    """

    def predict(self, X: Any) -> Floats:
        """Return the value at each row of `X`. If `X` is None, predict each training row from the others."""
        model, arguments = self.model_, self._prepare_queries(X)
        if self.outputs_2d_:
            return predict_output_values(model, self._outputs, *arguments)
        return model.predict(*arguments)


def _to_probabilities(vote: VoteResult) -> Floats:
    fractions, tied = np.ascontiguousarray(vote.vote_fractions), np.flatnonzero(vote.tied)
    mismatched = tied[fractions[tied].argmax(axis=1) != vote.winner[tied]]
    fractions[mismatched, vote.winner[mismatched]] = np.nextafter(fractions[mismatched].max(axis=1), 1)
    return fractions


def _split_columns(y: Any) -> list[Any] | None:
    """Return the columns of a two-dimensional `y`; otherwise None."""
    if sparse.issparse(y):
        y = y.toarray()
    if not hasattr(y, "columns"):
        y = y if hasattr(y, "shape") else np.asarray(y, dtype=object if isinstance(y, list) else None)
        return [np.array(column.tolist()) for column in np.asarray(y).T] if len(y.shape) == 2 else None
    table = as_table(y)
    return [table.get_column(index) for index in range(len(table.names))]


def _replace_target(data: Dataset, column: Any) -> Dataset:
    """Return `data` with another target. They share their points."""
    target = as_target(column, data.classes is None, None)
    checked = drop_incomplete_rows(Table(np.empty((len(data), 0)), (), False), target, strict=True)
    return replace(data, target=checked.target, classes=checked.classes, categories=checked.categories)


def _has_columns(X: Any) -> bool:
    return hasattr(X, "columns") or isinstance(X, dict)


def _check_matrix(X: Any) -> Any:
    """Apply scikit-learn's shape checks to an array. `knnviz.data` checks column names and values."""
    if _has_columns(X):
        return X
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iuf"):
        X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    with suppress(ValueError):  # for text, `knnviz.data` raises an error that names the column
        X = X.astype(float) if X.dtype == object else X
    return X
