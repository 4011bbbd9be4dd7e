"""The public function `lecture`, and the `Deck` that it returns."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from knnviz._typing import Floats
from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.data.column_lookup import Columns, find_column
from knnviz.errors import InputError
from knnviz.formats import get_formats
from knnviz.formatting import format_value, join_lines
from knnviz.i18n import LanguageOption, get_language, translate, use_language
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.builder import build_slides, create_unavailable_error, resolve_slide_name
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.formula import typeset_formula
from knnviz.slides.layout import BODY_BOX, Box
from knnviz.slides.registry import SLIDE_GROUPS, SLIDES
from knnviz.slides.slide import DeckContent, Slide, capture_image
from knnviz.slides.translation import (
    Phrases,
    create_unknown_phrase_error,
    find_unused_phrases,
    translate_text,
)
from knnviz.slides.writers.html_preview import render_preview

TEXT_FIELDS = ("title", "text", "footnote", "notes", "alt")


class Deck:
    """An ordered collection of slides, indexed by name or position.

    ``deck["k"].title = "..."`` edits a slide, and ``del deck["k"]`` removes it.

    Attributes
    ----------
    left_out : dict
        For each slide that is unavailable for the data, the reason.
    phrases : dict
        Text replacements for the lecture's figures, such as ``{"error rate": "доля ошибок"}``. A key
        that no figure has is replaced in the slides' text. `save` rejects a key that is in neither.
    title : str or None
        The title in the file's properties. By default, that of the first slide.
    """

    def __init__(self, template: PathLike | None = None, *, dark: bool = False) -> None:
        self._slides: dict[str, Slide] = {}
        self._template_path = None if template is None else Path(template).expanduser().absolute()
        self._dark, self._language = dark, get_language()
        self._generated_slides: list[Slide] = []
        """The slides from `lecture`, so that removing one does not invalidate a key of `phrases`."""
        self.left_out: dict[str, str] = {}
        self.phrases: dict[str, str] = {}
        self.title: str | None = None

    @property
    def names(self) -> list[str]:
        """The slide names, in order."""
        return list(self._slides)

    def __len__(self) -> int:
        return len(self._slides)

    def __iter__(self) -> Iterator[Slide]:
        return iter(list(self._slides.values()))

    def __contains__(self, name: object) -> bool:
        return name in self._slides

    def __getitem__(self, name: str | int) -> Slide:
        return self._slides[self._resolve_name(name)]

    def __delitem__(self, name: str | int) -> None:
        for slide_name in self._expand_name(name):
            del self._slides[slide_name]

    def select(self, names: str | Iterable[str | int]) -> None:
        """Keep only the slides in `names`, in that order. A string is split at commas."""
        keys = _parse_slide_names(names, "names")
        self._slides = {name: self._slides[name] for key in keys for name in self._expand_name(key)}

    @public_function()
    def add(
        self,
        figure: Any = None,
        *,
        name: str | None = None,
        after: str | int | None = None,
        title: str = "",
        text: str = "",
        footnote: str = "",
        notes: str = "",
        alt: str = "",
        formula: str = "",
    ) -> Slide:
        """Add a slide, and return it.

        Parameters
        ----------
        figure : knnviz plot or animation, or matplotlib figure or axes, optional
            The slide's image. A static figure is copied in its current state. By default, there is only text.
        name : str, optional
            The slide's name; by default "added1", "added2" and so on. An existing slide with this name is
            replaced at its position.
        after : str or int, optional
            The name or position of the preceding slide. By default, the last slide.
        title : str
            The heading.
        text : str
            The body text. Each line is a paragraph.
        footnote : str
            Smaller text at the bottom of the slide.
        notes : str
            The speaker notes.
        alt : str
            The description of the image for screen readers.
        formula : str
            Mathematics below the text, in matplotlib's mathtext: a subset of LaTeX, without dollar signs.
        """
        typeset_formula(formula)  # Invalid syntax raises here, and not only in `save`.
        if name is None:
            name = next(candidate for number in count(1) if (candidate := f"added{number}") not in self)
        name = str(name)
        previous_name = None if after is None else self._expand_name(after)[-1]
        image = None if figure is None else capture_image(figure)
        slide = Slide(title, text, notes=notes, alt=alt, footnote=footnote, image=image, formula=formula)
        self._slides[name] = slide
        if previous_name not in (None, name):
            names = [other_name for other_name in self._slides if other_name != name]
            names.insert(names.index(previous_name) + 1, name)
            self._slides = {slide_name: self._slides[slide_name] for slide_name in names}
        return slide

    def save(self, path: PathLike) -> None:
        """Write a .pptx or .pdf file. On failure, an existing file is unchanged."""
        formats = get_formats("deck")
        output_format = formats[check_output_path(path, formats)]
        if not self._slides:
            raise InputError("the deck has no slides; add one before you save it")
        if self._is_template(Path(path).expanduser()):
            raise InputError(
                f"cannot write {str(path)!r}: it is the template; choose another name", parameter="path"
            )
        with use_language(self._language), write_atomically(path) as temporary_path:
            resolve_name(output_format.writer)(self._create_content(), temporary_path)

    def _create_content(self) -> DeckContent:
        """Validate `phrases`, and return copies of the slides with those that apply to their text."""
        slides = list(dict.fromkeys([*self, *self._generated_slides]))
        # An English key also selects its translation, if it is a whole message of the catalog.
        aliases = {key: translate(key) for key in self.phrases if str(key).strip()}
        phrases = {alias: self.phrases[key] for key, alias in aliases.items()} | self.phrases
        figure_texts = (text for slide in slides if slide.image for text in slide.image.iterate_texts())
        text_phrases = find_unused_phrases(phrases, figure_texts)
        slide_texts = [str(getattr(slide, name) or "") for slide in slides for name in TEXT_FIELDS]
        unused = find_unused_phrases(text_phrases, slide_texts)
        for key in (key for key, alias in aliases.items() if key in unused and alias in unused):
            slide_texts += [text for slide in slides if slide.image for text in slide.image.iterate_texts()]
            raise create_unknown_phrase_error(key, slide_texts)
        slides = [_apply_phrases(slide, text_phrases) for slide in self]
        title = join_lines(self.title or (slides[0].title if slides else ""))
        return DeckContent(slides, title, phrases, self._dark, self._template_path)

    def _is_template(self, path: Path) -> bool:
        template = self._template_path
        return template is not None and path.exists() and template.exists() and path.samefile(template)

    def _resolve_name(self, key: str | int) -> str:
        """Return the name of the slide with a name or position. A negative position counts from the end."""
        if isinstance(key, str) and key in self.left_out and key not in self:
            raise create_unavailable_error(key, self.left_out[key])
        if isinstance(key, int) and -len(self) <= key < 0:
            key += len(self)
        return self.names[find_column(key, self.names, noun="slide")]

    def _expand_name(self, key: str | int) -> list[str]:
        """Return the names that `key` selects: the deck's slides of a group, or else one name."""
        group_names = SLIDE_GROUPS.get(str(key), ())
        return [name for name in self._slides if name in group_names] or [self._resolve_name(key)]

    def _repr_html_(self) -> str:
        with use_language(self._language):
            return render_preview(self.names, self._create_content())

    def __repr__(self) -> str:
        lines = [f"Deck of {len(self)} slide{'s' * (len(self) != 1)}"]
        lines += [f"  {name:<15} {join_lines(slide.title)}" for name, slide in self._slides.items()]
        lines += [f"  ({name} is left out: {reason})" for name, reason in self.left_out.items()]
        return "\n".join(lines)


def _apply_phrases(slide: Slide, phrases: Phrases) -> Slide:
    texts: dict[str, Any] = {
        name: translate_text(str(getattr(slide, name) or ""), phrases) for name in TEXT_FIELDS if phrases
    }
    return replace(slide, **texts)


def _document_slide_names[F: Callable[..., Any]](function: F) -> F:
    """Replace ``{slide_names}`` in the docstring of `function` with the names in the registry."""
    ranges = {group: f' (or "{names[0]}" to "{names[-1]}")' for group, names in SLIDE_GROUPS.items()}
    names = ", ".join(f'"{name}"{ranges.get(name, "")}' for name in SLIDES)
    if function.__doc__:  # None under `python -OO`
        function.__doc__ = function.__doc__.replace("{slide_names}", "\n    ".join(textwrap.wrap(names, 100)))
    return function


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported={"model": "it fits its own models", "figsize": "each figure fills its slide"},
)
@_document_slide_names
def lecture(
    X: Any,
    y: Any = None,
    *,
    slides: str | Iterable[str] | None = None,
    title: str | None = None,
    k: int | None = None,
    query: Any = None,
    template: PathLike | None = None,
    ks: Iterable[int] | None = None,
    cv: Any = None,
    scoring: str | None = None,
    seed: int = 0,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = "auto",
    ties: str = "nearest",
    features: Columns | None = None,
    regression: bool | None = None,
    n_jobs: int | None = None,
    view: Any = None,
    at: Mapping[Any, float] | None = None,
    resolution: Resolution | None = None,
    step: Step | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    palette: str | Sequence[Any] | None = None,
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    fill: bool | str = True,
    shade: bool = False,
    hatch_ties: bool = False,
    voronoi: bool = False,
    misclassified: bool = False,
    disagreement: bool | None = None,
    test: tuple[Any, Any] | None = None,
    bayes: Callable[[Floats], Any] | None = None,
    points: bool = True,
    within: float | Mapping[Any, float] | None = None,
    fade: bool | None = None,
    boundary: bool = True,
    legend: bool | str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
) -> Deck:
    """Build a lecture on k-nearest neighbors from a data set, with its results in the titles and notes.

    Parameters
    ----------
    slides : list of str, optional
        The slides to build, in order. By default, a 90-minute lecture, which omits "sample_size" and
        "prototypes". The names are
        {slide_names}.
    title : str, optional
        The title of the title slide and of the file.
    k : int, optional
        The number of neighbors. By default 5, or fewer for fewer than 7 rows.
    query : sequence or dict, optional
        The point that is predicted step by step. By default, one whose vote is split.
    template : str or path, optional
        A .pptx or .potx file that provides the design of a saved .pptx. It is not modified.
    ks : sequence of int, optional
        The values of k to validate, as in `score_k`.
    cv : int, "loo", float or scikit-learn splitter, optional
        The validation splits, as in `score_k`. By default 5 folds, or a holdout for over 20,000 rows.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro"}, optional
        The score that selects k and that the slides report, as in `score_k`. By default "accuracy".
    scale : {"auto", None, "standard", "minmax"}, default "auto"
        The scaling of the features, as in `plot_regions`. "auto" is "standard" if their units make the
        unscaled model clearly worse in validation, and otherwise None.
    seed : int
        The random seed of the splits.
    test : (X, y), optional
        The test set of the evaluation. By default a quarter of the rows; for regression, none.

    Returns
    -------
    Deck
        The slides by name, with `save`, `add`, `select`, `names` and `left_out`.

    Examples
    --------
    >>> deck = lecture([[7, 7], [7, 4], [3, 4], [1, 4]], ["BAD", "BAD", "GOOD", "GOOD"], query=(3, 7))
    >>> deck["step5"].title
    '5. Vote: “GOOD” wins with 2 of 3 votes'
    """
    has_auto_scale = isinstance(scale, str) and scale == "auto"
    spec = SceneSpec.from_arguments(locals() | {"scale": None if has_auto_scale else scale})
    plot_style = PlotStyle.from_arguments(locals() | {"title": None})  # `title` is for the deck, not a figure
    requested_names = None
    if slides is not None:
        requested_names = [resolve_slide_name(name) for name in _parse_slide_names(slides, "slides")]
    body_box = _load_body_box(template)
    analysis = LectureAnalysis.from_spec(
        X,
        y,
        spec,
        plot_style,
        has_auto_scale=has_auto_scale,
        query=query,
        ks=ks,
        cv=cv,
        scoring=scoring,
        seed=seed,
    )
    deck = Deck(template, dark=plot_style.dark)
    deck._slides, deck.left_out = build_slides(analysis, SlideFigureFactory(body_box), requested_names)
    deck._generated_slides = list(deck)
    if requested_names:
        deck.select(requested_names)
    if title is not None and "title" in deck:
        deck["title"].title = title
    else:
        deck.title = title
    return deck


def _load_body_box(template_path: PathLike | None) -> Box:
    """Return the area below the slide title, in a template or in the default layout."""
    if template_path is None:
        return BODY_BOX
    from knnviz.slides.writers.pptx_template import PptxTemplate

    return PptxTemplate.from_path(template_path).body_box


def _parse_slide_names(value: Any, parameter: str) -> list[Any]:
    """Convert an iterable or a comma-separated string to a nonempty list. Errors name `parameter`."""
    if isinstance(value, str):
        return value.split(",")
    if isinstance(value, Iterable) and (names := list(value)):
        return names
    raise InputError(
        f"{parameter} must be one or more slide names, such as ['data', 'regions']; "
        f"got {format_value(value)}",
        parameter=parameter,
    )
