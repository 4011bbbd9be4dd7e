"""The renderers of `plot_regions`, `plot_points` and `plot_regression`, which overlay models in one Axes."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import same_color

from knnviz._typing import Array, Floats
from knnviz.errors import InputError, Parameter
from knnviz.formatting import join_parts
from knnviz.i18n import mark_translatable, translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.layers.boundary import create_line_entry
from knnviz.plotting.layers.boundary_style import choose_line_style
from knnviz.plotting.layers.class_legend import merge_class_entries
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.point_style import PointStyle
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import CURVE_LABEL, RegressionRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme

AXES_OPTIONS = ("title", "legend", "legend_kws", "scatter_kws", "context", "figsize")
"""The options that an overlay takes from the previous plot, unless it sets them."""


class OverlayMixin(SceneRenderer):
    """Shares the points, legend, title and caption with the `_earlier` plots in its Axes."""

    overlay_title: ClassVar[str]
    _earlier: list[Any]
    """Renderers of the same class, in order of creation."""

    def __init__(self, ax: Axes, scene: Scene, plot_style: PlotStyle, **options: Any) -> None:
        self._drawn_points: dict[bool, tuple[Floats, Array]] = {}
        """The positions and keys of the points that this plot has drawn, by `is_test`."""
        self.shared_points: list[PathCollection] = []
        """The artists of an earlier plot that show the points of this one."""
        super().__init__(ax, scene, plot_style, **options)
        for renderer in self._earlier:  # This plot's caption includes theirs.
            if renderer.caption and self.caption:
                renderer.caption.remove()
                renderer.caption = None

    def scatter_points(self, positions: Floats, target: Array, *, is_test: bool) -> list[PathCollection]:
        """Draw the points, unless an earlier plot shows them. One that styles them differently loses them."""
        keys = self._get_point_keys(target)
        for renderer in self._earlier:
            if not renderer._draws_points(positions, keys, is_test=is_test):
                continue
            self.marker_width = self.style.point_style.width or renderer.marker_width
            artists: list[Any] = renderer.point_artists
            artists = [artist for artist in artists if artist.is_test == is_test]
            if renderer._describe_markers(self.style.keys) == self._describe_markers(self.style.keys):
                self.shared_points += artists
                return []
            del renderer._drawn_points[is_test]
            for artist in artists:
                renderer.point_artists.remove(artist)
                artist.remove()
        self._drawn_points[is_test] = positions, keys
        return super().scatter_points(positions, target, is_test=is_test)  # type: ignore[safe-super]

    def _draws_points(self, positions: Floats, keys: Array, *, is_test: bool) -> bool:
        """Return whether this plot has drawn exactly these points, in any order."""
        if is_test not in self._drawn_points:
            return False
        own_positions, own_keys = self._drawn_points[is_test]
        if len(keys) != len(own_keys):
            return False
        order, own_order = np.lexsort([keys, *positions.T]), np.lexsort([own_keys, *own_positions.T])
        return np.array_equal(positions[order], own_positions[own_order]) and np.array_equal(
            keys[order], own_keys[own_order]
        )

    def _label_models(self) -> dict[str, Self]:
        """Return the plots that show a model, by a unique label."""
        models: dict[str, Self] = {}
        for renderer in [*self._earlier, self]:
            if renderer.has_regions:
                label = str((renderer.plot_style.boundary_kws or {}).get("label", renderer.scene.title))
                candidates = (label if number == 1 else f"{label} ({number})" for number in count(1))
                models[next(candidate for candidate in candidates if candidate not in models)] = renderer
        return models

    def _create_theme(self) -> Theme:
        """Use the line widths of the earlier plots, whose legend may have resized the axes since."""
        theme = super()._create_theme()
        return theme.scale_to_length(self._earlier[0].theme.axes_length) if self._earlier else theme

    def _merge_layer_entries(self) -> list[LegendEntry]:
        entries = (entry for item in [*self._earlier, self] for entry in item._create_layer_entries())
        return list({entry.label: entry for entry in entries}.values())

    def _get_title_text(self) -> str:
        models = list(self._label_models().values())
        if self.plot_style.title is not None or not models:
            return super()._get_title_text()
        return translate(self.overlay_title) if len(models) > 1 else models[0].scene.title

    def _get_caption_text(self) -> str:
        """Return the lines that the captions of all models share, then the others with their model."""
        models = self._label_models()
        captions = {
            label: SceneRenderer._get_caption_text(renderer).splitlines()
            for label, renderer in models.items()
        }
        if len(models) < 2:
            return super()._get_caption_text()
        lines = (
            line if all(line in other for other in captions.values()) else join_parts([label, line], ": ")
            for label, caption in captions.items()
            for line in caption
        )
        return "\n".join(dict.fromkeys(lines))

    @abstractmethod
    def _get_point_keys(self, target: Array) -> Array:
        """Return values that identify the class codes or values in `target` across plots."""

    @abstractmethod
    def _describe_markers(self, keys: tuple[str, ...]) -> Any:
        """Return a value that is equal for plots that draw the points of the classes `keys` alike."""


class OverlayRenderer(OverlayMixin, ClassificationRenderer):
    """Forms an overlay if it or an earlier plot in its Axes has ``fill=False``."""

    overlay_title = mark_translatable("Decision boundaries")

    def __init__(self, ax: Axes, scene: Scene, plot_style: PlotStyle, *, regions: bool) -> None:
        earlier = find_overlaid_renderers(ax, plot_style)
        self._earlier, self._is_overlay = earlier, bool(earlier) or not plot_style.fill
        if earlier:
            plot_style = _inherit_class_options(plot_style, scene, earlier[-1])
            scene = relabel_scene(scene, plot_style)
            _check_same_view(scene, earlier[-1].scene)
            if scene.is_target_predicted and any(renderer.has_layer("points") for renderer in earlier):
                plot_style = replace(plot_style, points=False)  # Predictions would cover the earlier labels.
        super().__init__(ax, scene, plot_style, regions=regions, is_static=True)
        for renderer in earlier:  # This plot has drawn them for all.
            renderer._remove_labels()

    def get_legend_subjects(self) -> list[str | None]:
        earlier_subjects = self._earlier[-1].get_legend_subjects() if self._earlier else []
        return earlier_subjects + super().get_legend_subjects()

    def get_legend_entries(self, *, classes: bool = True) -> list[LegendEntry]:
        if not self._is_overlay:
            return super().get_legend_entries(classes=classes)
        line_entries = [
            create_line_entry(label, renderer.get_boundary_style(), self.theme)
            for label, renderer in self._label_models().items()
            if renderer.has_layer("boundary")
        ]
        return [
            *(self._merge_class_entries() if classes else []),
            *line_entries,
            *self._merge_layer_entries(),
        ]

    def get_bayes_style(self) -> dict[str, Any]:
        boundary_kws = None if self.has_regions else self.plot_style.boundary_kws
        return super().get_bayes_style() | dict(boundary_kws or {})

    def _get_point_keys(self, target: Array) -> Array:
        return np.take(self.style.keys, target)

    def _describe_markers(self, keys: tuple[str, ...]) -> Any:
        style = self.style
        classes = zip(style.keys, style.markers, style.colors.tolist(), strict=True)
        return style.point_style, {key: (marker, color) for key, marker, color in classes if key in keys}

    def _merge_class_entries(self) -> list[LegendEntry]:
        """Return one entry per class of any plot, in the order of this one."""
        symbols = [renderer.get_class_symbols() for renderer in [*self._earlier, self]]
        entries = merge_class_entries(item for by_key in symbols for item in by_key.items())
        return [entries[key] for key in symbols[-1] | entries if key in entries]

    def _choose_line_style(self) -> dict[str, Any]:
        styles = [renderer._line_style for renderer in self._earlier if renderer.has_regions]
        return choose_line_style(styles, self.theme) if styles else super()._choose_line_style()

    @cached_property
    def _line_style(self) -> dict[str, Any]:
        return self.get_boundary_style()


class CurveOverlayRenderer(OverlayMixin, RegressionRenderer):
    """Forms an overlay with the earlier regression curves in its Axes."""

    overlay_title = mark_translatable("Regression curves")

    def __init__(self, ax: Axes, scene: Scene, plot_style: PlotStyle) -> None:
        self._earlier = [renderer for renderer in find_renderers([ax]) if isinstance(renderer, type(self))]
        self._has_own_palette = plot_style.palette is not None
        if self._earlier:
            inherited = {
                name: getattr(self._earlier[-1].plot_style, name) for name in (*AXES_OPTIONS, "palette")
            }
            plot_style = _apply_defaults(plot_style, inherited)
            # The first curve's generic label would remain in a later `ax.legend()`.
            for line in list(ax.lines):
                if line.get_label() == translate(CURVE_LABEL) and not np.size(line.get_xdata()):
                    line.remove()
        super().__init__(ax, scene, plot_style)

    def get_legend_entries(self) -> list[LegendEntry]:
        if not self._earlier:
            return super().get_legend_entries()
        entries = [
            create_line_entry(label, renderer._get_curve_style(), self.theme)
            for label, renderer in self._label_models().items()
        ]
        point_entries = [entry for item in [*self._earlier, self] for entry in item._create_point_entries()]
        return entries + point_entries[-1:] + self._merge_layer_entries()

    def _get_point_keys(self, target: Array) -> Array:
        return target

    def _describe_markers(self, keys: tuple[str, ...]) -> Any:
        return PointStyle.from_plot_style(self.plot_style), self.style.colors[0].tolist()

    def _choose_line_style(self) -> dict[str, Any]:
        line_style = super()._choose_line_style()
        if styles := [renderer._get_curve_style() for renderer in self._earlier]:
            distinct_style = choose_line_style(styles, self.theme)
            line_style["linestyle"] = distinct_style["linestyle"]
            is_color_used = any(same_color(line_style["color"], style["color"]) for style in styles)
            if is_color_used or not self._has_own_palette:
                line_style["color"] = distinct_style["color"]
        return line_style


def find_overlaid_renderers(ax: Axes | None, plot_style: PlotStyle) -> list[OverlayRenderer]:
    """Return the earlier plots in `ax` with which a plot of `plot_style` forms an overlay."""
    renderers = find_renderers([ax]) if isinstance(ax, Axes) else []
    earlier = [renderer for renderer in renderers if isinstance(renderer, OverlayRenderer)]
    return [] if plot_style.fill and all(renderer.plot_style.fill for renderer in earlier) else earlier


def _check_same_view(scene: Scene, earlier_scene: Scene) -> None:
    """Refuse an overlay whose projection differs, as that of one `view` may from model to model."""
    if scene.projection.has_feature_axes and earlier_scene.projection.has_feature_axes:
        return
    points, earlier_points = scene.data.points, earlier_scene.data.points
    has_same_rows = points.shape == earlier_points.shape and np.array_equal(points, earlier_points)
    if has_same_rows and not np.allclose(scene.positions, earlier_scene.positions):
        raise InputError(
            t"an overlay needs the same projection as the earlier plot in {Parameter('ax')}, but these "
            t"models get different ones; omit {Parameter('view')} to use that of the earlier plot",
            parameter="view",
        )


def _inherit_class_options(plot_style: PlotStyle, scene: Scene, earlier: OverlayRenderer) -> PlotStyle:
    """Fill in the unset options from `earlier`. `ClassStyle` inherits the colors and the markers."""
    options = {name: getattr(earlier.plot_style, name) for name in AXES_OPTIONS}
    if plot_style.markers is not None and options["scatter_kws"]:
        options["scatter_kws"] = {**options["scatter_kws"], "marker": None}
    style = earlier.style
    shared_codes = [code for code in style.order if style.keys[code] in scene.data.class_keys]
    options["class_order"] = [style.keys[code] for code in shared_codes]
    options["class_names"] = {style.keys[code]: style.names[code] for code in shared_codes}
    return _apply_defaults(plot_style, options)


def _apply_defaults(plot_style: PlotStyle, defaults: dict[str, Any]) -> PlotStyle:
    unset = {name: value for name, value in defaults.items() if getattr(plot_style, name) is None}
    return replace(plot_style, **unset)
