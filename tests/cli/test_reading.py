import json
from pathlib import Path

import pytest


def get_scores(run_cli, file, flags=""):
    return json.loads(run_cli(f"score {file} --ks 1,3 --json {flags}").stdout)


@pytest.mark.parametrize("separator", [",", ";", "|"])
def test_quoted_cells_with_spaces_around_the_separator(run_cli, trees_csv, separator):
    rows = [line.split(",")[1:] for line in trees_csv.read_text().splitlines()[1:]]
    Path("plain.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    Path("spaced.csv").write_text(
        "".join(f" {separator} ".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    )
    assert get_scores(run_cli, "spaced.csv", "-f 0 -f 2") == get_scores(run_cli, "plain.csv", "-f 0 -f 2")


@pytest.mark.parametrize("spelling", ["oak.", "ｏａｋ", "Oak."])
def test_label_variant_creates_no_new_class(run_cli, trees_csv, spelling):
    Path("variant.csv").write_text(trees_csv.read_text().replace("oak", spelling, 1), encoding="utf-8")
    assert get_scores(run_cli, "variant.csv") == get_scores(run_cli, trees_csv)
    assert "as one class, 'oak'" in run_cli("score variant.csv").stdout


def test_read_option_flags(run_cli):
    text = "10\t20\trégion\n1,200\t5\tété\n1,300\t-9\tété\n1,400\t6\tété\n9,100\t7\thiver\n9,200\t8\thiver\n"
    Path("cp850.txt").write_text(text, encoding="cp850")
    flags = "--header --separator tab --decimal , --encoding cp850 --na-values -9 --target région"
    output = run_cli(f"explain cp850.txt --query 1,5 -k 1 {flags}").stdout
    assert "features: '10', '20'\nrows: 4 used, 1 left out" in output
    assert "classified as été" in output
    assert " 0.2" in output


@pytest.mark.parametrize("label", ["<b>oak</b>", "oka"])
def test_singleton_class_is_reported(run_cli, trees_csv, label):
    assert "only one row" not in run_cli("score trees.csv --json").stderr
    trees_csv.write_text(trees_csv.read_text().replace("oak", label, 1))
    assert f"only one row has the class {label!r}" in run_cli("score trees.csv --json").stderr


def test_an_empty_target_column_is_named(run_cli, trees_csv):
    trees_csv.write_text(trees_csv.read_text().replace("oak", "").replace("birch", ""))
    assert "(column 'kind' is empty)" in run_cli("score trees.csv", expect_failure=True).error_line
