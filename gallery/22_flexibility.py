"""Error against flexibility.

Flexibility, 1 / k, grows to the right: training error reaches zero, while test error is U-shaped. After
figure 2.17 of An Introduction to Statistical Learning.
"""

import knnviz as kv

train, test = kv.datasets.mixture(), kv.datasets.mixture(2500, seed=1)
scores = kv.score_k(*train, [1, 3, 5, 7, 9, 13, 17, 25, 35, 51, 71, 99], test=test)

options = {"validation": False, "best": False, "baseline": False, "title": "", "figsize": (3.3, 2.6)}
plot = scores.plot(x="1/k", bayes_error=kv.datasets.mixture_bayes_error(), **options)
plot.save("flexibility.png", dpi=300)
