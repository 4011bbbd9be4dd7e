"""Attaching figures to slides, each sized for the box that the slide's text leaves free."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.formatting import SEMICOLON, join_parts
from knnviz.i18n import localize_text, translate
from knnviz.i18n.direction import isolate_text
from knnviz.mesh.scene import Scene
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.score_text import capitalize_first
from knnviz.neighbors.params import KNNParams
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.alt_text import describe_map
from knnviz.plotting.comparison_grid import ComparisonPanel
from knnviz.plotting.layers.captions import get_option_notes
from knnviz.plotting.rc import lock_rc
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import get_font_size, get_rc_overrides
from knnviz.slides import drawing
from knnviz.slides.example import Example
from knnviz.slides.layout import POINTS_PER_INCH, Box, SlideLayout
from knnviz.slides.slide import AnimatedImage, LazyValue, Slide, SlideImage, StaticImage
from knnviz.slides.step_figure import StepFigure, draw_step
from knnviz.slides.text_formatting import format_score, join_paragraphs, join_sentences

LABEL_FONT_SIZE = 17
"""The font size of an axis label, in points on a wide slide."""
NARROW_LABEL_FONT_SIZE = 14.5
MIN_WIDE_BODY_WIDTH = 800
"""The body width that three panels require, in points. The body of a 4:3 slide is narrower."""
MAX_PANEL_LEGEND_LENGTH = 120
"""A longer default legend, in characters, is omitted beside small maps. The large maps still have it."""
ANIMATION_PIXELS_PER_POINT = 2


@dataclass(frozen=True, eq=False)
class SlideFigureFactory:
    """Each `attach_*` method sets the image of a slide, and returns the slide.

    The slide's text, formula and footnote must be final, because they determine the figure size. A figure is
    drawn on first use.
    """

    body_box: Box
    _map_images: dict[Hashable, SlideImage | None] = field(default_factory=dict, init=False)
    """The maps without style options, so that slides with the same map share one figure."""

    @property
    def is_wide(self) -> bool:
        return self.body_box.width >= MIN_WIDE_BODY_WIDTH

    @property
    def max_panel_count(self) -> int:
        """The number of maps that fit side by side."""
        return 3 if self.is_wide else 2

    def attach_figure(
        self, slide: Slide, draw: Callable[[PlotStyle], Any], plot_style: PlotStyle, *, is_wide: bool = False
    ) -> Slide:
        """Attach the plot or axes that `draw` returns: beside the text or, if `is_wide`, above it."""
        plot_style = self._create_style(self._get_box(slide, is_wide), plot_style)
        slide.image = StaticImage(LazyValue(partial(drawing.draw_fitted_figure, draw, plot_style)))
        return slide

    def attach_map(
        self, slide: Slide, example: Example, scene: Scene, *, regions: bool = True, **style_options: Any
    ) -> Slide:
        """Attach the points of `scene` and, if `regions`, its predictions. Complete the footnote and alt."""
        plot_style = replace(example.plot_style, **style_options)
        if scene.projection.is_embedding:  # It distorts distances anyway, and a wider mesh is costly.
            plot_style = _stretch_map(plot_style)
        caption = scene.caption if regions else describe_projection(scene)
        notes = get_option_notes(scene, plot_style, regions=regions)
        slide.footnote = join_sentences(example.note, slide.footnote, caption, scene.encoding_note, *notes)
        slide.alt = slide.alt or describe_map(scene)
        self.attach_figure(slide, partial(drawing.draw_map, scene, regions=regions), plot_style)
        if not style_options:
            key = example, scene, regions, self._get_box(slide, is_wide=False)
            slide.image = self._map_images.setdefault(key, slide.image)
        return slide

    def attach_panels(
        self, slide: Slide, example: Example, models: Mapping[str, KNNParams], *, can_stretch: bool = True
    ) -> Slide:
        """Attach one map for each named model, with its score. Complete the footnote, notes and alt text.

        `can_stretch` lets the data fill the panels, which at an equal aspect would be mostly margin.
        """
        scorer, has_scores = example.scorer, example.can_compare_scores
        panels = []
        for name, params in models.items():
            error = example.get_error(params) if has_scores and params.k <= example.max_k else None
            score = error if error is None or scorer.is_regression else 1 - error
            scene = example.get_scene(params)
            panels.append(ComparisonPanel(name, scene, score, scoring=scorer.name, is_scored=has_scores))
        ks = {params.k for params in models.values()}
        slide.footnote = join_sentences(
            example.note,
            isolate_text(f"k = {min(ks)}") + "." if len(ks) == 1 else "",
            describe_validation(example) if has_scores else "",
            describe_projection(panels[0].scene),
            slide.footnote,
        )
        summary = join_parts((join_parts([panel.name, *panel.score_labels]) for panel in panels), SEMICOLON)
        slide.alt = translate(t"Maps of the predictions, side by side: {summary}.")
        slide.notes = join_paragraphs(slide.notes, translate(t"The panels show: {summary}."))
        plot_style = _hide_long_legend(example)
        plot_style = _stretch_map(plot_style) if can_stretch else plot_style
        return self.attach_figure(slide, partial(drawing.draw_panels, panels), plot_style, is_wide=True)

    def attach_steps(
        self,
        slides: Mapping[ExplanationStep, Slide],
        example: Example,
        query_result: QueryResult,
        *,
        has_table: bool = True,
        shows_targets: bool = False,
    ) -> Sequence[Slide]:
        """Attach its `ExplanationStep` to each slide. All share one figure, so that nothing moves.

        With `shows_targets`, the table lists the classes or values at every step.
        """
        box = min((self._get_box(slide, has_table) for slide in slides.values()), key=lambda box: box.height)
        plot_style = self._create_style(box, _hide_long_legend(example))
        get_step_figure = LazyValue(
            partial(
                drawing.create_unfitted,
                StepFigure,
                query_result,
                example,
                plot_style,
                has_table=has_table,
                shows_targets=shows_targets,
            )
        )
        for step, slide in slides.items():
            slide.image = StaticImage(partial(draw_step, get_step_figure, step))
        return list(slides.values())

    def attach_sweep(self, slide: Slide, example: Example, ks: list[int], scores: KScores) -> Slide:
        """Attach an animation of `example` over `ks`."""
        return self.attach_animation(slide, partial(drawing.create_sweep, example, ks, scores), example)

    def attach_animation(self, slide: Slide, create_sequence: Callable[..., Any], example: Example) -> Slide:
        """Attach the frames that `create_sequence` returns for a size in pixels and a `PlotStyle`."""
        box = self._get_box(slide, is_wide=False)
        size = (round(ANIMATION_PIXELS_PER_POINT * box.width), round(ANIMATION_PIXELS_PER_POINT * box.height))
        plot_style = self._create_style(box, example.plot_style)
        slide.image = AnimatedImage(
            LazyValue(partial(drawing.create_unfitted, create_sequence, size, plot_style))
        )
        return slide

    def _get_box(self, slide: Slide, is_wide: bool) -> Box:
        create_layout = SlideLayout.with_text_below if is_wide else SlideLayout.with_text_beside
        return create_layout(slide, self.body_box).image_box

    def _create_style(self, box: Box, plot_style: PlotStyle) -> PlotStyle:
        """Return a style whose `figsize` gives the label font size, in any theme, once scaled to `box`."""
        font_size = LABEL_FONT_SIZE if self.is_wide else NARROW_LABEL_FONT_SIZE
        with lock_rc(get_rc_overrides(plot_style)):
            inches_per_point = get_font_size() / font_size / POINTS_PER_INCH
        return replace(plot_style, figsize=(box.width * inches_per_point, box.height * inches_per_point))


def describe_projection(scene: Scene) -> str:
    description = scene.projection.description
    return f"{localize_text(description)}." if description else ""


def describe_validation(example: Example) -> str:
    """Return the source of the scores of `example`, and its baseline."""
    assert example.splits is not None
    method, scorer = example.splits.description, example.scorer
    baseline = format_score(example.baseline_error, scorer)
    if scorer.is_regression:
        return translate(t"Mean squared error: {method}. Predicting the mean: {baseline}.")
    score_name = capitalize_first(translate(scorer.label))
    return translate(t"{score_name}: {method}. Majority class: {baseline}.")


def _stretch_map(plot_style: PlotStyle) -> PlotStyle:
    return replace(plot_style, aspect=plot_style.aspect or "auto")


def _hide_long_legend(example: Example) -> PlotStyle:
    plot_style = example.plot_style
    length = sum(len(name) + 4 for name in example.data.class_names)
    is_hidden = plot_style.legend is None and length > MAX_PANEL_LEGEND_LENGTH
    return replace(plot_style, legend=False, legend_kws=None) if is_hidden else plot_style
