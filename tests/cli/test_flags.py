import inspect
import re
import shlex
from annotationlib import Format
from pathlib import Path

import pytest

import knnviz as kv
from knnviz.cli import flags, parsers
from knnviz.cli.app import run_knnviz
from knnviz.datasets import BUILT_IN_DATASETS
from knnviz.formats import get_formats
from knnviz.io.read_options import ReadOptions
from knnviz.neighbors.metrics import METRICS
from knnviz.neighbors.params import KNNParams
from knnviz.plotting.layers import LAYERS
from knnviz.slides.registry import SLIDES

COMMANDS = run_knnviz.commands
MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"
# Parameters that take Python objects, or that the command sets itself.
PYTHON_ONLY = {"X", "y", "self", "ax", "model", "n_jobs", "bayes", "groups", "feature_names", "show"}
PYTHON_ONLY |= {"models", "metric_params", "scatter_kws", "boundary_kws", "legend_kws"}
PYTHON_ONLY |= {"validation"}  # The curve of `knnviz score` never has a test error beside it.


@pytest.mark.parametrize(
    ("command", "functions"),
    [
        ("plot", [kv.plot_regions]),
        ("compare", [kv.compare]),
        ("pairs", [kv.plot_pairs]),
        ("probabilities", [kv.plot_probabilities]),
        ("sweep", [kv.animate_k]),
        ("score", [kv.score_k, kv.evaluate, kv.KScores.plot]),
        ("explain", [kv.explain, kv.Explanation.animate]),
        ("slides", [kv.lecture]),
        ("predict", [KNNParams]),
        ("explore", [kv.explore]),
    ],
)
def test_each_keyword_has_a_flag_of_the_same_name(command, functions):
    keywords = {
        name
        for function in [*functions, ReadOptions]
        for name in inspect.signature(function, annotation_format=Format.STRING).parameters
    }
    flag_texts = {flag for parameter in COMMANDS[command].params for flag in parameter.opts}
    assert {f"--{name.replace('_', '-')}" for name in keywords - PYTHON_ONLY} - flag_texts == set()


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("plot", kv.plot_regions),
        ("compare", kv.compare),
        ("pairs", kv.plot_pairs),
        ("probabilities", kv.plot_probabilities),
        ("sweep", kv.animate_k),
        ("slides", kv.lecture),
        ("explore", kv.explore),
    ],
)
def test_each_flag_is_a_keyword(command, function):
    keywords = inspect.signature(function, annotation_format=Format.STRING).parameters
    command_flags = {"output", *(flag.name for flag in [*flags.DATA, *flags.SAVING])}
    assert {parameter.name for parameter in COMMANDS[command].params} - command_flags <= set(keywords)


def test_messages_can_name_every_flag():
    options = (parameter for command in COMMANDS.values() for parameter in command.params)
    assert {option.name for option in options if not option.required} - {
        "output",
        "source",
    } == flags.FLAG_NAMES


@pytest.mark.parametrize(
    ("command", "expected_texts"),
    [
        ("plot", [*BUILT_IN_DATASETS, *METRICS, *(layer.flag_help for layer in LAYERS)]),
        ("plot", [f".{extension}" for extension in get_formats("figure")]),
        ("sweep", [f".{extension}" for extension in get_formats("video", "page", "frames")]),
        ("slides", [", ".join(SLIDES)]),
    ],
)
def test_help_lists_the_contents_of_the_tables(run_cli, command, expected_texts):
    help_text = " ".join(run_cli(f"{command} --help").stdout.split())
    assert [text for text in expected_texts if text not in help_text] == []


@pytest.mark.parametrize(
    ("text", "ks"),
    [
        ("1:4", [1, 2, 3, 4]),
        ("1:7:3", [1, 4, 7]),
        ("1:6:2", [1, 3, 5]),
        ("5:1:-2", [5, 3, 1]),
        ("5,1", [5, 1]),
    ],
)
def test_parse_ks(text, ks):
    assert list(parsers.parse_ks(text)) == ks


def test_mapping_key_may_contain_a_comma():
    assert parsers.parse_mapping("oak, red=#f00, ash=k") == {"oak, red": "#f00", "ash": "k"}


@pytest.mark.parametrize(
    ("parser", "text", "expected"),
    [
        (parsers.parse_list, 'ash, "oak, red"', ["ash", "oak, red"]),
        (parsers.parse_class_names, "benign", ["benign"]),
        (parsers.parse_class_names, "0=benign,1=malignant", {"0": "benign", "1": "malignant"}),
        (parsers.parse_markers, "o", "o"),
        (parsers.parse_markers, "o,^", ["o", "^"]),
        (parsers.parse_markers, "oak=+", {"oak": "+"}),
        (parsers.parse_scales, "none,standard", [None, "standard"]),
        (parsers.parse_number_or_mapping, "0.5", 0.5),
        (parsers.parse_number_or_mapping, "age=10", {"age": 10}),
    ],
)
def test_parse_lists_and_mappings(parser, text, expected):
    assert parser(text) == expected


def test_the_help_lists_every_command_in_full(run_cli):
    help_text = run_cli("").stdout
    for name, command in COMMANDS.items():
        assert re.search(rf"{name} +{re.escape(command.help.splitlines()[0])}", help_text)
        assert ("\nModel:\n" in run_cli(f"{name} -h").stdout) == (name != "exercises")


def test_the_manual_has_every_flag_and_its_commands_parse():
    text = MANUAL.read_text(encoding="utf-8")
    for command in COMMANDS.values():
        for option in (parameter for parameter in command.params if parameter.param_type_name == "option"):
            assert any(f"`{name}" in text for name in option.opts + option.secondary_opts), option.opts
    lines = re.findall(r"^knnviz (.*)", text, re.MULTILINE)
    assert {line.split()[0] for line in lines} == set(COMMANDS)
    for name, *arguments in map(shlex.split, lines):
        COMMANDS[name].make_context(name, arguments)
