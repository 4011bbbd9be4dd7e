"""A tied vote: blue, blue, red, red.

With k = 4 the vote is two to two. The class with the nearest point wins, not the first in the alphabet.
"""

import knnviz as kv

X = {"x1": [-2.0, 1.8, 1.2, -1.2], "x2": [1.5, -2.4, 0.9, -1.6]}
y = ["blue", "blue", "red", "red"]

why = kv.explain(X, y, (0, 0), k=4, colors={"blue": "royalblue", "red": "crimson"})
print(why)
why.save("tie.png")
