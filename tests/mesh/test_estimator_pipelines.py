"""Pipelines that end in a `KNNClassifier`."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import knnviz as kv
from knnviz.mesh.predictor_factory import as_predictor

RNG = np.random.default_rng(0)
# Integer coordinates give coincident rows, equal distances and tied votes.
X, y = RNG.integers(0, 9, (60, 2)) * [1.0, 20.0], RNG.choice(["ant", "bee", "cat"], 60)


@pytest.mark.parametrize("step", [StandardScaler(), PCA(whiten=True)])
@pytest.mark.parametrize(
    "options", [{}, {"ties": "last"}, {"weights": "distance"}, {"metric": "chebyshev"}, {"metric": "cosine"}]
)
def test_tiled_regions_equal_predict(step, options):
    pipeline = make_pipeline(step, kv.KNNClassifier(4, **options)).fit(X, y)
    assert as_predictor(pipeline).tile_model is not None
    regions = kv.plot_regions(X, y, model=pipeline, resolution=96).regions
    cells = np.stack(np.meshgrid(regions.mesh.x, regions.mesh.y), axis=-1).reshape(-1, 2)
    assert (regions.labels.ravel() == pipeline.predict(cells)).all()


def test_excluding_a_row_equals_a_refit_of_the_classifier():
    pipeline = make_pipeline(StandardScaler(), kv.KNNClassifier(4)).fit(X, y)
    scaled, rows = pipeline[0].transform(X), np.arange(len(X))
    expected = [
        clone(pipeline[1]).fit(scaled[rows != row], y[rows != row]).predict(scaled[[row]])[0] for row in rows
    ]
    assert pipeline.classes_[as_predictor(pipeline).predict_excluding(X, rows, None)].tolist() == expected


def test_voronoi_cells_equal_those_of_the_scale_option():
    pipeline = make_pipeline(StandardScaler(), kv.KNNClassifier(1)).fit(X, y)
    actual, expected = (
        kv.plot_regions(X, y, voronoi=True, resolution=32, aspect="auto", **options).artists["voronoi"]
        for options in ({"model": pipeline}, {"k": 1, "scale": "standard"})
    )
    assert len(actual.get_xydata()) > 0
    assert np.allclose(actual.get_xydata(), expected.get_xydata(), equal_nan=True)
