"""Text, boolean and categorical features, in every product."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import knnviz as kv
from knnviz.data.conversion import as_dataset
from knnviz.data.encoding_text import describe_encodings

PORTS, SIZES = ["Cobh", "Dover", "Leith", "Oban"], ["small", "medium", "large"]
RENAMED_PORTS = {"Cobh": "z", "Dover": "b", "Leith": "x", "Oban": "a"}
NOMINAL_NOTE = "port: any two different values are 1 apart."


def create_table(row_count=90, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "port": rng.permutation(np.resize(PORTS, row_count)),
            "size": pd.Categorical(rng.choice(SIZES, row_count), SIZES, ordered=True),
            "alone": rng.random(row_count) < 0.5,
            "age": rng.uniform(0, 6, row_count),
        }
    )
    score = 2 * table["port"].isin(["Cobh", "Leith"]) + table["age"] / 2 + rng.normal(0, 0.6, row_count)
    return table, np.where(score > 2.5, "yes", "no")


X, Y = create_table()


def rename_and_shuffle(table, labels):
    order = np.random.default_rng(1).permutation(len(table))
    return table.assign(port=table["port"].map(RENAMED_PORTS)).iloc[order], labels[order], order


def get_tick_labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    k=st.integers(1, 9),
    p=st.sampled_from([1, 2, 3]),
    scale=st.sampled_from([None, "standard", "minmax"]),
)
def test_neighbors_match_one_hot_reference_for_any_names_and_row_order(seed, k, p, scale):
    (table, labels), (queries, _) = create_table(40, seed), create_table(12, seed + 1)

    def get_numbers(frame):
        return np.column_stack([frame["size"].cat.codes, frame["alone"], frame["age"]]).astype(float)

    numbers = get_numbers(table)
    spread = {None: 1, "standard": numbers.std(axis=0), "minmax": np.ptp(numbers, axis=0)}[scale]

    def encode_rows(frame):
        indicators = frame["port"].to_numpy()[:, None] == np.array(PORTS)
        return np.hstack([get_numbers(frame) / spread, indicators * 0.5 ** (1 / p)])

    reference = KNeighborsClassifier(k, p=p, weights="distance").fit(encode_rows(table), labels)
    renamed_queries = queries.assign(port=queries["port"].map(RENAMED_PORTS))
    for training, new_rows in [
        ((table, labels), queries),
        (rename_and_shuffle(table, labels)[:2], renamed_queries),
    ]:
        model = kv.KNNClassifier(k, p=p, scale=scale, weights="distance").fit(*training)
        np.testing.assert_allclose(
            model.kneighbors(new_rows)[0], reference.kneighbors(encode_rows(queries))[0]
        )
        assert model.predict(new_rows).tolist() == reference.predict(encode_rows(queries)).tolist()


def test_tied_predictions_and_scores_ignore_category_names_and_row_order():
    table = X.assign(age=X["age"].round())
    renamed, labels, order = rename_and_shuffle(table, Y)
    expected = kv.KNNClassifier(4).fit(table, Y).predict(table)[order]
    assert kv.KNNClassifier(4).fit(renamed, labels).predict(renamed).tolist() == expected.tolist()
    np.testing.assert_allclose(kv.score_k(renamed, labels).cv_error, kv.score_k(table, Y).cv_error)
    assert kv.evaluate(renamed, labels).accuracy == pytest.approx(kv.evaluate(table, Y).accuracy)


@pytest.mark.parametrize("container", ["pandas", "polars", "dict"])
def test_encoding_follows_dtype(container):
    table = X
    if container == "polars":
        table = pl.DataFrame(X.to_dict("list"), schema_overrides={"size": pl.Enum(SIZES)})
    elif container == "dict":
        table = dict(X.items())
    data = as_dataset(table, Y)
    assert data.nominal_features == {0: 4}
    assert data.points[:, 1].tolist() == X["size"].cat.codes.tolist()
    assert describe_encodings(data) == [
        NOMINAL_NOTE,
        "size: encoded by rank, small < medium < large.",
        "alone: False is 0 and True is 1.",
    ]


def test_unordered_categorical_of_numbers_is_nominal():
    model = kv.KNNClassifier(3).fit(pd.DataFrame({"zip": pd.Categorical([10, 20, 900])}), [*"abc"])
    assert model.kneighbors(pd.DataFrame({"zip": [20]}))[0][0] == pytest.approx([0, 1, 1])


@pytest.mark.parametrize("function", [kv.plot_regions, kv.plot_pairs, kv.score_k, kv.evaluate])
def test_text_is_not_selected_from_table_with_target(function):
    with pytest.raises(kv.InputError, match=r"'port' holds text.*name them in features"):
        function(X.assign(kind=Y), "kind")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1.5", "2.5", "3..5", "4"], r"text such as '3\.\.5' \(row 2\)"),
        (pd.date_range("2020", periods=4), "must be numbers"),
        ([f"id{index}" for index in range(30)], r"text such as 'id0' \(row 0\)"),
        ([None, "5.1 cm", "4.9 cm", "5.1 cm"], r"text such as '5.1 cm' \(row 1\)"),
        (["1", "?", "2", "1"], r"text such as '\?' \(row 1\)"),
        ([f"id{index % 300}" for index in range(900)], "300 categories; the limit"),
    ],
)
def test_typos_dates_and_identifiers_are_not_categories(values, message):
    with pytest.raises(kv.InputError, match=message):
        as_dataset(pd.DataFrame({"a": values}), np.arange(len(values)) % 2)


@pytest.mark.parametrize(
    "predict",
    [
        lambda rows: kv.KNNClassifier().fit(X, Y).predict(rows),
        lambda rows: kv.explain(X, Y, rows[:1]),
        lambda rows: kv.evaluate(X, Y, test=(rows, Y)),
        lambda rows: kv.plot_regions(X, Y, features=["port", "age"], test=(rows, Y)),
    ],
)
def test_unseen_category_is_named(predict):
    with pytest.raises(kv.InputError, match=r"'Hull' does not occur in column 'port'.*'Cobh', 'Dover'"):
        predict(X.assign(port="Hull"))


@pytest.mark.parametrize("features", [["port", "age"], ["age", "size"], ["size", "port"], ["alone", "age"]])
@pytest.mark.parametrize("is_external", [False, True])
def test_bands_show_predictions_of_their_category(features, is_external):
    model = kv.KNNClassifier(5, scale="standard")
    if is_external:
        encoder = make_column_transformer(
            (OneHotEncoder(), [name for name in features if name != "age"]), remainder="passthrough"
        )
        model = make_pipeline(encoder, LogisticRegression())
    model.fit(X[features], Y)
    options = {"model": model} if is_external else {"scale": "standard"}
    plot = kv.plot_regions(X[features], Y, features=features, resolution=48, **options)
    categories = {"port": PORTS, "size": SIZES, "alone": [False, True]}
    cells = {}
    for name, values, axis in zip(
        features, plot.regions.mesh.points().T, [plot.ax.xaxis, plot.ax.yaxis], strict=True
    ):
        cells[name] = np.array(categories[name])[values.round().astype(int)] if name in categories else values
        if name in categories:
            assert get_tick_labels(axis) == list(map(str, categories[name]))
    assert plot.regions.labels.ravel().tolist() == model.predict(pd.DataFrame(cells)).tolist()


@pytest.mark.parametrize("features", [["port", "age"], ["port", "size"]])
def test_points_are_distinct_within_their_band_in_any_row_order(features):
    table = X.assign(age=X["age"].round())
    scenes = [
        kv.plot_points(table.iloc[rows], Y[rows], features=features).renderer.scene
        for rows in (slice(None), slice(None, None, -1))
    ]
    np.testing.assert_array_equal(scenes[0].positions.round(), scenes[0].data.points)
    assert len(np.unique(scenes[0].positions, axis=0)) == len(table)
    first, second = (sorted(zip(item.positions.tolist(), item.data.labels, strict=True)) for item in scenes)
    assert first == second


def test_fitted_model_keeps_its_categories_on_subset():
    model, is_selected = kv.KNNClassifier().fit(X[["port", "age"]], Y), X["port"] != "Cobh"
    expected = kv.plot_regions(X, Y, features=["port", "age"], resolution=32, ylim=(0, 6))
    plot = kv.plot_regions(X[is_selected], Y[is_selected], model=model, resolution=32, ylim=(0, 6))
    np.testing.assert_array_equal(plot.regions.labels, expected.regions.labels)


def test_shared_axes_keep_one_band_per_category():
    _, axes = plt.subplots(1, 2, sharex=True)
    for ax, ports in zip(axes, (["Leith", "Oban"], ["Cobh", "Oban"]), strict=True):
        rows = X["port"].isin(ports)
        plot = kv.plot_regions(X[rows], Y[rows], features=["port", "age"], resolution=30, ax=ax)
    assert get_tick_labels(axes[0].xaxis) == ["Leith", "Oban", "Cobh"]
    assert set(plot.renderer.scene.positions[:, 0].round()) == {1, 2}


def test_log_scale_of_categories_raises():
    with pytest.raises(kv.InputError, match="requires a numeric axis; got the categories of 'port'"):
        kv.plot_regions(X, Y, features=["port", "age"], xscale="log")


@pytest.mark.parametrize("view", ["pca", "lda", "tsne"])
def test_wide_view_ignores_category_names_and_shows_valid_rows(view):
    renamed, labels, order = rename_and_shuffle(X, Y)
    first, second = (kv.plot_regions(*data, view=view, resolution=24) for data in [(X, Y), (renamed, labels)])
    scene = first.renderer.scene
    np.testing.assert_allclose(second.renderer.scene.positions, scene.positions[order], atol=1e-6)
    np.testing.assert_array_equal(first.regions.labels, second.regions.labels)
    assert set(scene.projection.unproject(scene.mesh.points())[:, :3].ravel()) == {0, 1, 2, 3}
    assert "4 features" in scene.caption


def test_slice_holds_named_category():
    table = X[["port", "age"]].assign(kind=Y)
    plot = kv.plot_regions(table, "kind", features=["age"], at={"port": "Leith"}, resolution=40)
    queries = pd.DataFrame({"port": "Leith", "age": plot.regions.mesh.x})
    expected = kv.KNNClassifier().fit(X[["port", "age"]], Y).predict(queries)
    assert plot.regions.labels[0].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "create_plot",
    [
        lambda table: kv.plot_regions(table, Y, resolution=16),
        lambda table: kv.plot_regression(table, X["age"], resolution=16),
        lambda table: kv.plot_probabilities(table, Y, resolution=16),
        lambda table: kv.plot_pairs(table, Y, resolution=16),
        lambda table: kv.compare(table, Y, k=[1, 5], resolution=16),
        lambda table: kv.explain(table, Y, row=0).plot(resolution=16),
    ],
)
def test_figure_states_encoding(create_plot):
    figure = create_plot(X[["port", "age"]]).figure
    texts = [" ".join(text.get_text().split()) for text in figure.findobj(plt.Text)]
    assert any(NOMINAL_NOTE in text for text in texts)
    assert "Dover" in texts


def test_sweep_matches_separate_maps():
    scene = kv.plot_regions(X, Y, features=["port", "age"], resolution=24).renderer.scene
    swept_regions = scene.prepare_sweep([1, 9]).with_k(9).regions
    np.testing.assert_array_equal(swept_regions.codes, scene.with_k(9).regions.codes)


def test_explanation_shows_original_values():
    explanation = kv.explain(X, Y, {"port": "Leith", "size": "large", "alone": True, "age": 3}, k=3)
    columns = ["port", "size", "alone"]
    expected = X.loc[explanation.table["row"], columns]
    assert explanation.table[columns].to_numpy().tolist() == expected.to_numpy().tolist()
    assert "query (Leith, large, True, 3)" in str(explanation)
    assert "query Leith large True" in " ".join(str(explanation).split())
    assert NOMINAL_NOTE in explanation.to_markdown()


@pytest.mark.parametrize(("features", "query"), [(["port", "age"], ["Oban", 3]), (["port"], "Oban")])
def test_explanation_draws_no_outline_across_bands(features, query):
    figure = kv.explain(X, Y, query, features=features).plot(resolution=16).figure
    [outline] = figure.findobj(lambda artist: artist.get_gid() == "outline")
    assert not (outline.get_visible() and len(outline.get_xy()))


def test_explanation_survives_pickle_after_plot():
    explanation = kv.explain(X, Y, row=3, features=["port", "age"])
    explanation.plot(resolution=16)
    restored = pickle.loads(pickle.dumps(explanation))
    assert str(restored) == str(explanation)
    assert restored.plot(resolution=16).figure.axes


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_map_category_bands():
    return kv.plot_regions(X, Y, features=["port", "age"], resolution=256).figure
