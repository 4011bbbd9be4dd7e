"""Regression.

To predict a number, average the neighbours' values. The curve steps wherever the neighbours change.
"""

import knnviz as kv

X, y = kv.datasets.wave(seed=0)
plot = kv.plot_regression(X, y, k=5)
plot.save("regression.png")
