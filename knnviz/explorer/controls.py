"""The explorer's control panel, with the accuracy and the vote bars, and the footer."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseEvent
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from matplotlib.widgets import Slider

from knnviz.explanation.sentences import ExplanationText
from knnviz.explorer.accuracy import AccuracyTracker
from knnviz.explorer.choices import Choices, get_metric_choices, get_scale_choices, get_weights_choices
from knnviz.explorer.state import ExplorerState
from knnviz.explorer.widgets import Button, Column, arrange_buttons, create_text, fit_font_size, measure_width
from knnviz.formatting import format_numbers, truncate_middle
from knnviz.i18n import localize_number, translate
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.text import rewrap_text, set_literal_text

MAX_SLIDER_K = 500
"""The upper end of the slider, unless the initial k is larger."""
MAX_VOTE_BARS = 5
MAX_VOTE_LABEL_LENGTH = 28
# In ems.
HEADING_HEIGHT, VOTE_BAR_HEIGHT, FOOTER_LINE_HEIGHT = 1.5, 1.5, 1.2
SECTION_GAP_COUNT = 6
FOOTER_CAPACITY = 110
"""The total length of the footer's lines, which suffices for a prediction and a tie-break."""


class Controls:
    """The widgets around the map. `on_change` is called after the slider has modified `state`.

    `actions` maps the label of each further button to its callback. The legend of the map serves as the
    class selector, because its layout already handles any number of classes.
    """

    def __init__(
        self,
        renderer: ClassificationRenderer,
        state: ExplorerState,
        on_change: Callable[[], None],
        actions: Mapping[str, Callable[[], None]],
    ) -> None:
        self.renderer, self.state, self._on_change = renderer, state, on_change
        self.figure, theme, params = renderer.ax.figure.figure, renderer.theme, state.params
        add_text = partial(create_text, self.figure, theme)
        add_heading = partial(add_text, weight="bold")
        self._max_k = max(MAX_SLIDER_K, params.k)
        self._panel = self._footer = Column(0, math.inf, 0, 10, False)

        self.k_text, self.k_note = add_heading(), add_text(color=theme.get_gray(0.75))
        self.k_slider = self._create_slider()
        self.metric_switch = self._create_switch(get_metric_choices(params, state.scene.data))
        self.weights_switch = self._create_switch(get_weights_choices(params))
        self.scale_switch = self._create_switch(get_scale_choices())
        self._switches = {
            add_heading(translate("Metric")): self.metric_switch,
            add_heading(translate("Weights")): self.weights_switch,
            add_heading(translate("Scaling")): self.scale_switch,
        }
        add_button = partial(Button, self.figure, theme)
        self.action_buttons = [
            add_button(translate("Voronoi cells"), state.toggle_voronoi, lambda: state.has_voronoi),
            *(add_button(label, action) for label, action in actions.items()),
        ]
        self.buttons = [*self.metric_switch, *self.weights_switch, *self.scale_switch, *self.action_buttons]

        self._accuracy_heading = add_heading(translate("Leave-one-out accuracy"))
        self.accuracy_text, self.baseline_text = add_heading(), add_text(color=theme.get_gray(0.75))

        self._vote_heading = add_heading(translate("Votes at the pointer"))
        rows = range(min(len(renderer.style), MAX_VOTE_BARS))
        self._vote_ax = self._add_axes()
        self._vote_ax.barh(rows, 1, height=0.86, linewidth=0, color=theme.get_gray(0.11))
        self.vote_bars = self._vote_ax.barh(rows, 0, height=0.86, linewidth=0).patches
        self.vote_labels = [add_text() for _ in rows]

        self.explanation_text = add_text(va="top", linespacing=FOOTER_LINE_HEIGHT)
        self.status_text = add_text(va="top", linespacing=FOOTER_LINE_HEIGHT)
        self._status: str | None = None
        self._footer_line_count = 1

        self.selected_class = 0
        """The class code of new points."""
        legend = renderer.ax.get_legend()
        assert legend is not None
        self.class_labels = [legend.get_texts()[rank] for rank in np.argsort(renderer.style.order)]
        """The legend texts, indexed by class code."""
        if state.is_editable:
            legend.set_title(" ")
            set_literal_text(legend.get_title(), translate("Class to add (click one)"), width=14)
            self._select_class(renderer.style.order[0])

    @property
    def animated_artists(self) -> list[Artist]:
        """The artists that change with k or the status."""
        return [self.k_slider.poly, *self.k_slider.ax.lines, self.k_text, self.k_note, self.status_text]

    @property
    def accuracy_artists(self) -> list[Artist]:
        return [self.accuracy_text, self.baseline_text]

    @property
    def query_artists(self) -> list[Artist]:
        """The artists that change with the query."""
        return [*self.vote_bars, *self.vote_labels, self.explanation_text]

    def arrange_panel(self, column: Column) -> None:
        """Position the panel's widgets, which moves `column.top` below them."""
        self._panel = column
        self._arrange_heading(self.k_text)
        column.position_text(self.k_note, self.k_text.get_position()[1], at_end=True)
        self._set_axes_box(self.k_slider.ax, column.allocate_row(1.4).padded(-0.6 * column.em, 0))
        self.k_slider.ax.lines[-1].set_markersize(1.2 * column.font_size)
        for heading, switch in self._switches.items():
            column.allocate_row(column.section_gap)
            self._arrange_heading(heading)
            arrange_buttons(switch, column)
        column.allocate_row(column.section_gap)
        self._arrange_heading(self._accuracy_heading)
        y = column.allocate_row(2.2).y0 + 0.45 * column.em
        for text in (self.accuracy_text, self.baseline_text):
            column.position_text(text, y, at_end=text is self.baseline_text)
            text.set_verticalalignment("baseline")
        column.allocate_row(column.section_gap)
        self._arrange_heading(self._vote_heading)
        boxes = [column.allocate_row(VOTE_BAR_HEIGHT) for _ in self.vote_bars]
        self._set_axes_box(self._vote_ax, Bbox.union(boxes))
        self._vote_ax.set(xlim=(1, 0) if column.is_rtl else (0, 1), ylim=(len(boxes) - 0.5, -0.5))
        for label, box in zip(self.vote_labels, boxes, strict=True):
            column.position_text(label, box.intervaly.mean())
            label.set(
                x=label.get_position()[0] + (-0.4 if column.is_rtl else 0.4) * column.em,
                size=column.font_size,
            )
        column.allocate_row(column.section_gap + 0.4)
        arrange_buttons(self.action_buttons, column)
        self._fit_readouts()

    def arrange_footer(self, column: Column) -> None:
        """Position the footer, which moves `column.top` below it."""
        self._footer, self._status = column, None
        self._footer_line_count = max(math.ceil(FOOTER_CAPACITY * column.em / column.width), 2)
        for text in (self.explanation_text, self.status_text):
            column.position_text(text, column.top)
            text.set_fontsize(column.font_size)
        column.allocate_row(FOOTER_LINE_HEIGHT * self._footer_line_count)

    def find_button(self, event: MouseEvent) -> Button | None:
        return next((button for button in self.buttons if button.contains_event(event)), None)

    def update_slider(self) -> bool:
        """Set the slider to the current k and limit it to the row count. Return whether it changed."""
        slider, k, requested_k = self.k_slider, self.state.params.k, self.state.requested_params.k
        max_k = min(len(self.state.scene.data), self._max_k) if self.state.has_model else self._max_k
        note = translate(t"{requested_k} with enough points") if k < requested_k else ""
        is_text_changed = self._set_readouts({self.k_text: translate(t"k = {k}"), self.k_note: note})
        if not is_text_changed and slider.valmax == max_k:
            return False
        slider.valmax, slider.eventson = max_k, False
        slider.ax.set_xlim(1, max(max_k, 2))
        slider.set_val(k)
        slider.eventson = True
        return True

    def update_accuracy(self, tracker: AccuracyTracker) -> bool:
        """Display the result of `tracker`, and return whether the text changed."""
        if tracker.result:
            baseline = tracker.result.baseline
            value, note = (
                localize_number(f"{tracker.result.value:.1%}"),
                translate(t"majority class: {baseline:.1%}"),
            )
        else:
            value, note = ("…", "") if tracker.is_pending else ("–", translate("needs more points"))
        return self._set_readouts({self.accuracy_text: value, self.baseline_text: note})

    def increment_k(self, step: int) -> None:
        slider = self.k_slider
        if 1 <= slider.val + step <= slider.valmax:
            slider.set_val(slider.val + step)

    def pick_class(self, event: MouseEvent) -> None:
        """Select the class whose legend label or marker contains the click, if there is one."""
        for class_code, label in enumerate(self.class_labels):
            bbox, em = label.get_window_extent(), float(label.get_fontsize()) * self.figure.dpi / 72
            if bbox.x0 - 2.4 * em <= event.x <= bbox.x1 + em / 2 and bbox.padded(em / 4).containsy(event.y):
                self._select_class(class_code)
                self.figure.canvas.draw_idle()

    def set_status(self, status: str, *, has_query: bool) -> bool:
        """Display `status` or, without one or a query, the help. Return whether the text changed."""
        content = status or ("" if has_query else self._get_help())
        self.explanation_text.set_visible(not status)
        if content == self._status:
            return False
        self._status, theme = content, self.renderer.theme
        self.status_text.set(
            weight="bold" if status else "normal", color=theme.get_gray(1 if status else 0.75)
        )
        self._set_footer_text(self.status_text, content)
        return True

    def update_votes(self, query_result: QueryResult | None) -> None:
        """Display the votes of a query, winner first, and the explanation of any tie-break."""
        self.explanation_text.set_text("")
        for bar, label in zip(self.vote_bars, self.vote_labels, strict=True):
            bar.set_visible(False)
            label.set_text("")
        if query_result is None:
            return
        explanation = ExplanationText(query_result)
        self._set_footer_text(
            self.explanation_text, " ".join([f"{explanation.headline}.", *explanation.ties])
        )
        style, codes = self.renderer.style, query_result.class_ranking[:MAX_VOTE_BARS]
        vote_texts = map(localize_number, format_numbers(query_result.votes[codes]))
        for code, votes, bar, label in zip(codes, vote_texts, self.vote_bars, self.vote_labels, strict=False):
            vote_fraction = query_result.vote.vote_fractions[0, code]
            bar.set(visible=True, width=vote_fraction, facecolor=tuple(style.get_tints(1.8)[code]))
            name = truncate_middle(" ".join(style.names[code].split()), MAX_VOTE_LABEL_LENGTH - len(votes))
            set_literal_text(label, translate(t"{name}: {votes}"))
            label.set_fontweight("bold" if code == query_result.winner else "normal")

    def _get_help(self) -> str:
        feature_count = self.state.scene.data.n_features
        if self.state.is_empty:
            return translate("Click a class in the legend, then click the map to add points.")
        if not self.state.has_model:
            return translate("The Mahalanobis distance needs three points that are not on one line.")
        if self.state.is_editable:
            editing_help = translate("Click: add a point  ·  Drag: move it  ·  Right-click: delete it")
        elif feature_count > 2:
            editing_help = translate(
                t"To edit points, choose two of the {feature_count} features (features= or -f)"
            )
        else:
            editing_help = translate("Points cannot be edited on a projected or categorical axis")
        return "\n".join([editing_help, translate("Wheel: zoom  ·  ← →: k  ·  Z: undo  ·  S: save")])

    def _set_footer_text(self, text: Text, content: str) -> None:
        # With `width`, `lines` also limits the line count of `rewrap_text`.
        set_literal_text(text, content, width=len(content) + 1, lines=self._footer_line_count)
        rewrap_text(text, self._footer.width, measure_width)

    def _set_readouts(self, contents: dict[Text, str]) -> bool:
        """Set texts of the panel, and return whether any has changed."""
        changes = {text: content for text, content in contents.items() if text.get_text() != content}
        for text, content in changes.items():
            set_literal_text(text, content)
        return bool(changes)

    def _fit_readouts(self) -> None:
        """Size the texts that change, for the longest content that they can have."""
        size, width, em = self._panel.font_size, self._panel.width, self._panel.em
        self.accuracy_text.set_fontsize(1.9 * size)
        requested_k, baseline = self._max_k, 1.0
        samples = {
            self.k_note: [translate(t"{requested_k} with enough points")],
            self.baseline_text: [
                translate(t"majority class: {baseline:.1%}"),
                translate("needs more points"),
            ],
        }
        for text, contents in samples.items():
            content = text.get_text()
            set_literal_text(text, "\n".join(contents))
            fit_font_size(text, size, width - (5 if text is self.k_note else 8.3) * em)
            set_literal_text(text, content)

    def _arrange_heading(self, heading: Text) -> None:
        column = self._panel
        column.position_text(heading, column.allocate_row(HEADING_HEIGHT).intervaly.mean())
        fit_font_size(heading, column.font_size, column.width)

    def _select_class(self, class_code: int) -> None:
        self.class_labels[self.selected_class].set_bbox(None)
        label = self.class_labels[class_code]
        label.set_bbox({"boxstyle": "round,pad=0.2", "fc": "none", "ec": label.get_color()})
        self.selected_class = class_code

    def _set_k(self, slider_value: float) -> None:
        self.state.set_k(int(slider_value))
        self._on_change()

    def _create_slider(self) -> Slider:
        theme = self.renderer.theme
        slider = Slider(
            self._add_axes(),
            "",
            1,
            self._max_k,
            valinit=self.state.params.k,
            valstep=1,
            initcolor="none",
            track_color=theme.get_gray(0.2),
            handle_style={"facecolor": theme.background, "edgecolor": theme.foreground},
            fc=theme.foreground,
        )
        slider.ax.set_xscale("log")  # The regions change the most between small values of k.
        slider.valtext.set_visible(False)
        slider.drawon = False
        slider.on_changed(self._set_k)
        return slider

    def _create_switch(self, choices: Choices) -> list[Button]:
        state = self.state

        def is_selected(changes: dict[str, Any]) -> bool:
            return all(getattr(state.requested_params, name) == value for name, value in changes.items())

        return [
            Button(
                self.figure,
                self.renderer.theme,
                label,
                partial(state.set_params, **changes),
                partial(is_selected, changes),
            )
            for label, changes in choices.items()
        ]

    def _add_axes(self) -> Axes:
        ax = self.figure.add_axes((0, 0, 0.1, 0.1), navigate=False)
        ax.set_axis_off()
        return ax

    def _set_axes_box(self, ax: Axes, box: Bbox) -> None:
        ax.set_position(Bbox(box.get_points() / self.figure.get_size_inches()))
