"""The base class of the classification and regression renderers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from knnviz._typing import Array, Floats, Ints
from knnviz.i18n import use_language, use_stored_language
from knnviz.mesh.scene import Scene
from knnviz.plotting import layers
from knnviz.plotting.decorations import configure_axes, draw_caption, draw_title, label_axes
from knnviz.plotting.draw_hook import DrawHook, ScaleHook, find_renderers, update_artists
from knnviz.plotting.layers import Layer, RedrawTrigger
from knnviz.plotting.layers.captions import get_caption
from knnviz.plotting.layers.points import compute_marker_width
from knnviz.plotting.layers.slice_filter import SliceFilter
from knnviz.plotting.layers.stack_legend import create_stack_entries
from knnviz.plotting.layout import FittingLayoutEngine, get_engine
from knnviz.plotting.layout.cell_filler import CellFiller
from knnviz.plotting.layout.user_axes import reserve_space
from knnviz.plotting.legend import FittedLegend, LegendEntry, add_legend_proxies, add_outside_legend
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.text import replace_text
from knnviz.plotting.theme import Theme
from knnviz.plotting.tick_labels import localize_ticks
from knnviz.plotting.viewport import (
    adapt_limits_to_scales,
    fit_scene_to_viewport,
    get_viewport,
    is_scaled_on_feature_axes,
)


class ProjectedTestSet(NamedTuple):
    positions: Floats
    """Shape (n_test_rows, 2), in data coordinates."""
    target: Array
    """The class code or value of each row."""
    is_misclassified: Array


class SceneRenderer(ABC):
    """Draws the predictions of a scene and the enabled `LAYERS` in one Axes, and keeps them up to date.

    The predictions are recomputed whenever the axes are drawn with different limits or scales.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
    scene : Scene
    plot_style : PlotStyle
        For a panel of a grid, pass one with ``legend=False``.
    regions : bool
        False omits the predictions and the layers that need a model.
    caption : bool
        False omits the scene's caption, for a figure that has one caption for all its panels.
    is_static : bool
        True if `set_scene` will not be called, which allows labels on detached regions.
    autoscale : bool
        False fixes the axis limits at those of the scene's mesh. The default aspect then ignores `scale`,
        which the outline of a neighborhood shows as an ellipse.
    pinned_rows : ndarray, optional
        The indices of the training rows that `within` does not hide.

    Attributes
    ----------
    layers : list of Layer
        The enabled layers. They are selected once, so that all frames of an animation have the same.
    visible_scene : Scene
        `scene` with the mesh that was last drawn.
    point_scene : Scene
        The scene whose training points are drawn: the last argument of `redraw_points`.
    slice_filter : SliceFilter
        Selects the rows whose points and marks are drawn.
    test_set : ProjectedTestSet or None
    view_callbacks : list of callable
        Called after the limits or scales have changed.
    style : ClassStyle or ValueStyle
    theme : Theme
    marker_width : float
        In points.
    region_artists, mark_artists, point_artists : list of Artist
        The predictions with the layers redrawn on "scene_or_viewport"; those on "scene"; those on "points".
    """

    is_regression: ClassVar[bool] = False
    extra_layers: tuple[Layer, ...] = ()
    """Layers of a subclass that no option controls. Each `option` is only a key of `artists`."""

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        *,
        regions: bool = True,
        caption: bool = True,
        is_static: bool = False,
        autoscale: bool = True,
        pinned_rows: Ints | None = None,
    ) -> None:
        self.ax, self.scene, self.plot_style = ax, scene, plot_style
        self.language = plot_style.language
        self.has_regions, self.is_static = regions, is_static
        self.layers = [layer for layer in layers.LAYERS if self._is_enabled(layer)]
        self.slice_filter = SliceFilter.from_scene(scene, plot_style, pinned_rows)
        self.theme = self._create_theme()
        self.region_artists: list[Artist] = []
        self.mark_artists: list[Artist] = []
        self.point_artists: list[PathCollection] = []
        self._prediction_artists: list[Artist] = []
        self._layer_artists: dict[Layer, list[Artist]] = {}
        self.test_set = self._project_test_set()
        self.marker_width = self._compute_marker_width()
        self.style = self._create_style()
        self._legend: FittedLegend | None = None
        self.view_callbacks: list[Callable[[], None]] = []
        has_generated_aspect = any(renderer.has_default_aspect for renderer in find_renderers([ax]))
        self.has_default_aspect: bool = plot_style.aspect is None and (
            ax.get_aspect() == "auto" or has_generated_aspect
        )
        self._is_scaled = autoscale and is_scaled_on_feature_axes(scene)
        # An overlay matches the earlier plot, and the owner of fixed limits adds marks of these sizes.
        self._has_final_sizes = bool(find_renderers([ax])) or not autoscale
        engine = get_engine(ax.figure)
        # The layout will extend the limits, so a mesh for the current ones would be discarded.
        self._is_scene_deferred = bool(
            engine and engine.is_deferred and engine.has_explicit_size and not self._has_final_sizes
        )
        self.visible_scene = scene
        with self.theme.apply_rc(), use_language(self.language):
            self._configure_axes(autoscale)
            self._viewport = get_viewport(ax)
            self._scales = self._viewport.scales
            self._apply_aspect()
            label_axes(ax, scene)
            self.title = draw_title(ax, plot_style.title, self._get_title_text())
            has_caption = caption and (regions or plot_style.within is not None)
            caption_text = self._get_caption_text() if has_caption else ""
            self.caption = draw_caption(ax, caption_text) if caption_text else None
            add_legend_proxies(ax, self.get_legend_entries())
            if not self._is_scene_deferred:
                self._redraw_scene()
            self.redraw_points(scene)
            if not self._is_scene_deferred:
                self._draw_layers("viewport")
            self._draw_legend()
        DrawHook(ax, self)
        if engine:
            if engine.has_explicit_size and len(find_renderers(self._get_shared_axes())) == 1:
                CellFiller(engine, self._get_shared_axes(), ax)
            engine.callbacks.append(partial(self._adapt_to_layout, engine))
        # Shared axes may be drawn before `ax`, with limits that a new scale cannot display.
        for shared_ax in self._get_shared_axes():
            if not any(isinstance(artist, ScaleHook) for artist in shared_ax.artists):
                ScaleHook(shared_ax, self)

    @property
    def animated_artists(self) -> list[Artist]:
        """The artists that `set_scene` replaces or modifies, from back to front."""
        texts = [self.title, self.caption] if self.caption else [self.title]
        return [*self.region_artists, *self.mark_artists, *texts]

    @property
    def is_view_current(self) -> bool:
        """Whether the layers were computed for the current limits and scales of the axes."""
        return get_viewport(self.ax) == self._viewport

    def get_default_aspect(self) -> str:
        is_free = self.scene.projection.is_1d or self.scene.projection.band_counts or self._is_scaled
        return "auto" if is_free else get_viewport(self.ax).default_aspect

    def has_layer(self, option: str) -> bool:
        return any(layer.option == option for layer in self.layers)

    @use_stored_language
    def set_scene(self, scene: Scene, coarsening: int = 1) -> None:
        """Show the predictions, marks, title and caption of another scene of the same classes or values.

        The limits, points and legend do not change. `coarsening` divides the number of cells on each axis.
        """
        self.scene = scene
        if self.has_layer("misclassified"):
            self.test_set = self._project_test_set()
        self.adapt_to_scales()
        previous_viewport = self._viewport
        self._redraw_scene(coarsening)
        if self._viewport != previous_viewport:  # `update_view` will no longer detect this change.
            self._update_layers("viewport")
        replace_text(self.title, self._get_title_text())
        if self.caption:
            replace_text(self.caption, self._get_caption_text())

    @use_stored_language
    def redraw_points(self, scene: Scene) -> None:
        """Replace the point artists with the training points of `scene` and the test points."""
        for artist in self.point_artists:
            artist.remove()
        self.point_scene = scene
        self.point_artists = [
            artist for layer in self._select_layers("points") for artist in resolve_name(layer.draw)(self)
        ]

    @use_stored_language
    def adapt_to_scales(self) -> None:
        """Adapt the limits and the default aspect to axis scales that were set after the plot was drawn."""
        if (scales := get_viewport(self.ax).scales) != self._scales:
            self._scales = scales
            adapt_limits_to_scales(self.ax)
            localize_ticks([self.ax])  # A scale installs its own formatters.
            self._update_default_aspect()
            self.ax.apply_aspect()
            if (engine := get_engine(self.ax.figure)) and engine.has_explicit_size:
                engine.invalidate_fit()  # Its extension of the limits was for the previous scales.

    @use_stored_language
    def update_view(self) -> None:
        """Recompute the layers that depend on the limits and scales, if those have changed."""
        self.adapt_to_scales()
        is_animated = any(artist.get_animated() for artist in self.region_artists)
        is_blitted = is_animated and not self.ax.figure.canvas.is_saving()
        if self.is_view_current or is_blitted:  # The code that blits the artists also updates them.
            return
        self._viewport = get_viewport(self.ax)
        with self.theme.apply_rc():
            if self.has_regions:
                self.visible_scene = fit_scene_to_viewport(self.scene, self._viewport)
                self._update_style()
                update_artists(self._prediction_artists, [self._draw_predictions()])
            # In place: a new list signals a new scene to the explorer.
            self.region_artists[:] = self._prediction_artists + self._update_layers("scene_or_viewport")
            self._update_layers("viewport")
            self._update_labels()
            for callback in self.view_callbacks:
                callback()

    @use_stored_language
    def _adapt_to_layout(self, engine: FittingLayoutEngine) -> None:
        """Scale the text that layers create from now on, and position region labels in the final axes."""
        self.theme.rc.update(engine.get_font_rc())
        with self.theme.apply_rc():
            # Only once: later, the user may have styled the artists.
            if engine.has_explicit_size and not self._has_final_sizes:
                self._rescale_artists()
            self._has_final_sizes = True
            self._update_labels()

    def _rescale_artists(self) -> None:
        """Redraw the lines and markers for the area of the axes, which was an estimate before the layout."""
        width, height = np.divide(self.ax.bbox.size, self.ax.figure.dpi)
        previous_size = self.theme.marker_size
        self.theme = self.theme.scale_to_length(
            width if self.scene.projection.is_1d else math.sqrt(width * height)
        )
        if self._is_scene_deferred or self.theme.marker_size != previous_size:
            self.marker_width = self._compute_marker_width()
            self.redraw_points(self.point_scene)
            for layer in self._select_layers("viewport"):
                for artist in self._layer_artists.get(layer, []):
                    artist.remove()
            self._draw_layers("viewport")
            self._redraw_scene()

    def _create_theme(self) -> Theme:
        return Theme.from_axes(self.ax, self.plot_style)

    def _compute_marker_width(self) -> float:
        point_count = int(self.slice_filter.select_rows(self.scene.data).sum())
        point_count += len(self.test_set.target) if self.test_set else 0
        return compute_marker_width(point_count, self.theme, self.plot_style)

    def _is_enabled(self, layer: Layer) -> bool:
        if layer.needs_model and not self.has_regions:
            return False
        value = getattr(self.plot_style, layer.option)
        return bool(resolve_name(layer.condition)(self.scene, value) if layer.condition else value)

    def _select_layers(self, trigger: RedrawTrigger) -> list[Layer]:
        all_layers = (*self.layers, *self.extra_layers)
        return [layer for layer in all_layers if layer.draw and layer.redraw_on == trigger]

    def _draw_layers(self, trigger: RedrawTrigger) -> list[Artist]:
        """Draw the layers of `trigger` and return their artists. The caller removes any previous ones."""
        artists = {layer: resolve_name(layer.draw)(self) for layer in self._select_layers(trigger)}
        self._layer_artists |= artists
        return [artist for layer_artists in artists.values() for artist in layer_artists]

    def _update_layers(self, trigger: RedrawTrigger) -> list[Artist]:
        """Redraw the layers of `trigger`, reusing their artists where possible, and return the artists."""
        artists = []
        for layer in self._select_layers(trigger):
            update_artists(self._layer_artists[layer], resolve_name(layer.draw)(self))
            artists += self._layer_artists[layer]
        return artists

    def _redraw_scene(self, coarsening: int = 1) -> None:
        self._viewport, self.visible_scene = get_viewport(self.ax), self.scene
        if self.has_regions:
            self.visible_scene = fit_scene_to_viewport(self.scene, self._viewport, coarsening)
            self._update_style()
        self._replace_scene_artists()

    def _replace_scene_artists(self) -> None:
        previous_artists = [*self.region_artists, *self.mark_artists]
        self._prediction_artists = [self._draw_predictions()] if self.has_regions else []
        self.region_artists = self._prediction_artists + self._draw_layers("scene_or_viewport")
        self.mark_artists = self._draw_layers("scene")
        for artist in previous_artists:
            artist.remove()

    def _create_layer_entries(self) -> list[LegendEntry]:
        """Return the legend entries of the region colors, of stacked points, and of the other layers."""
        color_entries: list[LegendEntry] = []
        artist_entries: list[LegendEntry] = []
        for layer in self.layers:
            if layer.legend:
                (artist_entries if layer.draw else color_entries).extend(resolve_name(layer.legend)(self))
        return color_entries + create_stack_entries(self.point_artists, self.theme) + artist_entries

    def _add_legend(self, entries: list[LegendEntry], title: str | None = None) -> None:
        """Add a legend unless ``legend=False``, and reserve space for it and the caption."""
        outside_artists: list[Artist] = [self.caption] if self.caption else []
        if entries and self.plot_style.legend is not False:
            self._legend = add_outside_legend(self.ax, entries, title, self.plot_style.legend_kws)
            if not self._legend.is_inside:
                outside_artists.append(self._legend)
        reserve_space(self.ax, outside_artists)

    def _project_test_set(self) -> ProjectedTestSet | None:
        test = self.plot_style.test
        if not test:
            return None
        is_drawn = self.slice_filter.select_rows(self.scene.convert_test_set(*test), is_test=True)
        positions, target, is_misclassified = self.scene.project_test_set(*test)
        return ProjectedTestSet(positions[is_drawn], target[is_drawn], is_misclassified[is_drawn])

    def _configure_axes(self, autoscale: bool) -> None:
        configure_axes(self.ax, self.scene, autoscale=autoscale)

    def _get_shared_axes(self) -> list[Axes]:
        """Return `ax` and all axes that share its x or y axis."""
        groupers = self.ax.get_shared_x_axes(), self.ax.get_shared_y_axes()
        return list({sibling for grouper in groupers for sibling in grouper.get_siblings(self.ax)})

    def _apply_aspect(self) -> None:
        if self.plot_style.aspect is not None:
            self.ax.set_aspect(self.plot_style.aspect)  # type: ignore[arg-type]
        # This plot may have widened the limits of the others.
        renderers = [*find_renderers(self._get_shared_axes()), self]
        is_scaled = all(renderer._is_scaled for renderer in renderers)  # Shared axes have one shape.
        for renderer in renderers:
            renderer._is_scaled = is_scaled
            renderer._update_default_aspect()

    def _update_default_aspect(self) -> None:
        if self.has_default_aspect:
            self.ax.set_aspect(self.get_default_aspect())  # type: ignore[arg-type]

    def _get_title_text(self) -> str:
        if self.plot_style.title is not None:
            return self.plot_style.title
        return self.scene.title if self.has_regions else ""

    def _get_caption_text(self) -> str:
        caption = get_caption(self.scene, self.plot_style, self.slice_filter, regions=self.has_regions)
        return "\n".join(filter(None, [caption, self.scene.encoding_note if self.has_regions else ""]))

    def _update_labels(self) -> None:  # noqa: B027
        """Reposition any region labels after a change of the viewport."""

    @abstractmethod
    def get_legend_entries(self) -> list[LegendEntry]:
        """Return the entries of the plot's legend, also if ``legend=False``."""

    @abstractmethod
    def scatter_points(self, positions: Floats, target: Array, *, is_test: bool) -> list[PathCollection]:
        """Draw `positions`, shape (n, 2), in the colors of the class codes or values in `target`."""

    @abstractmethod
    def _create_style(self) -> Any:
        """Return the colors and markers for the classes or values of `scene`."""

    @abstractmethod
    def _update_style(self) -> None:
        """Extend `style` to the classes or values of `visible_scene`."""

    @abstractmethod
    def _draw_predictions(self) -> Artist:
        """Draw the regions, surface or curve of `visible_scene`."""

    @abstractmethod
    def _draw_legend(self) -> None:
        """Draw the legend, or the region labels or colorbar that replace it."""
