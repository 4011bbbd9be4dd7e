"""How large the glyph and the label of each stack of points can be. Lengths are in points."""

import numpy as np
from numpy.typing import ArrayLike

from knnviz._typing import Bools, Floats, Ints
from knnviz.i18n import translate

MAX_DIAMETER = 0.085
"""As a fraction of the shorter side of the axes, so that a glyph fits in the margin around the data."""
SPACING_FRACTION = 0.82
"""The fraction of the distance between neighboring stacks that a glyph may fill."""
SPACING_SAMPLE = 200
OUTLINE_GAP = 4.0
"""How much wider an outline is than the glyph that it encloses."""
MIN_DIGIT_HEIGHT = 3.7
OUTER_DIGIT_HEIGHT = 4.6
LABEL_GAP = 0.55
"""The least horizontal gap between labels, in digit heights. Closer ones would read as one number."""
LABEL_FRACTION = 0.84
"""The diagonal of a label, as a fraction of the diameter of its glyph."""
MAX_LABEL_LENGTH = 4
MAX_LABELS = 1_000


def compute_diameters(
    centers: Floats, counts: Ints, widths: tuple[float, float], axes_side: float, *, enclosed: bool
) -> Floats:
    """Diameters that increase with `counts`, on one scale that keeps most glyphs apart.

    `counts` is descending. `widths` is the range of the width of a single point's marker.
    `enclosed` leaves space for an outline around each glyph.
    """
    sample = slice(SPACING_SAMPLE)
    distances = _compute_distances(centers[sample], centers)
    # A much smaller stack is drawn on top, and so needs no clearance.
    distances[4 * counts < counts[sample, None]] = np.inf
    clearance = np.maximum(
        SPACING_FRACTION * distances.min(axis=1).clip(max=axes_side) - enclosed * OUTLINE_GAP, 0
    )
    typical_clearance = np.median(clearance)
    pair_scale = np.interp(typical_clearance / widths[1], [4, 8], [1.45, 1.9])
    smallest = float(np.clip(typical_clearance, 1.3 * widths[0], pair_scale * widths[1]))
    # A glyph widens to fit its count: for several digits if it has the clearance, for one if it has 3x.
    aspects = estimate_label_aspects(np.minimum(np.log10(counts).astype(int) + 1, MAX_LABEL_LENGTH))
    legible = 1.05 * MIN_DIGIT_HEIGHT * np.hypot(aspects, 1) / LABEL_FRACTION
    minimums = np.minimum(legible, typical_clearance) * ((counts >= 10) | (typical_clearance > 3 * legible))
    if counts[0] <= 2:
        return np.maximum(smallest, minimums)
    growth = np.maximum(counts - 2, 0) / (counts[0] - 2)
    large = growth[sample] >= 0.25
    spare_area = np.quantile((clearance[large] ** 2 - smallest**2) / growth[sample][large], 0.2)
    largest = min(max(MAX_DIAMETER * axes_side, 1.5 * smallest), smallest * np.sqrt(counts[0] / 2))
    extra_area = max(min(spare_area, largest**2 - smallest**2), 0.5 * smallest**2)
    return np.maximum(np.sqrt(smallest**2 + extra_area * growth), minimums)


def compute_enclosing_diameters(diameters: Floats) -> Floats:
    """The diameter of a circle around each glyph, even a square one; 0 around none."""
    return np.minimum(np.maximum(diameters + OUTLINE_GAP, 1.25 * diameters + 1.5), 2 * diameters)


def format_count(count: int) -> str:
    """`count` in at most `MAX_LABEL_LENGTH` characters: exact below 10,000, then as in "12k" and "1.2M"."""
    if count < 10_000:
        return str(count)
    thousands, millions = count / 1e3, count / 1e6
    if count < 999_500:
        return translate(t"{thousands:.0f}k")
    return translate(t"{millions:.{int(count < 9_950_000)}f}M")


def estimate_label_aspects(lengths: ArrayLike) -> Floats:
    """The width-to-height ratios of labels with these numbers of characters."""
    return 0.95 * np.asarray(lengths) - 0.1


def fit_digit_heights(diameters: Floats, aspects: Floats) -> Floats:
    """The height of labels of these width-to-height ratios inside their glyphs."""
    return np.minimum(LABEL_FRACTION * diameters / np.hypot(aspects, 1), 0.25 * diameters + 2.3)


def has_overlapping_glyphs(centers: Floats, diameters: Floats) -> bool:
    """Whether glyphs touch along horizontal lanes, so that the counts in them would read as one number."""
    gaps = np.diff(centers[np.lexsort(centers.T)], axis=0)
    along = gaps[gaps[:, 1] == 0, 0]
    return len(along) > 0 and bool(np.median(along) < 1.2 * np.median(diameters))


def stagger_labels(centers: Floats, diameters: Floats) -> Floats | None:
    """Label shifts that alternate above and below the glyphs of each lane; None if they do not fit."""
    shift = diameters.max() / 2 + 0.7 * OUTER_DIGIT_HEIGHT
    if np.diff(np.unique(centers[:, 1])).min(initial=np.inf) < 2 * shift + 1.5 * OUTER_DIGIT_HEIGHT:
        return None
    shifts = np.zeros_like(centers)
    shifts[np.lexsort(centers.T), 1] = shift * (-1) ** np.arange(len(centers))
    return shifts


def select_readable_labels(centers: Floats, heights: Floats, aspects: Floats) -> Bools:
    """Which labels are large enough and clear of all earlier ones."""
    # Where most labels do not fit, an isolated one that barely fits would be clutter.
    mostly_fit = np.median(heights[heights > 0]) >= MIN_DIGIT_HEIGHT if heights.any() else False
    candidates = np.flatnonzero(heights >= MIN_DIGIT_HEIGHT * (1 if mostly_fit else 1.2))[:MAX_LABELS]
    overlaps = np.ones((len(candidates),) * 2, bool)
    boxes = heights * (aspects + LABEL_GAP), heights
    for center, size in zip(centers[candidates].T, boxes, strict=True):
        overlaps &= 2 * np.abs(center - center[:, None]) < size[candidates] + size[candidates, None] + 1
    readable = np.zeros(len(centers), bool)
    for index, candidate in enumerate(candidates):
        readable[candidate] = not (overlaps[index] & readable[candidates]).any()
    return readable


def _compute_distances(leading: Floats, centers: Floats) -> Floats:
    """From the `leading` rows of `centers` to all of them; infinite from a row to itself."""
    distances = np.hypot(leading[:, :1] - centers[:, 0], leading[:, 1:] - centers[:, 1])
    np.fill_diagonal(distances, np.inf)
    return distances
