"""`explain` and its result. matplotlib is imported only when a figure is requested."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import IO, TYPE_CHECKING, Any

from knnviz._typing import Floats
from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.data.column_lookup import Columns
from knnviz.data.encoding_text import describe_encodings
from knnviz.data.image_shape import infer_image_shape
from knnviz.errors import InputError, Parameter
from knnviz.explanation.markup import ExplanationDocument
from knnviz.explanation.neighbor_table import MAX_DATAFRAME_FEATURES, NeighborTable
from knnviz.explanation.query_input import compute_query_result, load_scene_data
from knnviz.explanation.sentences import ExplanationText, StepText
from knnviz.explanation.style import ExplanationStyle
from knnviz.formats import get_formats
from knnviz.i18n import LanguageOption, use_stored_language
from knnviz.mesh.grid import Interval, Resolution, Step
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_builder import project_model
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.neighbors.model import KNNModel
from knnviz.neighbors.params import KNNParams, Weights
from knnviz.neighbors.query_result import QueryResult
from knnviz.plotting.class_display import relabel_model, relabel_scene
from knnviz.plotting.style import PlotStyle
from knnviz.signatures import public_function

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.transforms import Bbox
    from matplotlib.typing import ColorType

    from knnviz.animation.base import Animation
    from knnviz.explanation.figure import ExplanationPlot
    from knnviz.explanation.figure_builder import ExplanationFigureBuilder


@dataclass(eq=False)
class _LazyScene:
    """Projects the model on the first call. Unlike a cached closure, it can be pickled."""

    scene_data: SceneData
    model: KNNModel
    scene: Scene | None = None

    def __call__(self) -> Scene:
        self.scene = self.scene or project_model(self.scene_data, self.model, SceneSpec())
        return self.scene


class Explanation:
    """The result of `explain`. It prints as a table of the neighbors and the votes, also in a notebook."""

    def __init__(
        self,
        query_result: QueryResult,
        get_scene: Callable[[], Scene],
        plot_style: PlotStyle,
        style: ExplanationStyle,
    ) -> None:
        self.query_result = query_result = _relabel_result(query_result, plot_style)
        self.language = plot_style.language
        self._text = ExplanationText(query_result)
        self._get_scene = get_scene
        # By label: a list would rename the classes if a figure has another `class_order`.
        self._plot_style = replace(plot_style, class_names=query_result.model.data.display_names or None)
        self._style = style

    @property
    def prediction(self) -> Any:
        """The predicted label, as it appears in `y`; for regression, the predicted value."""
        classes, winner = self.query_result.model.classes, self.query_result.winner
        return float(winner) if classes is None else classes.tolist()[winner]

    @property
    def votes(self) -> dict[Any, float]:
        """The votes for each class, starting with the predicted class. Empty for regression."""
        classes, votes = self.query_result.model.classes, self.query_result.votes.tolist()
        if classes is None:
            return {}
        labels = classes.tolist()
        return {labels[code]: _round_if_integer(votes[code]) for code in self.query_result.class_ranking}

    @property
    @use_stored_language
    def ties(self) -> list[str]:
        """Sentences that describe how each tie was resolved. Empty if there was no tie."""
        return self._text.ties

    @property
    @use_stored_language
    def steps(self) -> list[StepText]:
        """The `title` and `sentence` of each of the algorithm's five steps. ``plot(step=n)`` draws one."""
        return self._text.steps

    @cached_property
    def table(self) -> pd.DataFrame:
        """The neighbors and the next three rows: row, features, distance, rank, class, weight and status."""
        return NeighborTable(self.query_result, max_features=MAX_DATAFRAME_FEATURES).to_dataframe()

    def to_markdown(self) -> str:
        """Return the table and the sentences as GitHub Flavored Markdown."""
        return self._document.to_markdown()

    def to_latex(self) -> str:
        """Return the table and the sentences as LaTeX that requires no package."""
        return self._document.to_latex()

    @use_stored_language
    @public_function(ExplanationStyle, MeshSpec, PlotStyle)
    def plot(
        self,
        ax: Axes | None = None,
        *,
        step: int | None = None,
        regions: bool | None = None,
        zoom: bool | None = None,
        table: bool | None = None,
        caption: bool | None = None,
        image_shape: Sequence[int] | bool | None = None,
        resolution: Resolution | None = None,
        margin: float | None = None,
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
        dark: bool | None = None,
        language: LanguageOption = None,
        fill: bool | str | None = None,
        shade: bool | None = None,
        hatch_ties: bool | None = None,
        voronoi: bool | None = None,
        misclassified: bool | None = None,
        disagreement: bool | None = None,
        test: tuple[Any, Any] | None = None,
        bayes: Callable[[Floats], Any] | None = None,
        points: bool | None = None,
        within: float | Mapping[Any, float] | None = None,
        fade: bool | None = None,
        boundary: bool | None = None,
        legend: bool | str | None = None,
        title: str | None = None,
        aspect: str | float | None = None,
        scatter_kws: Mapping[str, Any] | None = None,
        boundary_kws: Mapping[str, Any] | None = None,
        legend_kws: Mapping[str, Any] | None = None,
        figsize: tuple[float, float] | None = None,
    ) -> ExplanationPlot:
        """Draw the query and its neighbors, next to the table and the votes.

        An option that is None keeps the value that was passed to `explain`.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. The table, the votes and the caption are then omitted.
        step : int, optional
            The step of the algorithm to draw, from 1 to 5. By default the complete explanation.
        """
        plot_style = self._plot_style.with_arguments(locals())
        style = self._style.with_arguments(locals() | {"step": None})  # Here `step` is not the cell size.
        return self._create_figure_builder(plot_style, style).create_plot(ax, step)

    @use_stored_language
    @public_function(ExplanationStyle, MeshSpec, PlotStyle)
    def animate(
        self,
        path: Any = None,
        *,
        frames: int | None = None,
        fps: float | None = None,
        loop: bool = True,
        regions: bool | None = None,
        zoom: bool | None = None,
        table: bool | None = None,
        caption: bool | None = None,
        image_shape: Sequence[int] | bool | None = None,
        resolution: Resolution | None = None,
        step: Step | None = None,
        margin: float | None = None,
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
        dark: bool | None = None,
        language: LanguageOption = None,
        fill: bool | str | None = None,
        shade: bool | None = None,
        hatch_ties: bool | None = None,
        voronoi: bool | None = None,
        misclassified: bool | None = None,
        disagreement: bool | None = None,
        test: tuple[Any, Any] | None = None,
        bayes: Callable[[Floats], Any] | None = None,
        points: bool | None = None,
        within: float | Mapping[Any, float] | None = None,
        fade: bool | None = None,
        boundary: bool | None = None,
        legend: bool | str | None = None,
        title: str | None = None,
        aspect: str | float | None = None,
        scatter_kws: Mapping[str, Any] | None = None,
        boundary_kws: Mapping[str, Any] | None = None,
        legend_kws: Mapping[str, Any] | None = None,
        figsize: tuple[float, float] | None = None,
    ) -> Animation:
        """Animate the five steps of the algorithm, or a query that moves along a path.

        An option that is None keeps the value that was passed to `explain`.

        Parameters
        ----------
        path : sequence of points, optional
            The waypoints of the query, which moves between them in straight lines. For data with more
            than two features, a point is either all features or a pair of map coordinates.
        frames : int, optional
            The number of frames along `path`. By default 60; never fewer than one per waypoint.
        fps : float, optional
            Frames per second. By default 0.4 for the steps and 12 along a path.
        loop : bool
            Whether the animation repeats.
        table : bool, optional
            An animation always includes the table, so False is an error, also if it was passed to `explain`.
        """
        plot_style, style = self._plot_style.with_arguments(locals()), self._style.with_arguments(locals())
        if not style.table:
            raise InputError(
                t"an animation always includes the table; got {Parameter('table', False)}", parameter="table"
            )
        if path is None and frames is not None:
            raise InputError(
                t"{Parameter('frames')} requires {Parameter('path')}, since an animation of the steps "
                t"always has 5 frames; got {Parameter('frames', frames)}",
                parameter="frames",
            )
        builder = self._create_figure_builder(plot_style, style)
        if path is None:
            return builder.animate_steps(fps, loop)
        return builder.animate_path(path, frames, fps, loop)

    @use_stored_language
    def save(
        self,
        path: PathLike | IO[Any],
        *,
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
    ) -> None:
        """Write the explanation to a file. On failure, an existing file is unchanged.

        Parameters
        ----------
        path : str, path or file object
            The extension selects the figure (.png, .pdf, .svg and the others of `Plot.save`), the animation
            of the five steps (.gif, .mp4, .webp, .html) or the text (.txt, .md, .tex).
        format : str, optional
            The format of the figure, regardless of the extension: "gif" and "webp" give a still image.
            It and the remaining keywords are those of `Plot.save`, and apply only to the figure.
        """
        options = {name: value for name, value in locals().items() if value is not None}
        options = {name: value for name, value in options.items() if name not in ("self", "path")}
        output_path: Any = path
        formats = get_formats("figure", "video", "page", "document")
        is_figure = format is not None or hasattr(path, "write")
        output_format = formats["png" if is_figure else check_output_path(output_path, formats)]
        if output_format.kind == "figure":
            from knnviz.plotting.figure import use_agg_canvas

            with use_agg_canvas():
                self.plot().save(path, **options)
        elif options:
            raise InputError(
                t"{Parameter(min(options))} applies only to a figure; got the path {str(path)!r}",
                parameter=min(options),
            )
        elif output_format.kind == "document":
            text = resolve_name(output_format.writer)(self._document)
            with write_atomically(output_path) as temporary_path:
                temporary_path.write_text(text.rstrip() + "\n", encoding="utf-8")
        else:
            self.animate().save(output_path)

    def _create_figure_builder(
        self, plot_style: PlotStyle, style: ExplanationStyle
    ) -> ExplanationFigureBuilder:
        from knnviz.explanation.figure_builder import ExplanationFigureBuilder

        query_result = _relabel_result(self.query_result, plot_style)
        get_scene = partial(self._get_relabeled_scene, plot_style)
        return ExplanationFigureBuilder(query_result, get_scene, plot_style, style)

    def _get_relabeled_scene(self, plot_style: PlotStyle) -> Scene:
        return relabel_scene(self._get_scene(), plot_style)

    @cached_property
    @use_stored_language
    def _document(self) -> ExplanationDocument:
        table = NeighborTable(self.query_result)
        details = [
            *self._text.detail_sentences,
            *table.feature_notes,
            *describe_encodings(self.query_result.model.data),
        ]
        return ExplanationDocument(self._text.summary, table.format_columns(), details)

    def _repr_html_(self) -> str:
        return self._document.to_html()

    def __repr__(self) -> str:
        return self._document.to_text()


@public_function(ExplanationStyle, SceneSpec, KNNParams, MeshSpec, PlotStyle)
def explain(
    X: Any,
    y: Any,
    query: Any = None,
    *,
    row: int | None = None,
    k: int | None = None,
    regression: bool | None = None,
    feature_names: Sequence[str] | None = None,
    weights: Weights = "uniform",
    metric: str = "minkowski",
    p: float | None = None,
    metric_params: Mapping[str, Any] | None = None,
    bandwidth: float | None = None,
    scale: str | None = None,
    ties: str = "nearest",
    features: Columns | None = None,
    view: Any = None,
    at: Mapping[Any, float] | None = None,
    regions: bool | None = None,
    zoom: bool | None = None,
    table: bool = True,
    caption: bool = True,
    image_shape: Sequence[int] | bool | None = None,
    resolution: Resolution | None = None,
    step: Step | None = None,
    margin: float | None = None,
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
    hatch_ties: bool = False,
    voronoi: bool = False,
    misclassified: bool = False,
    disagreement: bool | None = None,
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
) -> Explanation:
    """Explain the k-nearest neighbors prediction for one query: its neighbors, votes and ties.

    Parameters
    ----------
    X : array, list of rows, pandas or polars frame, or SciPy sparse matrix
        The features, one row per point.
    query : sequence, dict, series, or a table of one row
        The point to predict, with the original value of each text feature.
    row : int, optional
        Instead of `query`, the 0-based position of a row of `X`. It is excluded from its own neighbors.
    feature_names : sequence of str, optional
        Names for the columns of an array or a sparse matrix, such as a vocabulary.

    Returns
    -------
    Explanation
        With `prediction`, `votes`, `ties`, `table`, `steps`, `plot`, `animate`, `save`, `to_markdown`
        and `to_latex`.

    Examples
    --------
    >>> X, y = [[7, 7], [7, 4], [3, 4], [1, 4]], ["BAD", "BAD", "GOOD", "GOOD"]
    >>> explanation = explain(X, y, (3, 7), k=3)
    >>> explanation.prediction, explanation.votes
    ('GOOD', {'GOOD': 2, 'BAD': 1})
    """
    spec, plot_style = SceneSpec.from_arguments(locals()), PlotStyle.from_arguments(locals())
    style = ExplanationStyle(has_explicit_view=view is not None or at is not None).with_arguments(locals())
    scene_data = load_scene_data(X, y, spec, feature_names)
    if image_shape is not None:
        infer_image_shape(scene_data.data, image_shape)  # Validate now, not at the first figure.
    query_result = compute_query_result(scene_data, query, row, spec)
    # Deferred until the first map, because the projection may require t-SNE.
    return Explanation(query_result, _LazyScene(scene_data, query_result.model), plot_style, style)


def _relabel_result(query_result: QueryResult, plot_style: PlotStyle) -> QueryResult:
    return replace(query_result, model=relabel_model(query_result.model, plot_style))


def _round_if_integer(value: float) -> float:
    """Return a non-negative `value` as an int if it differs from one only by rounding error."""
    return round(value) if abs(value - round(value)) <= 1e-12 * value else value
