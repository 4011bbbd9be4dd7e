"""`help()` shows every parameter of the public API, with its type and a description."""

import inspect
import re
import subprocess
import sys
from annotationlib import Format
from importlib.metadata import version

import pytest

import knnviz as kv

PUBLIC_OBJECTS = {name: getattr(kv, name) for name in kv.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC_OBJECTS.items() if inspect.isfunction(value)}
FUNCTIONS |= {f"datasets.{name}": function for name, function in kv.datasets.BUILT_IN_DATASETS.items()}
METHODS = {
    f"{class_name}.{name}": method
    for class_name, cls in PUBLIC_OBJECTS.items()
    if inspect.isclass(cls)
    for name, method in inspect.getmembers(cls, inspect.isroutine)
    if callable(method)
    and not name.startswith("_")
    and name != "set_params"  # scikit-learn prescribes its signature
    and getattr(method, "__module__", "").startswith("knnviz")
}


def get_parameters(function):
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters
    return [parameter for name, parameter in parameters.items() if name != "self"]


def get_documented_names(function):
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: : .+)?\n {4}\S", inspect.getdoc(function), re.MULTILINE)
    return {name for entry in entries for name in entry.split(", ")}


@pytest.mark.parametrize("name", FUNCTIONS | METHODS)
def test_each_parameter_is_named_and_annotated(name):
    for parameter in get_parameters((FUNCTIONS | METHODS)[name]):
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL), parameter
        assert parameter.annotation is not parameter.empty, parameter


@pytest.mark.parametrize(
    "name",
    [*FUNCTIONS, "Mesh.around", "KScores.plot", "Evaluation.plot", "Explanation.plot", "Explanation.animate"],
)
def test_each_parameter_is_documented(name):
    function = (FUNCTIONS | METHODS)[name]
    assert {parameter.name for parameter in get_parameters(function)} - get_documented_names(
        function
    ) == set()


def test_version_is_that_of_the_distribution():
    assert kv.__version__ == version("knnviz")


def test_importing_all_modules_changes_no_global_state():
    script = """
import gc, importlib, logging, os, pkgutil, warnings
import matplotlib as mpl, matplotlib.pyplot, numpy as np, sklearn.base
import knnviz

def get_state():
    handlers = logging.getLogger().handlers + logging.getLogger("knnviz").handlers
    rc = {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}
    return rc, dict(os.environ), list(warnings.filters), np.geterr(), gc.get_threshold(), handlers

expected = get_state()
for module in pkgutil.walk_packages(knnviz.__path__, "knnviz."):
    importlib.import_module(module.name)
assert get_state() == expected
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
