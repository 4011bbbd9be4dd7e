"""The Bayes boundary: the 0.5 contour of a known class probability."""

from typing import TYPE_CHECKING, Any

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist

from knnviz.errors import InputError
from knnviz.i18n import translate
from knnviz.mesh.grid import Mesh
from knnviz.plotting.layers.boundary import create_line_entry, draw_line
from knnviz.plotting.legend import LegendEntry
from knnviz.plotting.viewport import get_viewport

if TYPE_CHECKING:
    from knnviz.plotting.renderers.classification import ClassificationRenderer

SAMPLES_PER_AXIS = 256


def draw_bayes_boundary(renderer: ClassificationRenderer) -> list[Artist]:
    """Draw a dashed line where the `bayes` function equals 0.5 within the viewport."""
    get_probabilities, scene = renderer.plot_style.bayes, renderer.scene
    assert get_probabilities is not None
    class_count, feature_count = len(renderer.style), scene.data.n_features
    if class_count != 2 or not (scene.projection.is_identity or scene.projection.is_1d):
        raise InputError(
            "bayes needs two classes on the axes of one or two features; "
            f"got {class_count} classes and {feature_count} features",
            parameter="bayes",
        )
    xlim, ylim, (xscale, yscale) = get_viewport(renderer.ax)
    mesh = Mesh(xlim, ylim, resolution=SAMPLES_PER_AXIS - 1, xscale=xscale, yscale=yscale)
    x, y = np.meshgrid(mesh.x_edges, mesh.y_edges)
    probabilities = np.asarray(get_probabilities(np.column_stack([x.ravel(), y.ravel()])[:, :feature_count]))
    if probabilities.size != x.size:
        raise InputError(
            f"bayes must return one probability for each of {x.size:,} points; "
            f"got shape {probabilities.shape}",
            parameter="bayes",
        )
    contours: Any = contour_generator(x, y, probabilities.reshape(x.shape), line_type="ChunkCombinedNan")
    [[vertices]] = contours.lines(0.5)
    if vertices is None:
        vertices = np.empty((0, 2))
    return [draw_line(renderer.ax, vertices, **{"gid": "bayes"} | renderer.get_bayes_style())]


def create_bayes_entries(renderer: ClassificationRenderer) -> list[LegendEntry]:
    line_style = renderer.get_bayes_style()
    return [
        create_line_entry(
            str(line_style.get("label", translate("Bayes boundary"))), line_style, renderer.theme
        )
    ]
