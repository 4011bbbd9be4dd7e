"""Models that take text, categorical or boolean columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import knnviz as kv
from knnviz.mesh.model_input import to_model_input
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import SceneSpec
from tests.scenes import create_scene

pytestmark = pytest.mark.filterwarnings("error")

AXES = ["length", "mass"]
CATEGORICAL = ["island", "size", "tagged"]
DEFAULTS = {"island": "Biscoe", "size": "small", "tagged": False, "year": 2008}


def create_birds(row_count=120):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "island": generator.choice(["Dream", "Biscoe", "Torgersen"], row_count, p=[0.3, 0.5, 0.2]),
            "year": generator.integers(2007, 2010, row_count),
            "length": generator.normal(40, 5, row_count),
            "size": pd.Categorical(
                generator.choice(["small", "large"], row_count, p=[0.7, 0.3]), ["small", "large"]
            ),
            "mass": generator.integers(3000, 5000, row_count),
            "tagged": generator.random(row_count) < 0.3,
        }
    )
    score = (X["length"] - 40) / 5 + (X["mass"] - 4000) / 600 + 2 * (X["island"] == "Dream") - X["tagged"]
    return X, np.where(score > 0, "gentoo", "adelie"), score


X, Y, SCORE = create_birds()
X_POLARS = pl.DataFrame(X.to_dict("list"), schema_overrides={"size": pl.Enum(["small", "large"])})


def create_pipeline(estimator=None, categorical=CATEGORICAL, numeric=AXES, handle_unknown="error"):
    encoder = OneHotEncoder(handle_unknown=handle_unknown)
    columns = make_column_transformer((encoder, categorical), (StandardScaler(), numeric))
    return make_pipeline(columns, estimator or LogisticRegression())


MODEL = create_pipeline().fit(X, Y)


def create_cells(scene, **held_values):
    cells = pd.DataFrame(scene.mesh.points(), columns=AXES).assign(**DEFAULTS | held_values)
    return cells.astype({"size": X["size"].dtype})[X.columns]


@pytest.mark.parametrize("at", [{}, {"island": "Dream"}, {"tagged": True, "size": "large", "year": 2009}])
@pytest.mark.parametrize(
    "table", [X, X_POLARS, X.astype({"island": object})], ids=["pandas", "polars", "object"]
)
def test_cells_are_predictions_at_held_categories(table, at):
    scene = create_scene(table, Y, model=create_pipeline().fit(table, Y), at=at or None, resolution=30)
    assert scene.projection.axis_names == tuple(AXES)
    assert scene.regions.labels.ravel().tolist() == MODEL.predict(create_cells(scene, **at)).tolist()
    assert all(f"{name} = {value}" in scene.caption for name, value in (DEFAULTS | at).items())


def test_caption_names_modes_and_medians():
    scene = create_scene(X, Y, model=MODEL, at={"island": "Dream"}, resolution=4)
    expected = "Slice at island = Dream; size = small, tagged = False (modes); year = 2008 (median)."
    assert scene.caption.startswith(expected)


@pytest.mark.parametrize(
    "model",
    [
        create_pipeline(
            categorical=make_column_selector(dtype_exclude="number"),
            numeric=make_column_selector(dtype_include="number"),
        ),
        create_pipeline(categorical=[*CATEGORICAL, "year"]),
        create_pipeline(kv.KNNClassifier()),
    ],
    ids=["selectors", "encoded integers", "knn"],
)
def test_pipeline_variants(model):
    scene = create_scene(X, Y, model=model.fit(X, Y), resolution=20)
    assert scene.regions.labels.ravel().tolist() == model.predict(create_cells(scene)).tolist()


def test_estimator_with_native_categories():
    table = X.astype({"island": "category"})
    model = HistGradientBoostingClassifier(max_iter=5).fit(table, Y)
    scene = create_scene(table, Y, model=model, at={"island": "Dream"}, resolution=20)
    cells = create_cells(scene, island="Dream").astype({"island": table["island"].dtype})
    assert scene.regions.labels.ravel().tolist() == model.predict(cells).tolist()


def test_object_array_with_column_indices():
    table = X.to_numpy()
    model = create_pipeline(categorical=[0, 3, 5], numeric=[2, 4]).fit(table, Y)
    scene = create_scene(table, Y, model=model, at={0: "Dream"}, resolution=20)
    expected = model.predict(create_cells(scene, island="Dream").to_numpy())
    assert scene.regions.labels.ravel().tolist() == expected.tolist()


@pytest.mark.parametrize("table", [X, X_POLARS], ids=["pandas", "polars"])
def test_model_receives_original_dtypes(table):
    received = []

    def predict(frame):
        received.append(frame)
        return np.where(frame["length"] > 40, "gentoo", "adelie")

    create_scene(table, Y, model=predict, resolution=7)
    assert received[0].equals(table)
    cells = next(frame for frame in received if len(frame) == 49)
    assert all(cells[name].dtype == table[name].dtype for name in DEFAULTS)


def test_agreement_uses_actual_values_of_each_row():
    scene = create_scene(X, Y, model=MODEL, resolution=4)
    expected = MODEL.predict(X) != MODEL.predict(X.assign(**DEFAULTS))
    assert expected.any()
    assert np.array_equal(scene.disagrees, expected)
    assert np.array_equal(scene.misclassified, MODEL.predict(X) != Y)


def test_row_order_does_not_affect_tied_mode():
    table = X.assign(island=["Dream", "Biscoe"] * 60)
    model = create_pipeline().fit(table, Y)
    for step in (1, -1):
        assert "island = Biscoe" in create_scene(table[::step], Y[::step], model=model, resolution=4).caption


def test_regression_curve_and_surface():
    model = create_pipeline(Ridge()).fit(X, SCORE)
    plot = kv.plot_regression(X, SCORE, model=model, at={"island": "Dream"}, test=(X, SCORE), resolution=9)
    cells = create_cells(plot.regions, island="Dream")
    assert plot.regions.values.ravel() == pytest.approx(model.predict(cells))
    curve = kv.plot_regression(X, SCORE, model=model, features=["length"], at={"mass": 3500}, resolution=9)
    cells = create_cells(curve.regions).assign(mass=3500)
    assert curve.regions.values.ravel() == pytest.approx(model.predict(cells))


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_test_set_may_have_unseen_categories(dtype):
    table = X.astype({"island": dtype})
    model = create_pipeline(handle_unknown="ignore").fit(table, Y)
    test_table = X.assign(island=["Anvers", "Dream"] * 60).iloc[:, ::-1]
    scene = create_scene(table, Y, model=model, test=(test_table, Y), resolution=4)
    positions, _, is_error = scene.project_test_set(test_table, Y)
    assert positions == pytest.approx(X[AXES].to_numpy())
    assert np.array_equal(is_error, model.predict(test_table) != Y)


@pytest.mark.parametrize("missing_value", [None, np.nan])
def test_missing_category_reaches_model_unchanged(missing_value):
    table = X.astype({"island": object})
    table.loc[:9, "island"] = missing_value
    model = create_pipeline().fit(table, Y)
    scene = create_scene(table, Y, model=model, resolution=4)
    assert np.array_equal(scene.misclassified, model.predict(table) != Y)


def test_digit_strings_stay_strings():
    table = X.assign(island=X["island"].map({"Dream": "007", "Biscoe": "010", "Torgersen": "120"}))
    model = create_pipeline().fit(table, Y)
    scene = create_scene(table, Y, model=model, at={"island": "007"}, resolution=20)
    assert "island = 007" in scene.caption
    assert scene.regions.labels.ravel().tolist() == model.predict(create_cells(scene, island="007")).tolist()


def test_booleans_require_slice_only_if_encoded():
    table = X[[*AXES, "tagged"]]
    encoded = create_pipeline(categorical=["tagged"]).fit(table, Y)
    assert create_scene(table, Y, model=encoded, resolution=4).projection.kind == "slice"
    numeric = make_pipeline(StandardScaler(), LogisticRegression()).fit(table, Y)
    assert create_scene(table, Y, model=numeric, view="pca", resolution=4).projection.kind == "pca"


@pytest.mark.parametrize(
    ("options", "parameter", "message"),
    [
        ({"at": {"island": "Atlantis"}}, "at", "'Atlantis' does not occur in column 'island'.*'Biscoe'"),
        ({"at": {"island": 1}}, "at", "1 does not occur in column 'island'"),
        ({"at": {"tagged": 0.5}}, "at", "0.5 does not occur in column 'tagged'"),
        ({"view": "pca"}, "view", "'island' cannot be interpolated"),
        ({"model": lambda points: points[:, 9]}, "model", "column 'island' holds text such as 'Biscoe'"),
    ],
)
def test_invalid_use_of_categories_raises(options, parameter, message):
    with pytest.raises(kv.InputError, match=message) as error:
        kv.plot_regions(X, Y, **{"model": MODEL, "resolution": 4} | options)
    assert error.value.parameter == parameter


def test_shared_data_converts_back_to_original_table():
    spec = SceneSpec(features=AXES)
    data = SceneData.from_categorical_models(X, Y, [create_pipeline()], spec).data
    pd.testing.assert_frame_equal(to_model_input(data, data.feature_names), X)
    assert SceneData.from_categorical_models(X, Y, [LogisticRegression()], spec) is None


def test_builtin_knn_refuses_codes_of_other_categories():
    scene = create_scene(X, Y, model=MODEL, resolution=4)
    is_selected = X["island"] != "Biscoe"
    with pytest.raises(kv.InputError, match=r"fitted on 'Dream'.* in column 'island'; got 'Biscoe'"):
        scene.with_model(kv.KNNClassifier().fit(X[is_selected], Y[is_selected]))
