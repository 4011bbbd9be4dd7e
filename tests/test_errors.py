"""Messages keep their parameters, and errors name the parameter at fault."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import knnviz as kv
from knnviz.cli.flags import FLAG_NAMES
from knnviz.errors import Message, Parameter

PACKAGE_DIRECTORY = Path(kv.__file__).parent


def format_in_brackets(message):
    return message.format_parameters(lambda parameter: f"[{parameter.name}:{parameter.value_text}]")


def test_nested_messages_keep_their_parameters():
    hint = Message(t"use {Parameter('scale', 'minmax')}")
    message = Message(t"{1234.5:,.0f} rows of {'k=1'!r}; {hint} or {t'{Parameter("p")}'}")
    assert message == "1,234 rows of 'k=1'; use scale='minmax' or p="
    assert format_in_brackets(message) == "1,234 rows of 'k=1'; use [scale:'minmax'] or [p:]"


def test_rename_parameter_leaves_the_text_and_other_parameters():
    message = Message(t"sheet={{0}}: {Parameter('sheet', 1)}, {Parameter('k')}")
    renamed = message.rename_parameter("sheet", "second_sheet")
    assert format_in_brackets(renamed) == "sheet={0}: [second_sheet:1], [k:]"


def test_error_survives_pickling_for_worker_processes():
    error = pickle.loads(pickle.dumps(kv.InputError(t"set {Parameter('k', 3)}", parameter="k")))
    assert (str(error), error.parameter, format_in_brackets(error.message)) == ("set k=3", "k", "set [k:3]")


@pytest.mark.parametrize(
    ("name", "value"),
    [("k", 0), ("metric", "near"), ("weights", 1), ("margin", -1), ("context", "tv"), ("colour", "red")],
)
def test_error_names_the_parameter_at_fault(name, value):
    with pytest.raises(kv.InputError) as error:
        kv.plot_regions(*kv.datasets.pens(), **{name: value})
    assert error.value.parameter == name


def find_message_literals(tree):
    """Yield the string literals that are passed to an exception, `emit_warning` or `Message`."""
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and re.search(
            r"Error$|^emit_warning$|^Message$", ast.unparse(call.func)
        ):
            yield from (str(node.value) for node in ast.walk(call) if isinstance(node, ast.Constant))


def test_no_message_spells_a_flag_as_plain_text():
    """The command line would print such a keyword as `name=` instead of `--name`."""
    keyword = re.compile(rf"\b(?:{'|'.join(FLAG_NAMES)})=")
    literals = [
        (path.name, literal)
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        for literal in find_message_literals(ast.parse(path.read_text(encoding="utf-8")))
    ]
    assert len(literals) > 100
    assert [(name, literal) for name, literal in literals if keyword.search(literal)] == []
