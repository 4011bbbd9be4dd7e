"""Many training sets.

Each line is the boundary from another sample. With k = 1 they scatter; with k = 75 they agree, but miss the
Bayes boundary.
"""

import knnviz as kv

plot = kv.plot_bias_variance(kv.datasets.mixture, k=[1, 15, 75], bayes=kv.datasets.mixture_probability)
plot.save("resampling.png", dpi=110)
