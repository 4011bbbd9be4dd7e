"""The options that determine a scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from knnviz._typing import Floats
from knnviz.data.column_lookup import Columns
from knnviz.mesh.grid import DEFAULT_MARGIN, DEFAULT_RESOLUTION, Interval, Mesh, Resolution, Step
from knnviz.mesh.scales import AxisScale
from knnviz.neighbors.params import KNNParams
from knnviz.signatures import OptionGroup

MODEL_CONFLICTS = {"model": ("k", "metric", "p", "metric_params", "bandwidth", "scale", "ties", "weights")}
"""The keywords that `model` excludes, since a fitted model has its own parameters."""


@dataclass(frozen=True)
class MeshSpec(OptionGroup):
    """The extent and the cells of a mesh. None selects the default of the figure.

    Parameters
    ----------
    resolution : int or (nx, ny), optional
        The number of mesh cells along each axis. The model is evaluated at the center of each cell.
        By default 1024, or fewer for small panels, animations and costly views of wide data. By default,
        another library's `model` is evaluated on 128 by 128 cells, and on finer ones only where needed.
    step : float or (dx, dy), optional
        The size of a mesh cell in data units. It overrides `resolution`, and is kept when the axes zoom.
    margin : float, optional
        The space added on each side of the data, as a fraction of its range. By default 0.06.
        An axis with explicit limits has none.
    xlim : (low, high), optional
        The limits of the x axis and of the mesh. By default the range of the data, plus `margin`.
    ylim : (low, high), optional
        The limits of the y axis and of the mesh. By default the range of the data, plus `margin`.
    xscale : {"linear", "log", "symlog", "asinh", "logit"}, optional
        The scale of the x axis. It changes the display, not the model's distances; for those, see `scale`.
        By default linear, or the scale of the existing axes that the figure is drawn in.
    yscale : {"linear", "log", "symlog", "asinh", "logit"}, optional
        The scale of the y axis, as for `xscale`.
    """

    resolution: Resolution | None = None
    step: Step | None = None
    margin: float | None = None
    xlim: Interval | None = None
    ylim: Interval | None = None
    xscale: str | AxisScale | None = None
    yscale: str | AxisScale | None = None

    @property
    def has_cell_size(self) -> bool:
        """Whether `resolution` or `step` is set."""
        return self.resolution is not None or self.step is not None

    def with_defaults(self, defaults: MeshSpec) -> Self:
        """Return a copy whose unset fields are those of `defaults`."""
        changes = {name: value for name, value in vars(defaults).items() if getattr(self, name) is None}
        return replace(self, **changes)

    def create_mesh(self, positions: Floats) -> Mesh:
        """Return the mesh around `positions`, shape (n, 2)."""
        spec = self.with_defaults(MeshSpec(DEFAULT_RESOLUTION, margin=DEFAULT_MARGIN))
        return Mesh.around(positions, **vars(spec))


@dataclass(frozen=True, eq=False)
class SceneSpec(OptionGroup):
    """The model, the projection and the mesh of a scene.

    Parameters
    ----------
    k : int, optional
        The number of neighbors that vote, from 1 to the number of rows. By default 5, or all rows if
        there are fewer.
    model : fitted estimator or function, optional
        A model to draw instead of fitting k-nearest neighbors: any object with ``predict``, or a function
        that maps an (n, features) array to n predictions, or to one score per class. It may take text
        columns. It cannot be combined with `k`, `weights`, `metric`, `p`, `scale` or `ties`.
    n_jobs : int, optional
        The number of joblib workers that evaluate another library's model, or -1 for all cores.
        It has no effect on knnviz's own model.
    view : {"slice", "pca", "lda", "tsne"} or array of shape (n, 2), optional
        How a model of more than two features is projected. "slice" varies one or two `features` and fixes
        the others; "pca" is the plane closest to the points; "lda" is the plane that best separates the
        classes; "tsne" is a t-SNE embedding; an array is a custom embedding of the rows of `X`.
        By default the first that agrees with the model of two dominant features, PCA, LDA and t-SNE;
        a slice if `model` takes text or encodes categories.
    at : dict, optional
        The values at which a slice fixes the features that are not its axes, by column name or 0-based
        position, as in ``{"width": 1.5, "island": "Dream"}``. It implies ``view="slice"``. Omitted features
        are fixed at their median or, for categories, their mode; the caption lists the values.
    """

    k: int | None = None
    features: Columns | None = None
    regression: bool | None = None
    model: Any = None
    n_jobs: int | None = None
    view: Any = None
    at: Mapping[Any, Any] | None = None
    params: KNNParams = field(default_factory=KNNParams)
    """The parameters other than `k`."""
    mesh: MeshSpec = field(default_factory=MeshSpec)
    shared_categories: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """By feature name, the bands that earlier plots have drawn on the same axis."""
    has_default_resolution: bool = False
    """Whether any cell size in `mesh` comes from `with_mesh_defaults`."""

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        groups = {"params": KNNParams.from_arguments(arguments), "mesh": MeshSpec.from_arguments(arguments)}
        return super().from_arguments({**arguments, **groups})

    @property
    def allows_refinement(self) -> bool:
        """Whether the user set neither `resolution` nor `step`."""
        return self.has_default_resolution or not self.mesh.has_cell_size

    def with_mesh_defaults(self, defaults: MeshSpec) -> Self:
        """Return a copy whose unset `mesh` fields are those of `defaults`."""
        return replace(
            self, mesh=self.mesh.with_defaults(defaults), has_default_resolution=self.allows_refinement
        )
