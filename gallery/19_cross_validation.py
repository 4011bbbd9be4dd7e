"""Cross-validation against test error.

Ten folds of 200 points estimate the error on 10,000 new ones. The bars are one standard error. After the
upper panel of figure 13.4 of The Elements of Statistical Learning.
"""

import knnviz as kv

train, test = kv.datasets.mixture(), kv.datasets.mixture(5000, seed=1)
scores = kv.score_k(*train, range(1, 32, 2), cv=10, test=test)

options = {"best": False, "baseline": False, "title": "", "figsize": (3.3, 2.6)}
plot = scores.plot(errorbar="se", bayes_error=kv.datasets.mixture_bayes_error(), **options)
plot.save("cross_validation.png", dpi=300)
