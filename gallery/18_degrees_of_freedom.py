"""Error against degrees of freedom.

Training error falls as the model gains degrees of freedom, n / k. Test error turns up again, and stays above
the Bayes error. After figure 2.4 of The Elements of Statistical Learning.
"""

import knnviz as kv

train, test = kv.datasets.mixture(), kv.datasets.mixture(5000, seed=1)
scores = kv.score_k(*train, [1, 3, 5, 7, 11, 15, 21, 31, 45, 69, 101, 151], test=test)

options = {"validation": False, "best": False, "baseline": False, "title": "", "figsize": (3.3, 2.6)}
plot = scores.plot(x="n/k", k_axis=True, bayes_error=kv.datasets.mixture_bayes_error(), **options)
plot.save("degrees_of_freedom.png", dpi=300)
