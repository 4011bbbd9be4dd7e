import itertools
import pickle
import re
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.patches import Patch

import knnviz as kv
from knnviz.animation.k_sweep_frames import FrameTiming, SweepFrames
from knnviz.mesh.regions import Regions
from knnviz.model_selection.k_scores import KScores
from knnviz.plotting.style import PlotStyle
from tests.animation.helpers import (
    BLOBS,
    SMALL_FRAME,
    crop_to_artist,
    has_color,
    read_first_frame,
    read_frames,
    read_video,
    render_static_plot,
)
from tests.scenes import create_scene

MOONS = kv.datasets.moons(40, noise=0.35)
PETS = [[0, 0], [0, 1], [3, 0], [3, 1]], ["cat", "cat", "dog", "dog"]
KS = [1, 4, 25]
STYLE_OPTIONS = {
    "plain": {},
    "coarse": {"resolution": (3, 5)},
    "marked": {
        "shade": True,
        "legend": False,  # The shades in the legend of a sweep are those of all its frames.
        "hatch_ties": True,
        "misclassified": True,
        "test": kv.datasets.moons(5, seed=3),
    },
    "themed": {"dark": True, "context": "paper", "palette": "Set2", "weights": "distance"},
}


def get_titles(animation):
    return [animation.figure.axes[0].get_title() for _ in animation.frame_sequence.iterate_frames()]


@pytest.mark.parametrize("style_name", STYLE_OPTIONS)
@pytest.mark.parametrize(("extension", "tolerance"), [("gif", 24), ("webp", 4), ("png", 4)])
def test_frames_equal_the_static_plots(tmp_path, style_name, extension, tolerance):
    options = SMALL_FRAME | STYLE_OPTIONS[style_name]
    files = kv.animate_k(*MOONS, KS, **options).save(tmp_path / f"k.{extension}")
    frames = [frame for file in files for frame in read_frames(file)[0]]
    for k, frame in zip(KS, frames, strict=True):
        error = abs(frame - render_static_plot(*MOONS, k, **options))
        assert error.max() <= tolerance
        assert error.mean() < 0.2


@pytest.mark.parametrize("data", [kv.datasets.wave(), kv.datasets.hills(60)], ids=["curve", "surface"])
def test_regression_frames_equal_the_static_plots(tmp_path, data):
    frames, _ = read_frames(kv.animate_k(*data, KS, **SMALL_FRAME).save(tmp_path / "k.webp")[0])
    for k, frame in zip(KS, frames, strict=True):
        assert (
            abs(frame - render_static_plot(*data, k, plot_function=kv.plot_regression, **SMALL_FRAME)).max()
            <= 4
        )


def test_integer_target_with_regression_true():
    animation = kv.animate_k([0, 1, 2, 3], [1, 3, 7, 9], [2], regression=True, curve=True, resolution=64)
    alt_text = animation.frame_sequence.describe_frame(0)
    assert "predictions run from 2 to 8" in alt_text
    assert "mean squared error" in alt_text


def test_mp4_frames_equal_the_static_plots(tmp_path):
    frames, _ = read_video(kv.animate_k(*MOONS, KS, **SMALL_FRAME).save(tmp_path / "k.mp4")[0])
    for k, frame in zip(KS, frames, strict=True):
        error = frame - render_static_plot(*MOONS, k, **SMALL_FRAME)
        # yuv420p subsamples chroma but not luma, which determines the sharpness of text.
        assert abs(error @ (0.2126, 0.7152, 0.0722)).max() < 32
        assert abs(error).mean() < 1.5


def test_odd_size_is_padded_in_mp4(tmp_path):
    animation = kv.animate_k(*BLOBS, [1, 3], resolution=16, size=(853, 480))
    frames, stream_info = read_video(animation.save(tmp_path / "k.mp4")[0])
    assert re.search(r"h264.*yuv420p.*854x480", stream_info)
    assert len(frames) == 2
    assert frames[0][:, -1].min() > 250
    assert read_first_frame(animation.save(tmp_path / "k.gif")[0]).shape == (480, 853, 3)


def test_missing_ffmpeg_is_reported_before_any_frame_is_computed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    monkeypatch.setattr(Regions, "__init__", lambda *_: pytest.fail("a frame was computed"))
    with pytest.raises(kv.KnnvizError, match="pip install imageio-ffmpeg"):
        kv.animate_k(*BLOBS, curve=True).save(tmp_path / "k.mp4")
    assert not list(tmp_path.iterdir())


def test_shaded_gif_keeps_the_legend_colors(tmp_path):
    animation = kv.animate_k(*kv.datasets.blobs(8), [1, 9, 40], shade=True, resolution=64)
    frames, _ = read_frames(animation.save(tmp_path / "k.gif")[0])
    [png], _ = read_frames(animation.save(tmp_path / "k.png")[0])
    legend = animation.figure.axes[0].get_legend()
    expected = crop_to_artist(animation.figure, legend, png)
    first_legend, *other_legends = (crop_to_artist(animation.figure, legend, frame) for frame in frames)
    swatches = [patch.get_facecolor() for patch in legend.findobj(Patch) if patch.get_visible()]
    swatches += [line.get_color() for line in legend.get_lines()]
    markers = [line.get_markerfacecolor() for line in legend.findobj(mpl.lines.Line2D)]
    assert len(swatches) >= 11
    for color in swatches + markers:
        assert has_color(expected, color)
        assert has_color(first_legend, color)
    assert all((pixels == first_legend).all() for pixels in other_legends)


def test_region_only_in_the_last_frame_has_its_exact_color(tmp_path):
    X, y = [[0, 0], [0, 1], [1, 0], [3, 0], [3, 1], [4, 0], [2, 3]], list("aaabbbc")
    options = SMALL_FRAME | {"legend": False, "points": False}
    frames, _ = read_frames(kv.animate_k(X, y, [5, 5, 5, 1], **options).save(tmp_path / "k.gif")[0])
    fill = kv.plot_regions(X, y, resolution=8).renderer.style.fills[2]
    assert [has_color(frame, fill) for frame in frames] == [False, False, False, True]


@pytest.mark.parametrize("curve", [False, True])
def test_layout_is_fixed_when_k_gains_a_digit(tmp_path, curve):
    animation = kv.animate_k(*MOONS, [9, 10], curve=curve, resolution=32)
    (first_frame, second_frame), _ = read_frames(animation.save(tmp_path / "k.gif")[0])
    changed_mask = (first_frame != second_frame).any(axis=-1)
    assert changed_mask.any()
    ax, *other_axes = animation.figure.axes
    for artist in [ax, *other_axes, ax.title]:
        crop_to_artist(animation.figure, artist, changed_mask)[:] = False
    assert not crop_to_artist(animation.figure, ax.get_legend(), changed_mask).any()
    assert changed_mask.sum() < 60  # The marker may extend beyond its axes.


def test_pause_is_on_the_best_k():
    ks = range(1, 20, 2)
    best_k = kv.score_k(*MOONS, ks, cv="loo").best_k
    assert best_k != ks[0]
    options = {"cv": "loo", "fps": 5, "resolution": 8}
    assert kv.animate_k(*MOONS, ks, pause=2, **options).durations == [0.2 + 2 * (k == best_k) for k in ks]
    assert kv.animate_k(*MOONS, ks, curve=True, **options).durations == [
        0.2 + 1.5 * (k == best_k) for k in ks
    ]
    assert kv.animate_k(*MOONS, ks, curve=True, pause=0, **options).durations == [0.2] * 10


def test_sweep_without_curve_computes_no_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(KScores, "from_dataset", pytest.fail)
    [file] = kv.animate_k(*PETS, [1, 2, 3, 4], **SMALL_FRAME).save(tmp_path / "k.gif")
    assert read_frames(file)[1] == [250] * 4


@pytest.mark.parametrize(("ks", "axes_count"), [([1, 4], 2), ([4], 1)])
def test_k_too_large_to_validate_warns_and_is_drawn(ks, axes_count):
    animation = kv.animate_k(*PETS, ks, curve=True, **SMALL_FRAME)
    with pytest.warns(kv.KnnvizWarning, match="k = 4"):
        assert get_titles(animation) == ["k = 1", "k = 4 (every vote is tied)"][-len(ks) :]
    assert len(animation.figure.axes) == axes_count


@pytest.mark.parametrize(("row_count", "max_k"), [(2, 1), (4, 3), (7, 5), (13, 7), (80, 23), (160, 31)])
def test_default_ks_depend_on_the_row_count(row_count, max_k):
    X, y = np.arange(2 * row_count).reshape(-1, 2) % 7, np.arange(row_count) % 2
    assert get_titles(kv.animate_k(X, y, curve=True, resolution=4))[-1] == f"k = {max_k}"


@pytest.mark.parametrize("other_metric", ["euclidean", "manhattan"])
def test_p_applies_only_to_minkowski(other_metric):
    animation = kv.animate_k(*MOONS, [3], metric=[other_metric, "minkowski"], p=3, resolution=8)
    assert get_titles(animation) == [f"k = 3, {other_metric.capitalize()}", "k = 3, Minkowski p = 3"]


def test_lists_of_weights_and_scales_play_in_turn():
    options = {"weights": ["uniform", "gaussian"], "scale": [None, "minmax"], "bandwidth": 2}
    assert get_titles(kv.animate_k(*MOONS, [3], resolution=8, **options)) == [
        "k = 3, uniform weights, unscaled",
        "k = 3, min–max scaled, uniform weights",
        "k = 3, Gaussian weights (bandwidth 2), unscaled",
        "k = 3, Gaussian weights (bandwidth 2), min–max scaled",
    ]


def test_animation_survives_pickle_after_rendering():
    animation = kv.animate_k(*MOONS, curve=True, resolution=8, size=(320, 180), ks=[1, 3])
    expected = animation.to_gif()
    assert pickle.loads(pickle.dumps(animation)).to_gif() == expected


def test_marker_follows_k_on_the_curve_of_each_metric():
    metrics = ["euclidean", "chebyshev"]
    animation = kv.animate_k(*MOONS, KS, metric=metrics, curve=True, resolution=8)
    errors = {metric: kv.score_k(*MOONS, KS, metric=metric).cv_error for metric in metrics}
    frame_indices = animation.frame_sequence.iterate_frames()
    for _, (metric, k) in zip(frame_indices, itertools.product(metrics, KS), strict=True):
        map_ax, curve_ax = [ax for ax in animation.figure.axes if ax.get_visible()]
        assert map_ax.get_title() == f"k = {k}, {metric.capitalize()}"
        assert curve_ax.lines[-1].get_xydata().tolist() == [[k, errors[metric][KS.index(k)]]]
    assert np.allclose(*(ax.get_position().bounds for ax in animation.figure.axes[1:]))


def test_curve_is_scored_on_the_test_set():
    test = kv.datasets.moons(30, noise=0.35, seed=5)
    curve_ax = kv.animate_k(*MOONS, KS, test=test, curve=True, resolution=8).figure.axes[1]
    assert curve_ax.lines[0].get_ydata().tolist() == kv.score_k(*MOONS, KS, test=test).cv_error.tolist()


@pytest.mark.parametrize(
    ("title", "expected"), [("Pets", "Pets (k = 3)"), ("{k} of {$5 to $9}", "3 of {$5 to $9}"), ("", "")]
)
def test_custom_title_includes_k(title, expected):
    assert get_titles(kv.animate_k(*PETS, [1, 3], title=title, resolution=8))[-1] == expected


def test_title_provider_replaces_the_default_title():
    sweep = SweepFrames(
        [create_scene(*PETS, k=1, resolution=8)],
        [1, 3],
        PlotStyle(),
        FrameTiming(1, None, True),
        pytest.fail,
        None,
        title_provider=lambda scene: f"custom {scene.params.k}",
    )
    assert sweep.get_title(sweep.get_scene(1)) == "custom 3"


def test_projection_caption_has_the_agreement_of_each_frame():
    X, y = kv.datasets.wine()
    options = {"view": "pca", "scale": "standard", "resolution": 8}
    animation = kv.animate_k(X, y, [1, 75], **options)
    captions = [
        " ".join(animation.figure.axes[0].texts[0].get_text().split())
        for _ in animation.frame_sequence.iterate_frames()
    ]
    assert captions == [" ".join(create_scene(X, y, k=k, **options).caption.split()) for k in (1, 75)]
    assert captions[0] != captions[1]


def test_pyplot_and_rcparams_are_unchanged(tmp_path):
    initial_rc = dict(mpl.rcParams)
    kv.animate_k(*PETS, [1], dark=True, context="talk", resolution=8).save(tmp_path / "k.pdf")
    assert dict(mpl.rcParams) == initial_rc
    assert not plt.get_fignums()


def test_pdf_frames_are_vector_pages_of_one_size(tmp_path):
    with mpl.rc_context({"savefig.bbox": "tight"}):
        files = kv.animate_k(*MOONS, [9, 10], **SMALL_FRAME).save(tmp_path / "k.pdf")
    for file in files:
        assert b"/MediaBox [ 0 0 345.6 230.4 ]" in file.read_bytes()
        assert b"/Font" in file.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": []}, "ks is empty"),
        ({"ks": [1, 0]}, "k must be an integer.*got 0"),
        ({"ks": [2.5]}, "got 2.5"),
        ({"ks": "1:9"}, "got '1:9'"),
        ({"ks": [1, 5]}, "from 1 to 4"),
        ({"ks": range(1, 10**12)}, "frames is over the limit"),
        ({"ks": itertools.count(1)}, "frames is over the limit"),
        ({"ks": [1] * 1500, "metric": ["euclidean", "manhattan"]}, "3,000 frames"),
        ({"k": 3}, "ks="),
        ({"model": len}, "does not take model="),
        ({"metric": ["euclidean", "taxi"]}, "got 'taxi'"),
        ({"fps": 0}, "fps must be"),
        ({"fps": 60}, "at most 50"),
        ({"pause": -1}, "pause must be"),
        ({"loop": "no"}, "loop must be"),
        ({"size": 500}, r"\(width, height\)"),
        ({"size": (9.6, 5.4)}, "pixels"),
        ({"size": (16_000, 16_000)}, "image pixels"),
        ({"cv": 1}, "cv must be"),
        ({"shades": True}, "did you mean 'shade'"),
    ],
)
def test_invalid_input_raises_before_saving(options, message):
    with pytest.raises(kv.InputError, match=message):
        kv.animate_k(*PETS, **options)


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 60}, tolerance=1)
def test_sweep_frame_with_curve():
    animation = kv.animate_k(*MOONS, range(1, 20, 2), curve=True, resolution=128)
    animation.frame_sequence.set_frame(2)
    return animation.figure
