"""A small data set, and functions that inspect a drawn figure."""

from io import BytesIO
from itertools import combinations, product

import numpy as np
from PIL import Image

from knnviz.plotting.layout.attachments import Caption
from knnviz.plotting.matplotlib_adapter import get_drawn_ticks, get_renderer

FOUR_POINTS = np.array([[0, 0], [0, 1], [3, 0], [3, 1]])
FOUR_LABELS = ["cat", "cat", "dog", "dog"]


def render_pixels(plot):
    """Return the RGB pixels of the saved PNG at the figure's dpi, shape (height, width, 3)."""
    return np.asarray(Image.open(BytesIO(plot.to_bytes(dpi=plot.figure.dpi))).convert("RGB")).astype(int)


def get_colors_at(plot, points):
    """Return the RGB color of the saved PNG at each of `points`, which are in data coordinates."""
    image = render_pixels(plot)
    x, y = plot.ax.transData.transform(points).T
    return image[len(image) - 1 - y.astype(int), x.astype(int)]


def to_rgb255(colors):
    """Convert RGB or RGBA floats to RGB integers from 0 to 255."""
    return np.rint(np.asarray(colors)[..., :3] * 255).astype(int)


def get_legend_labels(plot):
    return [text.get_text() for text in plot.ax.get_legend().get_texts()]


def find_artist(plot, gid):
    """Return the only artist of the plot's axes with this `gid`."""
    (artist,) = plot.ax.findobj(lambda artist: artist.get_gid() == gid)
    return artist


def find_text_defects(figure):
    """Draw `figure`, and describe each text that is clipped, or overlaps another text or a panel."""
    figure.draw_without_rendering()
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    texts = list(figure.texts)
    panels = [ax for ax in figure.axes if ax.get_visible() and ax.axison]
    for ax in [*panels, *(child for panel in panels for child in panel.child_axes)]:
        texts += [ax.title, *(text for text in ax.texts if isinstance(text, Caption) or text.get_rotation())]
        for axis in (axis for axis in (ax.xaxis, ax.yaxis) if axis.get_visible()):
            labels = [label for tick in get_drawn_ticks(axis) for label in (tick.label1, tick.label2)]
            texts += [axis.label, axis.offsetText, *labels]
    artists = [text for text in texts if text.get_visible() and text.get_text()] + legends
    boxes = {artist: artist.get_window_extent(get_renderer(figure)).padded(-0.5) for artist in artists}
    defects = [f"{artist} is clipped" for artist, box in boxes.items() if not contains_box(figure.bbox, box)]
    for first, second in combinations(artists, 2):
        # The boxes of diagonal tick labels overlap even if their glyphs do not.
        is_diagonal = all(artist in texts and artist.get_rotation() == 45 for artist in (first, second))
        if boxes[first].overlaps(boxes[second]) and not is_diagonal:
            defects.append(f"{first} overlaps {second}")
    for artist, ax in product(artists, figure.axes):
        is_inside = artist is ax.get_legend() and contains_box(ax.bbox, boxes[artist])
        is_inside |= artist is ax.yaxis.offsetText  # Only the blank part below its baseline.
        if ax.get_visible() and boxes[artist].overlaps(ax.bbox) and not is_inside:
            defects.append(f"{artist} overlaps {ax}")
    return defects


def assert_text_fits(figure):
    assert find_text_defects(figure) == []


def contains_box(outer, inner):
    return outer.contains(*inner.p0) and outer.contains(*inner.p1)


def get_panel_area_fraction(figure):
    """Return the fraction of the figure's area that its subplots cover."""
    return sum(ax.bbox.size.prod() for ax in figure.axes if ax.get_subplotspec()) / figure.bbox.size.prod()
