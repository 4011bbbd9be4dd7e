"""Projections of data with more than two features."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

import knnviz as kv
from knnviz.mesh import agreement
from knnviz.projections import embedding
from tests.scenes import create_scene

X, Y = kv.datasets.iris()
RNG = np.random.default_rng(0)
NOISE, RANDOM_LABELS = RNG.normal(size=(60, 6)), RNG.integers(0, 3, 60)


def make_scene(X=X, y=Y, **options):
    return create_scene(X, y, **{"resolution": 24} | options)


def compute_correlations(actual, expected):
    return [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(actual.T, expected.T, strict=False)]


@pytest.mark.parametrize("view", ["slice", "pca", "lda", X.to_numpy()[:, 1:3]])
@pytest.mark.parametrize("options", [{}, {"metric": "manhattan", "scale": "standard"}, {"metric": "cosine"}])
def test_cells_equal_prediction_from_all_features(view, options):
    scene = make_scene(view=view, **options)
    unprojected = scene.projection.unproject(scene.mesh.points())
    expected = kv.KNNClassifier(**options).fit(X.to_numpy(), Y).predict(unprojected)
    assert scene.regions.labels.ravel().tolist() == expected.tolist()


def test_features_restricts_model_to_selected_columns():
    scene = make_scene(features=[0, 1])
    assert (scene.data.n_features, scene.caption, scene.agreement, scene.disagrees) == (2, None, None, None)
    assert make_scene(features=[3, 0, 1], view="pca").data.feature_names == tuple(X.columns[[3, 0, 1]])


def test_slice_holds_other_features_and_lists_them_in_caption():
    scene = make_scene(features=[2, 0], at={"Petal width (cm)": 1.5})
    assert scene.projection.unproject(np.array([[7.0, 9.0]])).tolist() == [[9, 3, 7, 1.5]]
    assert scene.caption.startswith("Slice at petal width (cm) = 1.5; sepal width (cm) = 3 (median).")


def test_at_indexes_input_columns_and_axes_default_to_first_other_features():
    scene = make_scene(X.assign(kind=Y)[["kind", *X.columns]], "kind", at={1: 6})
    assert scene.projection.axis_names == tuple(X.columns[1:3])
    assert scene.projection.unproject(np.zeros((1, 2)))[0, 0] == 6


def test_slice_of_one_feature_is_1d():
    scene = make_scene(view="slice", features=[2])
    assert scene.regions.labels.shape == (1, 24)
    assert scene.regions.labels[0, [0, -1]].tolist() == ["setosa", "virginica"]


def test_caption_summarizes_many_held_features():
    caption = make_scene(RNG.normal(size=(60, 64)), RANDOM_LABELS, at=dict.fromkeys(range(2, 30), 1)).caption
    assert "22 more as given; the medians of 34 other features" in caption
    assert len(caption) < 260


def test_pca_uses_model_scaling():
    expected = PCA(2).fit_transform(StandardScaler().fit_transform(X))
    assert np.abs(make_scene(view="pca", scale="standard").positions) == pytest.approx(np.abs(expected))


@pytest.mark.parametrize(("noise", "expected"), [(0, ("100%", "0%")), (0.01, (">99%", "<1%"))])
def test_variance_is_not_rounded_to_0_or_100_percent(noise, expected):
    names = make_scene(NOISE[:, :1] + noise * NOISE, RANDOM_LABELS, view="pca").projection.axis_names
    assert names == (f"PC 1 ({expected[0]} of variance)", f"PC 2 ({expected[1]} of variance)")


@pytest.mark.parametrize("view", ["pca", "lda"])
def test_planes_ignore_row_order_and_project_inverts_unproject(view):
    order, scene = RNG.permutation(150), make_scene(view=view, scale="minmax")
    shuffled = make_scene(X.iloc[order], Y.iloc[order], view=view, scale="minmax")
    assert shuffled.positions == pytest.approx(scene.positions[order])
    points = scene.projection.unproject(scene.positions)
    assert scene.projection.project(points) == pytest.approx(scene.positions)


def test_cosine_positions_are_invariant_to_row_norm():
    rescaled = X.mul(RNG.uniform(1, 50, 150), axis=0)
    actual, expected = (make_scene(rows, view="pca", metric="cosine").positions for rows in (rescaled, X))
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("rows", [slice(None), slice(50, None)])
def test_lda_matches_sklearn_and_has_second_axis_for_two_classes(rows):
    actual = make_scene(X[rows], Y[rows], view="lda").positions
    expected = LinearDiscriminantAnalysis().fit_transform(X[rows], Y[rows])
    assert compute_correlations(actual, expected) == pytest.approx([1] * expected.shape[1])
    assert actual.std(axis=0) == pytest.approx([1, 1])


@pytest.mark.parametrize("view", [None, "slice", "pca", "lda"])
@pytest.mark.parametrize(
    "rows",
    [np.ones((6, 3)), np.outer(range(6), [1, 2, 3]), NOISE[:6] * 1e-150, NOISE[:6] * 1e150, NOISE.T[:, :40]],
    ids=["identical", "collinear", "tiny", "huge", "more features than rows"],
)
def test_degenerate_data_has_finite_positions(rows, view):
    scene = make_scene(rows, list("aaabbb"), view=view, k=1)
    assert np.isfinite(scene.positions).all()
    assert set(scene.regions.labels.ravel()) <= {"a", "b"}


def test_agreement_excludes_row_from_unprojection_and_vote():
    positions, expected = NOISE[:, :2], []
    for row in range(60):
        points, labels, other_positions = (
            np.delete(array, row, axis=0) for array in (NOISE, RANDOM_LABELS, positions)
        )
        squares = ((other_positions - positions[row]) ** 2).sum(axis=1)
        nearest = np.argsort(squares)[:8]
        unprojected = np.average(points[nearest], axis=0, weights=1 / squares[nearest])
        predictions = {
            labels[((points - query) ** 2).sum(axis=1).argmin()] for query in (NOISE[row], unprojected)
        }
        expected.append(len(predictions) == 2)
    scene = make_scene(NOISE, RANDOM_LABELS, view=positions, k=1)
    assert scene.disagrees.tolist() == expected
    assert scene.agreement == pytest.approx(1 - np.mean(expected))
    assert scene.agreement < 0.9


def test_with_k_reuses_projection_and_recomputes_agreement():
    first = make_scene(view="slice", k=1)
    other = first.with_k(25)
    assert other.projection is first.projection
    assert other.agreement == make_scene(view="slice", k=25).agreement != first.agreement
    assert other.caption != first.caption
    assert first.with_k(150).agreement is not None


def test_default_view_falls_back_from_pca_to_tsne_and_flags_low_agreement():
    iris_scene, noise_scene = make_scene(), make_scene(NOISE, RANDOM_LABELS)
    assert (iris_scene.projection.kind, iris_scene.has_low_agreement) == ("pca", False)
    assert (noise_scene.projection.kind, noise_scene.has_low_agreement) == ("embedding", True)
    assert not make_scene(NOISE, RANDOM_LABELS, view="pca").has_low_agreement
    assert np.array_equal(make_scene(NOISE, RANDOM_LABELS, view="t-SNE").positions, noise_scene.positions)


def test_digits_have_high_agreement_and_region_labels():
    plot = kv.plot_regions(*kv.datasets.digits(), resolution=64)
    assert plot.agreement >= 0.99
    assert {label.get_text() for label in plot.renderer.labels} == set("0123456789")


def test_query_is_projected_into_cluster_and_not_between_clusters():
    points = np.r_[NOISE[:5, :3] / 100, NOISE[5:10, :3] / 100 + 1]
    positions = np.r_[NOISE[:5, 3:5], NOISE[5:10, 3:5] + 100]
    projection = make_scene(points, [0] * 5 + [1] * 5, view=positions).projection
    assert np.array_equal(projection.project(points), positions)
    assert np.abs(projection.project(np.full((1, 3), 0.4))).max() < 5


def test_coordinates_stay_aligned_when_rows_are_dropped():
    incomplete, positions = NOISE.copy(), NOISE[:, :2].copy()
    incomplete[3, 4] = positions[3] = np.nan
    with pytest.warns(kv.KnnvizWarning, match="left out 1 of 60"):
        scene = make_scene(incomplete, RANDOM_LABELS, view=positions)
    assert np.array_equal(scene.positions, np.delete(positions, 3, axis=0))


def test_tsne_and_agreement_use_samples_of_large_data(monkeypatch):
    monkeypatch.setattr(embedding, "MAX_TSNE_ROWS", 60)
    monkeypatch.setattr(agreement, "MAX_CHECKED_ROWS", 100)
    scene = make_scene(view="tsne")
    assert "laid out on 60 sampled rows" in scene.caption
    assert "of 100 sampled points" in scene.caption
    assert scene.positions.shape == (150, 2)
    assert scene.agreement > 0.9


def test_sparse_matrix_is_accepted_unless_it_has_too_many_columns():
    actual, expected = (make_scene(rows, metric="cosine").regions.codes for rows in (sparse.csr_array(X), X))
    assert np.array_equal(actual, expected)
    with pytest.raises(kv.InputError, match=r"5,000 columns is too large to map.*TruncatedSVD"):
        make_scene(sparse.eye_array(60, 5000), RANDOM_LABELS, metric="cosine")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "umap"}, "'slice', 'pca', 'lda', 'tsne', or .* got 'umap'"),
        ({"view": np.zeros((3, 2))}, r"shape \(150, 2\).*got \(3, 2\)"),
        ({"view": np.full((150, 2), np.nan)}, r"finite numbers; got \[nan, nan\] in row 0"),
        ({"view": "pca", "at": {0: 1}}, "at= requires view='slice'"),
        ({"view": "pca", "features": [0]}, "at least two features"),
        ({"at": [1, 2]}, "at must map features to values"),
        ({"at": {0: "wide"}}, "must be a finite number"),
        ({"at": {"petal": 1}}, "there is no feature 'petal'"),
        ({"at": {0: 1}, "features": [0, 1]}, "not axes"),
        ({"at": dict.fromkeys(range(4), 1)}, "fixes every feature"),
        ({"view": "lda", "y": ["one"] * 150}, "at least two classes"),
        ({"view": "tsne", "X": np.ones((150, 3))}, "got identical rows"),
    ],
)
def test_invalid_options_raise_input_error(options, message):
    with pytest.raises(kv.InputError, match=message):
        make_scene(**options)


def test_misspelled_keyword_is_rejected():
    with pytest.raises(kv.InputError, match="unknown option 'veiw'"):
        kv.plot_regions(X, Y, veiw="pca")


def test_pca_does_not_import_sklearn():
    script = (
        "import sys, numpy as np; from tests.scenes import create_scene\n"
        "X, y = np.arange(60).reshape(20, 3) ** 2, [0] * 10 + [1] * 10\n"
        "create_scene(X, y, view='pca', resolution=8).regions\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
