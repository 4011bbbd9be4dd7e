import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path

import knnviz as kv
from knnviz.page import queries
from tests.page.helpers import (
    READ_ANSWER,
    capture_element,
    read_answer,
    read_fragment,
    read_query,
    to_window_position,
)

RNG = np.random.default_rng(0)
# Integer coordinates give coincident rows, equal distances and tied votes.
X, y = RNG.integers(0, 12, (70, 2)).astype(float), RNG.choice(["ant", "bee", "cat"], 70)
KS = [1, 2, 4, 9]
SWITCHES = {
    "metric": ["euclidean", "manhattan"],
    "weights": ["uniform", "distance"],
    "scale": [None, "standard"],
}
# One call for all cases, since Playwright's mouse waits for a repaint after each move.
READ_ANSWERS = f"""(cases) => cases.map(([values, [clientX, clientY]]) => {{
  for (const [name, value] of Object.entries(values)) document.forms[0].elements[name].value = value;
  document.forms[0].dispatchEvent(new Event("input"));
  document.getElementById("map").dispatchEvent(new PointerEvent("pointermove", {{ clientX, clientY }}));
  return {{ ...({READ_ANSWER})(), outline: null }};
}})"""


def save_page(directory, *data, **options):
    return kv.animate_k(*data, resolution=32, **options).save(directory / "k.html")[0]


def assert_same_neighbors(answer, explanation):
    result = explanation.query_result
    assert sorted(answer["rows"]) == sorted(result.rows[: result.neighbor_count])
    assert sorted(answer["tiedRows"]) == sorted(
        result.rows[(result.membership > 0) & (result.membership < 1)]
    )


@pytest.fixture(scope="module")
def page_path(tmp_path_factory):
    return save_page(tmp_path_factory.mktemp("page"), X, y, KS, **SWITCHES)


def test_answers_equal_explain_at_200_positions(open_page, page_path):
    page, rng = open_page(page_path), np.random.default_rng(1)
    distance_tie_count = vote_tie_count = 0
    origin, corner = np.array([to_window_position(page, fractions) for fractions in ((0, 0), (1, 1))])
    parameters, cases = [], []
    for _ in range(200):
        k_index = int(rng.integers(len(KS)))
        options = {name: values[rng.integers(2)] for name, values in SWITCHES.items()}
        controls = {"k": k_index} | {name: str(value).lower() for name, value in options.items()}
        parameters.append((k_index, options))
        cases.append([controls, (origin + rng.uniform(0.01, 0.99, 2) * (corner - origin)).tolist()])
    answers = page.evaluate(READ_ANSWERS, cases)
    assert len({tuple(answer["coordinates"]) for answer in answers}) > 180
    for (k_index, options), answer in zip(parameters, answers, strict=True):
        explanation = kv.explain(X, y, np.array(answer["coordinates"], float), k=KS[k_index], **options)
        assert_same_neighbors(answer, explanation)
        assert answer["verdict"] == f"The query is classified as {explanation.prediction}."
        is_weighted = options["weights"] == "distance"
        factor = 100 / sum(explanation.votes.values()) if is_weighted else 1
        expected = {name: factor * votes for name, votes in explanation.votes.items()}
        tally = {name: float(amount.rstrip("%")) for name, amount in answer["tally"].items()}
        assert tally == pytest.approx(expected, abs=0.501 if is_weighted else 0.001)
        ties = " ".join(explanation.ties)
        assert ("vote is tied" in answer["details"]) == ("vote is tied" in ties)
        assert ("rows tie" in answer["details"]) == ("rows tie" in ties)
        if "class with the nearest point wins" in answer["details"]:
            assert "The nearest is" in ties
        distance_tie_count += "rows tie" in ties
        vote_tie_count += "vote is tied" in ties
    assert min(distance_tie_count, vote_tie_count) >= 15


def test_mouse_previews_and_pins_a_query(open_page, page_path):
    page = open_page(page_path)
    page.mouse.move(*to_window_position(page, (0.2, 0.2)))
    assert (read_query(page) < 3).all()
    page.mouse.move(0, 0)
    assert (page.is_visible("#hint"), read_answer(page)["rows"]) == (True, [])
    page.mouse.click(*to_window_position(page, (0.8, 0.2)))
    pinned_query = read_query(page)
    page.mouse.move(*to_window_position(page, (0.2, 0.8)))
    assert read_query(page)[0] < 3 < 8 < pinned_query[0]
    page.mouse.move(0, 0)
    assert (read_query(page) == pinned_query).all()


def test_tap_sets_the_query(open_page, page_path):
    page = open_page(page_path, "k=4", size=(360, 640))
    page.touchscreen.tap(*to_window_position(page, (0.2, 0.8)))
    query = read_query(page)
    assert query[0] < 3 < 8 < query[1]
    assert_same_neighbors(read_answer(page), kv.explain(X, y, query, k=4))


def test_arrow_keys_move_the_query_over_64_positions_per_axis(open_page, page_path):
    page = open_page(page_path, "x=-100&y=-100")
    page.keyboard.press("Tab")
    for axis, key in enumerate(["ArrowRight", "ArrowUp"]):
        values = [read_query(page)[axis]]
        for shortcut in [f"Shift+{key}"] * 7 + [key] * 7:
            page.keyboard.press(shortcut)
            values.append(read_query(page)[axis])
        assert (np.diff(values) > 0).all()
    assert read_fragment(page)["k"] == "1"
    page.keyboard.press("Escape")
    assert "x" not in read_fragment(page)


def test_fragment_restores_the_state(open_page, page_path):
    page = open_page(page_path)
    page.get_by_role("slider").fill("1")
    for label in ("Manhattan", "distance weights", "standardised", "Tied cells"):
        page.get_by_label(label, exact=True).check()
    page.mouse.click(*to_window_position(page, (0.3, 0.6)))
    linked_page = open_page(page_path, page.evaluate("location.hash.slice(1)"))
    assert read_answer(linked_page) == read_answer(page)
    assert linked_page.locator("input:checked").evaluate_all(
        "inputs => inputs.map((input) => input.value)"
    ) == [*("manhattan", "distance", "standard", "on")]
    assert read_answer(open_page(page_path, "k=abc&metric=<b>&x=1&y=NaN"))["rows"] == []


def test_quiz_hides_the_answer_until_a_guess(open_page, page_path):
    page = open_page(page_path, "k=4&ties=1")
    assert page.locator("#map :is(.prediction, .ties)").count() >= 2
    page.get_by_label("Quiz").check()
    quiz_queries = set()
    for is_correct in (True, False):
        assert page.locator("#map :is(.prediction, .ties, .spoke)").count() == 0
        assert not page.is_visible("#verdict")
        query = read_query(page)
        quiz_queries.add(tuple(query))
        explanation = kv.explain(X, y, query, k=4)
        page.get_by_role("button", name=list(explanation.votes)[0 if is_correct else 1]).press("Enter")
        assert (page.is_visible("#correct"), page.is_visible("#incorrect")) == (is_correct, not is_correct)
        assert_same_neighbors(read_answer(page), explanation)
        page.keyboard.press("Enter")
    assert len(quiz_queries) == 2


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "manhattan", "scale": "minmax"},
        {"metric": "mahalanobis", "weights": "gaussian"},
        {"metric": "cosine", "xscale": "log"},
        {"xscale": "log", "yscale": "log"},
    ],
)
@pytest.mark.filterwarnings("ignore:there is no validation error for k = 40")
def test_outline_contains_exactly_the_neighbors(open_page, tmp_path, options):
    points = np.random.default_rng(2).uniform(1, 10, (40, 2)) @ [[1, 0.5], [0, 3]]
    page = open_page(save_page(tmp_path, points, y[:40], [6, 40], **options), "k=40&x=4&y=15")
    answer = read_answer(page)
    positions = np.array(answer["endpoints"])[np.argsort(answer["rows"])]
    page.get_by_role("slider").fill("0")
    answer = read_answer(page)
    *inner_rows, last_row = answer["rows"]
    is_inside = Path(answer["outline"]).contains_points(positions)
    assert set(np.flatnonzero(is_inside)) - {last_row} == set(inner_rows)
    assert np.linalg.norm(answer["outline"] - positions[last_row], axis=1).min() < 0.02


@pytest.mark.parametrize("view", ["pca", "slice"])
def test_projection_has_true_neighbors_on_their_markers_and_no_outline(open_page, tmp_path, view):
    points = np.random.default_rng(3).normal(size=(12, 3))
    options = {"view": view, "features": [0, 1] if view == "slice" else None}
    animation = kv.animate_k(points, y[:12], [3], resolution=32, markers="o", palette=["red"] * 3, **options)
    page = open_page(animation.save(tmp_path / "k.html")[0], "x=0.3&y=0.2")
    answer = read_answer(page)
    query = animation.page_source.scenes[0].projection.unproject(read_query(page)[None])[0]
    assert_same_neighbors(answer, kv.explain(points, y[:12], query, k=3))
    assert (answer["outline"], "need not look nearest" in page.inner_text("#notes")) == ([], True)
    page.evaluate("document.getElementById('overlay').remove()")
    pixels = capture_element(page, "#map")
    for x, height in answer["endpoints"]:
        assert pixels[round((1 - height) * len(pixels)), round(x * pixels.shape[1])].tolist() == [255, 0, 0]


@pytest.mark.parametrize("feature_count", [1, 2])
def test_regression_shows_the_prediction_of_explain(open_page, tmp_path, feature_count):
    points, values = X[:, :feature_count], np.linspace(0.5, 9, len(X))
    page = open_page(save_page(tmp_path, points, values, [5], weights="distance"), "x=4.3&y=6.1")
    answer = read_answer(page)
    explanation = kv.explain(points, values, read_query(page), k=5, weights="distance")
    assert_same_neighbors(answer, explanation)
    assert answer["verdict"] == f"The prediction is {explanation.prediction:.4g}."
    assert not page.get_by_label("Quiz").count()


def test_query_snaps_to_a_category(open_page, tmp_path):
    frame = pd.DataFrame({"size": X[:, 0], "color": np.where(X[:, 1] > 5, "red", "blue")})
    options = {"features": ["size", "color"]}
    page = open_page(save_page(tmp_path, frame, y, [3], **options))
    page.mouse.click(*to_window_position(page, (0.4, 0.9)))
    answer = read_answer(page)
    size, color = answer["coordinates"]
    assert (color, answer["outline"]) == ("red", [])
    assert_same_neighbors(answer, kv.explain(frame, y, {"size": float(size), "color": color}, k=3, **options))


@pytest.mark.parametrize(("max_bytes", "note"), [(12_000, "coarser lattice"), (100, "Queries are omitted")])
def test_size_limit_coarsens_or_omits_the_lattice(open_page, tmp_path, monkeypatch, max_bytes, note):
    monkeypatch.setattr(queries, "MAX_QUERY_BYTES", max_bytes)
    page = open_page(save_page(tmp_path, X, y, [3]), "x=2&y=3")
    assert note in page.inner_text("#notes")
    assert page.locator("#map .prediction").count()
    assert page.locator(".star").count() == (note == "coarser lattice")
