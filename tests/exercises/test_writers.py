import re
import shutil
import subprocess
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from babel.messages import Catalog, pofile
from PIL import Image
from pypdf import PdfReader

import knnviz as kv
from knnviz.cli import run_command
from knnviz.exercises.document import Column, Label, Table
from knnviz.exercises.page_layout import layout_pages
from knnviz.exercises.rendering import create_figure, get_left_edge
from knnviz.exercises.text_layout import CELL_PADDING, PAGE_MARGIN, fit_columns, measure_width, wrap_text
from knnviz.exercises.writers.pdf import _render_labels

MESSAGES = {
    "ru": {"durability": "долговечность", "strength": "износоустойчивость", "pen": "ручка", "Name:": "Имя:"},
    "ar": {
        "pen": "القلم",
        "Name:": "الاسم:",
        "The nearest pens are {pens}.": "أقرب الأقلام هي {pens}.",
        "Variant {number}": "النموذج {number}",
    },
}


@pytest.fixture(autouse=True)
def _enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_catalog(code):
    if code == "en":
        return code
    catalog = Catalog(locale=code, fuzzy=False)
    for message_id, text in MESSAGES[code].items():
        catalog.add(message_id, text)
    with Path(f"{code}.po").open("wb") as file:
        pofile.write_po(file, catalog)
    return f"{code}.po"


def read_files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_pdf_has_two_pages_of_text_per_variant_and_answers_only_in_the_key():
    with mpl.rc_context({"text.usetex": True, "pdf.use14corefonts": True, "savefig.bbox": "tight"}):
        paths = kv.make_exercises(2).save("sheet.pdf", paper="letter")
    assert paths == (Path("sheet.pdf"), Path("sheet-key.pdf"))
    sheet, key = ([page.extract_text() for page in PdfReader(path).pages] for path in paths)
    for pages in (sheet, key):
        assert [re.search(r"Variant (\d)", page)[1] for page in pages] == ["1", "1", "2", "2"]
    assert all("Name:" in page and "winner" not in page and "√" not in page for page in sheet)
    assert all("Name:" not in page and "The winner is" in page and "√" in page for page in key)
    assert "Rule for ties" in sheet[1]
    page = PdfReader(paths[0]).pages[0]
    assert list(page.mediabox) == [0, 0, 612, 792]
    assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {"/Type0"}


def test_glyph_after_a_change_of_font_subset_is_not_shifted():
    # The second label needs other forms of the same letters, which go to a second subset.
    labels = [Label(text, (0, 0)) for text in ("د ي ج", "\u200fأصوات \u2068جيد\u2069")]
    text_object = _render_labels(labels)[0][labels[1]]
    assert text_object.count(b" Tf") > 1
    assert not re.search(rb"Td\s+\[\s+[-\d]", text_object)


@pytest.mark.parametrize("code", ["en", "ru", "ar"])
def test_labels_are_within_the_margins_and_do_not_overlap(code):
    for worksheet in kv.make_exercises(1, language=write_catalog(code))._build_worksheets("letter"):
        for page in layout_pages(worksheet, worksheet.variants[0]):
            labels = [shape for shape in page if isinstance(shape, Label)]
            left = np.array([get_left_edge(label) for label in labels])
            right = left + [measure_width(label.text, label.font_size, label.is_bold) for label in labels]
            bottom = np.array([label.position[1] for label in labels])
            top = bottom - [0.8 * label.font_size for label in labels]
            assert PAGE_MARGIN - 1 < left.min() < right.max() < 612 - PAGE_MARGIN + 3
            assert PAGE_MARGIN < top.min() < bottom.max() < 792 - PAGE_MARGIN
            is_before = (right[:, None] <= left) | (bottom[:, None] <= top)
            assert np.count_nonzero(~(is_before | is_before.T)) == len(labels)
            first_cell = next(label for label in labels if label.text == "A")
            assert (first_cell.position[0] > 306) == (code == "ar")


@pytest.mark.parametrize("width", [500, 260, 120])
def test_columns_fit_their_text(width):
    headers = ["k", "нормированная долговечность", "манхэттенское расстояние"]
    widths, font_size = fit_columns(Table([Column(header, ["1"]) for header in headers]), width)
    assert sum(widths) == pytest.approx(width)
    for header, column_width in zip(headers, widths, strict=True):
        lines = wrap_text(header, column_width - 2 * CELL_PADDING, font_size, True)
        assert all(measure_width(line, font_size, True) < column_width - CELL_PADDING for line in lines)
    assert len(lines) == (1 if width == 500 else 2)


def test_markdown_is_self_contained_and_only_the_key_shows_the_boundary():
    paths = kv.make_exercises(2).save("sheet.md")
    sheet, key = (path.read_text(encoding="utf-8") for path in paths)
    assert set(read_files()) == {"sheet.md", "sheet-key.md"}
    assert sheet.count("Name:") == key.count("## 5. Sketch") == 2
    assert ("winner" in sheet, "winner" in key) == (False, True)
    shaded_fractions = []
    for text in (sheet, key):
        assert (
            re.findall(r"\]\[(grid-\d)\]", text)
            == re.findall(r"\[(grid-\d)\]: ", text)
            == ["grid-1", "grid-2"]
        )
        image = Image.open(BytesIO(b64decode(re.search(r"base64,(\S+)", text)[1])))
        shaded_fractions.append(np.mean(np.asarray(image.convert("L")) == 224))
    assert shaded_fractions[0] < 0.01 < 0.05 < shaded_fractions[1]


@pytest.mark.parametrize(("code", "engine"), [("en", "pdflatex"), ("ru", "xelatex"), ("ar", "xelatex")])
def test_latex_compiles(code, engine):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    sheet_path, key_path = kv.make_exercises(1, language=write_catalog(code)).save("sheet.tex")
    for path in (sheet_path, key_path) if code == "en" else (key_path,):
        assert path.read_text(encoding="utf-8").startswith(f"% !TEX program = {engine}")
        subprocess.run([engine, "-interaction=nonstopmode", path], check=True, capture_output=True)
        log = path.with_suffix(".log").read_text(errors="replace")
        assert not re.findall("Missing character.*|Overfull.*", log)
        assert len(PdfReader(path.with_suffix(".pdf")).pages) == 2


@pytest.mark.parametrize("extension", ["pdf", "md", "tex"])
def test_save_replaces_only_a_key(extension):
    exercises, key_path = kv.make_exercises(1), Path(f"sheet-key.{extension}")
    sheet_path, _ = exercises.save(f"sheet.{extension}")
    original_files = read_files()
    exercises.save(sheet_path)
    assert read_files() == original_files
    sheet_path.replace(key_path)
    with pytest.raises(kv.InputError, match="is not a key that knnviz wrote"):
        exercises.save(sheet_path)
    assert read_files() == {key_path.name: original_files[sheet_path.name]}


@pytest.mark.parametrize("locked_name", ["sheet.tex", "sheet-key.tex"])
@pytest.mark.parametrize("has_previous_pair", [False, True])
def test_failed_rename_changes_neither_file(monkeypatch, locked_name, has_previous_pair):
    if has_previous_pair:
        kv.make_exercises(1, seed=1).save("sheet.tex")
    original_files, replace_path = read_files(), Path.replace

    def replace_unless_locked(source, target):
        if target.name == locked_name:
            raise PermissionError(target)
        return replace_path(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(PermissionError):
        kv.make_exercises(1).save("sheet.tex")
    assert read_files() == original_files


@pytest.mark.parametrize(
    ("path", "paper", "message"), [("a.docx", "a4", ".pdf, .md, .tex"), ("a.pdf", "a5", "paper must be")]
)
def test_invalid_save_options_are_rejected(path, paper, message):
    with pytest.raises(kv.InputError, match=message):
        kv.make_exercises(1).save(path, paper=paper)


def test_command_writes_the_same_files_as_the_function(capsys):
    arguments = ["--count", "2", "--seed", "3", "--paper", "letter", "--language", write_catalog("ru")]
    assert run_command(["exercises", *arguments, "-o", "a.tex"]) == 0
    assert "a-key.tex" in "".join(capsys.readouterr())
    kv.make_exercises(2, seed=3, language="ru.po").save("b.tex", paper="letter")
    files = read_files()
    assert (files["a.tex"], files["a-key.tex"]) == (files["b.tex"], files["b-key.tex"])


@pytest.mark.mpl_image_compare(savefig_kwargs={"dpi": 72}, tolerance=1)
def test_exercise_key_page():
    _, key = kv.make_exercises(1)._build_worksheets("a4")
    return create_figure(layout_pages(key, key.variants[0])[1], key.page_size)
