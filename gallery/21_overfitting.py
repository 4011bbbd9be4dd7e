"""Overfitting and underfitting.

One neighbour follows the noise, and a hundred give nearly a straight line. After figure 2.16 of An
Introduction to Statistical Learning.
"""

import knnviz as kv

X, y = kv.datasets.mixture()
circles = {"marker": "o", "facecolor": "none", "s": 5}
options = {"fill": False, "scores": False, "scatter_kws": circles, "figsize": (3.3, 2.05)}
panels = kv.compare(X, y, k=[1, 100], bayes=kv.datasets.mixture_probability, **options)
panels.save("overfitting.png", dpi=300)
