"""The limits, ticks, axis labels, title and caption of a plot."""

from weakref import WeakKeyDictionary

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.text import Text

from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.category_axis import set_category_ticks
from knnviz.plotting.layout.attachments import Caption
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import estimate_character_count, get_source_string, set_literal_text
from knnviz.plotting.theme import get_font_size
from knnviz.plotting.viewport import Viewport, apply_limits, is_scaled_on_feature_axes

_generated_texts: WeakKeyDictionary[Text, str | None] = WeakKeyDictionary()
"""The default titles and axis labels written so far, which a later plot in the same axes may replace."""


def resolve_aspect(scene: Scene, plot_style: PlotStyle) -> str | float:
    """Return the `aspect` option or, if it is None, the default aspect for the scene's mesh."""
    if plot_style.aspect is not None:
        return plot_style.aspect
    mesh = scene.mesh
    if scene.projection.is_1d or scene.projection.band_counts or is_scaled_on_feature_axes(scene):
        return "auto"
    return Viewport(mesh.xlim, mesh.ylim, mesh.scales).default_aspect


def configure_axes(ax: Axes, scene: Scene, *, autoscale: bool) -> None:
    """Set the limits, scales and ticks of a plot. Without `autoscale`, the limits are exactly the mesh's."""
    mesh, is_1d = scene.mesh, scene.projection.is_1d
    is_curve = is_1d and scene.classes is None  # Its y limits are set by the regression renderer.
    for index, limits in enumerate([mesh.xlim] if is_curve else [mesh.xlim, mesh.ylim]):
        apply_limits(ax, index, limits, mesh.scales[index], mesh.margins[index] if autoscale else None)
    for index in scene.projection.band_counts:
        set_category_ticks((ax.xaxis, ax.yaxis)[index], scene.projection.axis_categories[index])
    if is_1d and scene.classes is not None:
        ax.set_yticks([])
    elif scene.projection.is_embedding:  # The coordinates of an embedding have no unit.
        ax.set(xticks=[], yticks=[])


def label_axes(ax: Axes, scene: Scene) -> None:
    """Write the axis labels of a plot, except those that the user has set."""
    names = scene.projection.axis_names
    if scene.projection.is_1d and scene.classes is None:  # The y axis shows the target.
        names = names[0], scene.data.target_name or translate("target")
    ax.apply_aspect()
    for axis, name, length in zip((ax.xaxis, ax.yaxis), names, ax.bbox.size, strict=False):
        set_default_text(axis.label, name, width=estimate_character_count(axis.label, length))


def set_default_text(text: Text, content: str, *, width: int | None = None, lines: int = 3) -> Text:
    """Write `content` into a title or label, unless it holds text set by the user."""
    if not _is_user_text(text):
        _generated_texts[text] = get_source_string(set_literal_text(text, content, width=width, lines=lines))
    return text


def draw_title(ax: Axes, content: str | None, default: str = "") -> Text:
    """Set the title to `content`; if that is None, to `default`, unless the user has set a title."""
    titles = [text for text in ax.get_children() if isinstance(text, Text) and text not in ax.texts]
    if content is None and (user_titles := [title for title in titles if _is_user_text(title)]):
        return user_titles[0]
    # A fixed `y` avoids measuring the axes at each draw.
    title = ax.set_title("", y=None if mpl.rcParams["xtick.labeltop"] else mpl.rcParams["axes.titley"] or 1)
    width = estimate_character_count(title, _get_max_text_width(ax))
    return set_default_text(title, default if content is None else content, width=width, lines=5)


def _is_user_text(text: Text) -> bool:
    return bool(text.get_text()) and get_source_string(text) != _generated_texts.get(text, "")


def draw_caption(ax: Axes, content: str) -> Text:
    """Draw `content` in a small font below the x axis label."""
    size = 0.85 * get_font_size()
    anchor = ("axes fraction", ax.xaxis.label)
    caption = Caption("", (0, 0), (0, -0.6 * size), anchor, "offset points", size=size, va="top")
    ax.add_artist(caption).set_clip_on(False)
    width = estimate_character_count(caption, _get_max_text_width(ax))
    return set_literal_text(caption, content, width=width, lines=12)


def _get_max_text_width(ax: Axes) -> float:
    """Return the maximum width of a title or caption, in pixels."""
    return (ax.bbox.width + ax.get_position(original=True).width * ax.figure.bbox.width) / 2
