"""Bias and variance.

A small k follows the noise, and a large k misses the shape. The dashed Bayes boundary is the best possible.
"""

import knnviz as kv

X, y = kv.datasets.mixture()

panels = kv.compare(X, y, k=[1, 15, 125], bayes=kv.datasets.mixture_probability)
print(panels.accuracy)
panels.save("bias_variance.png")
