"""The page of a k sweep."""

from itertools import product

from matplotlib.colors import to_hex

from knnviz.animation.k_sweep_frames import SWITCHED_PARAMETERS, SweepFrames, format_parameter_value
from knnviz.i18n import mark_translatable, translate
from knnviz.mesh.scene import Scene
from knnviz.page.content import Page, Switch
from knnviz.page.queries import LATTICE_SIZES, tabulate_queries
from knnviz.page.svg import render_class_markers
from knnviz.page.sweep_panels import SweepMap, create_curve_panel
from knnviz.plotting.palette import ClassStyle

SWITCH_LABELS = {
    "metric": mark_translatable("Metric"),
    "weights": mark_translatable("Weights"),
    "scale": mark_translatable("Scaling"),
}


def create_sweep_page(sweep: SweepFrames, title: str) -> Page:
    sweep_map = SweepMap(sweep)
    picture, renderer = sweep_map.create_panel(), sweep_map.renderer
    if "{k}" in (sweep.plot_style.title or ""):
        picture.captions = [
            f"{sweep.get_title(sweep.get_scene(frame_index))}\n{caption}"
            for frame_index, caption in enumerate(picture.captions or [""] * len(picture.frames))
        ]
    queries = tabulate_queries(sweep_map.sweep.scenes, sweep.ks, renderer.ax)
    if queries and not sweep.plot_style.points:
        queries["quiz"] = []
    style, classes = renderer.style, {}
    if isinstance(style, ClassStyle) and not renderer.is_regression:
        markers = render_class_markers(style, renderer.theme)
        classes = {
            code: (style.names[code], to_hex(style.colors[code]), markers[code]) for code in style.order
        }
    return Page(
        title=title,
        picture=picture,
        curve=create_curve_panel(sweep) if sweep.scores else None,
        background=renderer.theme.background,
        durations=sweep.get_durations(has_curve=True),
        loop=sweep.timing.loop,
        slider_name="k",
        slider_values=sweep.ks,
        slider_labels=[translate(t"k = {k}") for k in sweep.ks],
        switches=_create_switches(sweep),
        shows_ties=sweep.plot_style.hatch_ties if sweep_map.has_ties else None,
        classes=classes,
        queries=queries,
        notes=_list_notes(sweep, queries["size"] if queries else None),
    )


def _create_switches(sweep: SweepFrames) -> list[Switch]:
    option_indices = list(product(*map(range, sweep.switch_sizes)))
    switches = []
    for switch_index, name in enumerate(SWITCHED_PARAMETERS):
        options: dict[int, tuple[str, str]] = {}
        for indices, params in zip(option_indices, sweep.params, strict=True):
            option_index, value = indices[switch_index], getattr(params, name)
            key = f"custom{option_index}" if callable(value) else str(value).lower()
            options[option_index] = key, format_parameter_value(params, name)
        if len(options) > 1:
            switches.append(Switch(name, translate(SWITCH_LABELS[name]), list(options.values())))
    return switches


def _list_notes(sweep: SweepFrames, lattice_size: int | None) -> list[str]:
    """Return sentences on the model's fixed parameters, and on the limits of the queries."""
    fixed_values = [
        format_parameter_value(sweep.params[0], name)
        for name, size in zip(SWITCHED_PARAMETERS, sweep.switch_sizes, strict=True)
        if size == 1
    ]
    parameters = " · ".join(fixed_values)
    notes = [translate(t"Model: {parameters}.")] if parameters else []
    if lattice_size is None:
        return [
            *notes,
            translate("Queries are omitted, because their answers would make this page too large."),
        ]
    if lattice_size < LATTICE_SIZES[0]:
        notes.append(translate("Queries snap to a coarser lattice, to limit the size of this page."))
    return notes + _describe_queries(sweep.scenes[0])


def _describe_queries(scene: Scene) -> list[str]:
    if not scene.projection.description:
        return []
    if scene.projection.is_embedding:
        origin = translate("The query is interpolated from the rows that are drawn near it.")
    else:
        origin = translate("The query lies in the plane of the map.")
    return [origin, translate("Distances use all features, so the nearest rows need not look nearest.")]
