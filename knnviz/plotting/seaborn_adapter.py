"""Every use of seaborn's private attributes. Each has a test that fails if seaborn changes it."""

from typing import Any

from knnviz._typing import Array, Floats
from knnviz.plotting.figure import close_figure
from knnviz.plotting.rc import lock_rc


@lock_rc()
def create_pair_grid(axes: Array, points: Floats) -> Any:
    """Return a corner `seaborn.PairGrid` of existing `axes`, shape (n, n). Its constructor accepts none."""
    import matplotlib.pyplot as plt
    import pandas as pd
    import seaborn

    # The columns are numbered, so that seaborn never parses a feature name as mathtext.
    table = pd.DataFrame(points)
    with plt.ioff():
        grid = seaborn.PairGrid(table, vars=[0], corner=True, despine=False)
    close_figure(grid.figure)
    grid.x_vars, grid.y_vars = list(table), list(table)
    grid.axes, grid._figure = axes, axes[0, 0].figure
    grid._add_axis_labels = _keep_axis_labels
    return grid


def _keep_axis_labels() -> None:
    """Replace the method with which `PairGrid.map` overwrites the feature names with column indices."""
