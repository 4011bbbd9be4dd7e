"""Voronoi cells.

A point's cell holds the positions that are nearest to it. With one neighbour, the boundary runs along the
edges between cells of different classes. Another metric gives other cells.
"""

import knnviz as kv

X, y = kv.datasets.blobs(3, 7, spread=0.9)
plot = kv.compare(X, y, k=1, metric=["euclidean", "manhattan"], voronoi=True)
plot.save("voronoi.png")
