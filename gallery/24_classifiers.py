"""Classifiers by data sets.

Each model is fitted and cross-validated on each data set. Only the linear one fails on the circles.
"""

from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import knnviz as kv

data = {"moons": kv.datasets.moons(), "circles": kv.datasets.circles(), "mixture": kv.datasets.mixture()}
tree = DecisionTreeClassifier(max_depth=5, random_state=0)
models = {"logistic regression": LogisticRegression(), "RBF SVM": SVC(), "decision tree": tree}

panels = kv.compare(data, k=15, models=models)
panels.save("classifiers.png")
