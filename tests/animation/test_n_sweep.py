"""`animate_n`, against scikit-learn models fitted to the same subsets."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv
from knnviz.formats import get_formats
from knnviz.plotting.draw_hook import find_renderers

X, y = kv.datasets.mixture(200)
BAYES = kv.datasets.mixture_probability
FAST = {"resolution": 24, "size": (320, 240)}


def test_frames_show_nested_stratified_subsets_on_fixed_axes():
    animation = kv.animate_n(X, y, [10, 50, 400], bayes=BAYES, **FAST)
    [renderer] = find_renderers(animation.figure.axes)
    limits = renderer.ax.axis()
    assert animation.ks == [3, 7, 21]
    for index in animation.frame_sequence.iterate_frames():
        rows, mesh = animation.rows[: animation.ns[index]], renderer.visible_scene.mesh
        assert (y[rows] == "A").mean() == 0.5
        drawn = np.vstack([points.get_offsets() for points in renderer.artists["points"]])
        assert sorted(drawn.tolist()) == sorted(X.values[rows].tolist())
        model = KNeighborsClassifier(animation.ks[index]).fit(X.values[rows], y[rows].tolist())
        cells = np.stack(np.meshgrid(mesh.x, mesh.y), axis=-1).reshape(-1, 2)
        assert renderer.visible_scene.regions.labels.ravel().tolist() == model.predict(cells).tolist()
        expected = np.mean((model.predict(X.values) == "B") == (BAYES(X) > 0.5))
        assert animation.bayes_agreement[index] == pytest.approx(expected)
        assert f"{expected:.0%}" in renderer.title.get_text()
        assert renderer.ax.axis() == limits


def test_only_a_growing_k_converges_to_the_bayes_classifier():
    data = kv.datasets.mixture(5000)
    growing, fixed = (kv.animate_n(*data, [10_000], k=k, bayes=BAYES) for k in (None, 5))
    assert fixed.ks == [5]
    assert growing.bayes_agreement[0] > 0.95 > 0.9 > fixed.bayes_agreement[0]


def test_cached_layers_give_the_same_pixels_as_a_full_draw():
    sequence = kv.animate_n(X, y, [1, 50, 10], bayes=BAYES, **FAST).frame_sequence
    cached = np.array(list(sequence.render_frames()), int)
    expected = np.array(list(sequence.map_frames(lambda _: sequence.create_renderer().render_frame())))
    assert np.abs(cached - expected).max() <= 8


def test_frames_depend_on_the_seed_and_not_on_the_row_order():
    first, reordered, reseeded = (
        next(kv.animate_n(X[::step], y[::step], [20], seed=seed, **FAST).frame_sequence.render_frames())
        for step, seed in [(1, 0), (-1, 0), (1, 1)]
    )
    assert np.array_equal(first, reordered)
    assert not np.array_equal(first, reseeded)


@pytest.mark.parametrize(
    ("class_size", "k", "expected"), [(2, None, (2, 4)), (100, 15, (30, 200)), (10_000, None, (10, 10_000))]
)
def test_default_ns(class_size, k, expected):
    animation = kv.animate_n(*kv.datasets.moons(class_size), k=k)
    assert (animation.ns[0], animation.ns[-1]) == expected


@pytest.mark.parametrize("extension", get_formats("video", "page", "frames"))
def test_saves_in_every_format(extension, tmp_path):
    animation = kv.animate_n(X, y, [10, 20], fps=2, pause=1, **FAST)
    assert animation.durations == [0.5, 1.5]
    paths = animation.save(tmp_path / f"n.{extension}")
    assert len(paths) == (2 if extension in get_formats("frames") else 1)
    assert min(path.stat().st_size for path in paths) > 1000


@pytest.mark.parametrize("data", [kv.datasets.wave(), kv.datasets.hills(40), kv.datasets.iris()])
def test_regression_and_wide_data_with_a_title_template(data):
    animation = kv.animate_n(*data, [4, 30], title="{n}/{k}", **FAST)
    titles = animation.frame_sequence.map_frames(lambda _: animation.figure.axes[0].get_title())
    assert list(titles) == ["4/3", "30/5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ns": []}, "ns is empty"),
        ({"ns": [401]}, "from 1 to 400"),
        ({"ns": [3], "k": 5}, "ns must be at least"),
        ({"bayes": lambda points: [0.5]}, "one probability"),
    ],
)
def test_invalid_input_is_refused(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.animate_n(X, y, **options)


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_growth_frame():
    animation = kv.animate_n(X, y, [10, 100], bayes=BAYES, resolution=256)
    animation.frame_sequence.set_frame(1)
    return animation.figure


def test_shade_legend_spans_the_values_of_k():
    animation = kv.animate_n(*kv.datasets.moons(), ns=[9, 49], shade=True, resolution=8)
    labels = [text.get_text() for text in animation.figure.axes[0].get_legend().get_texts()]
    assert animation.ks == [3, 7] and labels[-1] == "57% of the vote"
