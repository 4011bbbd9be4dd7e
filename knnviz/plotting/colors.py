"""Color conversion, mixing and perceptual distance."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb

from knnviz._typing import Floats

# Björn Ottosson's Oklab space, which is approximately perceptually uniform.
_RGB_TO_LMS = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_LMS_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def to_oklab(rgb: Any) -> Floats:
    """Convert RGB, shape (..., 3), to lightness and the green-red and blue-yellow components."""
    return np.cbrt(np.asarray(rgb) ** 2.2 @ _RGB_TO_LMS.T) @ _LMS_TO_OKLAB.T


def compute_lightness(rgb: Any) -> Floats:
    """Return the CIE L* of sRGB colors, shape (..., 3): their gray level in print, from 0 to 100."""
    rgb = np.asarray(rgb)
    luminance = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ (
        0.2126,
        0.7152,
        0.0722,
    )
    return np.where(luminance > 216 / 24389, 116 * np.cbrt(luminance) - 16, luminance * 24389 / 27)


def is_dark(color: Any) -> bool:
    return bool(to_oklab(to_rgb(color))[0] < 0.55)


def mix_colors(base: Any, tint: Any, amount: Any) -> Floats:
    """Interpolate linearly between the RGB colors `base` (`amount` 0) and `tint` (`amount` 1)."""
    return np.asarray(base) * (1 - amount) + np.asarray(tint) * amount


def compute_color_distances(colors: Any, references: Any) -> Floats:
    """Return the Oklab distance from each of `colors`, shape (n, 3), to the nearest of `references`."""
    differences = to_oklab(colors)[:, None] - to_oklab(references)[None]
    # The green-red component has a lower weight, since color-blind readers cannot distinguish it.
    return np.linalg.norm(differences * (1, 0.6, 1), axis=2).min(axis=1)


def find_most_distinct_color(used_colors: Any) -> Floats:
    """Return the RGB color farthest from `used_colors` that is visible on both white and black."""
    rgb_grid = np.indices((9, 9, 9)).reshape(3, -1).T / 10 + 0.1
    lightness = to_oklab(rgb_grid)[:, 0]
    candidates = rgb_grid[(lightness > 0.42) & (lightness < 0.82)]
    return candidates[compute_color_distances(candidates, used_colors).argmax()]
