"""Unit balls.

The points at Minkowski distance 1 from the centre. Below p = 1 the ball is not convex, so a detour can be
shorter than the direct path, and the distance is not a metric.
"""

import knnviz as kv

plot = kv.plot_unit_balls(p=[0.5, 1, 2, float("inf")])
plot.save("unit_balls.png")
