"""The formulas of one prediction, with its numbers substituted, as mathtext."""

import math

import numpy as np

from knnviz.formatting import format_number, format_numbers
from knnviz.neighbors.metric_transform import compute_norm
from knnviz.neighbors.query_result import QueryResult
from knnviz.slides.formula import format_math_number

MAX_TERMS = 2
MAX_LISTED_VALUES = 7
SUM = r"{\sum}"
"""The braces put the limits beside the sign, which keeps a formula low."""
OTHER_DISTANCES = {
    "cosine": r"1 - \cos\, \angle(q, x)",
    "correlation": r"1 - \mathrm{corr}(q, x)",
    "mahalanobis": r"\sqrt{(q - x)^{\mathrm{T}}\, V^{-1} (q - x)}",
}


def format_query(query_result: QueryResult) -> str:
    """Return the coordinates of the query, if it has few, and k."""
    data, k_text = query_result.model.data, f"k = {query_result.model.params.k}"
    if data.n_features > 2 * MAX_TERMS or data.feature_categories:
        return k_text
    coordinates = [format_math_number(value) for value in query_result.point]
    if len(coordinates) == 1:
        return rf"q = {coordinates[0]} \qquad {k_text}"
    separator = ";" if any("{,}" in text for text in coordinates) else ","
    return rf"q = ({rf'{separator}\ '.join(coordinates)}) \qquad {k_text}"


def format_distance(query_result: QueryResult) -> str:
    """Return the distance from the query to its nearest row: in symbols, in numbers, and its value."""
    model, distance = query_result.model, float(query_result.distance[0])
    params, spreads = model.params, model.metric_transform.spread
    query, point = query_result.point, query_result.get_points([0])[0]
    result = _format_result(distance, _format_distances(query_result)[0])
    if params.metric in OTHER_DISTANCES:
        return f"d(q, x) = {OTHER_DISTANCES[params.metric]} {result}"
    offsets = np.abs(query - point) / spreads
    nominal = list(model.data.nominal_features)
    offsets[nominal] = offsets[nominal] > 0  # Different categories are 1 apart.
    if not math.isclose(compute_norm(offsets[None], params.power)[0], distance):  # Feature weights apply.
        return f"d(q, x) {result}"
    features = np.sort(np.argsort(-offsets.round(9), kind="stable")[:MAX_TERMS])
    differences = [
        f"{format_math_number(query[index])} - {format_math_number(point[index], is_operand=True)}"
        for index in features
    ]
    general = "q_j - x_j"
    if params.scale:
        general = f"({general}) / s_j"
        differences = [
            f"({text}) / {format_math_number(spreads[index])}"
            for text, index in zip(differences, features, strict=True)
        ]
    differences = [
        f"{offsets[index]:.0f}" if index in nominal else text
        for text, index in zip(differences, features, strict=True)
    ]
    if len(query) == 1:
        return rf"d(q, x) = \left|{general.replace('_j', '')}\right| = \left|{differences[0]}\right| {result}"
    terms = [_format_term(text, params.power) for text in differences] + [r"\cdots"] * (
        len(query) > MAX_TERMS
    )
    general = _format_term(general, params.power)
    if params.power == math.inf:
        separator = r";\ "
        return rf"d(q, x) = {{\max}}_j {general} = \max\left({separator.join(terms)}\right) {result}"
    roots = [_format_root(text, params.power) for text in (f"{SUM}_j {general}", " + ".join(terms))]
    return f"d(q, x) = {roots[0]} = {roots[1]} {result}"


def format_ranking(query_result: QueryResult) -> str:
    """Return the distances of the neighbors and of the next row, as a chain of inequalities."""
    count = query_result.neighbor_count
    distances = [format_math_number(value) for value in _format_distances(query_result)]
    if count > MAX_LISTED_VALUES:
        distances[2 : count - 1] = [r"\cdots"]
    has_next_row = count < len(query_result.rows)
    neighbors = r" \leq ".join(distances[:-1] if has_next_row else distances)
    return rf"\left[\, {neighbors} \,\right]" + (
        rf" \leq {distances[-1]} \leq \cdots" if has_next_row else ""
    )


def format_prediction(query_result: QueryResult) -> str:
    """Return the rule of the vote or, for regression, the mean with its numbers."""
    count, is_uniform = (
        query_result.neighbor_count,
        (query_result.weight[: query_result.neighbor_count] == 1).all(),
    )
    if query_result.model.classes is not None:
        weight = "" if is_uniform else r"w_i\, "
        total = rf"{SUM}_{{i = 1}}^{{{count}}}\, {weight}\mathbf{{1}}(y_i = c)"
        return rf"\hat{{y}} = {{\mathrm{{arg\,max}}}}_c\ {total}"
    result = _format_result(query_result.winner, format_number(query_result.winner))
    if not is_uniform:
        return rf"\hat{{y}} = {SUM}_i\, w_i\, y_i \ /\ {SUM}_i\, w_i {result}"
    mean = r"\hat{y} = (y_1 + \cdots + y_k)\, /\, k"
    if count > MAX_LISTED_VALUES:
        return f"{mean} {result}"
    values = " + ".join(
        format_math_number(value, is_operand=True) for value in format_numbers(query_result.target[:count])
    )
    return rf"{mean} = ({values})\, /\, {count} {result}"


def _format_distances(query_result: QueryResult) -> list[str]:
    """Format the distances of the neighbors and of the next row, with the precision of the table."""
    return format_numbers(query_result.distance[: query_result.neighbor_count + 1])


def _format_result(value: float, text: str) -> str:
    is_exact = math.isclose(float(text), value, rel_tol=1e-9)
    return f"{'=' if is_exact else r'\approx'} {format_math_number(text)}"


def _format_term(difference: str, power: float) -> str:
    if power == 2:
        return f"({difference})^2"
    exponent = "" if power in (1, math.inf) else f"^{{{format_math_number(power)}}}"
    return rf"\left|{difference}\right|{exponent}"


def _format_root(total: str, power: float) -> str:
    if power == 2:
        return rf"\sqrt{{{total}}}"
    return total if power == 1 else rf"\left({total}\right)^{{1/{format_math_number(power)}}}"
