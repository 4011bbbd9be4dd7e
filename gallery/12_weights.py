"""Weights.

With uniform weights, a small class is outvoted among its own points. Weights of 1 / distance give it a
larger region.
"""

import knnviz as kv

X, y = kv.datasets.blobs(n_classes=3, n_per_class=40, seed=2)
X, y = X[:86], y[:86]  # only six points of the last class

panels = kv.compare(X, y, k=15, weights=["uniform", "distance"])
print(panels.accuracy)
panels.save("weights.png")
