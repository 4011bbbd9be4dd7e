"""One neighbour, in gray.

Every training point is on its own side of the boundary. Patterns and markers need no colour. After figure
2.3 of The Elements of Statistical Learning.
"""

import knnviz as kv

X, y = kv.datasets.mixture()
gray = {"fill": "hatch", "palette": ["black", "0.6"], "scatter_kws": {"s": 9}}
plot = kv.plot_regions(X, y, k=1, figsize=(3.3, 3.3), **gray)
plot.save("one_neighbor_gray.png", dpi=300)
