"""The content of a page, as the template and the script read it."""

import json
import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from matplotlib.typing import ColorType

from knnviz.explanation.neighbor_table import TableColumn


class Layer(NamedTuple):
    markup: str
    """SVG elements in the coordinates of `Panel.size`."""
    role: Literal["base", "prediction", "ties"] = "base"
    """A quiz shows only "base" layers, and "ties" has a checkbox."""


class Tick(NamedTuple):
    fraction: float
    """The position along the axis, from 0 (left or bottom) to 1."""
    label: str


class PanelAxis(NamedTuple):
    label: str
    ticks: list[Tick]


class LegendItem(NamedTuple):
    label: str
    swatch: Layer
    model_index: int | None = None
    """The only model that the item applies to; None for all."""


class ColorScale(NamedTuple):
    colors: list[str]
    axis: PanelAxis


@dataclass(kw_only=True)
class Panel:
    """A stack of layers for each frame. Its axes and legend are HTML, so their text has the page's size."""

    size: tuple[float, float]
    frames: list[list[Layer]] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    """The alt text of each frame."""
    captions: list[str] = field(default_factory=list)
    """The text below each frame; empty if there is none."""
    title: str = ""
    axes: Sequence[PanelAxis] = ()
    """The x and y axes; empty if the layers include them."""
    legend: Sequence[LegendItem] = ()
    color_scale: ColorScale | None = None
    slider_fractions: Sequence[float] = ()
    """The x position of each slider value, if a click on the panel selects one."""


class Switch(NamedTuple):
    name: str
    """The key in the URL fragment."""
    label: str
    options: list[tuple[str, str]]
    """The value in the URL fragment, and the label."""


class StepTable(NamedTuple):
    columns: list[TableColumn]
    column_classes: list[str]
    row_classes: list[str]
    """With `column_classes`, the CSS classes of each column and row."""
    swatches: dict[int, Layer]
    """The class marker by row index."""
    swatch_column: int | None


@dataclass(kw_only=True)
class Page:
    """Frame ``model_index * len(slider_values) + slider_index`` is shown. `switches` select the model."""

    title: str
    picture: Panel
    curve: Panel | None = None
    background: ColorType
    durations: Sequence[float]
    loop: bool
    slider_name: str
    """The key in the URL fragment."""
    slider_values: Sequence[int]
    slider_labels: Sequence[str]
    switches: Sequence[Switch] = ()
    shows_ties: bool | None = None
    """The initial state of the checkbox for tied cells; None if there are none."""
    classes: dict[int, tuple[str, str, Layer]] = field(default_factory=dict)
    """The name, color and marker by class code, in legend order."""
    queries: dict[str, Any] | None = None
    """The result of `tabulate_queries`."""
    notes: Sequence[str] = ()
    steps: Sequence[tuple[str, str, StepTable]] = ()
    """The title, sentence and table of each step of an explanation."""


class LookupTable[T: Hashable](dict[T, int]):
    """Assigns consecutive indices to distinct values. ``list(table)`` gives the values by index."""

    def __missing__(self, value: T) -> int:
        self[value] = index = len(self)
        return index


def compress_json(value: Any) -> bytes:
    """Encode `value` in the "deflate" format of the browser's ``DecompressionStream``."""
    return zlib.compress(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())
