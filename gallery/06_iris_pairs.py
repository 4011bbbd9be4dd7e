"""Every pair of features.

Which measurements tell the irises apart? The petals do; in the sepals alone, two species overlap.
"""

import knnviz as kv

X, y = kv.datasets.iris()
kv.plot_pairs(X, y, k=15).save("iris_pairs.png")
