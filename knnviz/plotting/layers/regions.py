"""The layers that are computed from the cells of a mesh: region fills and tie hatching."""

import re
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, NoNorm, same_color
from matplotlib.patches import Patch
from matplotlib.path import Path

from knnviz._typing import Array, Floats
from knnviz.i18n import translate
from knnviz.mesh.grid import Mesh
from knnviz.plotting.colors import mix_colors
from knnviz.plotting.layers.geometry import convert_runs_to_quads, find_runs
from knnviz.plotting.layers.outline_artists import OutlinePatch, RegionMesh, RegionStyle
from knnviz.plotting.layers.outlines import Outlines
from knnviz.plotting.legend import LegendEntry, create_gray_style
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.theme import Theme
from knnviz.plotting.viewport import get_viewport

if TYPE_CHECKING:
    from knnviz.plotting.renderers.base import SceneRenderer
    from knnviz.plotting.renderers.classification import ClassificationRenderer

# From back to front. The spines are at 2.5.
CELLS_ZORDER, TIES_ZORDER, BOUNDARY_ZORDER, POINTS_ZORDER, MARKS_ZORDER = 0.6, 0.8, 1.8, 2.2, 2.4
MAX_VECTOR_POINTS = 5_000
"""More points than this overlap in dense clusters, and are rasterized in a PDF or SVG."""
SHADE_LEVELS = 48
MIN_SHADE_STRENGTH = 0.2
"""The tint strength of an evenly split vote: above 0, so that the winner's hue stays visible."""
MAX_SHADE_STRENGTH = 1.7
"""The tint strength of a unanimous vote."""
NO_LEGEND = "_nolegend_"
"""The label that also excludes an artist from ``ax.legend(labels)``."""
TIE_HATCH = "/////"
CLASS_HATCHES = (
    *("\\\\\\", "---", "|||", "..", "xx", "++", "oo", "**", "OO"),
    # Sparser overlays, enough for `limits.FIGURE_CLASSES`. None resembles `TIE_HATCH`.
    *(
        "".join(parts)
        for count in (2, 3, 4)
        for parts in combinations(("\\\\", "--", "||", ".", "o", "*", "O"), count)
        if parts != ("--", "||")  # Equal to "++".
    ),
)


def draw_cells(ax: Axes, cells: Array, mesh: Mesh, cmap: Colormap) -> RegionMesh:
    """Fill the cells of `mesh`. `cells`, shape (ny, nx), holds integer indices into `cmap`."""
    x, y, values = convert_runs_to_quads(find_runs(cells, mesh))
    # Antialiasing would show seams between the quads, as would a PDF or SVG viewer if they were vectors.
    seamless: dict[str, Any] = {"antialiased": False, "snap": True, "linewidth": 0, "rasterized": True}
    # Not `pcolormesh`, which would extend the axis limits that the cells are computed from.
    quads = RegionMesh(
        np.dstack([x, y]), array=values, cmap=cmap, norm=NoNorm(), edgecolors="none", **seamless
    )
    quads.set(zorder=CELLS_ZORDER, in_layout=False, gid="regions", label=NO_LEGEND)
    ax.add_collection(quads, autolim=False)
    return quads


def draw_regions(renderer: ClassificationRenderer) -> Artist:
    """Fill each cell with the color or pattern of its class. `shade` tints it by the winner's fraction."""
    regions, style, fill = renderer.visible_scene.regions, renderer.style, renderer.plot_style.fill
    cells, colors = regions.codes, style.get_tints(0) if fill == "hatch" else style.fills
    if renderer.has_layer("shade"):
        strengths = _compute_shade_strengths(np.linspace(0, 1, SHADE_LEVELS + 1), len(style))
        colors = style.get_tints(strengths[:, None, None]).reshape(-1, 3)
        cells = np.rint(regions.confidence * SHADE_LEVELS).astype(np.int16) * len(style) + regions.codes
    quads = draw_cells(renderer.ax, cells, regions.mesh, ListedColormap(colors))
    quads.set(rasterized=renderer.has_layer("shade"), visible=bool(fill))
    quads.outlines = create_outlines(renderer, regions.codes)
    quads.has_underlay = not renderer.has_layer("boundary") or bool(renderer.plot_style.boundary_kws)
    quads.region_styles = [
        RegionStyle(
            f"region-{code}-{re.sub(r'[^A-Za-z0-9]+', '_', name)}",
            get_hatch_style(code, style, renderer.theme) if fill == "hatch" else None,
        )
        for code, name in enumerate(style.names)
    ]
    return stretch_if_1d(renderer, quads)


def create_outlines(renderer: SceneRenderer, cells: Array) -> Outlines:
    """Return the lazy vector geometry of `cells`, which have the shape of the visible mesh."""
    mesh = renderer.visible_scene.regions.mesh
    is_linear = all(scale.is_linear for scale in get_viewport(renderer.ax).scales)
    return Outlines(cells, mesh, is_uniform=is_linear or not mesh.has_fixed_step)


def get_hatch_style(code: int, style: ClassStyle, theme: Theme) -> dict[str, Any]:
    """Return the `Patch` keywords of the class `code` for ``fill="hatch"``, in a map or a legend."""
    # By position in the figure, like the marker, so that a class has one pattern in all panels.
    index = list(style.assignments).index(style.keys[code]) if style.assignments and style.keys else code
    # Toward the foreground, so that a light class color stays visible in gray print.
    color = mix_colors(style.colors[code], theme.foreground, 0.2)
    return {
        "hatch": CLASS_HATCHES[index % len(CLASS_HATCHES)],
        "hatchcolor": tuple(mix_colors(theme.background, color, 0.7)),
        "hatch_linewidth": 0.5 * theme.line_width,
        "facecolor": theme.background,
        "lw": 0,
    }


def create_shade_entries(
    renderer: ClassificationRenderer, levels: dict[float, str] | None = None
) -> list[LegendEntry]:
    """Return a swatch for each confidence in `levels`, with its label. By default, those of `renderer`."""
    levels = levels or renderer.shade_levels
    strengths = _compute_shade_strengths(np.array([*levels]), len(renderer.style))
    fills = create_gray_style(renderer.theme).get_tints(strengths[:, None])
    return [
        LegendEntry(Patch(facecolor=tuple(fill), linewidth=0), label)
        for label, fill in zip(levels.values(), fills, strict=True)
    ]


def draw_ties(renderer: SceneRenderer) -> list[Artist]:
    """Hatch the cells whose vote is tied."""
    regions = renderer.visible_scene.regions
    runs = find_runs(regions.tied, regions.mesh)
    left, right, bottom, top = (side[runs.value] for side in runs[:4])
    rectangles = np.array([[left, right, right, left], [bottom, bottom, top, top]]).T
    path = Path.make_compound_path_from_polys(rectangles)
    patch = OutlinePatch(path, zorder=TIES_ZORDER, snap=False, **_get_tie_style(renderer.theme))
    patch.outlines = create_outlines(renderer, regions.tied)
    patch.set(in_layout=False, gid="ties", label=NO_LEGEND)
    renderer.ax.add_artist(patch)
    return [stretch_if_1d(renderer, patch)]


def create_tie_entries(renderer: SceneRenderer) -> list[LegendEntry]:
    patch_style = _get_tie_style(renderer.theme)
    # Only where needed: poppler draws the pattern of a filled patch much paler.
    if renderer.plot_style.legend_kws or not same_color(
        renderer.theme.background, renderer.ax.figure.get_facecolor()
    ):
        patch_style.update(fill=True, facecolor=renderer.theme.background)
    return [LegendEntry(Patch(**patch_style), translate("tied vote"))]


def _get_tie_style(theme: Theme) -> dict[str, Any]:
    return {
        "hatch": TIE_HATCH,
        "hatchcolor": theme.get_gray(0.6),
        "hatch_linewidth": theme.line_width / 2,
        "fill": False,
        "lw": 0,
    }


def _compute_shade_strengths(vote_fractions: Floats, class_count: int) -> Floats:
    return np.interp(vote_fractions, [1 / max(class_count, 2), 1], [MIN_SHADE_STRENGTH, MAX_SHADE_STRENGTH])


def stretch_if_1d(renderer: SceneRenderer, artist: Artist) -> Artist:
    """For one feature, make `artist` span the height of the axes, regardless of the y limits."""
    if renderer.scene.projection.is_1d:
        artist.set_transform(renderer.ax.get_xaxis_transform())
    return artist
