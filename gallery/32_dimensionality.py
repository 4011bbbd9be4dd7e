"""The curse of dimensionality.

As noise features are added, the nearest wine is almost as far as the farthest, and the accuracy falls.
"""

import knnviz as kv

X, y = kv.datasets.wine()
kv.plot_dimensionality(X, y, scale="standard").save("dimensionality.png")
