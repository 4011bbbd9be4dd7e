"""The values that a slice holds, and rows with missing values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
AXES, Y = RNG.normal(size=(60, 2)), np.arange(60) % 2
ONE_HOT = np.eye(3)[np.repeat([0, 1, 2], [15, 25, 20])]


def get_held_values(columns, **options):
    scene = create_scene(np.c_[AXES, columns], Y, view="slice", resolution=4, quiet=True, **options)
    return scene.projection.origin[2:].tolist()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (ONE_HOT, [0, 1, 0]),
        (ONE_HOT * 2.5 - 0.75, [-0.75, 1.75, -0.75]),
        (np.c_[ONE_HOT, ONE_HOT[::-1, ::-1]], [0, 1, 0, 0, 1, 0]),
        (np.eye(2)[Y], [0, 1]),
        (Y, [0]),
        (np.repeat([1, 2, 5, 9], 15), [2]),
        (np.repeat([0.5, 1.5, 2.5, 3.5], 15), [1.5]),
        (np.arange(60), [29]),
        (np.arange(60) + 0.25, [29.75]),
    ],
)
def test_slice_holds_values_that_a_row_could_have(columns, expected):
    assert get_held_values(columns) == get_held_values(columns[::-1]) == expected


@pytest.mark.parametrize(("at", "expected"), [({2: 1}, [1, 0, 0]), ({3: 0}, [0, 0, 1])])
def test_at_determines_rest_of_one_hot_group(at, expected):
    assert get_held_values(ONE_HOT, at=at) == expected


def test_caption_separates_row_values_from_medians():
    X = pd.DataFrame(np.c_[AXES, ONE_HOT], columns=list("xyabc"))
    caption = create_scene(X, Y, view="slice", resolution=4).caption
    assert caption.startswith("Slice at b = 1 (as in a typical row); a = 0, c = 0 (medians).")


def make_incomplete_data():
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 4)), columns=list("abcd"))
    X.loc[:39, "c"] = np.nan
    return X, (X["a"] > 0).astype(int)


@pytest.mark.parametrize(
    "model",
    [HistGradientBoostingClassifier(max_iter=5), make_pipeline(SimpleImputer(), LogisticRegression())],
)
def test_rows_with_missing_held_feature_are_kept(model):
    X, y = make_incomplete_data()
    model.fit(X[list("dcba")], y)
    scene = create_scene(X, y, model=model, features=["a", "b"], resolution=8)
    assert np.array_equal(scene.positions, X[["a", "b"]])
    assert np.array_equal(scene.project_test_set(X, y)[0], X[["a", "b"]])
    assert np.array_equal(scene.misclassified, model.predict(X[list("dcba")]) != y)
    assert scene.projection.origin[2] == X["c"].median()


@pytest.mark.parametrize("view", ["pca", "lda", "tsne", AXES])
def test_fitted_projections_include_incomplete_rows(view):
    X, y = make_incomplete_data()
    scene = create_scene(X, y, model=DecisionTreeClassifier().fit(X, y), view=view, resolution=8)
    assert scene.positions.shape == (60, 2)
    assert np.isfinite(scene.positions).all()
    assert "medians for missing values in 40 of 60 rows" in scene.caption


def test_feature_without_values_is_held_as_missing():
    X, y = make_incomplete_data()
    X["c"] = np.nan
    scene = create_scene(X, y, model=DecisionTreeClassifier().fit(X, y), features=["a", "b"], resolution=8)
    assert np.array_equal(scene.positions, X[["a", "b"]])
    assert np.isnan(scene.projection.origin[2])
    assert scene.agreement == 1


@pytest.mark.parametrize(
    ("model", "features"),
    [
        (DecisionTreeClassifier(), ["a", "c"]),
        (LogisticRegression(), ["a", "b"]),
        (kv.KNNClassifier(), ["a", "b"]),
    ],
)
def test_rows_without_position_or_prediction_are_dropped(model, features):
    X, y = make_incomplete_data()
    with pytest.warns(kv.KnnvizWarning, match="left out 40 of 60"):
        scene = create_scene(X, y, model=model.fit(X[40:], y[40:]), features=features, resolution=8)
    assert scene.data.rows.tolist() == list(range(40, 60))


def test_only_rows_that_pipeline_rejects_are_dropped():
    X, y = make_incomplete_data()
    imputer = make_column_transformer((SimpleImputer(), ["c"]), remainder="passthrough")
    model = make_pipeline(imputer, LogisticRegression()).fit(X, y)
    X.loc[[0, 50], "d"] = np.nan
    with pytest.warns(kv.KnnvizWarning, match="left out 2 of 60"):
        assert len(create_scene(X, y, model=model, features=["a", "b"], resolution=8).data) == 58
