"""The caption of a map: that of its scene, and notes on the options that hide or fade a part of it."""

from knnviz.i18n import localize_text, mark_translatable, translate
from knnviz.mesh.scene import Scene
from knnviz.plotting.layers.fade import is_fade_enabled
from knnviz.plotting.layers.slice_filter import SliceFilter
from knnviz.plotting.style import PlotStyle

FADE_NOTE = mark_translatable("Faded areas are far from every point.")
PREDICTED_TARGET_NOTE = mark_translatable("Points are colored by the model's predictions.")


def get_caption(
    scene: Scene, plot_style: PlotStyle, slice_filter: SliceFilter | None = None, *, regions: bool = True
) -> str:
    """Return the caption, or "" if there is none. ``regions=False`` omits everything about the model."""
    notes = get_option_notes(scene, plot_style, slice_filter, regions=regions)
    if not regions:
        return "\n".join([f"{localize_text(scene.projection.description)}.", *notes]) if notes else ""
    return "\n".join(filter(None, [scene.caption, *notes]))


def get_option_notes(
    scene: Scene, plot_style: PlotStyle, slice_filter: SliceFilter | None = None, *, regions: bool = True
) -> list[str]:
    """Return one sentence for each of `within`, `fade`, `voronoi` and a default `y` that is in effect."""
    count_note = (slice_filter or SliceFilter.from_scene(scene, plot_style)).describe_rows(scene, plot_style)
    fade_note = FADE_NOTE if regions and is_fade_enabled(scene, plot_style.fade) else ""
    target_note = PREDICTED_TARGET_NOTE if scene.is_target_predicted and plot_style.points else ""
    voronoi_note = ""
    if regions and plot_style.voronoi and scene.projection.description:
        voronoi_note = translate("Voronoi cells use all features, so a point may lie outside its cell.")
    return [localize_text(note) for note in (target_note, count_note, fade_note, voronoi_note) if note]
