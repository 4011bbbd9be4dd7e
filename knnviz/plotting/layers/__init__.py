"""The layers of a plot, and the table of those that an option controls.

This module uses only the standard library, so the command line's help can read the table. For that reason a
row refers to its functions by name, as ``"module:function"`` for `pkgutil.resolve_name`.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

type RedrawTrigger = Literal["scene", "viewport", "scene_or_viewport", "points"]
"""The event that invalidates the artists of a layer.

- "scene": `SceneRenderer.set_scene`, as for a frame with another k.
- "viewport": a change of the axis limits or scales.
- "scene_or_viewport": both, as for anything computed from the cells of `SceneRenderer.visible_scene`.
- "points": `SceneRenderer.redraw_points`. Only for scatter collections with one offset per row.
"""


@dataclass(frozen=True)
class Layer:
    """A part of a plot that one option enables."""

    option: str
    """The field of `PlotStyle` that enables the layer."""
    flag_help: str = ""
    """The help text of the command line's switch; empty if the option takes a Python object."""
    _: KW_ONLY
    is_negatable: bool = False
    """Whether the layer can be on by default, so that the switch has a ``--no-`` form."""
    needs_model: bool = False
    classification_only: bool = False
    draw: str = ""
    """A function ``(renderer) -> list[Artist]`` that adds the layer's artists to ``renderer.ax``.

    Empty if the option only changes the colors of the regions.
    """
    legend: str = ""
    """A function ``(renderer) -> list[LegendEntry]``; empty if the layer has no legend entry."""
    redraw_on: RedrawTrigger = "scene_or_viewport"
    condition: str = ""
    """A function ``(scene, option_value) -> bool`` that enables the layer. By default, any true value."""


# Legend entries follow this order. The drawing order is set by the `zorder` of each artist.
LAYERS = (
    Layer(
        "shade",
        "Paler cells where the vote is closer.",
        needs_model=True,
        classification_only=True,
        legend="knnviz.plotting.layers.regions:create_shade_entries",
    ),
    Layer(
        "hatch_ties",
        "Hatch the cells whose vote is tied.",
        needs_model=True,
        classification_only=True,
        draw="knnviz.plotting.layers.regions:draw_ties",
        legend="knnviz.plotting.layers.regions:create_tie_entries",
    ),
    Layer(
        "voronoi",
        "Outline the Voronoi cell of each training point.",
        needs_model=True,
        draw="knnviz.plotting.layers.voronoi:draw_voronoi",
        legend="knnviz.plotting.layers.voronoi:create_voronoi_entries",
    ),
    Layer(
        "boundary",
        "Draw lines between regions (default).",
        is_negatable=True,
        draw="knnviz.plotting.layers.boundary:draw_boundary",
    ),
    Layer(
        "fade",
        "Fade the areas far from every point. By default, on an embedding.",
        is_negatable=True,
        needs_model=True,
        draw="knnviz.plotting.layers.fade:draw_fade",
        condition="knnviz.plotting.layers.fade:is_fade_enabled",
    ),
    Layer(
        "bayes",
        classification_only=True,
        draw="knnviz.plotting.layers.bayes:draw_bayes_boundary",
        legend="knnviz.plotting.layers.bayes:create_bayes_entries",
        redraw_on="viewport",
    ),
    Layer(
        "points",
        "Draw the training points (default).",
        is_negatable=True,
        draw="knnviz.plotting.layers.point_sets:draw_training_points",
        redraw_on="points",
    ),
    Layer(
        "test",
        draw="knnviz.plotting.layers.point_sets:draw_test_points",
        legend="knnviz.plotting.layers.point_sets:create_test_entries",
        redraw_on="points",
    ),
    Layer(
        "misclassified",
        "Ring the points that the model gets wrong.",
        needs_model=True,
        classification_only=True,
        draw="knnviz.plotting.layers.marks:draw_misclassified",
        legend="knnviz.plotting.layers.marks:create_misclassified_entries",
        redraw_on="scene",
    ),
    Layer(
        "disagreement",
        "Cross the points where a view differs from the model. By default, when many do.",
        is_negatable=True,
        needs_model=True,
        draw="knnviz.plotting.layers.marks:draw_disagreement",
        legend="knnviz.plotting.layers.marks:create_disagreement_entries",
        redraw_on="scene",
        condition="knnviz.plotting.layers.marks:is_disagreement_enabled",
    ),
)
