"""Condensing and editing.

Hart's rule keeps the points near the boundary, which hardly moves. Wilson's rule removes the points that
their neighbours outvote, which smooths it.
"""

import matplotlib.pyplot as plt

import knnviz as kv

X, y = kv.datasets.moons()
figure, axes = plt.subplots(1, 2, figsize=(12, 4), layout="constrained")
for ax, method in zip(axes, ["condensed", "edited"], strict=True):
    plot = kv.plot_prototypes(X, y, method=method, ax=ax)
plot.save("prototypes.png")
