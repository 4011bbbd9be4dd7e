"""Regression on two features.

After figure 3.16 of An Introduction to Statistical Learning: k = 1 fits roughly, and k = 9 smoothly.
"""

import knnviz as kv

X, y = kv.datasets.hills(64)
panels = kv.compare(X, y, k=[1, 9], scores=False, figsize=(3.3, 1.55))
panels.save("surfaces.png", dpi=300)
