"""Builds the figures and animations of an explanation from its options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from knnviz._typing import Floats
from knnviz.animation.base import Animation
from knnviz.animation.frame_sequence import FrameSequence, check_durations, get_frame_duration
from knnviz.data.image_shape import infer_image_shape
from knnviz.explanation.figure import ExplanationFigure, ExplanationPlot, QueryPanel
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.query_path import interpolate_queries
from knnviz.explanation.query_renderer import QueryRenderer
from knnviz.explanation.sentences import ExplanationText
from knnviz.explanation.style import ExplanationStyle
from knnviz.explanation.table_content import TableContent
from knnviz.explanation.thumbnails import DistanceChart, ThumbnailGrid
from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.figure import prepare_axes, use_agg_canvas
from knnviz.plotting.layout import get_engine
from knnviz.plotting.style import PlotStyle
from knnviz.validation import check_choice, check_integer

DEFAULT_STEP_SECONDS = 2.5
DEFAULT_PATH_FPS = 12
DEFAULT_PATH_FRAMES = 60
MAX_LAYOUT_SAMPLES = 60
"""The maximum number of evenly spaced frames of a path that are evaluated to compute its layout."""
MAX_LAYOUT_ROWS = 2_000_000
"""The limit on those frames times the training rows, which reduces the sample for large data."""
MAX_TABLE_FEATURES = 4


@dataclass(frozen=True, eq=False)
class ExplanationFigureBuilder:
    """Selects the query panel (a map, thumbnails or a distance chart) and creates figures around it."""

    query_result: QueryResult
    get_scene: Callable[[], Scene]
    plot_style: PlotStyle
    style: ExplanationStyle
    path_queries: Floats | None = None
    """The query of each frame along a path, shape (n_frames, n_features)."""
    query_positions: Mapping[bytes, Floats] | None = None
    """None unless there is a path. For one in map coordinates, the positions by ``query.tobytes()``."""

    def create_plot(self, ax: Axes | None, step_number: int | None) -> ExplanationPlot:
        """Draw the step with a 1-based `step_number` or, if that is None, the complete explanation."""
        query_result, step = self.query_result, None
        if step_number is not None:
            step = ExplanationStep(check_integer("step", step_number, 1, len(ExplanationStep)) - 1)
        if ax is None and self.style.table:
            figure = self._create_figure([query_result], has_steps=step is not None)
            figure.set_query(query_result, step)
            return ExplanationPlot(figure.query_panel)

        step = ExplanationStep.VOTE if step is None else step
        plot_style = self.plot_style
        if plot_style.title is None:
            plot_style = replace(plot_style, title=query_result.model.params.description)
        with prepare_axes(self.plot_style, ax) as axes:
            panel = self._create_panel(axes, plot_style, [query_result])
            columns = TableContent().format_columns(query_result, step)
            panel.set_query(query_result, columns[0].indices, step)
            if (
                isinstance(panel, ThumbnailGrid)
                and plot_style.figsize
                and (engine := get_engine(axes.figure))
            ):

                def redraw_grid() -> None:  # Its columns and captions depend on the final size of the axes.
                    panel.theme.rc.update(engine.get_font_rc())
                    panel.set_query(query_result, columns[0].indices, step)

                engine.callbacks.append(redraw_grid)
        return ExplanationPlot(panel)

    def animate_steps(self, fps: float | None, loop: bool) -> Animation:
        """Create an animation with one frame per step. The last frame lasts twice as long."""
        duration = DEFAULT_STEP_SECONDS if fps is None else get_frame_duration(fps)
        return self._create_animation([duration] * (len(ExplanationStep) - 1) + [2 * duration], loop)

    def animate_path(self, path: Any, frames: int | None, fps: float | None, loop: bool) -> Animation:
        """Create an animation of a query that moves through the waypoints of `path`."""
        frame_count = DEFAULT_PATH_FRAMES if frames is None else check_integer("frames", frames, 2)
        queries, positions = interpolate_queries(path, self._scene, frame_count)
        duration = get_frame_duration(DEFAULT_PATH_FPS if fps is None else fps)
        builder = replace(self, path_queries=queries, query_positions=positions)
        return builder._create_animation([duration] * len(queries), loop)

    @cached_property
    def _scene(self) -> Scene:
        return self.get_scene()

    def _create_animation(self, durations: list[float], loop: bool) -> Animation:
        check_durations(durations)
        check_choice("loop", loop, (True, False))
        return Animation(
            partial(self._create_frame_sequence, durations, loop),  # Unlike a closure, it can be pickled.
            page_source=self if self.path_queries is None else None,
            title=self.plot_style.title or translate("How k-nearest neighbours decides"),
            language=self.plot_style.language,
        )

    def _create_frame_sequence(self, durations: list[float], loop: bool) -> FrameSequence:
        queries = self.path_queries
        layout_frames = [0] if queries is None else self._select_layout_frames(queries)

        def get_result(frame: int) -> QueryResult:
            model = self.query_result.model
            return self.query_result if queries is None else QueryResult.from_query(model, queries[[frame]])

        def set_frame(frame: int) -> None:
            figure.set_query(get_result(frame), ExplanationStep(frame) if queries is None else None)

        def describe_frame(frame: int) -> str:
            text = ExplanationText(get_result(frame))
            return ". ".join(text.steps[frame]) if queries is None else text.summary

        with use_agg_canvas():
            figure = self._create_figure(list(map(get_result, layout_frames)), has_steps=queries is None)
        style = figure.query_panel.style
        colors = [] if style is None else [tuple(color) for color in (*style.colors, *style.fills)]
        return FrameSequence(
            figure.figure, durations, set_frame, lambda: figure.animated_artists, describe_frame, colors, loop
        )

    def _select_layout_frames(self, queries: Floats) -> list[int]:
        """Return evenly spaced frame indices, and those at which the first two features are extreme."""
        sample_count = int(np.clip(MAX_LAYOUT_ROWS // len(self.query_result.rows), 2, MAX_LAYOUT_SAMPLES))
        sampled_frames = np.linspace(0, len(queries) - 1, sample_count).astype(int)
        extreme_frames = np.r_[queries.argmin(axis=0)[:2], queries.argmax(axis=0)[:2]]
        return np.union1d(sampled_frames, extreme_frames).tolist()

    def _create_figure(self, query_results: Sequence[QueryResult], *, has_steps: bool) -> ExplanationFigure:
        uses_thumbnails = not self._uses_map and self._image_shape is not None
        return ExplanationFigure(
            partial(self._create_panel, query_results=query_results, has_tally=not has_steps),
            query_results,
            self.plot_style,
            max_features=0 if uses_thumbnails else MAX_TABLE_FEATURES,
            has_caption=self.style.caption,
            has_steps=has_steps,
        )

    def _create_panel(
        self,
        ax: Axes,
        plot_style: PlotStyle,
        query_results: Sequence[QueryResult],
        *,
        has_tally: bool = False,
    ) -> QueryPanel:
        if self._uses_map:
            positions = self.query_positions or {}
            return QueryRenderer(
                ax, self._scene, plot_style, query_results, self.style, positions, has_tally=has_tally
            )
        if self._image_shape:
            return ThumbnailGrid(ax, query_results[0], plot_style, self._image_shape)
        return DistanceChart(ax, query_results[0], plot_style)

    @cached_property
    def _image_shape(self) -> tuple[int, ...] | None:
        return infer_image_shape(self.query_result.model.data, self.style.image_shape)

    @property
    def _uses_map(self) -> bool:
        """Whether the panel is a map. Images and wide sparse data get one only for a view or a path."""
        if self.style.has_explicit_view or self.query_positions is not None:
            return True
        data = self.query_result.model.data
        return not self._image_shape and (isinstance(data.points, np.ndarray) or data.n_features <= 2)
