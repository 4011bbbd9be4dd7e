"""Accuracy on a split.

A model is judged on points that it has not seen, drawn hollow. Rings mark all its mistakes, and the matrix
counts those on test points.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import train_test_split

import knnviz as kv

X, y = kv.datasets.blobs(spread=0.8, seed=2)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)

result = kv.evaluate(X_train, y_train, k=5, test=(X_test, y_test))
print(result)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4.6), layout="compressed")
kv.plot_regions(X_train, y_train, k=5, test=(X_test, y_test), misclassified=True, ax=left)
result.plot(ax=right)
figure.savefig("accuracy.png", dpi=200)
