"""The data sets of a comparison: one, or several that each get a row of panels."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knnviz.errors import InputError, Parameter
from knnviz.formatting import format_list
from knnviz.mesh.scene import Scene
from knnviz.mesh.specs import MeshSpec
from knnviz.plotting.decorations import resolve_aspect
from knnviz.plotting.style import PlotStyle
from knnviz.validation import check_choice


class NamedData(NamedTuple):
    name: str | None
    """None unless `X` is a dict of data sets."""
    X: Any
    y: Any
    test: tuple[Any, Any] | None


def parse_datasets(X: Any, y: Any, test: Any, plot_style: PlotStyle) -> list[NamedData]:
    """Return the data sets that the arguments of `compare` describe."""

    def parse_test(pair: Any) -> tuple[Any, Any] | None:
        return plot_style.with_arguments({"test": pair}).test

    is_dataset_dict = isinstance(X, Mapping) and bool(X) and all(map(_is_dataset, X.values()))
    if is_dataset_dict != (y is None):
        raise InputError(
            t"pass either {Parameter('X')} and {Parameter('y')}, or only a dict of data sets, such as "
            t"{{'moons': (X, y)}}; got {'no y' if y is None else 'both such a dict and y'}",
            parameter="y",
        )
    if not is_dataset_dict:
        return [NamedData(None, X, y, parse_test(test))]
    if len(set(map(str, X))) < len(X):
        raise InputError(f"the data sets need distinct names; got {format_list(X)}", parameter="X")
    if test is not None and not (isinstance(test, Mapping) and test.keys() == X.keys()):
        received = (
            f"the keys {format_list(test)}" if isinstance(test, Mapping) else f"a {type(test).__name__}"
        )
        raise InputError(
            t"{Parameter('test')} must be a dict with a pair (X, y) for each of the data sets "
            t"{format_list(X)}; got {received}",
            parameter="test",
        )
    return [
        NamedData(str(name), features, target, parse_test(test and test[name]))
        for name, (features, target) in X.items()
    ]


def _is_dataset(value: Any) -> bool:
    """Test whether `value` is a pair (X, y), and not a column of two rows."""
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and not (value[0] is None or np.isscalar(value[0]))
    )


@contextmanager
def name_errors(name: str | None) -> Iterator[None]:
    """Add the name of the data set, if it has one, to any `InputError`."""
    try:
        yield
    except InputError as error:
        if name is None:
            raise
        raise InputError(t"data set {name!r}: {error.message}", parameter=error.parameter) from error


def check_compatible(scene: Scene, first_scene: Scene, plot_style: PlotStyle) -> None:
    """Validate that the options suit `scene`, and that it can share a legend or colorbar with the first."""
    if (kind := _describe_kind(scene)) != (first_kind := _describe_kind(first_scene)):
        raise InputError(
            t"every data set must be {first_kind}, like the first; got {kind} "
            t"({Parameter('regression')} and {Parameter('features')} apply to all)",
            parameter="X",
        )
    if scene.classes is None:
        plot_style.check_regression(is_curve=scene.projection.is_1d)
        check_choice("legend", plot_style.legend, (None, True, False))


def equalize_shapes(scenes: list[Scene], mesh_spec: MeshSpec, plot_style: PlotStyle) -> list[Scene]:
    """Widen the default limits of the scenes with a fixed aspect, so that their panels have one shape."""
    ratios = {
        scene: np.ptp(scene.mesh.ylim) / np.ptp(scene.mesh.xlim)
        for scene in scenes
        if resolve_aspect(scene, plot_style) != "auto" and all(scale.is_linear for scale in scene.mesh.scales)
    }
    if len(ratios) < 2 or mesh_spec.xlim is not None or mesh_spec.ylim is not None:
        return scenes
    common_ratio = np.median(list(ratios.values()))

    def widen_limits(scene: Scene) -> Scene:
        corners = np.transpose([scene.mesh.xlim, scene.mesh.ylim])
        center, factor = corners.mean(axis=0), ratios[scene] / common_ratio
        corners = center + (corners - center) * np.maximum([factor, 1 / factor], 1)
        return scene.with_mesh(replace(mesh_spec, margin=0).create_mesh(corners))

    return [widen_limits(scene) if scene in ratios else scene for scene in scenes]


def _describe_kind(scene: Scene) -> str:
    if scene.classes is not None:
        return "a classification"
    return f"a regression on {'one feature' if scene.projection.is_1d else 'several features'}"
