"""Comparisons of models that take categorical columns."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv
from tests.mesh.test_categorical_models import AXES, SCORE, X_POLARS, X, Y, create_cells, create_pipeline


@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("features", [None, AXES])
@pytest.mark.parametrize("table", [X, X_POLARS], ids=["pandas", "polars"])
def test_accuracy_equals_that_of_scikit_learn(table, features, is_fitted):
    model = create_pipeline().fit(table, Y) if is_fitted else create_pipeline()
    comparison = kv.compare(table, Y, models={"a": model}, features=features, cv=KFold(3), resolution=9)
    assert comparison.accuracy["a"] == pytest.approx(cross_val_score(model, X, Y, cv=KFold(3)).mean())
    scene = comparison.panels[0].scene
    assert scene.regions.labels.ravel().tolist() == model.fit(X, Y).predict(create_cells(scene)).tolist()


def test_numeric_model_may_precede_pipeline():
    models = {"numeric": LogisticRegression().fit(X[AXES], Y), "text": create_pipeline().fit(X, Y)}
    comparison = kv.compare(X, Y, models=models, at={"island": "Dream"}, test=(X[::2], Y[::2]), resolution=9)
    expected = {
        "numeric": models["numeric"].score(X[AXES][::2], Y[::2]),
        "text": models["text"].score(X[::2], Y[::2]),
    }
    assert comparison.accuracy == pytest.approx(expected)


def test_encoded_booleans_are_held_beside_knn():
    table, model = X[[*AXES, "tagged"]], create_pipeline(categorical=["tagged"])
    comparison = kv.compare(table, Y, k=3, scale="standard", models={"a": model}, resolution=9)
    assert {panel.scene.projection.description for panel in comparison.panels} == {
        "Slice at tagged = False (mode)"
    }


def test_row_that_only_first_model_accepts_is_left_out():
    table = X.assign(year=np.r_[np.nan, X["year"][1:]])
    models = {
        "tree": create_pipeline(DecisionTreeClassifier(random_state=0), numeric=[*AXES, "year"]),
        "linear": create_pipeline(numeric=[*AXES, "year"]),
    }
    with pytest.warns(kv.KnnvizWarning, match="left out 1 of 120 rows"):
        assert None not in kv.compare(table, Y, models=models, resolution=9).accuracy.values()


def test_regressors():
    model = create_pipeline(Ridge())
    scene = kv.compare(X, SCORE, models={"a": model}, resolution=9).panels[0].scene
    assert scene.regions.values.ravel() == pytest.approx(model.fit(X, SCORE).predict(create_cells(scene)))


def test_builtin_knn_is_compared_with_pipeline_on_text():
    comparison = kv.compare(X, Y, k=3, scale="standard", models={"a": create_pipeline()}, resolution=9)
    assert comparison.panels[0].score == pytest.approx(
        1 - kv.score_k(X, Y, ks=[3], scale="standard").best_error
    )
