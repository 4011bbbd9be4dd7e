"""A brute-force k-NN classifier in rational arithmetic. It shares no code with knnviz."""

from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np


def compute_distance(a, b, metric, squared_scales):
    """Return the distance between two points as a `Fraction`. Minkowski means p = 3."""
    squares = [(x - y) ** 2 / scale for x, y, scale in zip(a, b, squared_scales, strict=True)]
    if metric == "euclidean":
        return compute_root(sum(squares))
    if metric == "cosine":
        squared_norms = [sum(x * x for x in point) for point in (a, b)]
        if 0 in squared_norms:
            return Fraction(any(squared_norms))
        dot_product = sum(x * y for x, y in zip(a, b, strict=True))
        return 1 - dot_product / compute_root(squared_norms[0] * squared_norms[1])
    differences = [compute_root(square) for square in squares]
    if metric == "minkowski":
        return compute_root(sum(difference**3 for difference in differences), 3)
    return {"manhattan": sum, "chebyshev": max}[metric](differences)


def compute_root(value, degree=2):
    """Return a root of a `Fraction`, to 50 significant digits."""
    with localcontext(prec=50):
        number = Decimal(value.numerator) / value.denominator
        return Fraction(number.sqrt() if degree == 2 else number ** (Decimal(1) / degree))


def compute_variance(values):
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values) / len(values)


def compute_squared_scales(points, scale):
    """Return the square of each feature's divisor under `scale`; 1 for a constant feature."""
    columns = list(zip(*points, strict=True))
    if scale == "minmax":
        return [(max(column) - min(column)) ** 2 or 1 for column in columns]
    if scale == "standard":
        return [compute_variance(column) or 1 for column in columns]
    return [1] * len(columns)


def compute_mahalanobis_distances(points, query):
    """Return the distance to each point of two features. Raise `ZeroDivisionError` if it is undefined."""
    means = [sum(column) / len(points) for column in zip(*points, strict=True)]
    xx, xy, yy = (
        sum((point[i] - means[i]) * (point[j] - means[j]) for point in points) / (len(points) - 1)
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    offsets = [(x - query[0], y - query[1]) for x, y in points]
    return [
        compute_root((yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)) for x, y in offsets
    ]


def compute_distances(points, query, metric, scale, nominal_features):
    """Return the distance to each point. A nominal feature differs by 0 or 1, whatever the scale."""
    if metric == "mahalanobis":
        return compute_mahalanobis_distances(points, query)
    squared_scales = compute_squared_scales(points, scale)
    for index in nominal_features:
        squared_scales[index] = 1

    def encode_point(point):
        return [query[i] + (x != query[i]) if i in nominal_features else x for i, x in enumerate(point)]

    return [compute_distance(encode_point(point), query, metric, squared_scales) for point in points]


def compute_gaussian(distance, bandwidth):
    exponent = Fraction(distance / Fraction(bandwidth) if distance else 0) ** 2 / 2
    with localcontext(prec=50):
        return Fraction((-Decimal(exponent.numerator) / exponent.denominator).exp())


def classify_query(
    points,
    labels,
    query,
    k,
    metric="euclidean",
    weights="uniform",
    scale=None,
    ties="nearest",
    bandwidth=None,
    nominal_features=(),
):
    """Return the winning label, and the vote fractions in sorted order of the labels."""
    distances = [
        round(value, 30) for value in compute_distances(points, query, metric, scale, nominal_features)
    ]
    kth_distance = sorted(distances)[k - 1]
    nearer_count = sum(distance < kth_distance for distance in distances)
    tied_vote = Fraction(k - nearer_count, distances.count(kth_distance))
    votes = Counter({label: Fraction(0) for label in labels})
    for distance, label in zip(distances, labels, strict=True):
        vote = 1 if distance < kth_distance else tied_vote if distance == kth_distance else 0
        if weights == "distance":
            vote *= (distance == 0) if 0 in distances else 1 / distance
        elif weights == "gaussian" and vote:
            vote *= compute_gaussian(distance, bandwidth or kth_distance)
        elif callable(weights) and vote:  # equidistant rows get the mean of the weights of their ranks
            nearest = np.array(sorted(distances)[:k], dtype=object)
            tied_weights = weights(nearest[None])[0][nearest == distance]
            vote *= sum(map(Fraction, tied_weights.tolist())) / len(tied_weights)
        votes[label] += vote
    fractions = {label: round(votes[label] / votes.total(), 20) for label in sorted(votes)}
    leaders = [label for label, fraction in fractions.items() if fraction == max(fractions.values())]

    def sort_class_distances(label):
        pairs = zip(distances, labels, strict=True)
        return [*sorted(distance for distance, row_label in pairs if row_label == label), float("inf")]

    winner = {"first": leaders[0], "last": leaders[-1], "nearest": min(leaders, key=sort_class_distances)}[
        ties
    ]
    return winner, [float(fraction) for fraction in fractions.values()]
