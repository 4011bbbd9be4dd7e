"""Run every gallery script, store its image in images/, and write README.md: `python gallery/build.py`."""

import ast
import contextlib
import runpy
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

GALLERY = Path(__file__).resolve().parent
SCRIPTS = sorted(GALLERY.glob("[0-9]*.py"))
IMAGES = GALLERY / "images"
THUMBNAIL_WIDTH = 360
README_HEADER = """\
# Gallery

Each picture links to the short script that draws it. A script runs from any directory, and saves its picture
there. `python gallery/build.py` redraws them all and rewrites this page. The tests compare each script's
picture with the one here, so run it after a change that is meant to alter a figure.

| Picture | What it teaches |
|---|---|
"""
README_FOOTER = """
The irises are Anderson's, published by Fisher; the digits are Alpaydin and Kaynak's; the wines are from
Forina and others. All three are scikit-learn's copies.
"""


def run_script(script: Path, directory: Path) -> Path:
    """Run a script in an empty directory with matplotlib's default style. Return the path of its image."""
    with contextlib.chdir(directory), plt.style.context("default"):
        runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    (output,) = [*directory.glob("*.png"), *directory.glob("*.gif")]
    return output


def get_image_path(output: Path) -> Path:
    """Return the committed path for a script's output. A PNG is stored as lossless WebP, which is smaller."""
    return IMAGES / output.name.replace(".png", ".webp")


def store_image(output: Path) -> None:
    if output.suffix == ".gif":
        shutil.copyfile(output, get_image_path(output))
    else:
        with Image.open(output) as image:
            image.convert("RGB").save(get_image_path(output), lossless=True)


def format_table_row(script: Path, image: Path) -> str:
    """Return the README row of a script, whose docstring is a title and one paragraph."""
    title, description = (ast.get_docstring(ast.parse(script.read_text(encoding="utf-8"))) or "").split(
        "\n\n"
    )
    title, description = title.removesuffix("."), " ".join(description.split())
    thumbnail = f'<img src="images/{image.name}" alt="{title}" width="{THUMBNAIL_WIDTH}">'
    return f"| [{thumbnail}]({script.name}) | **[{title}]({script.name})**<br>{description} |\n"


def main() -> None:
    plt.switch_backend("agg")
    IMAGES.mkdir(exist_ok=True)
    rows = []
    for script in SCRIPTS:
        print(f"--- {script.name}")
        with tempfile.TemporaryDirectory() as directory:
            output = run_script(script, Path(directory))
            store_image(output)
        rows.append(format_table_row(script, get_image_path(output)))
    (GALLERY / "README.md").write_text(README_HEADER + "".join(rows) + README_FOOTER, encoding="utf-8")


if __name__ == "__main__":
    main()
