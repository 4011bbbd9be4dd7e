"""More data.

As the training set grows, and k with it, the regions approach the Bayes boundary.
"""

import knnviz as kv

X, y = kv.datasets.mixture(1500)
kv.animate_n(X, y, bayes=kv.datasets.mixture_probability, size=(720, 540)).save("more_data.gif")
