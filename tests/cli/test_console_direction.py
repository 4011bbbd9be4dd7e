"""Bidirectional control characters in terminal output."""

import pytest

from knnviz.cli import run_command
from knnviz.cli.console import print_result


@pytest.mark.parametrize("language", ["en", "ar"])
def test_explanation_with_arabic_text_has_no_escape_sequences(tmp_path, capsys, language):
    path = tmp_path / "pets.csv"
    path.write_text("a,b,kind\n0,0,قطة\n1,2,قطة\n4,5,كلب\n6,4,كلب\n", encoding="utf-8")
    arguments = ["--target", "kind", "--query", "1,1", "-k", "3", "--language", language]
    assert run_command(["explain", str(path), *arguments]) == 0
    output = capsys.readouterr().out
    assert "\u2069" in output and "\\u" not in output


def test_unbalanced_isolates_and_overrides_are_escaped(capsys):
    print_result("a\u2067b", "c\u2069d", "\u2068e\u202e\u2069")
    assert capsys.readouterr().out == "a\\u2067b\nc\\u2069d\n\u2068e\\u202e\u2069\n"
