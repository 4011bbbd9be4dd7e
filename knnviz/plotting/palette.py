"""The color, fill and marker of each class, shared by points, regions, legends, panels and frames."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib.colors import is_color_like, to_rgb

from knnviz import limits
from knnviz._typing import Array, Floats
from knnviz.data.class_options import apply_class_options, find_class_codes, index_by_code
from knnviz.data.dataset import Dataset
from knnviz.errors import InputError, Parameter
from knnviz.plotting.colors import (
    compute_color_distances,
    compute_lightness,
    find_most_distinct_color,
    is_dark,
    mix_colors,
)
from knnviz.plotting.point_style import PointStyle
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.theme import Rgb, is_rc_customized

# Six of Okabe and Ito's color-blind-safe colors, then four that are distinguishable from them.
DEFAULT_COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#4b2991", "#e3d534", "#7a1f3d", "#555555"),
)
# Each marker's width, relative to a circle of equal visual weight.
MARKER_SCALES = {
    "o": 1,
    "s": 0.88,
    "^": 1.1,
    "D": 0.8,
    "v": 1.1,
    "P": 1.15,
    "X": 1.15,
    "<": 1.1,
    ">": 1.1,
    "p": 1.1,
    "*": 1.5,
}
MIN_COLOR_DISTANCE = 0.08
"""The Oklab distance below which two colors are considered indistinguishable."""
FILL_CONTRASTS = {False: (5.8, 11, 16.2, 21.4), True: (13.6, 18.8, 24, 29.2)}
"""The differences in CIE L* between the first fills and the background, by whether that is dark."""
FILL_AMOUNTS = np.linspace(0.1, 0.6, 101)
"""The fractions of the class color that a fill may have. Points would not be visible on a stronger one."""


@dataclass(frozen=True, eq=False)
class ClassStyle:
    """The colors and markers of the classes. Every sequence is indexed by class code."""

    names: tuple[str, ...]
    """The display names."""
    colors: Floats
    """RGB, for points, bars and lines."""
    background: Rgb
    assignments: Mapping[str, Floats] = field(default_factory=dict)
    """The color of every class of the figure, by key. Its position selects its marker and fill lightness."""
    order: tuple[int, ...] = (0,)
    """The class codes in the order of a legend."""
    palette: Any = None
    """The `palette` option that `assignments` were made with."""
    keys: tuple[str, ...] = ()
    """`Dataset.class_keys`; empty for a style without a data set."""
    explicit_markers: Mapping[str, Any] = field(default_factory=dict)
    """The `markers` options of the figure, by key."""
    point_style: PointStyle = field(default_factory=PointStyle)

    @classmethod
    def from_labels(cls, classes: Array, plot_style: PlotStyle, background: Rgb = (1, 1, 1)) -> Self:
        """Return the style of `classes`, with colors assigned in their order."""
        limits.FIGURE_CLASSES.check_count(len(classes))
        names = tuple(map(str, classes))
        palette = _resolve_palette(plot_style, len(names), background)
        colors = _assign_colors(
            len(names), palette, _parse_class_colors(list(classes), plot_style.colors or {})
        )
        point_style = PointStyle.from_plot_style(plot_style)
        return cls(names, colors, background, order=tuple(range(len(names))), point_style=point_style)

    @classmethod
    def from_dataset(
        cls, data: Dataset, plot_style: PlotStyle, background: Rgb, earlier_styles: Sequence[Self] = ()
    ) -> Self:
        """Return the style of the classes of `data`, consistent with `earlier_styles` of the same figure.

        Declared categories take their colors and markers in order, whether they occur or not. A class of an
        earlier style keeps its marker and its color, unless `plot_style` specifies others.
        """
        labels = list(np.asarray(data.classes))
        limits.FIGURE_CLASSES.check_count(len(labels))
        data = apply_class_options(data, plot_style.class_order, plot_style.class_names)
        names = data.class_keys
        present = [names[code] for code in data.class_order]
        categories = data.categories if len(data.categories) <= limits.FIGURE_CLASSES.maximum else ()
        name_by_label = dict(zip(np.asarray(data.classes).tolist(), names, strict=True))
        declared = [name_by_label.get(category, str(category)) for category in categories]
        class_names = list(dict.fromkeys([*declared, *present]))
        inherited = {name: color for style in earlier_styles for name, color in style.assignments.items()}
        all_names = list(dict.fromkeys([*inherited, *class_names]))

        # A new palette starts from its first color, and a list must cover every class that it is applied to.
        palette: Any = plot_style.palette
        if not isinstance(palette, str | None):
            palette = _resolve_palette(plot_style, len(names), background)
        is_continued = palette is None or any(style.palette == palette for style in earlier_styles)
        candidates = [all_names] * is_continued + [class_names, present]
        colored_names = next(
            candidate
            for candidate in candidates
            if not isinstance(palette, list) or len(candidate) <= len(palette)
        )
        available = _resolve_palette(plot_style, len(colored_names), background)
        fixed = {
            index: to_rgb(tuple(color))
            for index, color in enumerate(inherited.values() if colored_names is all_names else ())
            if index >= len(available) or not np.allclose(color, available[index])
        }
        fixed |= {
            colored_names.index(names[code]): color
            for code, color in _parse_class_colors(labels, plot_style.colors or {}).items()
        }
        colors = inherited | dict(
            zip(colored_names, _assign_colors(len(colored_names), available, fixed), strict=True)
        )
        assignments = {name: colors[name] for name in all_names if name in colors}
        class_colors = np.array([colors[name] for name in names])
        markers = {key: marker for style in earlier_styles for key, marker in style.explicit_markers.items()}
        return cls(
            data.class_names,
            class_colors,
            background,
            assignments,
            tuple(data.class_order),
            palette,
            names,
            markers | _parse_class_markers(data, plot_style.markers),
            PointStyle.from_plot_style(plot_style),
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def fills(self) -> Floats:
        """The RGB colors of the regions. They are opaque tints, since transparency would show seams.

        The first classes of the figure each take the unused one of `FILL_CONTRASTS` that is nearest to their
        plain tint. Their fills then differ in gray, and do not depend on the classes that follow.
        """
        fills, contrasts = self.get_tints(1), list(FILL_CONTRASTS[is_dark(self.background)])
        assignments, keys = self._get_assignments()

        def compute_contrast(color: Floats, amount: Any) -> Floats:
            tint = mix_colors(self.background, color, amount)
            return np.abs(compute_lightness(tint) - compute_lightness(self.background))

        for key, color in list(assignments.items())[: len(contrasts)]:
            deviations = np.abs(contrasts - compute_contrast(color, self._tint_amount))
            contrast = contrasts.pop(deviations.argmin())
            amount = FILL_AMOUNTS[np.abs(compute_contrast(color, FILL_AMOUNTS[:, None]) - contrast).argmin()]
            if key in keys:
                fills[keys.index(key)] = self.get_tints(amount / self._tint_amount)[keys.index(key)]
        return fills

    @property
    def edges(self) -> Floats:
        """The RGB colors of the marker outlines."""
        return mix_colors(self.colors, 0, 0.7 if is_dark(self.background) else 0.5)

    @cached_property
    def markers(self) -> tuple[Any, ...]:
        if self.point_style.marker is not None:
            return (self.point_style.marker,) * len(self)
        assignments, keys = self._get_assignments()
        shapes, markers = list(MARKER_SCALES), dict(self.explicit_markers)
        defaults = {key: shapes[index % len(shapes)] for index, key in enumerate(assignments)}
        used = [*markers.values(), *(shape for key, shape in defaults.items() if key not in markers)]
        unused_shapes = (shape for shape in shapes if shape not in used)
        for key, shape in defaults.items():
            if key not in markers:
                is_taken = shape in self.explicit_markers.values()
                markers[key] = next(unused_shapes, shape) if is_taken else shape
        return tuple(markers[key] for key in keys)

    def get_tints(self, strength: Any) -> Floats:
        """Return the class colors mixed with the background, all by one amount. 1 is as strong as `fills`."""
        # Quantized to 8 bits, so that every output format has identical colors.
        return np.rint(mix_colors(self.background, self.colors, strength * self._tint_amount) * 255) / 255

    def get_marker_style(self, code: int, width: float, *, hollow: bool = False) -> dict[str, Any]:
        """Return the `scatter` keywords of the class `code`, `width` points wide unless `s` is specified."""
        width, shape = self.point_style.width or width, self.markers[code]
        # Tiny markers are all circles: shapes would be indistinct, and cover unequal numbers of pixels.
        if width <= 2.5 and not self.explicit_markers and self.point_style.marker is None:
            shape = "o"
        defaults = {
            "marker": shape,
            "s": (width * MARKER_SCALES.get(shape, 1)) ** 2,
            "facecolor": tuple(self.colors[code]),
            "edgecolor": tuple(self.edges[code]),
            # On tiny markers an outline would hide the color.
            "linewidth": 0.085 * width if width > 3 or self.point_style.edgecolor else 0,
        }
        return self.point_style.override_marker(defaults, width, self.background, hollow=hollow)

    def with_point_options(self, **options: Any) -> Self:
        """Return a copy in which `options` replace those of `scatter_kws`. None restores a default."""
        return replace(self, point_style=replace(self.point_style, **options))

    @property
    def _tint_amount(self) -> float:
        return 0.32 if is_dark(self.background) else 0.25

    def _get_assignments(self) -> tuple[Mapping[str, Floats], tuple[str, ...]]:
        """Return `assignments` and `keys` or, for a style without a data set, their equivalents."""
        keys = self.keys or self.names
        return self.assignments or dict(zip(keys, self.colors, strict=True)), keys


def _resolve_palette(plot_style: PlotStyle, count: int, background: Rgb) -> list[Rgb]:
    """Return the colors of the `palette` option or the theme. There may be fewer than `count`."""
    if isinstance(plot_style.palette, str):
        return _load_named_palette(plot_style.palette, count)
    if plot_style.palette is not None:
        is_list = isinstance(plot_style.palette, Iterable) and not isinstance(plot_style.palette, Mapping)
        if not is_list:
            raise InputError(
                t"palette must be a name or a list ({Parameter('colors')} takes a dict); "
                t"got {plot_style.palette!r}",
                parameter="palette",
            )
        colors = [_parse_color("palette", color) for color in plot_style.palette]
        if len(colors) < count:
            raise InputError(
                f"palette needs a color for each of the {count} classes; got {len(colors)}",
                parameter="palette",
            )
        return colors
    if is_rc_customized("axes.prop_cycle") and (
        cycle := mpl.rcParams["axes.prop_cycle"].by_key().get("color")
    ):
        return list(dict.fromkeys(map(to_rgb, cycle)))
    white_fraction = 0.2 if is_dark(background) else 0
    return [tuple(mix_colors(to_rgb(color), 1, white_fraction)) for color in DEFAULT_COLORS]


def _load_named_palette(name: str, count: int) -> list[Rgb]:
    import seaborn

    try:
        # seaborn cycles a short palette, so the duplicates are removed.
        return list(dict.fromkeys(map(to_rgb, seaborn.color_palette(name, count))))
    except ValueError, KeyError:
        expected = "a seaborn palette such as 'colorblind', 'deep', 'Set2' or 'viridis', or a list of colors"
        raise InputError(f"palette must be {expected}; got {name!r}", parameter="palette") from None


def _parse_class_colors(labels: list[Any], colors: Mapping[Any, Any]) -> dict[int, Rgb]:
    """Return the `colors` option by class code."""
    codes = find_class_codes("colors", list(colors), labels)
    return {code: _parse_color("colors", colors[key]) for key, code in codes.items()}


def _parse_class_markers(data: Dataset, markers: Any) -> dict[str, Any]:
    """Return the `markers` option by class key."""
    if not isinstance(markers, dict | list):
        return {} if markers is None else dict.fromkeys(data.class_keys, markers)
    return {data.class_keys[code]: marker for code, marker in index_by_code("markers", markers, data).items()}


def _assign_colors(count: int, palette: list[Rgb], explicit_colors: dict[int, Rgb]) -> Floats:
    """Return RGB colors, shape (count, 3): the explicit one, else the palette's, else a distinct one."""
    colors: dict[int, Any] = dict(enumerate(palette[:count]))
    if explicit_colors:
        is_too_similar = compute_color_distances(palette, list(explicit_colors.values())) < MIN_COLOR_DISTANCE
        colors = {code: color for code, color in colors.items() if not is_too_similar[code]} | explicit_colors
    for code in range(count):
        if code not in colors:
            colors[code] = find_most_distinct_color(list(colors.values()))
    return np.array([colors[code] for code in range(count)])


def _parse_color(parameter: str, color: Any) -> Rgb:
    if not is_color_like(color):
        raise InputError(
            f"{parameter} must hold colors such as 'teal', '#0072b2' or (0, 0.4, 0.7); got {color!r}",
            parameter=parameter,
        )
    return to_rgb(color)
