"""The line styles that distinguish the boundaries of several models in one Axes."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.colors import to_rgb

from knnviz.plotting.colors import compute_color_distances, is_dark
from knnviz.plotting.theme import Theme

# These follow the foreground color. Consecutive ones differ in lightness, and all differ from the first
# class colors. The counts of colors and dash patterns are coprime, so that pairs repeat rarely.
LIGHT_THEME_COLORS = ("#e0301e", "#00adc2", "#5e2ca5", "#8c510a", "#8a8a8a")
DARK_THEME_COLORS = ("#ff4d3a", "#00bcd4", "#cdb0ff", "#d9a35b", "#8a8a8a")
LINESTYLES = ("-", (0, (4.5, 1.3)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1)), (0, (4, 1, 1, 1, 1, 1)))
LINESTYLE_ALIASES = {"solid": 0, "--": 1, "dashed": 1, "-.": 2, "dashdot": 2, ":": 3, "dotted": 3}
"""For matplotlib's named patterns, the index of the similar one in `LINESTYLES`."""
MIN_LINE_COLOR_DISTANCE = 0.3


def choose_line_style(earlier_styles: Sequence[Mapping[str, Any]], theme: Theme) -> dict[str, Any]:
    """Return `Line2D` keywords with the first color and dash pattern that `earlier_styles` use least."""
    other_colors = DARK_THEME_COLORS if is_dark(theme.background) else LIGHT_THEME_COLORS
    colors = [theme.foreground, *map(to_rgb, other_colors)]
    color_counts, linestyle_counts = [0] * len(colors), [0] * len(LINESTYLES)
    for style in earlier_styles:
        distances = compute_color_distances(colors, [to_rgb(style["color"])])
        color_counts[int(distances.argmin())] += bool(distances.min() < MIN_LINE_COLOR_DISTANCE)
        linestyle = style["linestyle"]
        if isinstance(linestyle, str) and linestyle in LINESTYLE_ALIASES:
            linestyle_counts[LINESTYLE_ALIASES[linestyle]] += 1
        elif repr(linestyle) in (names := list(map(repr, LINESTYLES))):  # A pattern may hold an array.
            linestyle_counts[names.index(repr(linestyle))] += 1
    return {
        "color": colors[color_counts.index(min(color_counts))],
        "linestyle": LINESTYLES[linestyle_counts.index(min(linestyle_counts))],
        "linewidth": 1.4 * theme.line_width,
    }
