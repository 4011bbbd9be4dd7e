"""One prediction by hand.

Is a pen of durability 3 and strength 7 good? Measure four distances, and let the nearest three pens vote.
"""

import knnviz as kv

X, y = kv.datasets.pens()
why = kv.explain(X, y, (3, 7), k=3)
print(why)
why.save("pens.png")
