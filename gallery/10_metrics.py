"""Metrics.

The neighbourhood is a circle, a diamond or a square, and each metric selects a different nearest point.
"""

import matplotlib.pyplot as plt

import knnviz as kv

X = {"x1": [1.5, -4, 3], "x2": [-3.5, 0, 3]}
y = ["A", "B", "C"]

figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="compressed")
for ax, metric in zip(axes, ["euclidean", "manhattan", "chebyshev"], strict=True):
    why = kv.explain(X, y, (0, 0), k=1, metric=metric, xlim=(-5, 5), ylim=(-5, 5))
    why.plot(ax=ax, regions=True, title=f"{metric.title()}: {why.prediction} wins", legend=ax is axes[-1])
    ax.label_outer()
figure.savefig("metrics.png", dpi=200)
