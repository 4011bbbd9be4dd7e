"""Class regions as paths in vector formats, and as hatch patterns."""

import io
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.path import Path
from pypdf import PdfReader

import knnviz as kv
from knnviz import limits
from knnviz.plotting.layers.regions import CLASS_HATCHES, TIE_HATCH
from tests.plotting.helpers import FOUR_LABELS, FOUR_POINTS, find_artist, render_pixels

X, Y = kv.datasets.blobs(spread=1)


def render_svg(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return ElementTree.fromstring(buffer.getvalue())


def find_paths(svg, id_pattern):
    """Return the data of the paths in each group with a matching id."""
    groups = (group for group in svg.iter() if re.fullmatch(id_pattern, group.get("id", "")))
    return [path.get("d") for group in groups for path in group.findall(".//{*}path")]


def parse_vertices(path_data):
    return np.array(re.findall(r"[ML] (\S+) (\S+)", path_data), float)


@pytest.mark.parametrize("extension", ["pdf", "svg", "eps"])
def test_iris_is_small_and_has_no_image(extension, caplog):
    content = kv.plot_regions(*kv.datasets.iris()).to_bytes(extension)
    assert len(content) < 100_000
    assert not re.search(rb"<image|/Subtype /Image|colorimage", content)
    assert not caplog.records


@pytest.mark.parametrize("options", [{}, {"resolution": 20}, {"step": 0.02}])
@pytest.mark.parametrize("view", [{}, {"xlim": (9, 11)}, {"xscale": "log"}])
def test_polygons_follow_the_axes_and_share_the_boundary_vertices(options, view):
    plot = kv.plot_regions(X - X.mean(axis=0) + 10, Y, k=1, **{"resolution": 200} | options)
    plot.ax.set(**view)
    svg = render_svg(plot.figure)
    polygons = find_paths(svg, r"region-\d.*")
    (boundary,) = find_paths(svg, "boundary")
    assert len(polygons) == len(np.unique(plot.renderer.visible_scene.regions.codes))
    assert all(polygon.count("M") == polygon.count("z") for polygon in polygons)
    first, second, *others = (set(map(tuple, parse_vertices(polygon))) for polygon in polygons)
    if not (options.get("step") and view):  # matplotlib clips the lines of a larger mesh to the page.
        assert first & second <= set(map(tuple, parse_vertices(boundary))) <= first.union(second, *others)
    # SVG coordinates are in points, from the top.
    corners = plot.ax.bbox.get_points() * 72 / plot.figure.dpi
    x = np.concatenate([parse_vertices(polygon)[:, 0] for polygon in polygons])
    assert x.min() <= corners[0, 0] + 0.5 and x.max() >= corners[1, 0] - 0.5


def test_one_feature_gives_bands_of_the_height_of_the_axes():
    plot = kv.plot_regions([[0], [1], [5], [6]], FOUR_LABELS, k=1)
    heights = [
        np.ptp(parse_vertices(path)[:, 1]) for path in find_paths(render_svg(plot.figure), r"region-\d.*")
    ]
    assert heights == pytest.approx([plot.ax.bbox.height * 72 / plot.figure.dpi] * 2, abs=0.5)


def test_grids_are_vector():
    for plot in kv.compare(X, Y, k=[1, 3], resolution=32), kv.plot_pairs(*kv.datasets.iris(), resolution=16):
        assert not render_svg(plot.figure).findall(".//{*}image")


def test_underlay_replaces_a_missing_boundary():
    svgs = [
        render_svg(kv.plot_regions(X, Y, resolution=16, boundary=value).figure) for value in (False, True)
    ]
    assert [bool(find_paths(svg, "region-underlay")) for svg in svgs] == [True, False]


def test_shading_and_explicit_rasterization_give_an_image():
    shaded, rasterized = (
        kv.plot_regions(X, Y, resolution=16, shade=True),
        kv.plot_regions(X, Y, resolution=16),
    )
    find_artist(rasterized, "regions").set_rasterized(True)
    for plot in shaded, rasterized:
        assert len(PdfReader(io.BytesIO(plot.to_bytes("pdf", dpi=30))).pages[0].images) == 1


def test_raster_output_computes_no_polygons_and_is_unchanged_by_vector_output():
    plot = kv.plot_regions(X, Y, k=2, resolution=200, hatch_ties=True, figsize=(5, 4))
    plot.figure.set_layout_engine("none")
    expected = render_pixels(plot)
    assert "_polylines" not in vars(find_artist(plot, "regions").outlines)
    assert len(parse_vertices(*find_paths(render_svg(plot.figure), "ties"))) < 1000
    plot.to_bytes("eps")
    assert (render_pixels(plot) == expected).all()
    assert find_paths(render_svg(pickle.loads(pickle.dumps(plot.figure))), r"region-\d.*")


def test_edited_boundary_is_drawn_as_it_is():
    plot = kv.plot_regions(X, Y, resolution=16)
    find_artist(plot, "boundary").set_data(np.asarray(X)[:2].T)
    assert len(parse_vertices(*find_paths(render_svg(plot.figure), "boundary"))) == 2


def test_translucent_points_are_flattened_in_postscript_only(caplog):
    plot = kv.plot_regions(X, Y, resolution=16)
    plot.ax.scatter([0], [0], alpha=0.5, zorder=3)
    plot.ax.legend(framealpha=0.5)
    assert plot.to_bytes("eps", dpi=20).count(b"colorimage") == 1
    assert not caplog.records
    assert not render_svg(plot.figure).findall(".//{*}image")


def test_every_class_can_have_its_own_pattern():
    hatches = [TIE_HATCH, *CLASS_HATCHES[: limits.FIGURE_CLASSES.maximum]]
    patterns = {Path.hatch(hatch).vertices.tobytes() for hatch in hatches}
    assert len(patterns) == limits.FIGURE_CLASSES.maximum + 1


def test_hatch_patterns_are_drawn_in_raster_and_vector_output():
    options = {"k": 1, "points": False, "legend": False, "fill": "hatch"}
    plot = kv.plot_regions(FOUR_POINTS, FOUR_LABELS, **options)
    pixels = render_pixels(plot).mean(axis=2)[::-1]
    for point, is_horizontal in [((0.7, 0.5), False), ((2.3, 0.5), True)]:
        x, y = plot.ax.transData.transform(point).astype(int)
        sample = pixels[y - 15 : y + 15, x - 15 : x + 15]
        assert sample.min() < 230 and sample.max() == 255
        assert (np.ptp(sample, axis=1).max() == 0) == is_horizontal
    assert len(render_svg(plot.figure).findall(".//{*}pattern")) == 2


def test_no_fill_draws_no_regions():
    assert not find_paths(render_svg(kv.plot_regions(X, Y, resolution=16, fill=False).figure), "region.*")
