"""The five slides of one prediction."""

from collections.abc import Sequence

from knnviz.data.conversion import as_queries
from knnviz.data.image_shape import infer_image_shape
from knnviz.errors import InputError
from knnviz.explanation.figure import PROJECTION_NOTE
from knnviz.explanation.neighbor_layer import ExplanationStep
from knnviz.explanation.sentences import ExplanationText
from knnviz.formatting import format_number
from knnviz.i18n import localize_number, translate, translate_plural
from knnviz.neighbors.query_result import QueryResult
from knnviz.slides import step_formulas
from knnviz.slides.analysis import LectureAnalysis
from knnviz.slides.example import Example
from knnviz.slides.figures import SlideFigureFactory, describe_projection
from knnviz.slides.query_selection import select_example_query
from knnviz.slides.slide import Slide
from knnviz.slides.text_formatting import format_percent, join_paragraphs, join_sentences, quote_class_name


def build_step_slides(analysis: LectureAnalysis, figure_factory: SlideFigureFactory) -> Sequence[Slide]:
    # The user's query has a value for every feature, so it requires the full model.
    example = analysis.main if analysis.query is None else analysis.full
    query_result = select_example_query(example.model) if analysis.query is None else _explain_query(analysis)
    builders = (
        _build_choice_slide,
        _build_distance_slide,
        _build_ranking_slide,
        _build_target_slide,
        _build_result_slide,
    )
    slides = {step: build(query_result) for step, build in zip(ExplanationStep, builders, strict=True)}
    for slide in slides.values():
        slide.footnote = _create_footnote(example)
        slide.alt = join_sentences(
            translate("The query, its nearest points, and a table of them."), slide.text
        )
    return figure_factory.attach_steps(slides, example, query_result)


def _explain_query(analysis: LectureAnalysis) -> QueryResult:
    queries = as_queries(analysis.query, analysis.full.data)
    if queries.shape[0] != 1:
        raise InputError(f"query must be one point; got {queries.shape[0]:,}", parameter="query")
    return QueryResult.from_query(
        analysis.full.model, queries.toarray() if hasattr(queries, "toarray") else queries
    )


def _create_footnote(example: Example) -> str:
    if infer_image_shape(example.data):
        return translate("Each pixel is one feature.")
    description = describe_projection(example.scene)
    return join_sentences(example.note, description, description and translate(PROJECTION_NOTE))


def _build_choice_slide(query_result: QueryResult) -> Slide:
    k = query_result.model.params.k
    if query_result.excluded_row is None:
        text = translate("The new point q is called the query. The number of neighbours to ask is k.")
    else:
        text = translate("We set one example aside as the query q. The number of neighbours to ask is k.")
    return Slide(
        translate(t"1. Choose k = {k}"),
        text,
        join_paragraphs(
            translate(
                "Nothing is fitted in advance: the method stores the training points, and we choose k."
            ),
            translate("Ask: which points would you consult? We return to the choice of k later."),
        ),
        formula=step_formulas.format_query(query_result),
    )


def _build_distance_slide(query_result: QueryResult) -> Slide:
    model = query_result.model
    point, metric = int(model.data.rows[query_result.rows[0]]), model.params.metric_name
    if model.params.scale:
        text = translate(t"For point {point}, with each difference divided by the feature's spread s:")
    else:
        text = translate(t"A small distance means a similar example. For point {point}:")
    return Slide(
        translate("2. Measure the distance to every point"),
        text,
        join_paragraphs(
            translate("Work through the formula for the nearest point, then ask the room to do another one."),
            translate(t"The distance used here: {metric}. The table lists only the nearest points."),
        ),
        formula=step_formulas.format_distance(query_result),
    )


def _build_ranking_slide(query_result: QueryResult) -> Slide:
    count = query_result.neighbor_count
    return Slide(
        translate_plural(
            t"3. Sort, and keep the {count:,} nearest point",
            t"3. Sort, and keep the {count:,} nearest points",
            count,
        ),
        translate("These are the neighbours. All other points have no say in this prediction."),
        join_paragraphs(
            translate(
                "The neighbourhood grows until it holds k points, so it is small where the data are dense."
            ),
            translate("Ask: what would change if we kept one point more, or one fewer?"),
        ),
        formula=step_formulas.format_ranking(query_result),
    )


def _build_target_slide(query_result: QueryResult) -> Slide:
    if query_result.model.classes is None:
        title = translate("4. Look up the neighbours' values")
        text = translate("So far we have used only the features. Now the known values come in.")
    else:
        title = translate("4. Look up the neighbours' classes")
        text = translate("So far we have used only the features. Now the known classes come in.")
    return Slide(title, text, translate("Ask the room to call out the prediction before you go on."))


def _build_result_slide(query_result: QueryResult) -> Slide:
    data, explanation = query_result.model.data, ExplanationText(query_result)
    is_weighted = query_result.model.params.weights != "uniform"
    if data.classes is None:
        value = localize_number(format_number(float(query_result.winner)))
        title = translate(t"5. Average: the prediction is {value}")
        text = (
            translate("The prediction is the weighted mean of the neighbours' values.")
            if is_weighted
            else translate("The prediction is the mean of the neighbours' values.")
        )
        question = translate(
            "Ask: can the prediction exceed the largest training value? It cannot: it is a mean."
        )
    else:
        title = _format_vote_title(query_result, is_weighted)
        text = (
            translate("The class with the largest total weight is the prediction.")
            if is_weighted
            else translate("Each neighbour has one vote. The class with the most votes is the prediction.")
        )
        question = translate(
            "Ask: how sure are we? The share of the vote estimates the probability of the class."
        )
    return Slide(
        title,
        join_sentences(*explanation.ties) or text,
        join_paragraphs(text, *explanation.exclusion_sentences, question),
        formula=step_formulas.format_prediction(query_result),
    )


def _format_vote_title(query_result: QueryResult, is_weighted: bool) -> str:
    winner = quote_class_name(query_result.model.data, query_result.winner)
    winner_votes, total = query_result.votes[query_result.winner], query_result.model.params.k
    if len(query_result.leading_classes) > 1:
        return translate(t"5. Vote: {winner} wins the tie-break")
    if is_weighted:
        percent = format_percent(winner_votes / query_result.votes.sum())
        return translate(t"5. Vote: {winner} wins with {percent} of the weight")
    votes = localize_number(format_number(winner_votes))
    return translate_plural(
        t"5. Vote: {winner} wins with {votes} of {total} vote",
        t"5. Vote: {winner} wins with {votes} of {total} votes",
        total,
    )
