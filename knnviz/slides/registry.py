"""The table of slides. It uses only the standard library, so the command line's help can read it."""

_TOPICS = "knnviz.slides.topics"
SLIDES = {
    "title": f"{_TOPICS}.introduction:build_title_slide",
    "data": f"{_TOPICS}.introduction:build_data_slide",
    "idea": f"{_TOPICS}.introduction:build_idea_slide",
    "steps": f"{_TOPICS}.steps:build_step_slides",
    "regions": f"{_TOPICS}.regions:build_regions_slide",
    "voronoi": f"{_TOPICS}.regions:build_voronoi_slide",
    "projection": f"{_TOPICS}.regions:build_projection_slide",
    "training_quiz": f"{_TOPICS}.quizzes:build_training_quiz",
    "k": f"{_TOPICS}.choosing_k:build_k_slide",
    "sweep": f"{_TOPICS}.choosing_k:build_sweep_slide",
    "curve": f"{_TOPICS}.choosing_k:build_curve_slide",
    "distance": f"{_TOPICS}.distance:build_distance_slide",
    "metrics": f"{_TOPICS}.distance:build_metrics_slide",
    "scaling": f"{_TOPICS}.distance:build_scaling_slide",
    "weights": f"{_TOPICS}.voting:build_weights_slide",
    "ties": f"{_TOPICS}.voting:build_ties_slide",
    "bias_variance": f"{_TOPICS}.theory:build_bias_variance_slide",
    "sample_size": f"{_TOPICS}.theory:build_sample_size_slide",
    "dimensionality": f"{_TOPICS}.theory:build_dimensionality_slide",
    "cost": f"{_TOPICS}.cost:build_cost_slide",
    "prototypes": f"{_TOPICS}.cost:build_prototypes_slide",
    "confusion": f"{_TOPICS}.evaluation:build_confusion_slide",
    "predictions": f"{_TOPICS}.evaluation:build_predictions_slide",
    "prediction_quiz": f"{_TOPICS}.quizzes:build_prediction_quiz",
    "summary": f"{_TOPICS}.evaluation:build_summary_slide",
}
"""The builder of each slide, as a name for `pkgutil.resolve_name`, in the default order of a lecture.

A builder takes a `LectureAnalysis` and a `SlideFigureFactory`. It returns a `Slide` (for a key of
`SLIDE_GROUPS`, one per member), or raises `SlideUnavailableError` if the data do not support the slide.
"""
SLIDE_GROUPS = {
    "steps": tuple(f"step{number}" for number in range(1, 6)),
    "training_quiz": ("question1", "answer1"),
    "prediction_quiz": ("question2", "answer2"),
}
"""The slide names that a key of `SLIDES` expands to."""
OPTIONAL_SLIDES = ("sample_size", "prototypes")
"""The slides that are built only if they are requested by name."""
