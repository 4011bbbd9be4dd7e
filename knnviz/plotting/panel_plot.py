"""The base class of results that have one map in each panel of a `PanelGrid`."""

import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colorbar import Colorbar
from matplotlib.legend import Legend

from knnviz.plotting.panel_grid import PanelGrid
from knnviz.plotting.plot import Plot
from knnviz.plotting.renderers.artists import ArtistMapping
from knnviz.plotting.renderers.base import SceneRenderer

PANEL_RESOLUTION = 512  # about the width of a panel in pixels


class PanelPlot(Plot):
    """A figure of several maps with one legend and one colorbar."""

    def __init__(
        self,
        grid: PanelGrid,
        maps: Sequence[SceneRenderer],
        legend: Legend | None,
        colorbar: Colorbar | None,
    ) -> None:
        super().__init__(grid.axes[0])
        self.maps = list(maps)
        self.axes = np.full((math.ceil(len(maps) / grid.column_count), grid.column_count), None)
        self.axes.flat[: len(maps)] = grid.axes
        shared_artists = {"legend": legend, "colorbar": colorbar}
        self._shared_artists = {name: artist for name, artist in shared_artists.items() if artist is not None}

    @property
    def artists(self) -> list[Mapping[str, Any]]:
        """Each panel's artists by name, as in `MapPlot.artists`. All share "legend" and "colorbar"."""
        return [ChainMap(dict(self._shared_artists), ArtistMapping(renderer)) for renderer in self.maps]  # type: ignore[arg-type]
