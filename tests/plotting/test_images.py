"""Baseline image tests. To regenerate the baselines, add ``--mpl-generate-path=tests/baseline``."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.testing.compare import compare_images

import knnviz as kv
from knnviz.plotting.palette import DEFAULT_COLORS

DPI, TOLERANCE = 60, 1
compare_to_baseline = pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": DPI}, tolerance=TOLERANCE)


def plot_iris(**options):
    return kv.plot_regions(*kv.datasets.iris(), features=[0, 1], resolution=256, **options)


@compare_to_baseline
def test_map_default():
    return plot_iris().figure


@compare_to_baseline
def test_map_every_mark():
    X, y = kv.datasets.blobs(3, 15, spread=0.9)
    marks = {"shade": True, "hatch_ties": True, "misclassified": True, "test": (X[::3], y[::3])}
    return kv.plot_regions(X.drop(X.index[::3]), y.drop(y.index[::3]), k=4, resolution=256, **marks).figure


@compare_to_baseline
def test_map_dark_with_bayes():
    bayes = kv.datasets.mixture_probability
    return kv.plot_regions(*kv.datasets.mixture(), k=15, resolution=256, dark=True, bayes=bayes).figure


@compare_to_baseline
def test_map_labeled_regions():
    return kv.plot_regions(*kv.datasets.blobs(8, 20, spread=0.15), resolution=256, legend="regions").figure


@compare_to_baseline
def test_map_one_feature():
    return kv.plot_regions(*kv.datasets.iris(), features=[2]).figure


@compare_to_baseline
def test_map_points_alone():
    return kv.plot_points(*kv.datasets.pens(), context="talk", palette="Set2").figure


@compare_to_baseline
def test_map_plane_with_disagreement():
    return kv.plot_regions(*kv.datasets.iris(), view="pca", resolution=256, disagreement=True).figure


def differs_from_baseline(plot, directory):
    plot.figure.savefig(directory / "map.png", dpi=DPI)
    baseline = Path(__file__).parents[1] / "baseline" / "test_map_default.png"
    return compare_images(str(baseline), str(directory / "map.png"), TOLERANCE) is not None


def test_comparison_detects_swapped_colors_and_a_moved_boundary(tmp_path):
    assert not differs_from_baseline(plot_iris(), tmp_path)
    assert differs_from_baseline(
        plot_iris(palette=[DEFAULT_COLORS[0], DEFAULT_COLORS[2], DEFAULT_COLORS[1]]), tmp_path
    )
    plot = plot_iris()
    boundary = plot.renderer.region_artists[-1]
    boundary.set_xdata(np.asarray(boundary.get_xdata()) + plot.regions.mesh.step[0])
    assert differs_from_baseline(plot, tmp_path)
