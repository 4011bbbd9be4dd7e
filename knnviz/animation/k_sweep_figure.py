"""The figure of a k sweep: the map and, optionally, the error curve."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec, SubplotSpec

from knnviz.animation.frame_figure import create_frame_figure, get_palette_colors
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.k_sweep_frames import SweepFrames
from knnviz.mesh.scene import Scene
from knnviz.plotting.alt_text import describe_curve, describe_map
from knnviz.plotting.error_curve import CurveRenderer
from knnviz.plotting.figure import finish_layout
from knnviz.plotting.regions import LINE_FIGURE_SIZE
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer
from knnviz.plotting.style import PlotStyle


class MapPanel:
    """The decision regions or regression surface of the current frame."""

    def __init__(self, ax: Axes, sweep: SweepFrames) -> None:
        self.sweep = sweep
        self._frame_index = 0
        scene, plot_style = sweep.get_scene(0), sweep.map_style
        if _is_1d_classification(scene):
            ax.set_box_aspect(LINE_FIGURE_SIZE[1] / LINE_FIGURE_SIZE[0])
        renderer_class = RegressionRenderer if scene.classes is None else ClassificationRenderer
        self.renderer: ClassificationRenderer | RegressionRenderer = renderer_class(
            ax, scene, replace(plot_style, title=sweep.get_title(scene))
        )

    def set_frame(self, frame_index: int) -> None:
        if frame_index != self._frame_index:
            scene = self.sweep.get_scene(frame_index)
            self.renderer.plot_style = replace(self.renderer.plot_style, title=self.sweep.get_title(scene))
            self.renderer.set_scene(scene)
            self._frame_index = frame_index

    def describe_frame(self, frame_index: int) -> str:
        return describe_map(self.renderer.scene)

    @property
    def animated_artists(self) -> list[Artist]:
        return self.renderer.animated_artists

    @property
    def colors(self) -> list[Any]:
        """The class and legend colors, which a GIF palette must contain exactly."""
        return get_palette_colors(self.renderer)


class CurvePanel:
    """One error curve per model. They share a position and a y range, and one is visible at a time."""

    colors = ()

    def __init__(self, figure: Figure, subplot_spec: SubplotSpec, sweep: SweepFrames) -> None:
        self.sweep = sweep
        # A curve fits its legend to its axes, so run the layout first, with placeholder labels.
        axes = [figure.add_subplot(subplot_spec, title="k", xlabel="k", ylabel="k") for _ in sweep.scores]
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        for ax in axes:
            ax.set(xlabel="", ylabel="")
        plot_style = PlotStyle(
            context=sweep.plot_style.context,
            dark=sweep.plot_style.dark,
            title=sweep.scores[0].splits.description,
        )
        self.curves = [
            CurveRenderer(ax, scores, plot_style, bayes_error=sweep.bayes_error)
            for ax, scores in zip(axes, sweep.scores, strict=True)
        ]
        y_max = max(curve.ax.get_ylim()[1] for curve in self.curves)
        for curve in self.curves:
            curve.ax.set_ylim(top=y_max)
        self.animated_artists = [artist for curve in self.curves for artist in curve.animated_artists]

    def set_frame(self, frame_index: int) -> None:
        model_index, k = self.sweep.frames[frame_index]
        for curve in self.curves:
            curve.ax.set_visible(curve is self.curves[model_index])
        self.curves[model_index].mark_k(k)

    def describe_frame(self, frame_index: int) -> str:
        model_index, k = self.sweep.frames[frame_index]
        return describe_curve(self.sweep.scores[model_index], k)


def create_sweep_sequence(sweep: SweepFrames, size: tuple[int, int] | None, curve: bool) -> FrameSequence:
    """Return the frames of a video of `size` pixels: the map and, if `curve`, the error curve."""
    has_curve = curve and bool(sweep.scores)
    with create_frame_figure(sweep.plot_style, size, has_curve=has_curve) as figure:
        if not has_curve:
            return _create_sequence(figure, [MapPanel(figure.add_subplot(), sweep)], sweep, has_curve=False)
        grid = _create_panel_grid(figure, sweep.scenes[0])
        map_panel = MapPanel(figure.add_subplot(grid[0]), sweep)
        curve_panel = CurvePanel(figure, grid[1], sweep)
        return _create_sequence(figure, [map_panel, curve_panel], sweep, has_curve=True)


def _create_panel_grid(figure: Figure, scene: Scene) -> GridSpec:
    """Return a grid for the map and the curve: two rows for a 1-D map or a tall frame, else two columns."""
    if _is_1d_classification(scene):
        return figure.add_gridspec(2, 1, height_ratios=(2, 3))
    if figure.get_figwidth() < 1.2 * figure.get_figheight():
        return figure.add_gridspec(2, 1, height_ratios=(3, 2))
    return figure.add_gridspec(1, 2, width_ratios=(3, 2))


def _is_1d_classification(scene: Scene) -> bool:
    return scene.projection.is_1d and scene.classes is not None


def _create_sequence(
    figure: Figure, panels: Sequence[MapPanel | CurvePanel], sweep: SweepFrames, *, has_curve: bool
) -> FrameSequence:
    def set_frame(frame_index: int) -> None:
        for panel in panels:
            panel.set_frame(frame_index)

    set_frame(0)
    figure.get_layout_engine().invalidate_fit()  # type: ignore[union-attr]
    finish_layout(figure)
    return FrameSequence(
        figure,
        sweep.get_durations(has_curve),
        set_frame,
        get_animated_artists=lambda: [artist for panel in panels for artist in panel.animated_artists],
        describe_frame=lambda frame_index: " ".join(panel.describe_frame(frame_index) for panel in panels),
        colors=[color for panel in panels for color in panel.colors],
        loop=sweep.timing.loop,
    )
