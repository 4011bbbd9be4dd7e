"""New flowers, with scikit-learn beside knnviz.

The two estimators have the same `fit` and `predict`, and `model=` draws the map of either.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import knnviz as kv

X, y = kv.datasets.iris()
X = X[["petal length (cm)", "petal width (cm)"]]
flowers = pd.DataFrame([[1.4, 0.9], [3.4, 1.5], [6.3, 1.0]], columns=X.columns)
models = {"scikit-learn": KNeighborsClassifier(n_neighbors=5), "knnviz": kv.KNNClassifier(n_neighbors=5)}

figure, axes = plt.subplots(2, figsize=(6.4, 5.6), layout="compressed")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    species = model.fit(X, y).predict(flowers)
    print(name, species)
    kv.plot_regions(X, y, model=model, title=f"{name}, k = 5", legend=ax is axes[0], ax=ax)
    ax.scatter(*flowers.T.to_numpy(), marker="*", s=200, color="black", zorder=5)
    for position, label in zip(flowers.to_numpy(), species, strict=True):
        ax.annotate(label, position, xytext=(0, 9), textcoords="offset points", ha="center")
axes[0].set_xlabel("")
figure.savefig("new_flowers.png", dpi=200)
