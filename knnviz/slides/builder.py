"""Calling the slide builders in the registry."""

from collections.abc import Sequence
from pkgutil import resolve_name

from knnviz.data.column_lookup import find_column
from knnviz.errors import InputError
from knnviz.slides.analysis import LectureAnalysis, SlideNotApplicableError, SlideUnavailableError
from knnviz.slides.figures import SlideFigureFactory
from knnviz.slides.registry import OPTIONAL_SLIDES, SLIDE_GROUPS, SLIDES
from knnviz.slides.render_pool import active_pool
from knnviz.slides.slide import Slide

GROUP_BY_SLIDE = {name: group for group, names in SLIDE_GROUPS.items() for name in names}


def build_slides(
    analysis: LectureAnalysis, figure_factory: SlideFigureFactory, requested_names: Sequence[str] | None
) -> tuple[dict[str, Slide], dict[str, str]]:
    """Return the slides by name, and the reason for each omitted slide.

    If `requested_names` is None, the default slides are built. Otherwise an unavailable slide is an error.
    """
    slides: dict[str, Slide] = {}
    omission_reasons, pool = {}, active_pool.get()
    names = requested_names or [name for name in SLIDES if name not in OPTIONAL_SLIDES]
    for name in dict.fromkeys(GROUP_BY_SLIDE.get(name, name) for name in names):
        try:
            result = resolve_name(SLIDES[name])(analysis, figure_factory)
        except SlideUnavailableError as error:
            if requested_names:
                raise create_unavailable_error(name, error.message, parameter="slides") from None
            if not isinstance(error, SlideNotApplicableError):
                omission_reasons[name] = str(error)
        else:
            group = zip(SLIDE_GROUPS[name], result, strict=True) if name in SLIDE_GROUPS else [(name, result)]
            new_slides = dict(group)
            slides |= new_slides
            if pool:
                pool.add_slides(new_slides.values())
    if pool:
        pool.submit_batch()
    return slides, omission_reasons


def create_unavailable_error(name: str, reason: str, *, parameter: str | None = None) -> InputError:
    return InputError(t"the slide {name!r} cannot be made for this data: {reason}", parameter=parameter)


def resolve_slide_name(name: str | int) -> str:
    """Return the name of a slide or group for an index, or for a name in any letter case."""
    valid_names = [*SLIDES, *GROUP_BY_SLIDE]
    return valid_names[find_column(name, valid_names, noun="slide")]
