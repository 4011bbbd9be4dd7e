"""Widgets that take their size from their text. Lengths are in inches, and y increases upward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.backend_bases import MouseEvent
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from knnviz.plotting.matplotlib_adapter import get_renderer
from knnviz.plotting.text import set_literal_text
from knnviz.plotting.theme import Theme

# In ems.
BUTTON_HEIGHT, BUTTON_PADDING, BUTTON_GAP, CORNER_RADIUS = 1.85, 0.45, 0.25, 0.35


def create_text(figure: Figure, theme: Theme, content: str = "", **properties: Any) -> Text:
    """Add a text whose position is in inches. It avoids LaTeX, which would run at every pointer motion."""
    defaults: dict[str, Any] = {
        "color": theme.foreground,
        "va": "center_baseline",
        "usetex": False,
        "in_layout": False,
    }
    text = figure.text(0, 0, "", transform=figure.dpi_scale_trans, **defaults | properties)
    return set_literal_text(text, content)


def measure_width(text: Text) -> float:
    figure: Any = text.get_figure(root=True)
    return float(text.get_window_extent(get_renderer(figure)).width / figure.dpi)


def fit_font_size(text: Text, font_size: float, max_width: float) -> None:
    """Set the size of `text` to `font_size` points, or less if it would be wider than `max_width`."""
    text.set_fontsize(font_size)
    if (width := measure_width(text)) > max_width:
        text.set_fontsize(0.97 * font_size * max_width / width)  # Hinting makes the width nonlinear.


@dataclass
class Column:
    """A box that is filled from the top down, with text of `font_size` points."""

    left: float
    width: float
    top: float
    font_size: float
    is_rtl: bool
    section_gap: float = 0.45
    """In ems."""

    @property
    def em(self) -> float:
        return self.font_size / 72

    def allocate_row(self, height: float) -> Bbox:
        """Return the box of the next `height` ems."""
        self.top -= height * self.em
        return Bbox.from_bounds(self.left, self.top, self.width, height * self.em)

    def position_text(self, text: Text, y: float, *, at_end: bool = False) -> None:
        """Align `text` to the side at which a line starts or, with `at_end`, ends."""
        is_right = self.is_rtl != at_end
        text.set(x=self.left + is_right * self.width, y=y, ha="right" if is_right else "left")


class Button:
    """A rounded button. `is_selected` is for a member of a switch, or a toggle."""

    def __init__(
        self,
        figure: Figure,
        theme: Theme,
        label: str,
        action: Callable[[], object],
        is_selected: Callable[[], bool] = lambda: False,
    ) -> None:
        self.action, self.is_selected, self._theme = action, is_selected, theme
        self.patch = FancyBboxPatch((0, 0), 1, 1, transform=figure.dpi_scale_trans, linewidth=0.7)
        figure.add_artist(self.patch).set_in_layout(False)
        self.label = create_text(figure, theme, label, ha="center")
        self.update_colors()

    def update_colors(self) -> None:
        theme, is_selected = self._theme, self.is_selected()
        self.patch.set_facecolor(theme.foreground if is_selected else theme.background)
        self.patch.set_edgecolor(theme.foreground if is_selected else theme.get_gray(0.3))
        self.label.set_color(theme.background if is_selected else theme.foreground)

    def contains_event(self, event: MouseEvent) -> bool:
        box = Bbox.from_bounds(
            self.patch.get_x(), self.patch.get_y(), self.patch.get_width(), self.patch.get_height()
        )
        return box.transformed(self.patch.get_data_transform()).contains(event.x, event.y)


def arrange_buttons(buttons: Sequence[Button], column: Column) -> None:
    """Wrap `buttons` into rows, and stretch each row to the width of `column`."""
    em, gap = column.em, BUTTON_GAP * column.em
    widths = {}
    for button in buttons:
        fit_font_size(button.label, column.font_size, column.width - 2 * BUTTON_PADDING * em)
        widths[button] = measure_width(button.label) + 2 * BUTTON_PADDING * em

    def wrap_rows(max_width: float) -> list[dict[Button, float]]:
        rows: list[dict[Button, float]] = [{}]
        for button, width in widths.items():
            if rows[-1] and sum(rows[-1].values()) + gap * len(rows[-1]) + width > max_width:
                rows.append({})
            rows[-1][button] = width
        return rows

    # The narrowest wrapping with the fewest rows has rows of similar length.
    rows = min((wrap_rows(column.width * percent / 100) for percent in range(50, 101, 5)), key=len)
    for row in rows:
        box = column.allocate_row(BUTTON_HEIGHT)
        column.allocate_row(BUTTON_GAP)
        left, extra_width = box.x0, (box.width - sum(row.values()) - gap * (len(row) - 1)) / len(row)
        for button in reversed(row) if column.is_rtl else row:
            width = row[button] + extra_width
            button.patch.set_bounds(left, box.y0, width, box.height)
            button.patch.set_boxstyle("round", pad=0, rounding_size=CORNER_RADIUS * em)
            button.label.set_position((left + width / 2, box.y0 + box.height / 2))
            left += width + gap
