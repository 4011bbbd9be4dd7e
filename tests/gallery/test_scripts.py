"""Each gallery script reproduces its committed image. `python gallery/build.py` regenerates the images."""

import ast
import re
from itertools import islice

import numpy as np
import pytest
from PIL import Image, ImageSequence

import knnviz as kv
from gallery import build
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.style import PlotStyle

DIGITS = build.GALLERY / "08_digits.py"
CHANNEL_TOLERANCE = 8  # of 255, for antialiasing; the two most similar fills differ by about twice this
MAX_DIFFERING_PIXELS = 30  # far fewer than in one point or one character
FILL_OFFSET = 14  # pixels from a point: past its marker, and short of the faded area
RGB_WEIGHTS = np.array([1 << 16, 1 << 8, 1])  # packs a color into one integer


def read_frames(path):
    with Image.open(path) as image:
        return np.stack([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)])


def assert_images_close(actual, expected):
    assert actual.shape == expected.shape
    differing_count = (np.abs(actual.astype(np.int16) - expected).max(axis=-1) > CHANNEL_TOLERANCE).sum()
    assert differing_count <= MAX_DIFFERING_PIXELS


def measure_clusters(image):
    """Yield for each class the pixel count of its points, and the most frequent color beside them."""
    packed = image @ RGB_WEIGHTS
    for color in ClassStyle.from_labels(np.arange(10), PlotStyle()).colors:
        is_point = packed == np.rint(np.multiply(color[:3], 255)) @ RGB_WEIGHTS
        surrounding = packed[np.roll(is_point, FILL_OFFSET, axis=1) & ~is_point]
        assert surrounding.size, "a class has no points"
        colors, counts = np.unique(surrounding, return_counts=True)
        yield is_point.sum(), colors[counts.argmax()]


def assert_same_clusters(actual, expected):
    """t-SNE's layout differs between processors, so compare measures that are independent of position."""
    (areas, fills), (expected_areas, expected_fills) = (
        np.transpose([*measure_clusters(frames[0])]) for frames in (actual, expected)
    )
    assert fills.tolist() == expected_fills.tolist()
    assert areas == pytest.approx(expected_areas, rel=0.25)


@pytest.mark.parametrize("script", build.SCRIPTS, ids=lambda script: script.stem)
def test_script_reproduces_its_image(script, tmp_path, capsys):
    output = build.run_script(script, tmp_path)
    expected = build.get_image_path(output)
    if script == DIGITS:
        assert_same_clusters(read_frames(output), read_frames(expected))
        assert float(re.search(r"([\d.]+)%", capsys.readouterr().out)[1]) >= 98
    else:
        assert_images_close(read_frames(output), read_frames(expected))
    assert build.format_table_row(script, expected) in (build.GALLERY / "README.md").read_text(
        encoding="utf-8"
    )


def swap_fills(image):
    """Swap the fills of the first two classes."""
    packed, swapped = image @ RGB_WEIGHTS, image.copy()
    (_, first), (_, second) = islice(measure_clusters(image[0]), 2)
    swapped[packed == first], swapped[packed == second] = (
        image[packed == second][0],
        image[packed == first][0],
    )
    return swapped


@pytest.mark.parametrize(
    "perturb", [swap_fills, lambda image: np.roll(image, 1, axis=2)], ids=["fills", "shift"]
)
def test_comparison_detects_a_small_change(perturb):
    expected = read_frames(build.IMAGES / "regions.webp")
    with pytest.raises(AssertionError):
        assert_images_close(perturb(expected), expected)


def test_comparison_of_digits_ignores_the_layout_but_not_the_colors():
    expected = read_frames(build.IMAGES / "digits.webp")
    assert_same_clusters(np.rot90(expected, axes=(1, 2)), expected)
    with pytest.raises(AssertionError):
        assert_same_clusters(swap_fills(expected), expected)


@pytest.mark.parametrize("script", build.SCRIPTS, ids=lambda script: script.stem)
def test_script_uses_only_public_names(script):
    source = script.read_text(encoding="utf-8")
    imports = [
        ast.unparse(node)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert [line for line in imports if "knnviz" in line] == ["import knnviz as kv"]
    assert set(re.findall(r"\bkv\.(\w+)", source)) <= set(kv.__all__)


def test_each_script_has_one_small_image():
    sizes = [image.stat().st_size for image in build.IMAGES.iterdir()]
    assert len(sizes) == len(build.SCRIPTS) > 0
    assert sum(sizes) < 65_000 * len(sizes)
