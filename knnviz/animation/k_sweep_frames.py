"""The scene, title and duration of each frame of a k sweep."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from knnviz.errors import emit_warning
from knnviz.i18n import localize_text, translate
from knnviz.mesh.scene import Scene
from knnviz.model_selection.k_scores import KScores
from knnviz.model_selection.splits import CVSplits
from knnviz.neighbors.params import SCALE_NAMES, KNNParams
from knnviz.plotting.style import PlotStyle

DEFAULT_PAUSE_SECONDS = 1.5
SWITCHED_PARAMETERS = ("metric", "weights", "scale")
"""The parameters of which a sweep can have several values."""


@dataclass(frozen=True)
class FrameTiming:
    seconds: float
    """The duration of one frame."""
    pause: float | None
    """Extra seconds on the best k. None means `DEFAULT_PAUSE_SECONDS` with an error curve, otherwise 0."""
    loop: bool


@dataclass(frozen=True, eq=False)
class SweepFrames:
    """One frame for each pair of model and k, ordered by model first."""

    scenes: list[Scene]
    """One scene per model: a combination of the values of `SWITCHED_PARAMETERS`, the last varying fastest."""
    ks: list[int]
    plot_style: PlotStyle
    timing: FrameTiming
    get_splits: Callable[[], CVSplits]
    """Returns the validation splits. It is called only if scores are needed."""
    bayes_error: float | None
    scoring: str | None = field(default=None, kw_only=True)
    default_scores: list[KScores] = field(default_factory=list, kw_only=True)
    """Precomputed scores, one per scene. `with_best_frames` sets them."""
    has_default_ks: bool = field(default=False, kw_only=True)
    switch_sizes: tuple[int, ...] = field(default=(1, 1, 1), kw_only=True)
    """The number of values of each of `SWITCHED_PARAMETERS`."""
    title_provider: Callable[[Scene], str] | None = field(default=None, kw_only=True)
    """Maps the scene of a frame to its title, instead of the default title."""

    @cached_property
    def splits(self) -> CVSplits:
        return self.get_splits()

    @cached_property
    def with_best_frames(self) -> Self:
        """With `has_default_ks`, a copy with the default scores and a frame for each model's best k."""
        data = self.scenes[0].data
        if len(data) < 2 or not self.has_default_ks:
            return self
        splits = self.splits
        model_scores = [
            KScores.from_dataset(data, params, None, splits, scoring=self.scoring) for params in self.params
        ]
        scored_ks = set(self.ks) & set(model_scores[0].ks.tolist())
        ks = sorted(scored_ks | {scores.best_k for scores in model_scores})
        scenes = [scene.prepare_sweep(ks) for scene in self.scenes]
        return replace(self, scenes=scenes, ks=ks, default_scores=model_scores)

    @cached_property
    def frames(self) -> list[tuple[int, int]]:
        """The (model index, k) of each frame."""
        return [(model_index, k) for model_index in range(len(self.scenes)) for k in self.ks]

    @property
    def params(self) -> list[KNNParams]:
        return [scene.params for scene in self.scenes if scene.params]

    @cached_property
    def scores(self) -> list[KScores]:
        """The validation scores of each model. Empty, with a warning, if no k can be validated."""
        if self.default_scores:
            return self.default_scores
        data = self.scenes[0].data
        if len(data) < 2 or min(self.ks) > (splits := self.splits).max_k:
            emit_warning(
                f"there is no error curve and no best k: too few rows to validate k = {min(self.ks):,}"
            )
            return []
        model_scores = [
            KScores.from_dataset(data, params, self.ks, splits, scoring=self.scoring)
            for params in self.params
        ]
        if model_scores[0].skipped_ks:
            emit_warning(t"there is no validation error for {model_scores[0].skip_reason}")
        return model_scores

    @property
    def map_style(self) -> PlotStyle:
        """`plot_style`, with disagreement markers in all frames if any frame needs them."""
        if self.plot_style.disagreement is not None:
            return self.plot_style
        scenes = map(self.get_scene, range(len(self.frames)))
        return replace(self.plot_style, disagreement=any(scene.has_low_agreement for scene in scenes))

    def get_durations(self, has_curve: bool) -> list[float]:
        """Return the seconds per frame. Scoring is slow, so it runs only if there is a pause."""
        default_pause = DEFAULT_PAUSE_SECONDS if has_curve else 0
        pause = default_pause if self.timing.pause is None else self.timing.pause
        durations = [self.timing.seconds] * len(self.frames)
        for model_index, scores in enumerate(self.scores if pause else []):
            durations[self.frames.index((model_index, scores.best_k))] += pause
        return durations

    def get_scene(self, frame_index: int) -> Scene:
        model_index, k = self.frames[frame_index]
        return self.scenes[model_index].with_k(k)

    def get_title(self, scene: Scene) -> str:
        """Return the title of the frame that shows `scene`. It states k, unless the user's title is empty."""
        if self.title_provider:
            return self.title_provider(scene)
        assert scene.params
        user_title, model_title = self.plot_style.title, scene.title
        k_text = str(scene.params.k)
        for name, size in zip(SWITCHED_PARAMETERS, self.switch_sizes, strict=True):
            # A title omits the default values, which a sweep over several must name.
            if size > 1 and (label := format_parameter_value(scene.params, name)) not in model_title:
                model_title = translate(t"{model_title}, {label}")
        if user_title is None:
            return model_title
        if not user_title or "{k}" in user_title:
            return user_title.replace("{k}", k_text)
        return translate(t"{user_title} ({model_title})")

    @property
    def heading(self) -> str:
        """The title of the entire animation."""
        if self.plot_style.title and "{k}" not in self.plot_style.title:
            return self.plot_style.title
        first_k, last_k = self.ks[0], self.ks[-1]
        return translate(t"k-nearest neighbours, from k = {first_k:,} to {last_k:,}")


def format_parameter_value(params: KNNParams, name: str) -> str:
    """Return the value of one of `SWITCHED_PARAMETERS` as it appears in a title."""
    if name == "metric":
        return localize_text(params.metric_name)
    return params.weights_name if name == "weights" else translate(SCALE_NAMES[params.scale])
