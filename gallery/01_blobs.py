"""The data alone.

Three Gaussian blobs of 40 points. Each class has a colour and a marker, so the figure also prints in grey.
"""

import knnviz as kv

X, y = kv.datasets.blobs(n_classes=3, n_per_class=40, seed=4)
kv.plot_points(X, y, title="Three Gaussian blobs").save("blobs.png")
