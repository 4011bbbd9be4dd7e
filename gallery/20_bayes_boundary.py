"""The vote against the Bayes boundary.

With ten neighbours, the boundary is close to the best possible one. After figure 2.15 of An Introduction to
Statistical Learning, and the lower panel of figure 13.4 of The Elements of Statistical Learning.
"""

import knnviz as kv

X, y = kv.datasets.mixture()
bayes = kv.datasets.mixture_probability
plot = kv.plot_regions(X, y, k=10, bayes=bayes, scatter_kws={"s": 9}, figsize=(3.3, 3.3))
plot.save("bayes_boundary.png", dpi=300)
