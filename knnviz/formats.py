"""The table of output formats. It uses only the standard library, so the command line's help can read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

type OutputKind = Literal["figure", "video", "page", "frames", "document", "deck", "worksheet", "table"]


@dataclass(frozen=True)
class OutputFormat:
    kind: OutputKind
    extension: str
    writer: str = ""
    """The function that writes a video, page, document or deck, as a name for `pkgutil.resolve_name`."""
    savefig_options: Mapping[str, Any] = field(default_factory=dict)
    """For a figure, the keywords of `savefig`. Dates are omitted, so that equal figures give equal files."""


FORMATS = (
    OutputFormat("figure", "png", savefig_options={"pil_kwargs": {"compress_level": 3}}),
    OutputFormat("figure", "pdf", savefig_options={"metadata": {"CreationDate": None}}),
    OutputFormat("figure", "svg", savefig_options={"metadata": {"Date": None}}),
    *(
        OutputFormat("figure", extension)
        for extension in ("eps", "pgf", "ps", "svgz", "jpg", "jpeg", "tif", "tiff", "avif", "raw", "rgba")
    ),
    OutputFormat("figure", "gif"),
    OutputFormat("figure", "webp"),
    OutputFormat("video", "gif", "knnviz.animation.writers.gif:write_gif"),
    OutputFormat("video", "mp4", "knnviz.animation.writers.mp4:write_mp4"),
    OutputFormat("video", "webp", "knnviz.animation.writers.webp:write_webp"),
    OutputFormat("page", "html", "knnviz.page.writer:write_page"),
    OutputFormat("frames", "png"),
    OutputFormat("frames", "pdf"),
    OutputFormat("document", "txt", "knnviz.explanation.markup:ExplanationDocument.to_text"),
    OutputFormat("document", "md", "knnviz.explanation.markup:ExplanationDocument.to_markdown"),
    OutputFormat("document", "tex", "knnviz.explanation.markup:ExplanationDocument.to_latex"),
    OutputFormat("deck", "pptx", "knnviz.slides.writers.pptx:write_pptx"),
    OutputFormat("deck", "pdf", "knnviz.slides.writers.pdf:write_pdf"),
    OutputFormat("worksheet", "pdf", "knnviz.exercises.writers.pdf:write_pdf"),
    OutputFormat("worksheet", "md", "knnviz.exercises.writers.markdown:write_markdown"),
    OutputFormat("worksheet", "tex", "knnviz.exercises.writers.latex:write_latex"),
    OutputFormat("table", "csv"),
    OutputFormat("table", "tsv"),
    OutputFormat("table", "xlsx"),
)


def get_formats(*kinds: OutputKind) -> dict[str, OutputFormat]:
    """Return the formats of some kinds by extension, in the order of the table.

    If two kinds share an extension, the later row applies: with both, ".gif" is a video and not a figure.

    Examples
    --------
    >>> list(get_formats("video", "page"))
    ['gif', 'mp4', 'webp', 'html']
    """
    return {
        output_format.extension: output_format for output_format in FORMATS if output_format.kind in kinds
    }
