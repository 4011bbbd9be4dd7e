"""The result of `compare`, and the drawing of its panels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.legend import Legend

from knnviz.formatting import join_parts
from knnviz.i18n import translate
from knnviz.plotting.comparison_classes import split_class_options
from knnviz.plotting.comparison_scale import SharedScale, SurfacePanelRenderer
from knnviz.plotting.comparison_scores import ComparisonPanel, merge_notes
from knnviz.plotting.comparison_shading import create_shared_shade_entries, describe_shading
from knnviz.plotting.layers.class_legend import format_legend_title, merge_class_entries
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.panel_grid import PanelGrid, create_panel_grid
from knnviz.plotting.panel_plot import PanelPlot
from knnviz.plotting.renderers.base import SceneRenderer
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.renderers.regression import RegressionRenderer, ValueStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Theme
from knnviz.plotting.viewport import is_scaled_on_feature_axes

__all__ = ["Comparison", "ComparisonPanel", "draw_comparison_grid"]


class Comparison(PanelPlot):
    """The result of `compare`. With several data sets, the key of a panel is (data set, name).

    Attributes
    ----------
    axes : array of matplotlib.axes.Axes
        Indexed by row and column; None where the last row is not full. `ax` is the first.
    panels : list of ComparisonPanel
        In row-major order, each with its `name`, its `score` and its `scene`, which has the `regions`.
    maps : list of SceneRenderer
        The renderer of each panel.
    baseline_error : float, dict or None
        The error of always predicting the majority class or the mean, on the rows that scored the panels:
        1 minus its score, or its mean squared error. With several data sets, a dict by their names.
    summary : str
        The scores and the baseline as text; empty with ``scores=False``.
    """

    panels: list[ComparisonPanel]
    baseline_error: float | dict[str, float | None] | None = None
    summary = ""

    @property
    def scores(self) -> dict[Any, float | None]:
        """Each panel's validation score or, for regression, mean squared error; None if it has none."""
        return {panel.key: panel.score for panel in self.panels}

    @property
    def accuracy(self) -> dict[Any, float | None]:
        """Each panel's validation accuracy, by name. The values are None if `scores` are not accuracies."""
        return {panel.key: panel.accuracy for panel in self.panels}

    def __repr__(self) -> str:
        return f"<Comparison of {'; '.join(dict.fromkeys(panel.name for panel in self.panels))}>"


def draw_comparison_grid(
    panels: Sequence[ComparisonPanel], ncols: int | None, plot_style: PlotStyle, footnote: str
) -> Comparison:
    """Draw `panels` in row-major order. Those of one data set must have the same projection and mesh."""
    row_labels = list(dict.fromkeys(panel.dataset for panel in panels if panel.dataset is not None))
    shared_settings = _find_shared_settings(panels)
    # One panel without `scale` gives all of them an equal aspect.
    scene = min((panel.scene for panel in panels), key=is_scaled_on_feature_axes)
    with create_panel_grid(
        plot_style, len(panels), scene=scene, ncols=ncols, row_labels=row_labels or None
    ) as grid:
        renderers = _draw_maps(grid.axes, panels, plot_style)
        for panel, renderer in zip(panels, renderers, strict=True):
            # The first row names the columns of a grid of data sets.
            has_column_name = len({other.heading for other in panels if other.name == panel.name}) == 1
            is_named = not (row_labels and panel.dataset != row_labels[0] and has_column_name)
            heading = _format_heading(panel, shared_settings) if is_named else ""
            renderer.title = grid.set_panel_title(renderer.ax, *_format_titles(panel, heading))
        legend = colorbar = None
        if plot_style.legend is not False:
            legend = _add_legend(grid, renderers, plot_style)
            if isinstance(style := renderers[0].style, ValueStyle):
                label = _get_target_name(renderers) or translate("target")
                colorbar = grid.add_colorbar(ScalarMappable(style.norm, style.cmap), label)
        if shared_settings:
            settings, has_only_knn = join_parts(shared_settings), all(panel.settings for panel in panels)
            note = translate(t"All panels: {settings}.") if has_only_knn else translate(t"kNN: {settings}.")
            footnote = f"{note} {footnote}".strip()
        shading_note = describe_shading(panels) if plot_style.shade and legend else ""
        if text := "\n".join(filter(None, [footnote, shading_note, _collect_notes(panels, renderers)])):
            grid.set_footnote(text)
    for renderer in renderers:  # The size of the panels is final only now.
        if plot_style.legend == "regions" and isinstance(renderer, ClassificationRenderer):
            with renderer.theme.apply_rc():
                renderer.label_regions()
    comparison = Comparison(grid, renderers, legend, colorbar)
    comparison.panels = list(panels)
    return comparison


def _find_shared_settings(panels: Sequence[ComparisonPanel]) -> list[str]:
    """Return the settings that all kNN panels have, if other settings distinguish those panels."""
    settings = list(dict.fromkeys(panel.settings for panel in panels if panel.settings))
    if len(settings) < 2:
        return []
    return [label for label in settings[0] if all(label in other for other in settings)]


def _format_heading(panel: ComparisonPanel, shared_settings: list[str]) -> str:
    parts = [panel.name]
    if panel.settings:
        is_prefixed = panel.name.startswith("kNN")
        parts = ["kNN"] * is_prefixed + [label for label in panel.settings if label not in shared_settings]
    return join_parts(parts) + panel.scene.title_suffix


def _format_titles(panel: ComparisonPanel, heading: str) -> list[str]:
    """Return the title of a panel, followed by its compact forms in one row and in two."""
    scores, compact_scores = join_parts(panel.score_labels), join_parts(panel.format_scores(is_compact=True))
    forms = (heading, scores), (join_parts([heading, compact_scores], ": "),), (heading, compact_scores)
    return ["\n".join(filter(None, lines)) for lines in forms]


def _draw_maps(
    axes: list[Axes], panels: Sequence[ComparisonPanel], plot_style: PlotStyle
) -> list[SceneRenderer]:
    scenes = [panel.scene for panel in panels]
    styles = []
    for panel in panels:
        disagreement = plot_style.disagreement
        if disagreement is None:
            disagreement = any(
                other.scene.has_low_agreement for other in panels if other.dataset == panel.dataset
            )
        test = panel.test or plot_style.test
        styles.append(replace(plot_style, legend=False, title="", disagreement=disagreement, test=test))
    arguments = list(zip(axes, scenes, styles, strict=True))
    if scenes[0].classes is not None:
        background = Theme.from_axes(axes[0], plot_style).background
        shared_style, class_options = split_class_options(
            [scene.data for scene in scenes], plot_style, background
        )
        return [
            ClassificationRenderer(
                ax, scene, replace(style, **options), shared_style=shared_style, caption=False, is_static=True
            )
            for (ax, scene, style), options in zip(arguments, class_options, strict=True)
        ]
    if scenes[0].projection.is_1d:
        return [RegressionRenderer(*items, caption=False, is_static=True) for items in arguments]
    scale = SharedScale(scenes, styles)
    return [SurfacePanelRenderer(*items, scale) for items in arguments]


def _add_legend(grid: PanelGrid, renderers: list[SceneRenderer], plot_style: PlotStyle) -> Legend | None:
    """Add the entries of all panels, each once: the classes of every data set first."""
    class_renderers = [renderer for renderer in renderers if isinstance(renderer, ClassificationRenderer)]
    shade_entries = create_shared_shade_entries(class_renderers) if plot_style.shade else []
    layer_entries: dict[str, LegendEntry] = {}
    for renderer in renderers:
        if isinstance(renderer, ClassificationRenderer):
            own_labels = renderer.shade_levels.values() if plot_style.shade else ()
            entries = [
                item for item in renderer.get_legend_entries(classes=False) if item.label not in own_labels
            ]
        else:
            entries = renderer.get_legend_entries()
        layer_entries |= {entry.label: entry for entry in entries}
    class_entries = (
        [] if plot_style.legend == "regions" else _create_class_entries(class_renderers, plot_style)
    )
    subjects = [subject for renderer in class_renderers for subject in renderer.get_legend_subjects()]
    title = format_legend_title(subjects) if class_entries and _get_target_name(renderers) else None
    return grid.add_legend([*class_entries, *shade_entries, *layer_entries.values()], title)


def _create_class_entries(
    renderers: list[ClassificationRenderer], plot_style: PlotStyle
) -> list[LegendEntry]:
    """Return one entry per label and name: with a list of `class_names`, a label's name may vary."""
    entries = merge_class_entries(
        ((key, symbol.name), symbol)
        for renderer in renderers
        for key, symbol in renderer.get_class_symbols().items()
    )
    if len({renderer.style.keys for renderer in renderers}) < 2:
        return list(entries.values())
    ranks = {str(label): rank for rank, label in enumerate(plot_style.class_order or ())}
    return [entries[item] for item in sorted(entries, key=lambda item: ranks.get(item[0], len(ranks)))]


def _get_target_name(renderers: list[SceneRenderer]) -> str | None:
    """Return the name of the target; None if the data sets name it differently."""
    names = {renderer.scene.data.target_name for renderer in renderers}
    return names.pop() if len(names) == 1 else None


def _collect_notes(panels: Sequence[ComparisonPanel], renderers: list[SceneRenderer]) -> str:
    """Return the lines of the maps' captions that explain their marks. The titles give the agreement."""
    notes = {
        panel.dataset: renderer._get_caption_text().removeprefix(renderer.scene.caption or "").splitlines()
        for panel, renderer in zip(panels, renderers, strict=True)
    }
    return merge_notes(notes)
