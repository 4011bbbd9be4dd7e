"""Scenes from the keywords of `plot_regions`, without a figure."""

import inspect

import knnviz as kv
from knnviz.mesh.scene_builder import build_scene
from knnviz.mesh.specs import SceneSpec
from knnviz.validation import check_options


def create_scene(X, y, *, regression=False, quiet=False, test=None, **arguments):
    check_options(arguments, inspect.signature(kv.plot_regions).parameters)
    spec = SceneSpec.from_arguments({"regression": regression, **arguments})
    return build_scene(X, y, spec, test=test, quiet=quiet)
