"""A k-d tree.

The tree splits the points at the median, recursively. The search computes distances only in the cells that
the circle through the third neighbour reaches.
"""

import knnviz as kv

X, y = kv.datasets.moons(50)
plot = kv.plot_kd_tree(X, y, query=[1.05, 0.65], k=3, leaf_size=7)
plot.save("kd_tree.png")
