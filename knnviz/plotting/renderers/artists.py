"""The artists of a map, by name."""

from collections.abc import Iterator, Mapping
from typing import Any

from knnviz.plotting.renderers.base import SceneRenderer


class ArtistMapping(Mapping[str, Any]):
    """The artists that a renderer currently draws, also after a zoom has replaced some of them.

    The keys are "regions" or "curve", "legend", "labels" (of regions), "colorbar", and the option of each
    drawn layer, such as "boundary". "points", "test" and "labels" are lists. An undrawn part has no key.
    """

    def __init__(self, renderer: SceneRenderer) -> None:
        self._renderer = renderer

    def __getitem__(self, name: str) -> Any:
        return self._collect_artists()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._collect_artists())

    def __len__(self) -> int:
        return len(self._collect_artists())

    def __repr__(self) -> str:
        return repr(self._collect_artists())

    def _collect_artists(self) -> dict[str, Any]:
        renderer = self._renderer
        renderer.update_view()  # Otherwise, after `set_xlim`, the next draw would replace some artists.
        is_curve = renderer.is_regression and renderer.scene.projection.is_1d
        groups = {
            "curve" if is_curve else "regions": renderer._prediction_artists
            if renderer.plot_style.fill
            else []
        }
        groups |= {layer.option: group for layer, group in renderer._layer_artists.items()}
        artists: dict[str, Any] = {
            name: group[0] if len(group) == 1 else list(group) for name, group in groups.items()
        }
        point_artists: list[Any] = [*getattr(renderer, "shared_points", ()), *renderer.point_artists]
        for name, is_test in (("points", False), ("test", True)):
            artists[name] = [points for points in point_artists if points.is_test == is_test]
        artists["labels"] = list(getattr(renderer, "labels", ()))
        artists["colorbar"] = getattr(renderer, "colorbar", None)
        # A later plot in the axes, or `ax.legend()`, replaces the legend. Panels share one of the figure.
        figure_legends = renderer.ax.figure.figure.legends
        artists["legend"] = renderer.ax.get_legend() or (figure_legends[-1] if figure_legends else None)
        return {name: artist for name, artist in artists.items() if artist is not None and artist != []}
