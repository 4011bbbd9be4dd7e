"""Building a scene: validating the data, fitting the model, and selecting the projection and the mesh."""

from dataclasses import replace
from typing import Any

import numpy as np

from knnviz import limits
from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.mesh.bands import fit_spec_to_bands
from knnviz.mesh.domain import MIN_LOG_RATIO, accepts_plane, clip_to_domain
from knnviz.mesh.grid import Mesh, check_interval
from knnviz.mesh.missing_values import impute_medians
from knnviz.mesh.predictor_factory import as_predictor
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.scene import Scene
from knnviz.mesh.scene_data import SceneData
from knnviz.mesh.specs import MeshSpec, SceneSpec
from knnviz.mesh.view_selection import select_view
from knnviz.neighbors.fitting import fit_model
from knnviz.neighbors.model import KNNModel
from knnviz.projections.base import Projection


def build_scene(
    X: Any,
    y: Any,
    spec: SceneSpec,
    *,
    test: tuple[Any, Any] | None = None,
    quiet: bool = False,
    requires_y: bool = True,
) -> Scene:
    """Build the scene that `spec` describes. Its mesh also covers the `test` set.

    `quiet` suppresses the warnings about the data. `requires_y` is that of `SceneData.from_spec`.
    """
    predictor = None if spec.model is None else as_predictor(spec.model, n_jobs=spec.n_jobs)
    if predictor is not None and spec.regression is None:
        spec = replace(spec, regression=predictor.is_regressor)
    scene_data = SceneData.from_spec(X, y, predictor, spec, test, requires_y=requires_y)
    model = predictor or fit_model(scene_data.data, spec.k, spec.params, quiet=quiet)
    return frame_test_set(project_model(scene_data, model, spec), test, spec.mesh)


def frame_test_set(scene: Scene, test: tuple[Any, Any] | None, mesh_spec: MeshSpec) -> Scene:
    """Return `scene` with a mesh that also covers the `test` set."""
    if test is None:
        return scene
    test_positions = scene.project_test_set(*test)[0]
    return frame_positions(scene, np.vstack([scene.positions, test_positions]), mesh_spec)


def frame_positions(scene: Scene, positions: Floats, mesh_spec: MeshSpec) -> Scene:
    """Return `scene` with a mesh around `positions`, shape (n, 2)."""
    return scene.with_mesh(_build_mesh(scene.predictor, scene.projection, positions, mesh_spec))


def project_model(scene_data: SceneData, model: Predictor | KNNModel, spec: SceneSpec) -> Scene:
    """Select the projection and the mesh for a fitted model."""
    predictor, data = as_predictor(model).align(scene_data.data)
    if data.classes is not None:
        limits.FIGURE_CLASSES.check_count(len(data.classes))
    ylim = None if spec.mesh.ylim is None else check_interval("ylim", spec.mesh.ylim)
    imputed_data = impute_medians(data, data)

    def create_scene(projection: Projection) -> Scene:
        positions = projection.project_training_rows(imputed_data)
        return Scene(
            data,
            predictor,
            projection,
            positions,
            _build_mesh(predictor, projection, positions, spec.mesh),
            is_automatic=scene_data.is_automatic,
            n_jobs=spec.n_jobs,
            ylim=ylim,
            yscale=spec.mesh.yscale,
            is_target_predicted=scene_data.is_target_predicted,
            allows_refinement=spec.allows_refinement,
        ).with_predicted_classes()

    if scene_data.is_automatic:
        return select_view(imputed_data, predictor, create_scene)
    projection = scene_data.create_initial_projection(predictor.get_metric_transform(imputed_data))
    is_fitted_plane = projection.kind in ("pca", "lda")
    if is_fitted_plane and not accepts_plane(predictor, projection, projection.project(imputed_data.points)):
        raise InputError(
            t"the model rejects points of the {Parameter('view', projection.kind)} plane, which leave "
            t"the range of the data; use {Parameter('view', 'tsne')} or {Parameter('view', 'slice')}",
            parameter="view",
        )
    return create_scene(projection)


def _build_mesh(predictor: Predictor, projection: Projection, positions: Floats, spec: MeshSpec) -> Mesh:
    spec = spec.with_defaults(MeshSpec(resolution=predictor.get_default_resolution(projection)))
    spec = fit_spec_to_bands(spec, projection)
    if projection.is_1d:  # One row of cells, so only its length counts toward the limit.
        step = None if spec.step is None else (np.ravel(spec.step)[0], 1)
        resolution = np.ravel(np.asarray(spec.resolution))[0], 1
        spec = replace(spec, resolution=resolution, step=step, ylim=(0, 1), yscale=None)
    return _build_mesh_in_domain(predictor, projection, positions, spec)


def _build_mesh_in_domain(
    predictor: Predictor, projection: Projection, positions: Floats, spec: MeshSpec
) -> Mesh:
    """Keep the automatic margins inside the model's domain, by a log scale or by clipping them."""
    mesh = spec.create_mesh(positions)
    if predictor.is_defined_everywhere:
        return mesh
    axis_limits = [mesh.xlim, mesh.ylim]
    for index, (explicit_limits, scale) in enumerate([(spec.xlim, spec.xscale), (spec.ylim, spec.yscale)]):
        if explicit_limits is not None:
            continue
        accepted = clip_to_domain(predictor, projection, positions, index, axis_limits[index], strict=True)
        column, has_lower_bound = positions[:, index], accepted[0] > axis_limits[index][0]
        spans_decades = 0 < MIN_LOG_RATIO * column.min() <= column.max()
        if has_lower_bound and spans_decades and scale is None and spec.step is None:
            log_spec = replace(spec, yscale="log") if index else replace(spec, xscale="log")
            return _build_mesh_in_domain(predictor, projection, positions, log_spec)
        axis_limits[index] = accepted
    if axis_limits == [mesh.xlim, mesh.ylim]:
        return mesh
    return replace(spec, margin=0).create_mesh(np.transpose(axis_limits))
