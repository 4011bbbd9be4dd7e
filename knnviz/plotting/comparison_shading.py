"""The legend labels and the footnote of panels whose shading shows different quantities or scales."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from knnviz.formatting import SEMICOLON, join_parts
from knnviz.i18n import mark_translatable, translate, translate_plural
from knnviz.mesh.scene import Scene
from knnviz.plotting.comparison_scores import ComparisonPanel, format_model_name
from knnviz.plotting.layers.regions import create_shade_entries
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.renderers.classification import ClassificationRenderer

SYMBOLIC_MARGIN_LABELS = (
    mark_translatable("margin m or more"),
    mark_translatable("margin m/2"),
    mark_translatable("margin 0"),
)


def create_shared_shade_entries(renderers: Sequence[ClassificationRenderer]) -> list[LegendEntry]:
    """Return the swatches of each shading scale that any of `renderers` uses."""
    scenes = [renderer.scene for renderer in renderers]
    # The palest shade is an even split, so the shade of a fraction depends on the number of classes.
    groups: dict[tuple[str, int], list[ClassificationRenderer]] = {}
    for renderer in renderers:
        groups.setdefault((renderer.scene.confidence_label, len(renderer.style)), []).append(renderer)
    has_several_counts = len({count for _, count in groups}) > 1
    entries: dict[Any, Any] = {}
    for (_, count), group in groups.items():
        scene, fractions = group[0].scene, [renderer.scene.winner_fractions for renderer in group]
        levels = scene.get_confidence_levels(list(chain(*fractions)) if all(fractions) else ())
        if scene.predictor.has_margins:
            if _has_several_margins(scenes):
                levels = dict(zip(levels, map(translate, SYMBOLIC_MARGIN_LABELS), strict=True))
        elif has_several_counts:
            levels |= {
                level: translate_plural(t"{label} ({count} class)", t"{label} ({count} classes)", count)
                for level, label in levels.items()
                if level < 1
            }
        entries |= {entry.label: entry for entry in create_shade_entries(group[0], levels)}
    return list(entries.values())


def describe_shading(panels: Sequence[ComparisonPanel]) -> str:
    """Return a sentence that names the panels of each shading scale; "" if there is only one scale."""
    has_several_margins = _has_several_margins([panel.scene for panel in panels])
    names_by_scale: dict[str, list[str]] = {}
    for panel in panels:
        scale, name = panel.scene.confidence_label, "kNN" if panel.settings else panel.name
        if has_several_margins and panel.scene.predictor.has_margins:
            margin = panel.scene.predictor.margin_scale
            scale, name = translate(t"{scale} with m = {margin:g}"), format_model_name(name, panel.dataset)
        names_by_scale.setdefault(scale, []).append(name)
    models = {scale: join_parts(dict.fromkeys(names)) for scale, names in names_by_scale.items()}
    scales = join_parts((translate(t"{value} ({name})") for value, name in models.items()), SEMICOLON)
    return translate(t"Shading: {scales}.") if len(models) > 1 else ""


def _has_several_margins(scenes: Sequence[Scene]) -> bool:
    return len({scene.predictor.margin_scale for scene in scenes if scene.predictor.has_margins}) > 1
