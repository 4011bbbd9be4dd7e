"""Fifteen neighbours, at column width.

Open circles over the regions of a 15-neighbour vote. After figure 2.2 of The Elements of Statistical
Learning.
"""

import knnviz as kv

X, y = kv.datasets.mixture()
circles = {"marker": "o", "facecolor": "none"}
plot = kv.plot_regions(X, y, k=15, scatter_kws=circles, figsize=(3.3, 3.3))
plot.save("fifteen_neighbors.png", dpi=300)
