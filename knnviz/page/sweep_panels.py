"""The map and the error curve of a sweep's page, drawn by the renderers of the still figures."""

import math
import zlib
from dataclasses import replace
from itertools import groupby

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from knnviz.animation.k_sweep_frames import SweepFrames
from knnviz.mesh.grid import Mesh
from knnviz.mesh.scene import Scene
from knnviz.page import svg
from knnviz.page.content import ColorScale, Layer, LegendItem, Panel, PanelAxis, Tick
from knnviz.plotting.alt_text import describe_curve, describe_map
from knnviz.plotting.decorations import resolve_aspect
from knnviz.plotting.error_curve import CurveRenderer
from knnviz.plotting.layers.regions import create_tie_entries
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.renderers.artists import ArtistMapping
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer, ValueStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import get_source_string
from knnviz.plotting.theme import get_rc_overrides
from knnviz.progress import track_progress

MAP_SIDE = 350
"""The side in points of a square with the map's area. It sets the relative size of markers and lines."""
CURVE_SIZE = (300, 140)
DEFAULT_RATIO, LINE_RATIO = 4 / 3, 2.2
"""The ratio of width to height of a map with a free aspect, and of one feature's regions."""
MIN_RATIO, MAX_RATIO = 1.15, 1.45
"""Automatic limits are extended until a map with a fixed aspect has a ratio in this range."""
MAX_MAP_BYTES = 1_500_000
"""For the compressed predictions of all frames."""
RASTER_WIDTHS = (720, 512, 360, 256, 180, 128, 64)
"""In pixels. The first is for surfaces and shading; a frame that exceeds its size limit tries the others."""


class SweepMap:
    """Draws the frames of `sweep` into a `Panel`."""

    def __init__(self, sweep: SweepFrames) -> None:
        scene, self._has_legend = sweep.scenes[0], sweep.plot_style.legend is not False
        mesh, ratio = _fit_mesh(scene, sweep.plot_style)
        if mesh is not scene.mesh:
            scenes = [scene.with_mesh(mesh).prepare_sweep(sweep.ks) for scene in sweep.scenes]
            sweep = replace(sweep, scenes=scenes)
        self.sweep, self.has_ties = sweep, False
        self._size = (MAP_SIDE * math.sqrt(ratio), MAP_SIDE / math.sqrt(ratio))
        self._static_layers: dict[tuple[Artist, ...], Layer] = {}
        plot_style = replace(sweep.map_style, title="", legend=False, legend_kws=None, aspect="auto")
        # An embedding has no tiling, so its ties would take one more search of all cells for each k.
        offers_ties = plot_style.hatch_ties or not (scene.classes is None or scene.projection.is_embedding)
        plot_style = replace(plot_style, context=None, figsize=None, hatch_ties=offers_ties)
        renderer_class = RegressionRenderer if scene.classes is None else ClassificationRenderer
        with lock_rc(get_rc_overrides(plot_style)):
            self.renderer: ClassificationRenderer | RegressionRenderer = renderer_class(
                svg.create_plot_area(self._size), sweep.get_scene(0), plot_style, autoscale=False
            )
        self.renderer.ax.set_position((0, 0, 1, 1))  # The renderer reserves space for a caption.

    def create_panel(self) -> Panel:
        renderer, frame_count, remaining_bytes = self.renderer, len(self.sweep.frames), MAX_MAP_BYTES
        with renderer.theme.apply_rc():
            panel = Panel(
                size=self._size, axes=[svg.read_axis(renderer.ax.xaxis), svg.read_axis(renderer.ax.yaxis)]
            )
        for frame_index in track_progress(range(frame_count), frame_count, "Drawing frames"):
            with renderer.theme.apply_rc():
                if frame_index:
                    renderer.set_scene(self.sweep.get_scene(frame_index))
                # Up to twice an equal share, since the first values of k have the longest boundaries.
                layers = self._render_frame(2 * remaining_bytes / (frame_count - frame_index + 1))
            remaining_bytes -= _measure_predictions(layers)
            panel.frames.append(layers)
            panel.descriptions.append(describe_map(renderer.scene))
            if renderer.caption:
                panel.captions.append(get_source_string(renderer.caption) or "")
            self.has_ties |= renderer.has_layer("hatch_ties") and bool(
                renderer.visible_scene.regions.tied.any()
            )
        if self._has_legend:
            with renderer.theme.apply_rc():
                panel.legend, panel.color_scale = self._create_legend(), self._create_color_scale()
        return panel

    def _render_frame(self, max_bytes: float) -> list[Layer]:
        """Return vector layers or, if their predictions exceed `max_bytes`, the finest images that do not."""
        layers = self._render_layers(RASTER_WIDTHS[0])
        for raster_width in RASTER_WIDTHS:
            if _measure_predictions(layers) <= max_bytes:
                break
            for artist in (*self.renderer.region_artists, *self.renderer.mark_artists):
                artist.set_rasterized(True)
            layers = self._render_layers(raster_width)
        return layers

    def _render_layers(self, raster_width: int) -> list[Layer]:
        renderer, ax = self.renderer, self.renderer.ax
        roles = dict.fromkeys(renderer.animated_artists, "prediction")
        roles[ArtistMapping(renderer).get("hatch_ties")] = "ties"  # type: ignore[index]
        artists = [artist for artist in svg.list_data_artists(ax) if artist is not renderer.caption]
        layers = []
        for role, group in groupby(artists, roles.get):
            members = tuple(group)
            if role:
                layers.append(Layer(svg.render_artists(ax, members, raster_width, decimals=1), role))  # type: ignore[arg-type]
                continue
            if members not in self._static_layers:
                self._static_layers[members] = Layer(svg.render_artists(ax, members))
            layers.append(self._static_layers[members])
        return layers

    def _create_legend(self) -> list[LegendItem]:
        tie_label = create_tie_entries(self.renderer)[0].label
        items = []
        for entry in self.renderer.get_legend_entries():
            swatch, is_tie_entry = svg.render_swatch(entry), entry.label == tie_label and not entry.has_swatch
            items.append(LegendItem(entry.label, swatch._replace(role="ties") if is_tie_entry else swatch))
        return items

    def _create_color_scale(self) -> ColorScale | None:
        if not isinstance(style := self.renderer.style, ValueStyle):
            return None
        values = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(style.norm.vmin, style.norm.vmax))  # type: ignore[arg-type]
        ticks = map(Tick, style.norm(values).tolist(), svg.format_tick_values(values), strict=True)
        axis = PanelAxis(
            self.renderer.scene.data.target_name or "", [tick for tick in ticks if 0 <= tick.fraction <= 1]
        )
        return ColorScale([to_hex(color) for color in style.fills], axis)


def create_curve_panel(sweep: SweepFrames) -> Panel:
    """Return the error curve of each model, with a common y range and a cursor at each frame's k."""
    plot_style = PlotStyle(dark=sweep.plot_style.dark, legend=False, title="")
    with lock_rc(get_rc_overrides(plot_style)):
        curves = [
            CurveRenderer(svg.create_plot_area(CURVE_SIZE), scores, plot_style, bayes_error=sweep.bayes_error)
            for scores in sweep.scores
        ]
        first_ax, y_max = curves[0].ax, max(curve.ax.get_ylim()[1] for curve in curves)
        legend, frames = [], []
        for model_index, curve in enumerate(curves):
            ax = curve.ax
            ax.set_ylim(top=y_max)
            lines = Layer(svg.render_artists(ax, svg.list_data_artists(ax)))
            for k in sweep.ks:
                curve.mark_k(k)
                frames.append([lines, Layer(svg.render_artists(ax, curve.animated_artists))])
            references = [LegendEntry(line, str(line.get_label())) for line in curve.lines.references]
            entries = curve.lines.create_entries() + references
            legend += [LegendItem(entry.label, svg.render_swatch(entry), model_index) for entry in entries]
        return Panel(
            size=CURVE_SIZE,
            frames=frames,
            descriptions=[describe_curve(sweep.scores[model_index], k) for model_index, k in sweep.frames],
            title=sweep.scores[0].splits.description,
            axes=[svg.read_axis(first_ax.xaxis), svg.read_axis(first_ax.yaxis)],
            legend=legend,
            slider_fractions=svg.to_fractions(first_ax.xaxis, sweep.ks).tolist(),
        )


def _fit_mesh(scene: Scene, plot_style: PlotStyle) -> tuple[Mesh, float]:
    """Return the mesh of the map, and the ratio of its displayed width to its height."""
    mesh, aspect = scene.mesh, resolve_aspect(scene, plot_style)
    if aspect == "auto":
        return mesh, LINE_RATIO if scene.projection.is_1d and scene.classes is not None else DEFAULT_RATIO
    limits = [mesh.xlim, mesh.ylim]
    width, height = (
        np.ptp(scale.to_scaled(interval)) for scale, interval in zip(mesh.scales, limits, strict=True)
    )
    ratio = float(width / height) / (1 if aspect == "equal" else float(aspect))
    new_ratio, axis_index = min(max(ratio, MIN_RATIO), MAX_RATIO), int(ratio > MAX_RATIO)
    if new_ratio == ratio or not mesh.margins[axis_index] or scene.data.feature_categories:
        return mesh, ratio
    margin = (max(ratio / new_ratio, new_ratio / ratio) - 1) / 2
    limits[axis_index] = mesh.scales[axis_index].add_margin(*limits[axis_index], margin)
    return mesh.fit_to_view(limits[0], limits[1], mesh.scales), new_ratio


def _measure_predictions(layers: list[Layer]) -> int:
    """Return the compressed size in bytes of the layers that belong to one frame only."""
    return len(zlib.compress("".join(layer.markup for layer in layers if layer.role != "base").encode()))
