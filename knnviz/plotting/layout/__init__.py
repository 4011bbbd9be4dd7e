"""The layout engine of all figures, which fits their text to the figure size."""

from knnviz.plotting.layout.engine import FIGURE_PADDING, FittingLayoutEngine, freeze_layout, get_engine

__all__ = ["FIGURE_PADDING", "FittingLayoutEngine", "freeze_layout", "get_engine"]
