"""The sentences of an explanation, and its exports."""

import pandas as pd
import pytest

import knnviz as kv

NEAREST_RULE = "so the one with the nearest point wins."


@pytest.mark.parametrize(
    ("x", "labels", "options", "winner", "expected_suffixes"),
    [
        (
            [1, 2, 3, 4],
            "rrbb",
            {"k": 4},
            "r",
            [f"r and b, at 2 each, {NEAREST_RULE}", "at 1 for r and at 3 for b."],
        ),
        (
            [-1, 1, 5],
            "LRR",
            {"k": 1},
            "R",
            [
                "2 rows tie at distance 1 for the only place, so each counts as 1/2 of a neighbour.",
                NEAREST_RULE,
                "so the second-nearest decides: it is at 5 for R, and L has no more.",
            ],
        ),
        (
            [-1, 1, -2, 2, -4, 3],
            "ababab",
            {"k": 2},
            "b",
            [NEAREST_RULE, "so the third-nearest decides: it is at 3 for b and at 4 for a."],
        ),
        (
            [-1, 1],
            "ba",
            {"k": 2},
            "a",
            [NEAREST_RULE, "a perfect symmetry, so the first in sorted order wins."],
        ),
        (
            [-1, 1, 2, 5, 6],
            "abcba",
            {"k": 3},
            "b",
            [NEAREST_RULE, "The nearest is at 1 for b and at 2 for c.", "it is at 5 for b and at 6 for a."],
        ),
        ([1, 2], "ba", {"k": 2, "ties": "first"}, "a", ["ties='first', the first in sorted order wins."]),
        ([1, 2], "ab", {"k": 2, "ties": "last"}, "b", ["ties='last', the last in sorted order wins."]),
        ([0, 1, -1], "abb", {"k": 2, "weights": "distance"}, "a", ["so it takes the whole vote."]),
        (
            [0, 0, 1],
            "abb",
            {"k": 3, "weights": "distance"},
            "b",
            ["so they share the whole vote.", NEAREST_RULE, "it is at 1 for b, and a has no more."],
        ),
        ([1, 2, 2, 2], "aabb", {"k": 3}, "a", ["the last 2 places, so each counts as 2/3 of a neighbour."]),
        ([1, 1, 2], "aab", {"k": 2}, "a", []),
        ([1, -1.00001], "ba", {"k": 2}, "b", [NEAREST_RULE, "at 1 for b and at 1.00001 for a."]),
    ],
)
def test_tie_sentences_describe_tie_break(x, labels, options, winner, expected_suffixes):
    explanation = kv.explain(x, list(labels), 0, **options)
    assert explanation.prediction == winner
    for sentence, suffix in zip(explanation.ties, expected_suffixes, strict=True):
        assert sentence.endswith(suffix)
    assert all(sentence in " ".join(str(explanation).split()) for sentence in explanation.ties)


def test_distances_within_rounding_error_have_equal_rank():
    explanation = kv.explain([0.1, 0.3], ["a", "b"], 0.2, k=1)
    assert explanation.table["rank"].tolist() == [1, 1]
    assert explanation.table["status"].tolist() == ["tied", "tied"]


def test_step_sentences_contain_computed_values():
    assert kv.explain(*kv.datasets.pens(), (3, 7), k=3).steps == [
        ("Choose k = 3", "To classify the query (3, 7), ask its 3 nearest neighbours."),
        ("Measure the distances", "Measure the Euclidean distance to each of the 4 rows."),
        ("Rank them", "The 3 nearest rows are at 3, 3.606 and 4."),
        ("Read the neighbours' classes", "From near to far: GOOD, GOOD, BAD."),
        ("Vote", "Votes: 2 for GOOD and 1 for BAD. The winner is GOOD."),
    ]


@pytest.fixture
def markup_explanation():
    """An explanation whose labels and feature name contain markup and control characters."""
    labels = ["<b>x</b>|*y*", "$5 & 10%_\\", "猫\x1b[2J\n"]
    return kv.explain(pd.DataFrame({"a_b|c": [0, 1, 2]}), labels, 0, k=1)


def test_markdown_escapes_user_text(markup_explanation):
    text = markup_explanation.to_markdown()
    assert r"| &lt;b&gt;x&lt;/b&gt;\|\*y\* |" in text and r"| a\_b\|c |" in text and "<b>" not in text
    assert r"| \$5 &amp; 10%\_\\ |" in text


def test_latex_escapes_user_text(markup_explanation):
    text = markup_explanation.to_latex()
    assert r"\$5 \& 10\%\_\textbackslash{}" in text and r"a\_b\textbar{}c" in text and "<" not in text
    assert {line.count(" & ") for line in text.splitlines() if line.endswith(r"\\")} == {6}


def test_html_escapes_user_text(markup_explanation):
    text = markup_explanation._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in text and "<b>x" not in text


def test_terminal_text_has_no_control_codes_and_aligned_columns(markup_explanation):
    assert "\x1b" not in str(markup_explanation)
    lines = [
        line.replace("猫", "..") for line in str(markup_explanation).splitlines() if line.endswith("out")
    ]
    assert len(lines) == 2 and len(lines[0]) == len(lines[1])


def test_save_selects_text_format_by_extension(markup_explanation, tmp_path):
    for name, expected in (
        ("a.md", markup_explanation.to_markdown()),
        ("a.tex", markup_explanation.to_latex()),
        ("a.txt", f"{markup_explanation}\n"),
    ):
        markup_explanation.save(tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8") == expected
    with pytest.raises(kv.InputError, match="must end in one of"):
        markup_explanation.save(tmp_path / "a.doc")
