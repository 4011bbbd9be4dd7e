"""The sweep.

The boundary smooths as k grows. The animation pauses where the validation error is lowest.
"""

import knnviz as kv

X, y = kv.datasets.moons(noise=0.35, seed=3)
kv.animate_k(X, y, [1, 3, 5, 9, 15, 25, 41, 65, 99], curve=True, fps=1.5).save("sweep.gif")
