"""Decision regions.

The same blobs. Each position has the colour of the most common class among its three nearest points.
"""

import knnviz as kv

X, y = kv.datasets.blobs(n_classes=3, n_per_class=40, seed=4)
kv.plot_regions(X, y, k=3).save("regions.png")
