"""Scaling.

Proline exceeds 1,000 and flavanoids reach 5, so proline dominates the unscaled distances and the regions
are stripes.
"""

import knnviz as kv

X, y = kv.datasets.wine()
panels = kv.compare(X, y, features=["proline", "flavanoids"], k=15, scale=[None, "standard"])
print(panels.accuracy)
panels.save("scaling.png")
