"""Class probabilities.

Each panel shows one species' share of the 15 nearest neighbours' votes. The three add up to 1.
"""

import knnviz as kv

X, y = kv.datasets.iris()
plot = kv.plot_probabilities(X, y, features=[0, 1], k=15)
plot.save("probabilities.png")
