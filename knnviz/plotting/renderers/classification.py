"""The renderer of a classification scene."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.text import Text

from knnviz._typing import Array, Floats
from knnviz.i18n import translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.draw_hook import find_renderers
from knnviz.plotting.layers.boundary import create_line_entry, get_dashed_style
from knnviz.plotting.layers.boundary_style import choose_line_style
from knnviz.plotting.layers.class_legend import (
    ClassSymbol,
    Swatch,
    format_legend_title,
    get_legend_marker,
    merge_class_entries,
)
from knnviz.plotting.layers.points import draw_points
from knnviz.plotting.layers.region_labels import draw_region_labels
from knnviz.plotting.layers.regions import MAX_SHADE_STRENGTH, draw_regions, get_hatch_style
from knnviz.plotting.legend import LegendEntry, add_outside_legend
from knnviz.plotting.palette import ClassStyle
from knnviz.plotting.renderers.artists import ArtistMapping
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.style import PlotStyle

MIN_CLASSES_FOR_LABELS = 6
"""With this many classes, an embedding gets region labels instead of a legend, if all of them fit."""


class ClassificationRenderer(SceneRenderer):
    """Draws the decision regions of the classes, and a legend or a label on each region."""

    style: ClassStyle
    labels: Sequence[Text] = ()

    def __init__(
        self,
        ax: Axes,
        scene: Scene,
        plot_style: PlotStyle,
        *,
        shared_style: ClassStyle | None = None,
        **options: Any,
    ) -> None:
        """`shared_style` assigns the colors and markers of the classes of all panels in advance."""
        self._shared_styles = [] if shared_style is None else [shared_style]
        super().__init__(ax, relabel_scene(scene, plot_style), plot_style, **options)

    def get_legend_entries(self, *, classes: bool = True) -> list[LegendEntry]:
        """Return the entries of the legend. ``classes=False`` omits those that region labels replace."""
        class_entries = self._create_class_entries() if classes else []
        return class_entries + self._create_boundary_entries() + self._create_layer_entries()

    @property
    def artists(self) -> Mapping[str, Any]:
        return ArtistMapping(self)

    @property
    def has_fills(self) -> bool:
        return self.has_regions and bool(self.plot_style.fill)

    @property
    def has_markers(self) -> bool:
        """Whether the legend shows the markers of the classes."""
        return self.has_layer("points") or self.has_layer("test") or not self.has_regions

    @property
    def shade_levels(self) -> dict[float, str]:
        """The confidences that the legend shows, with their labels."""
        return self.scene.get_confidence_levels(self.scene.winner_fractions)

    @property
    def legend_title(self) -> str | None:
        return format_legend_title(self.get_legend_subjects())

    def get_legend_subjects(self) -> list[str | None]:
        """Return what the class entries represent: the target, the model's output, or both."""
        scene, output_name = self.scene, self.scene.predictor.output_name
        if scene.is_target_predicted:
            return [output_name] if self.has_fills or self.has_markers else []
        has_unrelated_fills = self.has_fills and not scene.predictor.is_supervised
        return [scene.data.target_name, output_name] if has_unrelated_fills else [scene.data.target_name]

    def get_class_symbols(self) -> dict[str, ClassSymbol]:
        """Return the legend symbol of each class, by key in legend order."""
        style, has_points = self.style, np.zeros(len(self.style), bool)
        if self.test_set:
            has_points[self.test_set.target] = True
        if self.has_layer("points") or not (self.has_regions or self.test_set):
            has_points[self.scene.data.target] = True
        return {
            style.keys[code]: ClassSymbol(
                style.names[code],
                get_legend_marker(style, code, self.theme) if has_points[code] else None,
                self.get_swatch(code),
            )
            for code in style.order
        }

    def get_boundary_style(self, width_scale: float = 1) -> dict[str, Any]:
        """Return the `Line2D` keywords of the boundary. `width_scale` applies to the default width."""
        line_style = self._choose_line_style()
        line_style["linewidth"] *= width_scale if self.has_fills else width_scale**0.5
        return line_style | dict(self.plot_style.boundary_kws or {})

    def get_bayes_style(self) -> dict[str, Any]:
        return get_dashed_style(self.theme)

    def get_swatch(self, code: int) -> Swatch | None:
        """Return the appearance of the region of a class, or None if it can have no filled region."""
        if not (self.has_fills and self.scene.predictable_classes[code]):
            return None
        style = self.style
        swatch = {"facecolor": tuple(style.fills[code])}
        if self.plot_style.fill == "hatch":
            swatch = get_hatch_style(code, style, self.theme)
        if self.has_layer("shade"):
            swatch["facecolor"] = tuple(style.get_tints(MAX_SHADE_STRENGTH)[code])
        return swatch

    def label_regions(self) -> bool:
        """Draw the class names on their regions. Return whether every class has an unobstructed label."""
        self._remove_labels()
        self.labels, all_unobstructed = draw_region_labels(self)
        return all_unobstructed

    def scatter_points(self, positions: Floats, target: Array, *, is_test: bool) -> list[PathCollection]:
        return draw_points(self.ax, positions, target, self.style, self.marker_width, hollow=is_test)

    def _create_class_entries(self) -> list[LegendEntry]:
        return list(merge_class_entries(self.get_class_symbols().items()).values())

    def _create_boundary_entries(self) -> list[LegendEntry]:
        line_style = self.get_boundary_style()
        if not (self.has_regions and self.has_layer("boundary")) or (
            self.has_fills and "label" not in line_style
        ):
            return []
        # Not the title of the model: frames and panels with other models share this entry.
        return [
            create_line_entry(
                str(line_style.get("label", translate("decision boundary"))), line_style, self.theme
            )
        ]

    def _choose_line_style(self) -> dict[str, Any]:
        if self.has_fills:
            return {"color": self.theme.get_gray(0.85), "linewidth": self.theme.line_width, "linestyle": "-"}
        return choose_line_style([], self.theme)

    def _create_style(self) -> ClassStyle:
        renderers = find_renderers(self.ax.figure.figure.axes)
        styles = [renderer.style for renderer in renderers if isinstance(renderer, ClassificationRenderer)]
        return ClassStyle.from_dataset(
            self.scene.data, self.plot_style, self.theme.background, self._shared_styles + styles
        )

    def _update_style(self) -> None:
        """Add the classes that a wider viewport reveals: a callable model does not declare its classes."""
        if len(np.asarray(self.visible_scene.classes)) == len(self.style):
            return
        self.scene = self.visible_scene
        # The options that are lists have no item for the new classes.
        names, markers = self.scene.data.display_names or None, self.plot_style.markers
        markers = None if isinstance(markers, list) else markers  # `_create_style` inherits these.
        self.plot_style = replace(self.plot_style, class_names=names, markers=markers)
        self.style, self.test_set = self._create_style(), self._project_test_set()  # The codes have changed.
        if self._legend is not None and self.ax.get_legend() is self._legend and not self.labels:
            title, legend_kws = self.legend_title, self.plot_style.legend_kws
            self._legend = add_outside_legend(self.ax, self.get_legend_entries(), title, legend_kws)

    def _draw_predictions(self) -> Artist:
        return draw_regions(self)

    def _draw_legend(self) -> None:
        legend = self.plot_style.legend
        use_labels = legend == "regions"
        if (
            legend is None
            and self.scene.projection.is_embedding
            and len(self.style) >= MIN_CLASSES_FOR_LABELS
        ):
            use_labels = self.label_regions()
            self._remove_labels()  # They are positioned again below, as `_add_legend` may resize the axes.
        entries = self.get_legend_entries(classes=not use_labels)
        self._add_legend(entries, None if use_labels else self.legend_title)
        if use_labels:
            self.label_regions()

    def _update_labels(self) -> None:
        if self.labels:
            self.label_regions()

    def _remove_labels(self) -> None:
        for label in self.labels:
            label.remove()
        self.labels = ()
