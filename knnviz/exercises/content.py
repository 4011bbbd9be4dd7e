"""The text and tables of each problem. Every distance, rank, vote and prediction comes from `explain`."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Any

import numpy as np

from knnviz.errors import suppress_warnings
from knnviz.exercises.boundary import compute_boundary
from knnviz.exercises.diagram import create_diagram
from knnviz.exercises.document import Answer, Column, Paragraph, Section, Table, VariantPages
from knnviz.exercises.problems import CLASSES, GOOD, K_VALUES, TIE_K, Problem, Variant
from knnviz.explanation.explanation import Explanation, explain
from knnviz.formatting import format_number
from knnviz.i18n import get_language, localize_number, translate


def build_variant(variant: Variant, number: int) -> VariantPages:
    """Return the problems of `variant` with their answers, in the active language."""
    sections = [
        _build_distance_section(variant.distances),
        _build_vote_section(variant.distances),
        _build_scaling_section(variant.scaling),
        _build_tie_section(variant.tie),
        _build_boundary_section(variant.boundary),
    ]
    return VariantPages(translate(t"Variant {number}"), sections)


def _build_distance_section(problem: Problem) -> Section:
    durability, strength = problem.query
    question = translate(
        t"Seven pens were tested. A new pen, the query, has durability {durability} and strength {strength}. "
        t"Compute its distance to each pen, and rank the pens from 1 for the nearest. The Euclidean distance "
        t"is the square root of the sum of the squared differences; you may leave the root unevaluated. "
        t"The Manhattan distance is the sum of the absolute differences."
    )
    columns = [
        *_create_data_columns(problem, _get_feature_names()),
        *_create_euclidean_columns(problem, _explain_problem(problem, k=1)),
        *_create_manhattan_columns(problem, _explain_problem(problem, k=1, metric="manhattan")),
    ]
    return Section(translate("1. Compute the distances"), [Paragraph(question), Table(columns)])


def _build_vote_section(problem: Problem) -> Section:
    metric_names = {"euclidean": translate("Euclidean"), "manhattan": translate("Manhattan")}
    cases = [(metric, k) for metric in metric_names for k in K_VALUES]
    explanations = [_explain_problem(problem, k=k, metric=metric) for metric, k in cases]
    class_names = _get_class_names()
    columns = [
        Column(translate("distance"), [metric_names[metric] for metric, _ in cases]),
        Column("k", [str(k) for _, k in cases]),
        Column(translate("nearest pens"), list(map(_format_neighbors, explanations)), True),
    ]
    for label, class_name in class_names.items():
        votes = [str(explanation.votes.get(label, 0)) for explanation in explanations]
        columns.append(Column(translate(t"votes for {class_name}"), votes, True))
    predictions = [class_names[explanation.prediction] for explanation in explanations]
    columns.append(Column(translate("prediction"), predictions, True))
    question = translate("Classify the query of problem 1 by a majority vote of its k nearest pens.")
    return Section(translate("2. Vary k and the distance"), [Paragraph(question), Table(columns)])


def _build_scaling_section(problem: Problem) -> Section:
    durability, price = problem.query
    question = translate(
        t"The query has durability {durability} and costs {price} cents. Classify it with k = 1 and the "
        t"Manhattan distance. Then scale both features by (value − minimum) / (maximum − minimum), with the "
        t"minimum and maximum of the five pens, and classify it again. Why does the prediction change?"
    )
    with suppress_warnings():  # That the price dominates the distance is the subject of the problem.
        unscaled = _explain_problem(problem, k=1, metric="manhattan")
    scaled = _explain_problem(problem, k=1, metric="manhattan", scale="minmax")
    transform = scaled.query_result.model.metric_transform
    *scaled_points, scaled_query = (
        np.array([*problem.points, problem.query]) - transform.shift
    ) / transform.spread
    scaled_durability, scaled_price = map(_format_values, zip(*scaled_points, strict=True))
    columns = [
        *_create_data_columns(problem, (translate("durability"), translate("price"))),
        Column(translate("distance"), _format_values(_get_distances(unscaled)), True),
        Column(translate("scaled durability"), scaled_durability, True),
        Column(translate("scaled price"), scaled_price, True),
        Column(translate("scaled distance"), _format_values(_get_distances(scaled)), True),
    ]
    unscaled_pen, scaled_pen = _format_neighbors(unscaled), _format_neighbors(scaled)
    durability_range, price_range = np.ptp(problem.points, axis=0).tolist()
    query_durability, query_price = _format_values(scaled_query)
    unscaled_sentence = translate(t"Without scaling, the nearest pen is {unscaled_pen}.")
    scaled_sentence = translate(t"With scaling, the nearest pen is {scaled_pen}.")
    paragraphs = [
        f"{unscaled_sentence} {unscaled.steps[-1].sentence}",
        translate(t"The scaled query has durability {query_durability} and price {query_price}."),
        f"{scaled_sentence} {scaled.steps[-1].sentence}",
        translate(
            t"The range of the price is {price_range} and that of the durability is only {durability_range}, "
            t"so the price dominates the unscaled distance."
        ),
    ]
    heading = translate("3. Scale the features")
    return Section(heading, [Paragraph(question), Table(columns), Answer(paragraphs, 2)])


def _build_tie_section(problem: Problem) -> Section:
    durability, strength = problem.query
    question = translate(
        t"The query has durability {durability} and strength {strength}. Classify it with k = 4 and the "
        t"Euclidean distance. Rule for ties: if both classes have the same number of votes, the class of the "
        t"nearest pen wins."
    )
    explanation = _explain_problem(problem, k=TIE_K)
    columns = _create_data_columns(problem, _get_feature_names())
    table = Table([*columns, *_create_euclidean_columns(problem, explanation)])
    pens = _format_neighbors(explanation)
    answer = [translate(t"The nearest pens are {pens}."), explanation.steps[-1].sentence]
    return Section(translate("4. Resolve a tie"), [Paragraph(question), table, Answer(answer, 2)])


def _build_boundary_section(problem: Problem) -> Section:
    (durability, strength), class_names = problem.query, _get_class_names()
    class_name = class_names[GOOD]
    question = translate(
        t"Draw the decision boundary for k = 1 and the Euclidean distance, and shade the region of the class "
        t"{class_name}. Then mark the query with durability {durability} and strength {strength}, and read "
        t"its class from your drawing."
    )
    boundary = compute_boundary(problem.points, [label == GOOD for label in problem.labels])
    explanation = _explain_problem(problem, k=1)
    pen = _format_neighbors(explanation)
    pairs = ", ".join(sorted(_format_pens(sorted(item.point_indices), "") for item in boundary.segments))
    query_sentence = translate(t"The cross marks the query, whose nearest pen is {pen}.")
    paragraphs = [
        translate(t"The boundary consists of parts of the perpendicular bisectors of {pairs}."),
        f"{query_sentence} {explanation.steps[-1].sentence}",
    ]
    diagram = create_diagram(problem, boundary, _get_feature_names(), class_names)
    heading = translate("5. Sketch the boundary")
    return Section(heading, [Paragraph(question), diagram, Answer(paragraphs, 1)])


def _get_class_names() -> dict[str, str]:
    names = translate("GOOD", context="pen quality"), translate("BAD", context="pen quality")
    return dict(zip(CLASSES, names, strict=True))


def _get_feature_names() -> tuple[str, str]:
    return translate("durability"), translate("strength")


def _explain_problem(problem: Problem, **options: Any) -> Explanation:
    points, labels, names = np.array(problem.points), list(problem.labels), _get_class_names()
    return explain(points, labels, problem.query, class_names=names, language=get_language(), **options)


def _get_distances(explanation: Explanation) -> list[float]:
    """Return the distance to each pen, in the order of the table."""
    return explanation.query_result.distance[np.argsort(explanation.query_result.rows)].tolist()


def _create_data_columns(problem: Problem, feature_names: tuple[str, str]) -> list[Column]:
    class_names, features = _get_class_names(), zip(*problem.points, strict=True)
    return [
        Column(translate("pen"), list(ascii_uppercase[: len(problem.points)])),
        *(Column(name, _format_values(values)) for name, values in zip(feature_names, features, strict=True)),
        Column(translate("quality"), [class_names[label] for label in problem.labels]),
    ]


def _create_euclidean_columns(problem: Problem, explanation: Explanation) -> list[Column]:
    cells = []
    for (dx, dy), distance in zip(_get_differences(problem), _get_distances(explanation), strict=True):
        value = localize_number(format_number(distance))
        relation = "=" if round(distance, 9).is_integer() else "≈"
        cells.append(f"√({dx}² + {dy}²) = √{round(distance**2)} {relation} {value}")
    return [Column(translate("Euclidean distance"), cells, True), _create_rank_column(explanation)]


def _create_manhattan_columns(problem: Problem, explanation: Explanation) -> list[Column]:
    terms = zip(_get_differences(problem), _format_values(_get_distances(explanation)), strict=True)
    cells = [f"{dx} + {dy} = {distance}" for (dx, dy), distance in terms]
    return [Column(translate("Manhattan distance"), cells, True), _create_rank_column(explanation)]


def _create_rank_column(explanation: Explanation) -> Column:
    result = explanation.query_result
    return Column(translate("rank"), _format_values(result.rank[np.argsort(result.rows)]), True)


def _get_differences(problem: Problem) -> list[list[int]]:
    return np.abs(np.subtract(problem.points, problem.query)).tolist()


def _format_values(values: Iterable[float]) -> list[str]:
    return [localize_number(format_number(round(value, 9))) for value in values]


def _format_pens(indices: Iterable[int], separator: str) -> str:
    return separator.join(ascii_uppercase[index] for index in indices)


def _format_neighbors(explanation: Explanation) -> str:
    result = explanation.query_result
    return _format_pens(result.rows[: result.neighbor_count], ", ")
