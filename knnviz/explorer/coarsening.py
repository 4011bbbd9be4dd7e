"""The choice of the mesh during a drag, from the measured time of its frames."""

from statistics import median

FRAME_SECONDS = 0.028
"""The CPU time above which a frame is too slow for a drag. It leaves time to display 30 frames a second."""
SLOW_FRAME_SECONDS = 0.25
"""After a frame that takes longer, `SLOW_FACTOR` applies at once, and regardless of `MIN_RESOLUTION`."""
FACTORS, SLOW_FACTOR = (1, 2, 4, 6, 8), 4
MIN_RESOLUTION = 64
SAMPLE_COUNT = 3
"""The number of frames whose median changes the factor, so that one delayed frame does not."""
REFINEMENT_FRACTION = 0.6
"""A finer mesh is tried if frames take less than this fraction of `FRAME_SECONDS`."""


class CoarseningController:
    """Selects `factor`, which divides the `resolution` of each axis while a mouse button is pressed."""

    def __init__(self, resolution: int, *, is_slow: bool) -> None:
        self._factors = [
            factor for factor in FACTORS if factor == 1 or resolution // factor >= MIN_RESOLUTION
        ]
        self.factor = SLOW_FACTOR if is_slow else 1
        self._samples: list[float] = []

    def record_frame(self, seconds: float, factor: int) -> None:
        """Adapt to a frame that took `seconds` of CPU time, with a mesh that was coarsened by `factor`."""
        if seconds > SLOW_FRAME_SECONDS:
            self.factor = max(self.factor, SLOW_FACTOR)
        elif factor == 1:  # Also a still frame, which prepares the first frames of the next drag.
            factor = 1 if seconds <= FRAME_SECONDS else 2 if seconds <= 1.5 * FRAME_SECONDS else 4
            self.factor = max(min(factor, self._factors[-1]), self.factor if factor > 2 else 1)
        else:
            self._samples.append(seconds)
            if len(self._samples) < SAMPLE_COUNT:
                return
            if median(self._samples) > FRAME_SECONDS:
                self.factor = min((item for item in self._factors if item > factor), default=factor)
            elif max(self._samples) < REFINEMENT_FRACTION * FRAME_SECONDS:
                self.factor = max(item for item in self._factors if item < factor)
        self._samples.clear()
