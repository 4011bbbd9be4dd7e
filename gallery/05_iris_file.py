"""Iris from its file.

Read a CSV file and select two of its columns by name. Those names label the axes and the legend.
"""

import knnviz as kv

# Make a file to read. With one of your own, skip these two lines.
measurements, species = kv.datasets.iris()
measurements.join(species).to_csv("iris_example.csv", index=False)

X, y = kv.read_table("iris_example.csv", target="species", features=["sepal length (cm)", "sepal width (cm)"])
kv.plot_regions(X, y, k=15).save("iris_file.png")
