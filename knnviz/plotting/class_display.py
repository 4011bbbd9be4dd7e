"""Applies `class_order` and `class_names` to the data of a scene or a model, where all text reads them."""

from copy import copy
from dataclasses import replace

from knnviz.data.class_options import apply_class_options
from knnviz.mesh.knn_predictor import KNNPredictor
from knnviz.mesh.scene import Scene
from knnviz.neighbors.model import KNNModel
from knnviz.plotting.style import PlotStyle


def relabel_scene(scene: Scene, plot_style: PlotStyle) -> Scene:
    """Return `scene` with the class order and names of `plot_style`. No prediction changes."""
    if scene.classes is None:
        plot_style.check_regression(is_curve=scene.projection.is_1d)
    data = apply_class_options(scene.data, plot_style.class_order, plot_style.class_names)
    if (data.categories, data.display_names) == (scene.data.categories, scene.data.display_names):
        return scene
    predictor = scene.predictor
    if isinstance(predictor, KNNPredictor):
        predictor = copy(predictor)
        predictor.model = relabel_model(predictor.model, plot_style)
    relabeled = replace(scene, data=data, predictor=predictor)
    vars(relabeled).update(vars(scene) | vars(relabeled))  # The cached properties stay valid.
    return relabeled


def relabel_model(model: KNNModel, plot_style: PlotStyle) -> KNNModel:
    """Return a model with the class order and names of `plot_style`, and the fitted state of `model`."""
    if model.classes is None:
        plot_style.check_regression(is_curve=model.data.n_features == 1)
    relabeled = copy(model)
    relabeled.data = apply_class_options(model.data, plot_style.class_order, plot_style.class_names)
    return relabeled
