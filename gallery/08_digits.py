"""Digits: 64 features on one map.

The colours are the predictions of the 64-feature model on a t-SNE embedding. The caption gives the map's
agreement with the model.
"""

import knnviz as kv

X, y = kv.datasets.digits()
plot = kv.plot_regions(X, y, k=5)
print(f"The map agrees with the model at {plot.agreement:.1%} of the points.")
plot.save("digits.png")
