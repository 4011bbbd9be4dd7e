"""Text features on the command line."""

from pathlib import Path

import pytest

OPTIONS = "-f sex -f age --target kind -k 1"


@pytest.fixture(autouse=True)
def _write_people(trees_csv):
    Path("people.csv").write_text("sex,age,kind\nf,30,a\nm,30,b\nf,31,a\nm,32,b\nf,50,c\nm,52,c\n")


@pytest.mark.parametrize("query", ["sex=m,age=30.2", "m,30.2"])
def test_explain_takes_category_in_query(run_cli, query):
    output = run_cli(f"explain people.csv {OPTIONS} --query {query}").stdout
    assert "The query (m, 30.2) is classified as b" in output
    assert "sex: any two different values are 1 apart." in output


def test_predict_names_unseen_category_and_labels_other_rows(run_cli):
    Path("new.csv").write_text("age,sex\n30,m\n30,x\n30,\n30,F\n")
    result = run_cli(f"predict people.csv new.csv {OPTIONS}")
    assert [line.split(",")[2] for line in result.stdout.splitlines()[1:]] == ["b", "", "", "a"]
    assert "'x' does not occur in column 'sex'; its categories are 'f', 'm'" in result.stderr


def test_predict_fails_if_every_category_is_unseen(run_cli):
    Path("new.csv").write_text("age,sex\n30,x\n")
    result = run_cli(f"predict people.csv new.csv {OPTIONS}", expect_failure=True)
    assert "'x' does not occur in column 'sex'" in result.stderr
