import csv
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from pptx import Presentation

import knnviz as kv

LOW_RESOLUTION = "--resolution 24"
TWO_FEATURES = "trees.csv -f height -f girth"


def has_same_pixels(path, plot, dpi=40):
    return np.array_equal(Image.open(path), Image.open(io.BytesIO(plot.to_bytes(dpi=dpi))))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "-k 4 --metric minkowski --p 3 --weights distance --scale minmax --ties last --shade --dark",
            {"k": 4, "metric": "minkowski", "p": 3, "weights": "distance", "scale": "minmax"}
            | {"ties": "last", "shade": True, "dark": True},
        ),
        (
            "--xlim -1,1 --no-points --legend no --colors A=red --colors B=k --title 'a=b' --figsize 4x3",
            {"xlim": (-1, 1), "points": False, "legend": False, "colors": {"A": "red", "B": "k"}}
            | {"title": "a=b", "figsize": (4, 3)},
        ),
        (
            "--palette red,tab:blue --aspect 2 --step 0.5",
            {"palette": ["red", "tab:blue"], "aspect": 2, "step": 0.5},
        ),
    ],
)
def test_plot_matches_the_function(run_cli, flags, options):
    run_cli(f"plot moons {LOW_RESOLUTION} --dpi 40 -o m.png {flags}")
    assert has_same_pixels("m.png", kv.plot_regions(*kv.datasets.moons(), resolution=24, **options))


def test_plot_prints_the_input_summary_and_output_path(run_cli):
    result = run_cli(f"plot {TWO_FEATURES} {LOW_RESOLUTION} -o t.svg")
    assert result.stdout.splitlines() == [
        "target: kind (2 classes)",
        "features: 'height', 'girth'",
        "rows: 10 used, 1 left out (missing values)",
        "wrote t.svg",
    ]
    assert result.stderr == ""


def test_slice_loads_all_features_and_resolves_file_positions(run_cli):
    result = run_cli(f"plot trees.csv -f 3 -f 1 --at 2=1.5 --scale minmax {LOW_RESOLUTION} --dpi 40 -o s.png")
    with pytest.warns(kv.KnnvizWarning):
        X, y = kv.read_table("trees.csv")
    plot = kv.plot_regions(X, y, features=["age", "height"], at={"girth": 1.5}, scale="minmax", resolution=24)
    assert has_same_pixels("s.png", plot)
    assert "Slice at girth = 1.5" in result.stdout


def test_regression_requires_its_flag(run_cli):
    assert "; add --regression" in run_cli("plot wave", expect_failure=True).error_line
    run_cli(f"plot wave --regression {LOW_RESOLUTION} --dpi 40 -o w.png")
    assert has_same_pixels("w.png", kv.plot_regression(*kv.datasets.wave(), resolution=24))


def test_default_output_name_does_not_overwrite(run_cli):
    Path("pens-plot.png").write_text("existing")
    assert run_cli(f"plot pens {LOW_RESOLUTION} --dpi 20").stdout.endswith("wrote pens-plot-2.png\n")
    assert Path("pens-plot.png").read_text() == "existing"
    assert Image.open("pens-plot-2.png").format == "PNG"


def test_sweep_includes_the_last_k(run_cli):
    run_cli(f"sweep {TWO_FEATURES} --ks 1:5:2 {LOW_RESOLUTION} --size 320x200 --fps 2 --no-loop")
    gif = Image.open("trees-sweep.gif")
    assert (gif.n_frames, gif.size, gif.info["duration"]) == (3, (320, 200), 500)
    assert "loop" not in gif.info


def test_sweep_writes_frames_for_each_metric(run_cli):
    result = run_cli(f"sweep pens --ks 1,3 --metric l1,l2 {LOW_RESOLUTION} --size 320x200 -o k.png")
    assert result.stdout.endswith("wrote k-0.png to k-3.png\n")


def test_score_prints_the_table_the_best_k_and_the_test(run_cli):
    X, y = kv.datasets.moons()
    is_training_row = ~np.isin(np.arange(len(y)), kv.evaluate(X, y).test.rows)
    scores = kv.score_k(X[is_training_row], y[is_training_row], [1, 3, 5], cv=4)
    result = run_cli("score moons --ks 1,3,5 --cv 4 --curve c.png --confusion m.png --dpi 40 --no-train")
    evaluation = kv.evaluate(X, y, k=scores.best_k)
    assert set(repr(scores).splitlines()) <= set(result.stdout.splitlines())
    assert "k is chosen on 150 rows; the other 50 are reserved" in result.stdout
    assert repr(evaluation) in result.stdout
    assert has_same_pixels("c.png", scores.plot(train=False))
    assert has_same_pixels("m.png", evaluation.plot())


def test_json_is_the_only_standard_output(run_cli):
    result = run_cli("score trees.csv --ks 1:3 --cv loo -k 2 --test-size 0.4 --json -o c.svg")
    report = json.loads(result.stdout)
    assert (report["features"], report["rows_left_out"]) == (["height", "girth", "age"], 1)
    assert (report["ks"], report["cv_error"], report["best_k"]) == ([1, 2, 3], [0, 0, 0], 1)
    assert (report["evaluation"]["k"], report["evaluation"]["confusion"]) == (2, [[2, 0], [0, 2]])
    assert "left out column 'id'" in result.stderr
    assert "wrote c.svg" in result.stderr


def test_a_regression_has_no_evaluation(run_cli):
    report = json.loads(run_cli("score wave --regression --ks 3 --json").stdout)
    assert (report["measure"], report["evaluation"]) == ("mean squared error", None)


def test_without_reserved_rows_the_default_k_is_tested(run_cli):
    report = json.loads(run_cli(f"score {TWO_FEATURES} --ks 8 --json").stdout)
    assert (report["best_k"], report["evaluation"]["k"]) == (8, 5)


def test_score_matches_a_test_file_by_name(run_cli):
    Path("test.csv").write_text("kind,girth,height\noak,2,20\noak,0.5,11\nbirch,0.7,12\n")
    report = json.loads(run_cli(f"score {TWO_FEATURES} --ks 1 --test test.csv --json").stdout)
    assert (report["cv_error"], report["test_error"]) == ([0], pytest.approx(1 / 3))
    assert report["evaluation"]["confusion"] == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("flags", "query"),
    [
        ("--query 3,7", {"query": (3, 7)}),
        ("--query -3,-7.5", {"query": (-3, -7.5)}),
        ("--query strength=7,Durability=3", {"query": (3, 7)}),
        ("--row 0", {"row": 0}),
    ],
)
def test_explain_prints_the_explanation_and_writes_nothing(run_cli, trees_csv, flags, query):
    assert repr(kv.explain(*kv.datasets.pens(), k=3, **query)) in run_cli(f"explain pens -k 3 {flags}").stdout
    assert list(Path().iterdir()) == [trees_csv]


def test_explain_exports(run_cli):
    explanation, command_line = kv.explain(*kv.datasets.pens(), (3, 7), k=3), "explain pens --query 3,7 -k 3"
    assert run_cli(f"{command_line} --format markdown -o why.tex").stdout == explanation.to_markdown()
    assert (
        run_cli(f"{command_line} --format latex").stdout
        == explanation.to_latex()
        == Path("why.tex").read_text()
    )
    run_cli(f"{command_line} --lecture-step 2 --no-caption --dpi 40 -o why.png")
    assert has_same_pixels("why.png", explanation.plot(step=2, caption=False))


@pytest.mark.parametrize(("flags", "frame_count"), [("", 5), ("--path -1,0 --path 6,6 --frames 3", 3)])
def test_explain_animates(run_cli, flags, frame_count):
    run_cli(f"explain pens --query 3,7 -k 3 {flags} -o why.gif")
    assert Image.open("why.gif").n_frames == frame_count


def test_predict_prints_only_the_table(run_cli):
    Path("new.csv").write_text("note,strength,durability\n=1+1,7,3\nlost,,3\n")
    result = run_cli("predict pens new.csv -k 3")
    assert list(csv.reader(io.StringIO(result.stdout))) == [
        ["note", "strength", "durability", "predicted quality", "vote share"],
        ["'=1+1", "7", "3", "GOOD", "0.666667"],
        ["lost", "", "3", "", ""],
    ]
    assert "new rows: 1 labelled, 1 left empty" in result.stderr


def test_predict_values_from_standard_input_into_a_workbook(run_cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("height\n11.4\n"))
    run_cli("predict trees.csv - --regression --target age -f height -k 2 -o ages.xlsx")
    assert list(openpyxl.load_workbook("ages.xlsx").active.values) == [
        ("height", "predicted age"),
        (11.4, 25),
    ]


def test_predict_keeps_rows_when_none_can_be_labeled(run_cli):
    Path("new.csv").write_text("strength,durability\n7,\n")
    assert run_cli("predict pens new.csv").stdout.splitlines()[1] == "7,,,"


def test_second_sheet_flag_applies_to_the_second_file(run_cli):
    workbook = openpyxl.Workbook()
    for sheet, rows in ((workbook.active, [[7, 7], [7, 4]]), (workbook.create_sheet("b"), [[3, 4], [1, 4]])):
        for row in [["durability", "strength"], *rows]:
            sheet.append(row)
    workbook.save("new.xlsx")
    assert "--second-sheet" in run_cli("predict pens new.xlsx", expect_failure=True).error_line
    assert run_cli("predict pens new.xlsx -k 1 --second-sheet b").stdout.count("GOOD") == 2


def test_slides_flag_selects_slides(run_cli):
    run_cli(f"slides pens --slides title,step5 --query 3,7 -k 3 --title Ручки {LOW_RESOLUTION}")
    titles = [slide.shapes.title.text for slide in Presentation("pens-lecture.pptx").slides]
    assert titles == [
        "Ручки",
        kv.lecture(*kv.datasets.pens(), query=(3, 7), k=3, slides="step5")[0].title,
    ]


def test_explore_reports_a_missing_display(run_cli):
    assert "needs a display" in run_cli("explore pens", expect_failure=True).error_line


def test_explore_opens_the_explorer(run_cli, monkeypatch):
    explorers = []
    monkeypatch.setattr("knnviz.explorer.explorer.check_display", lambda: None)
    monkeypatch.setattr("knnviz.explorer.explorer.Explorer.show", lambda explorer: explorers.append(explorer))
    run_cli(f"explore {TWO_FEATURES} -k 3 --metric manhattan {LOW_RESOLUTION}")
    assert [(explorer.settings.description, explorer.X.shape) for explorer in explorers] == [
        ("k = 3, Manhattan", (10, 2))
    ]
