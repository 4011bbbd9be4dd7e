"""The commands `compare`, `pairs` and `probabilities`, and the style flags that commands share."""

from pathlib import Path

import pytest
from PIL import Image

import knnviz as kv

SMALL = "--resolution 16 --dpi 30"


@pytest.fixture
def saved_plots(monkeypatch):
    """The results whose `save` was called."""
    plots, save = [], kv.Plot.save

    def record_and_save(plot, *args, **kwargs):
        plots.append(plot)
        return save(plot, *args, **kwargs)

    monkeypatch.setattr(kv.Plot, "save", record_and_save)
    return plots


def test_compare_prints_the_scores_of_the_function(run_cli, saved_plots):
    stdout = run_cli(f"compare moons -k 1:5:4 --scale none,standard --scoring f1_macro {SMALL}").stdout
    options = {"k": [1, 5], "scale": [None, "standard"], "scoring": "f1_macro", "resolution": 4}
    lines = [" ".join(line.split()) for line in stdout.splitlines()]
    for name, score in kv.compare(*kv.datasets.moons(), **options).scores.items():
        assert f"{name} macro F1 {score:.1%}" in lines
    assert "majority class" in stdout and lines[-1] == "wrote moons-compare.png"
    assert saved_plots[0].axes.shape == (2, 2) and Path("moons-compare.png").exists()


def test_compare_regression_without_scores(run_cli, saved_plots):
    stdout = run_cli(f"compare wave --regression --p 1,2,3 --ncols 1 --no-scores {SMALL}").stdout
    assert "MSE" not in stdout
    assert saved_plots[0].axes.shape == (3, 1) and set(saved_plots[0].scores.values()) == {None}


def test_pairs_and_probabilities_write_figures(run_cli, saved_plots):
    run_cli(f"pairs trees.csv -k 3 --scale standard {SMALL}")
    run_cli(f"probabilities iris -f 0 -f 1 --ncols 2 --cmap viridis {SMALL}")
    assert len(saved_plots[0].maps) == 3 and saved_plots[1].axes.shape == (2, 2)
    assert Path("trees-pairs.png").exists() and Path("iris-probabilities.png").exists()


def test_class_flags_accept_the_text_of_integer_labels(run_cli, saved_plots):
    Path("codes.csv").write_text("a,b,label\n0,0,0\n1,0.5,0\n4,4,1\n5,4.5,1\n")
    style_flags = "--class-order 1,0 --class-names 0=benign,1=malignant --markers x,o --fill hatch"
    run_cli(f"plot codes.csv --target label -k 1 {style_flags} {SMALL}")
    [plot] = saved_plots
    assert [text.get_text() for text in plot.artists["legend"].get_texts()] == ["malignant", "benign"]
    assert plot.renderer.style.markers == ("o", "x") and plot.renderer.plot_style.fill == "hatch"


def test_within_names_columns_by_their_position_in_the_file(run_cli, saved_plots):
    run_cli(f"plot trees.csv -f height -f girth --at age=80 --within 3=5 --scale standard {SMALL}")
    assert "2 of 10 points within ±5 in age" in " ".join(saved_plots[0].renderer.caption.get_text().split())


@pytest.mark.parametrize(
    "command", ["plot pens --resolution 8", "explain pens --query 3,7", "score moons --ks 1,3"]
)
def test_transparent_figure_has_no_background(run_cli, command):
    run_cli(f"{command} --transparent --dpi 30 -o out.png")
    with Image.open("out.png") as image:
        assert image.getpixel((0, 0))[3] == 0


def test_curve_flags_reach_the_figure(run_cli, saved_plots):
    run_cli("score moons --ks 1,5 --scoring f1_macro --x 1/k --errorbar se --label mine --dpi 30 -o out.png")
    assert saved_plots[0].ax.get_xscale() == "log" and "F1" in saved_plots[0].ax.get_ylabel()


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("compare moons", "such as -k 1,5,15"),
        ("compare moons -k 1,3 --ncols 0", "at least 1"),
        ("compare moons -k 1,3 --no-scores --cv 3", "--cv affects only the scores, which --no-scores omits"),
        ("compare wave --regression -k 1,3 --scoring f1_macro", "--scoring requires classes"),
        ("compare moons -k 1,3 -o out.mp4", ".png"),
        ("explain pens --query 3,7 --transparent -o out.gif", "--transparent needs -o"),
        ("pairs wave", "take only classes"),
        ("probabilities moons --cmap nope", "--cmap must be"),
        ("score moons --x 1/k", "needs --curve FILE"),
    ],
)
def test_invalid_flags_are_reported(run_cli, command_line, message):
    assert message in run_cli(command_line, expect_failure=True).error_line
