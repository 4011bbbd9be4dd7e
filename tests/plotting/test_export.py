"""The formats, keywords and fonts of `Plot.save`."""

import gzip
import inspect
import io
import shutil
import time

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image
from pypdf import PdfReader

import knnviz as kv
from knnviz.formats import get_formats
from knnviz.plotting.latex_adapter import escape_for_latex
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS

requires_latex = pytest.mark.skipif(
    not all(map(shutil.which, ["latex", "pdflatex", "dvipng"])), reason="LaTeX is not installed"
)
SPECIAL_NAME = "a_b 5% & $x$ #1"
ESCAPED_NAME = r"a\_b 5\% \& \$x\$ \#1"


def create_plot(**options):
    return kv.plot_regions(FOUR_POINTS, FOUR_LABELS, k=1, resolution=16, **options)


def read_image(content):
    return Image.open(io.BytesIO(content))


def get_font_types(content):
    pages = PdfReader(io.BytesIO(content)).pages
    return {font.get_object()["/Subtype"] for page in pages for font in page["/Resources"]["/Font"].values()}


def test_formats_and_keywords_are_those_of_savefig():
    assert set(get_formats("figure")) == set(FigureCanvasBase.get_supported_filetypes())
    expected = set(inspect.signature(FigureCanvasBase.print_figure).parameters) - {"filename", "kwargs"}
    assert expected | {"transparent", "metadata"} <= set(inspect.signature(kv.Plot.save).parameters)


@pytest.mark.parametrize("extension", sorted(set(get_formats("figure")) - {"pgf"}))
def test_file_bytes_and_file_object_are_equal_at_different_times(extension, tmp_path, monkeypatch):
    plot, buffer = create_plot(figsize=(4, 3)), io.BytesIO()
    plot.to_bytes(dpi=20)  # The first layout pass may move the axes.
    plot.figure.set_layout_engine("none")
    plot.save(tmp_path / f"map.{extension}", dpi=20)
    monkeypatch.setattr(time, "time", lambda: 1e9)
    monkeypatch.setattr(time, "ctime", lambda: "another time")
    plot.save(buffer, format=extension.upper(), dpi=20)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [buffer.getvalue()]


def test_compressed_and_text_outputs_hold_the_svg():
    plot, text_file = create_plot(), io.StringIO()
    plot.save(text_file, format="svg")
    assert "</svg>" in text_file.getvalue()
    assert b"</svg>" in gzip.decompress(plot.to_bytes("svgz"))
    with pytest.raises(kv.InputError, match="binary mode"):
        plot.save(text_file)


def test_format_overrides_the_extension_and_the_rcparam_supplies_a_missing_one(tmp_path):
    plot = create_plot()
    plot.save(tmp_path / "map.data", format="jpg", dpi=20)
    with mpl.rc_context({"savefig.format": "svg"}):
        plot.save(tmp_path / "map")
    assert {path.name: path.read_bytes()[:2] for path in tmp_path.iterdir()} == {
        "map.data": b"\xff\xd8",
        "map.svg": b"<?",
    }


@pytest.mark.parametrize(
    ("options", "rc", "expected"),
    [
        ({"transparent": True}, {}, 0),
        ({}, {"savefig.transparent": True}, 0),
        ({"facecolor": "red"}, {}, (255, 0, 0, 255)),
        ({}, {"savefig.facecolor": "red"}, (255, 0, 0, 255)),
        ({"facecolor": "auto"}, {"savefig.facecolor": "red"}, (255, 255, 255, 255)),
    ],
)
def test_background_follows_keywords_then_rcparams(options, rc, expected):
    with mpl.rc_context(rc):
        pixel = read_image(create_plot().to_bytes(dpi=20, **options)).getpixel((0, 0))
    assert (pixel if expected else pixel[3]) == expected


def test_dark_figure_keeps_its_background_despite_the_rcparam():
    with mpl.rc_context({"savefig.facecolor": "white"}):
        assert max(read_image(create_plot(dark=True).to_bytes(dpi=20)).getpixel((0, 0))[:3]) < 50


def test_bounding_box_metadata_and_pil_keywords_apply():
    plot = create_plot(figsize=(4, 3))
    assert read_image(plot.to_bytes(dpi=20, bbox_inches=Bbox([[0, 0], [2, 1]]))).size == (40, 20)
    sizes = [read_image(plot.to_bytes(dpi=50, bbox_inches="tight", pad_inches=pad)).size for pad in (0, 1)]
    assert np.subtract(*sizes) == pytest.approx([-100, -100], abs=2)
    assert read_image(plot.to_bytes(dpi="figure")).width == 4 * plot.figure.dpi
    metadata = PdfReader(io.BytesIO(plot.to_bytes("pdf", metadata={"Title": "Map"}))).metadata
    assert (metadata.title, metadata.creation_date) == ("Map", None)
    low, high = (len(plot.to_bytes("jpg", dpi=50, pil_kwargs={"quality": value})) for value in (5, 95))
    assert low < high


@pytest.mark.parametrize(
    ("extension", "options", "message"),
    [
        ("bmp", {}, "kind must be one of"),
        ("pdf", {"pil_kwargs": {"quality": 1}}, "pil_kwargs= applies only to"),
        ("jpg", {"metadata": {"Title": "a"}}, "metadata= applies only to"),
        ("png", {"facecolor": "reddish"}, "facecolor must be a color"),
        ("png", {"bbox_inches": "loose"}, "bbox_inches must be"),
        ("png", {"bbox_inches": "tight", "pad_inches": 500}, "over the limit"),
        ("png", {"bbox_inches": Bbox([[0, 0], [500, 500]])}, "over the limit"),
        ("png", {"transparant": True}, "did you mean 'transparent'"),
    ],
)
def test_invalid_keywords_raise(extension, options, message):
    with pytest.raises(kv.InputError, match=message):
        create_plot().to_bytes(extension, **options)


def test_fonts_are_truetype_and_rcparams_are_restored(tmp_path):
    plot = create_plot()
    assert get_font_types(plot.to_bytes("pdf")) == {"/Type0"}
    assert b"/FontType 42" in plot.to_bytes("eps")
    frames = kv.animate_k(FOUR_POINTS, FOUR_LABELS, ks=[1, 3], resolution=8).save(tmp_path / "k.pdf")
    assert get_font_types(frames[1].read_bytes()) == {"/Type0"}
    assert (mpl.rcParams["pdf.fonttype"], mpl.rcParams["ps.fonttype"]) == (3, 3)


def test_pyplot_savefig_embeds_truetype_but_pdf_pages_follow_the_rcparams(tmp_path):
    create_plot(title="Title")
    plt.savefig(tmp_path / "map.pdf")
    assert get_font_types((tmp_path / "map.pdf").read_bytes()) == {"/Type0"}
    with PdfPages(tmp_path / "pages.pdf") as pages:
        pages.savefig()
    assert "Title" in PdfReader(tmp_path / "pages.pdf").pages[0].extract_text()


def test_missing_latex_is_reported(monkeypatch):
    plot = create_plot()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(kv.InputError, match=r"PGF output requires 'xelatex'.*install LaTeX"):
        plot.to_bytes("pgf")


def test_literal_text_is_escaped_only_for_latex_and_until_it_is_replaced():
    text = Figure().text(0, 0, SPECIAL_NAME, parse_math=False)
    escape_for_latex(text)
    assert text._preprocess_math(SPECIAL_NAME) == (SPECIAL_NAME, False)
    text.set_usetex(True)
    assert text._preprocess_math(SPECIAL_NAME) == (ESCAPED_NAME, "TeX")
    text.set_text("$x_1$")
    assert text._preprocess_math("$x_1$") == ("$x_1$", "TeX")
    assert "_preprocess_math" in inspect.getsource(Text.draw), "Text.draw no longer calls _preprocess_math"


@requires_latex
def test_pgf_escapes_names_and_writes_its_images(tmp_path):
    plot = create_plot(shade=True, hatch_ties=True, title=SPECIAL_NAME)
    with mpl.rc_context({"pgf.texsystem": "pdflatex"}):
        plot.save(tmp_path / "map.pgf", dpi=20)
        with pytest.raises(kv.InputError, match="separate files"):
            plot.to_bytes("pgf")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["map-img0.png", "map.pgf"]
    assert all(part in (tmp_path / "map.pgf").read_text() for part in ("{map-img0.png}", ESCAPED_NAME))


def test_explanation_passes_keywords_to_its_figure_only(tmp_path):
    explanation = kv.explain(FOUR_POINTS, FOUR_LABELS, query=[1, 1], k=1, resolution=8)
    explanation.save(tmp_path / "still.webp", format="webp", dpi=20)
    assert Image.open(tmp_path / "still.webp").n_frames == 1
    with pytest.raises(kv.InputError, match="dpi= applies only to a figure"):
        explanation.save(tmp_path / "steps.webp", dpi=20)
