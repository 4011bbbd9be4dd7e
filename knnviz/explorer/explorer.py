"""`explore`: an interactive map with editable points and parameters, and the vote at the pointer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends import backend_registry
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType

from knnviz._typing import Floats
from knnviz.atomic_write import PathLike, check_output_path
from knnviz.data.column_lookup import Columns
from knnviz.data.schema import get_schema
from knnviz.errors import InputError, KnnvizError, Parameter, emit_warning
from knnviz.explorer.blitting import is_browser_canvas
from knnviz.explorer.events import EventHandler
from knnviz.explorer.layout import WINDOW_SIZE
from knnviz.explorer.renderer import InteractiveRenderer, MapRenderer
from knnviz.explorer.sources import create_canvas_template, create_sampler
from knnviz.explorer.state import ExplorerState
from knnviz.formats import get_formats
from knnviz.i18n import LanguageOption, use_language
from knnviz.io.writer import write_table
from knnviz.mesh.grid import DEFAULT_MARGIN, Interval, Resolution, Step
from knnviz.mesh.regions import Regions
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.fitting import DEFAULT_K
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.plotting.class_display import relabel_scene
from knnviz.plotting.export import SaveOptions
from knnviz.plotting.figure import DEFAULT_FIGURE_SIZE, create_figure, prepare_axes, use_agg_canvas
from knnviz.plotting.layers.points import compute_marker_width
from knnviz.plotting.layout.attachments import Caption
from knnviz.plotting.plot import Plot, resolve_output_path
from knnviz.plotting.regions import FIGURE_SIZES
from knnviz.plotting.renderers.classification import ClassificationRenderer
from knnviz.plotting.style import PlotStyle
from knnviz.plotting.viewport import fit_scene_to_viewport, get_viewport
from knnviz.signatures import public_function
from knnviz.validation import check_choice, check_integer

DEFAULT_RESOLUTION = 512
EMBEDDING_RESOLUTION = 256  # Every change runs a neighbor search in all features for each cell.
CANVAS_POINT_COUNT = 60
"""The markers of an empty canvas have the size that suits this many points."""
CAPTION_WIDTH_FRACTION = 0.85
"""Without a new layout, the caption changes with k, and hinting widens it by up to 10% at another dpi."""


@public_function(
    SceneSpec,
    KNNParams,
    MeshSpec,
    PlotStyle,
    unsupported={"model": "it refits k-nearest neighbors at every change"},
)
def explore(
    X: Any = None,
    y: Any = None,
    *,
    k: int | None = None,
    show: bool = True,
    seed: int | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    n_jobs: int | None = None,
    view: Any = None,
    at: Mapping[Any, float] | None = None,
    resolution: Resolution | None = None,
    step: Step | None = None,
    margin: float = DEFAULT_MARGIN,
    xlim: Interval | None = None,
    ylim: Interval | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    palette: str | Sequence[Any] | None = None,
    colors: Mapping[Any, Any] | None = None,
    class_order: Sequence[Any] | None = None,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    markers: Mapping[Any, Any] | Sequence[Any] | str | None = None,
    context: str | None = None,
    dark: bool = False,
    language: LanguageOption = None,
    fill: bool | str = True,
    shade: bool = False,
    hatch_ties: bool = True,
    voronoi: bool = False,
    misclassified: bool = False,
    disagreement: bool = True,
    test: tuple[Any, Any] | None = None,
    bayes: Callable[[Floats], Any] | None = None,
    points: bool = True,
    within: float | Mapping[Any, float] | None = None,
    fade: bool | None = None,
    boundary: bool = True,
    legend: bool | str | None = None,
    title: str | None = None,
    aspect: str | float | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    boundary_kws: Mapping[str, Any] | None = None,
    legend_kws: Mapping[str, Any] | None = None,
    figsize: tuple[float, float] | None = None,
) -> Explorer:
    """Open an interactive map, in a window or, after ``%matplotlib widget``, in a notebook.

    It has a slider for k, switches for the metric, the weights, the scaling and the Voronoi cells, the
    leave-one-out accuracy, and a query that follows the pointer. Points can be added, dragged and deleted if
    the axes show all features. Data with more features is projected as in `plot_regions`, and supports
    everything except editing.

    Parameters
    ----------
    X : array, list of rows, frame or function, optional
        The features, one row per point. Or a function ``X(seed=...)`` that returns a sample ``(X, y)``, which
        adds a Resample button. By default the canvas is empty, and its classes are those of `class_order` or
        `class_names`, or else A, B and C.
    seed : int, optional
        If `X` is a function, the seed of its first sample; by default 0. Each further sample adds 1.
    k : int, optional
        The initial value of the slider. By default 5, or the number of rows if that is smaller.
    show : bool
        Whether to open the window immediately. A script then blocks until the window is closed.
    resolution : int or (nx, ny), optional
        The number of cells along each axis. By default 512, or 256 for an embedding.
    disagreement : bool
        Whether to mark the points at which a projected map disagrees with the model.

    Returns
    -------
    Explorer
        It holds the edited data as `X` and `y`, and has `settings`, `regions`, `accuracy`, `save`,
        `save_points` and `show`.

    Examples
    --------
    >>> explorer = explore([[0, 0], [0, 1], [3, 0], [3, 1]], ["cat", "cat", "dog", "dog"], k=1, show=False)
    >>> explorer.regions.codes.shape
    (512, 512)
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    check_choice("show", show, (True, False))
    is_empty, sampler = X is None, create_sampler(X, y, seed)
    if sampler:
        X, y = sampler.generate_sample()
    elif is_empty:
        X, y, plot_style = create_canvas_template(plot_style)
        spec = replace(spec, k=None)
    resolved_spec = replace(spec, regression=False).with_mesh_defaults(MeshSpec(DEFAULT_RESOLUTION))
    scene = build_scene(X, y, resolved_spec, test=plot_style.test, quiet=is_empty)
    if scene.projection.is_embedding and not spec.mesh.has_cell_size:
        scene = scene.with_mesh(scene.mesh.with_resolution(EMBEDDING_RESOLUTION))
    scene = relabel_scene(scene, plot_style)
    state = ExplorerState(scene, sampler=sampler)
    if plot_style.voronoi:
        state.toggle_voronoi()
    if is_empty:
        state.set_data(scene.data.take_rows(np.arange(0)))
        state.set_k(check_integer("k", DEFAULT_K if k is None else k, 1))
    explorer = Explorer(scene, state, plot_style)
    if show:
        try:
            check_display()
        except KnnvizError as error:
            emit_warning(error.message)
        else:
            # A notebook, or pyplot in interactive mode, displays the figure automatically.
            if not (mpl.is_interactive() or is_browser_canvas(explorer.figure.canvas)):
                explorer.show()
    return explorer


def check_display() -> None:
    """Raise a `KnnvizError` with setup instructions unless matplotlib's backend is interactive."""
    import matplotlib.pyplot as plt

    plt.draw_if_interactive()  # Loads the backend, or Agg if that backend cannot start.
    backend = plt.get_backend()
    canvas_class = backend_registry.load_backend_module(backend).FigureCanvas
    if canvas_class.required_interactive_framework or is_browser_canvas(canvas_class):
        return
    if "matplotlib_inline" in backend or backend == "inline":
        raise KnnvizError(
            f"the explorer needs an interactive matplotlib backend; got {backend!r}: run %matplotlib widget "
            "first (it needs ipympl: pip install ipympl, then restart Jupyter)"
        )
    raise KnnvizError(
        f"the explorer needs a display, but matplotlib's backend {backend!r} is not interactive: run it "
        "on a desktop with tkinter or PySide6 installed, or in Jupyter after %matplotlib widget"
    )


class Explorer(Plot):
    """An interactive map and its edited data and parameters, which stay readable after the window closes."""

    def __init__(self, scene: Scene, state: ExplorerState, plot_style: PlotStyle) -> None:
        """`scene` defines the axes and the legend. Unlike that of `state`, it must have rows."""
        self._plot_style, self._state = plot_style, state
        with create_figure(plot_style, WINDOW_SIZE) as figure:
            ax = figure.add_subplot()
            # Editing needs the points, and the legend to select a class.
            renderer = MapRenderer(ax, scene, replace(plot_style, legend=True, points=True), autoscale=False)
            if state.is_empty:
                renderer.marker_width = compute_marker_width(CANVAS_POINT_COUNT, renderer.theme, plot_style)
            if isinstance(renderer.caption, Caption):
                renderer.caption.width_fraction = CAPTION_WIDTH_FRACTION
            self.event_handler = EventHandler(renderer, state, self.save, self.save_points)
        super().__init__(ax)
        figure.set_layout_engine(self.event_handler.layout)

    @property
    def artists(self) -> Mapping[str, Any]:
        """The current artists of the map, by name. A change of k or of the data replaces them."""
        return self.event_handler.renderer.artists

    @property
    def X(self) -> Any:
        """A copy of the current points: a pandas frame if the features have names, otherwise an array."""
        import pandas as pd

        data = self._state.scene.data
        points = data.points.copy()
        return (
            pd.DataFrame(points, columns=[*map(str, data.feature_names)])
            if data.has_feature_names
            else points
        )

    @property
    def y(self) -> Any:
        """The current labels: a pandas series if `X` is a frame, otherwise an array."""
        import pandas as pd

        data = self._state.scene.data
        return (
            pd.Series(data.labels, name=data.target_name and str(data.target_name))
            if data.has_feature_names
            else data.labels
        )

    @property
    def settings(self) -> KNNParams:
        """The current model parameters: `k`, `weights`, `metric`, `p`, `scale` and `ties`."""
        return self._state.params

    @property
    def accuracy(self) -> float | None:
        """The leave-one-out accuracy with the current settings; None unless there are more than k points."""
        result = self.event_handler.accuracy.compute_result()
        return result.value if result else None

    @property
    def regions(self) -> Regions:
        """The predicted class of every cell within the current axis limits."""
        return self._get_visible_scene().regions

    @public_function(SaveOptions)
    def save(  # type: ignore[override]
        self,
        path: PathLike | IO[Any] | None = None,
        *,
        overwrite: bool = False,
        format: str | None = None,
        dpi: float | str | None = None,
        transparent: bool | None = None,
        bbox_inches: str | Bbox | None = None,
        pad_inches: float | str | None = None,
        bbox_extra_artists: Sequence[Artist] | None = None,
        facecolor: ColorType | None = None,
        edgecolor: ColorType | None = None,
        orientation: str | None = None,
        papertype: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pil_kwargs: Mapping[str, Any] | None = None,
        backend: str | None = None,
    ) -> Path | None:
        """Write the current view, without the widgets, and return the path; None for a file object.

        Parameters
        ----------
        path : str, path or file object, optional
            By default the first unused name of knnviz-1.png, knnviz-2.png ... in the working directory.
        overwrite : bool
            Whether to replace an existing file. It is off by default, because a script cannot reproduce a
            view that was edited interactively.
        format : str, optional
            The format, regardless of the extension.
        """
        options = SaveOptions.from_arguments(locals())
        if hasattr(path, "write"):
            self._write_output(path, format, options)
            return None
        requested_path: Any = _find_unused_path(format or "png") if path is None else path
        output_path, _ = resolve_output_path(requested_path, format)
        _check_overwrite(output_path, overwrite)
        self._write_output(output_path, format, options)
        return output_path

    @public_function()
    def save_points(self, path: PathLike | None = None, *, overwrite: bool = False) -> Path:
        """Write the current points as a table that `read_table` reads, and return the path.

        Parameters
        ----------
        path : str or path, optional
            A .csv, .tsv or .xlsx file. By default the first unused name of knnviz-1.csv, knnviz-2.csv ... in
            the working directory.
        overwrite : bool
            Whether to replace an existing file.
        """
        output_path = _find_unused_path("csv") if path is None else Path(path).expanduser()
        check_output_path(output_path, get_formats("table"))
        _check_overwrite(output_path, overwrite)
        self._state.check_not_empty()
        data = self._state.scene.data
        columns = [
            [column.categories[int(code)] for code in values] if column.categories else values.tolist()
            for column, values in zip(get_schema(data).columns, data.points.T, strict=True)
        ]
        header = [*map(str, data.feature_names), str(data.target_name or "class")]
        write_table(output_path, header, [*columns, data.labels.tolist()])
        return output_path

    def _get_output_figure(self) -> Figure:
        scene, state = self._get_visible_scene(), self._state
        plot_style = replace(
            self._plot_style, figsize=None, aspect=self.ax.get_aspect(), voronoi=state.has_voronoi
        )
        size = FIGURE_SIZES.get(scene.projection.kind, DEFAULT_FIGURE_SIZE)
        with use_language(plot_style.language), use_agg_canvas(), prepare_axes(plot_style, size=size) as ax:
            renderer = ClassificationRenderer(ax, scene, plot_style, autoscale=False)
            InteractiveRenderer(renderer, state).update_query(self.event_handler.query_position)
        return ax.figure.figure

    def show(self, *, block: bool | None = None) -> None:
        """Open the window, and block as `pyplot.show` does. Raise `KnnvizError` if there is no display."""
        import matplotlib.pyplot as plt

        check_display()
        plt.figure(self.figure)
        self.event_handler.configure_window()
        plt.show(block=block)

    def _get_visible_scene(self) -> Scene:
        self._state.check_model()
        scene = self._state.scene
        # A saved view takes its limits from its mesh, so convert a fixed step to a cell count first.
        mesh = scene.mesh.with_resolution(scene.mesh.shape[::-1])
        return fit_scene_to_viewport(scene.with_mesh(mesh), get_viewport(self.ax))


def _check_overwrite(path: Path, overwrite: bool) -> None:
    if path.is_file() and not overwrite:
        raise InputError(
            t"{str(path)!r} exists; choose another name, or pass {Parameter('overwrite', True)}",
            parameter="path",
        )


def _find_unused_path(extension: str) -> Path:
    candidates = (Path(f"knnviz-{number}.{extension}").absolute() for number in count(1))
    return next(path for path in candidates if not path.exists(follow_symlinks=False))
