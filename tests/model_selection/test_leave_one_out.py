"""Leave-one-out with a fitted scale equals a fit for each row, and needs few such fits."""

import numpy as np
import pytest

from knnviz.data.conversion import as_dataset
from knnviz.model_selection import leave_one_out
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams

KS = [1, 2, 5]
RNG = np.random.default_rng(0)
OFFSETS = RNG.integers(-3, 4, (40, 3))
TABLES = {
    "normal": RNG.normal(size=(120, 3)),
    "skewed": RNG.lognormal(size=(120, 3)),
    "symmetric": np.vstack([OFFSETS, -OFFSETS, [[0, 0, 0]]]) + 2000,
}
OPTIONS = {
    "cosine": {"metric": "cosine", "scale": "standard"},
    "correlation": {"metric": "correlation", "scale": "standard", "weights": "distance"},
    "minmax": {"metric": "manhattan", "scale": "minmax"},
    "matrix": {
        "metric": "mahalanobis",
        "scale": "standard",
        "metric_params": {"V": np.diag([1, 4, 9]) + 0.9},
    },
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
@pytest.mark.parametrize("table", TABLES)
def test_predictions_equal_those_of_separate_fits(table, options, monkeypatch):
    X, params, fit_sizes = TABLES[table], KNNParams(1, **options), []
    data = as_dataset(X, np.random.default_rng(1).normal(size=len(X)), regression=True)
    splits = CVSplits.from_cv(data, "loo")
    expected = [KNNModel(train, params).predict_for_ks(validation.points, KS) for train, validation in splits]

    def fit_model(data, params):
        fit_sizes.append(len(data))
        return KNNModel(data, params)

    monkeypatch.setattr(leave_one_out, "KNNModel", fit_model)
    monkeypatch.setattr(leave_one_out, "MAX_REFIT_COUNT", 0)
    model = leave_one_out.LeaveOneOutModel(
        data.take_rows(splits.row_groups.order), params, splits.row_groups.sizes
    )
    assert model.predict_rows(np.arange(len(X)), KS) == pytest.approx(np.hstack(expected), abs=1e-6)
    assert table == "symmetric" or len(fit_sizes) < 5
