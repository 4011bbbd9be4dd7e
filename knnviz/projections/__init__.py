"""Maps between the feature space and the two axes of a figure."""
