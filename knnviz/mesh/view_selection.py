"""The automatic view of data with more than two features."""

from collections.abc import Callable

import numpy as np

from knnviz.data.dataset import Dataset
from knnviz.mesh.agreement import MIN_AGREEMENT, has_failing_true_class
from knnviz.mesh.domain import accepts_plane
from knnviz.mesh.predictors import Predictor
from knnviz.mesh.scene import Scene
from knnviz.projections.base import Projection
from knnviz.projections.dominant_features import fit_dominant_planes
from knnviz.projections.embedding import fit_tsne_embedding
from knnviz.projections.linear import fit_lda_plane, fit_pca_plane, is_lda_overfitted
from knnviz.projections.one_hot import fit_projection

# Axes with units are worth this much agreement: overall, and in the worst class.
MAX_AGREEMENT_LOSS = 0.03
MAX_CLASS_AGREEMENT_LOSS = 0.2

type SceneFactory = Callable[[Projection], Scene]


def select_view(data: Dataset, predictor: Predictor, create_scene: SceneFactory) -> Scene:
    """Return the first sufficient view: a plane of dominant features, PCA, LDA, and otherwise t-SNE.

    An insufficient plane of dominant features is still preferred if it is nearly as faithful as that view.
    """
    candidates = []
    for plane in fit_dominant_planes(data, predictor.get_metric_transform(data)):
        if accepts_plane(predictor, plane, plane.project(data.points)):
            candidates.append(create_scene(plane))
            if not candidates[-1].has_low_agreement:
                return candidates[-1]
    fitted_scene = _select_fitted_view(data, predictor, create_scene)
    candidates = [
        scene
        for scene in candidates
        if (scene.agreement or 0) >= (fitted_scene.agreement or 0) - MAX_AGREEMENT_LOSS
        and scene.lowest_agreement >= fitted_scene.lowest_agreement - MAX_CLASS_AGREEMENT_LOSS
    ]
    return max(candidates, key=lambda scene: scene.agreement or 0, default=fitted_scene)


def _select_fitted_view(data: Dataset, predictor: Predictor, create_scene: SceneFactory) -> Scene:
    metric_transform, pca_scene = predictor.get_metric_transform(data), None
    plane = fit_projection(fit_pca_plane, data, metric_transform)
    if accepts_plane(predictor, plane, plane.project(data.points)):
        pca_scene = create_scene(plane)
        if not pca_scene.has_low_agreement:
            return pca_scene

    if data.classes is not None and np.ptp(data.target):
        plane = fit_projection(fit_lda_plane, data, metric_transform)
        positions = plane.project(data.points)
        # LDA is fitted to the labels, so it can separate classes that the model does not.
        is_overfitted = plane.kind != "lda" or is_lda_overfitted(data, positions)
        if not is_overfitted and accepts_plane(predictor, plane, positions):
            scene = create_scene(plane)
            if not (scene.has_low_agreement or has_failing_true_class(data, np.asarray(scene.disagrees))):
                return scene

    # An embedding unprojects to means of rows, which stay within the domain of the model.
    tsne_scene = create_scene(fit_projection(fit_tsne_embedding, data, metric_transform))
    # A plane that is insufficient in only one class is replaced only by a view that is better per class.
    if (
        pca_scene is not None
        and (pca_scene.agreement or 0) >= MIN_AGREEMENT
        and tsne_scene.has_low_agreement
        and tsne_scene.lowest_agreement <= pca_scene.lowest_agreement
    ):
        return pca_scene
    return tsne_scene
