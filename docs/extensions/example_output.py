"""A Sphinx extension that inserts the output of each example after its code.

matplotlib's plot directive would show only pyplot's figures, and not animations, pages or printed text.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

import pypdfium2
from sphinx.application import Sphinx

from .examples import ExampleOutput, run_examples

IMAGE_EXTENSIONS = (".png", ".jpg", ".gif", ".webp", ".svg")
MAX_PDF_PAGES = 6
PDF_WIDTH = 1400  # pixels
FOLLOWING_OUTPUT = re.compile(r"\s*(!\[|```text\n)")
"""A committed image or text after a block shows its output in the repository too, and so replaces it."""


def setup(app: Sphinx) -> None:
    app.connect("source-read", insert_outputs)


def insert_outputs(app: Sphinx, page_name: str, source: list[str]) -> None:
    text, pieces, start = source[0], [], 0
    with tempfile.TemporaryDirectory() as directory:
        for index, output in enumerate(run_examples(text, f"{page_name}.md", Path(directory))):
            if not FOLLOWING_OUTPUT.match(text, output.end):
                blocks = _format_output(output, Path(app.outdir), Path("_output", page_name, str(index)))
                pieces += [text[start : output.end], *(f"\n\n{block}" for block in blocks)]
                start = output.end
    source[0] = "".join(pieces) + text[start:]


def _format_output(output: ExampleOutput, site: Path, directory: Path) -> Iterator[str]:
    """Yield the Markdown blocks that show `output`, and copy its files to `directory` in `site`."""
    if output.stdout:
        yield f"````text\n{output.stdout.rstrip()}\n````"
    # One file stands for a series of numbered frames, or for the formats of one figure.
    paths = {re.sub(r"-\d+$", "", path.stem): path for path in reversed(output.paths)}
    for path in reversed(paths.values()):
        (site / directory).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, site / directory / path.name)
        url, name = escape((directory / path.name).as_posix()), escape(path.name)
        media = _format_media(site / directory / path.name, url, f"The file {name}, written by the example")
        caption = f'<figcaption><a href="{url}">{name}</a></figcaption>'
        yield f'<figure class="example-output"><div>{media}</div>{caption}</figure>'


def _format_media(path: Path, url: str, description: str) -> str:
    if path.suffix in IMAGE_EXTENSIONS:
        return f'<img src="{url}" alt="{description}" loading="lazy">'
    if path.suffix == ".mp4":
        return f'<video src="{url}" title="{description}" controls></video>'
    if path.suffix == ".html":
        return f'<iframe src="{url}" title="{description}" loading="lazy"></iframe>'
    if path.suffix == ".pdf":
        return "".join(f'<img src="{url}{suffix}" alt="{description}">' for suffix in _render_pages(path))
    return ""


def _render_pages(path: Path) -> Iterator[str]:
    """Render evenly spaced pages of a PDF beside it. Yield what each image's name appends to the PDF's."""
    with pypdfium2.PdfDocument(path) as document:
        for index in range(0, len(document), -(-len(document) // MAX_PDF_PAGES)):
            page, suffix = document[index], f"-{index}.webp"
            page.render(scale=PDF_WIDTH / page.get_width()).to_pil().save(f"{path}{suffix}", lossless=True)
            yield suffix
