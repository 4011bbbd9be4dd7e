"""Axis scales: the monotonic maps from data values to coordinates that are uniform on the display."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from knnviz._typing import Floats
from knnviz.errors import InputError, Parameter
from knnviz.validation import check_choice

SCALE_NAMES = ("linear", "log", "symlog", "asinh", "logit")
DOMAIN_DESCRIPTIONS = {"log": "above 0", "logit": "between 0 and 1"}


@dataclass(frozen=True)
class AxisScale:
    """A matplotlib scale name with its one-dimensional transform, which is None for a linear scale."""

    name: str = "linear"
    transform: Any = None

    @classmethod
    def from_option(cls, parameter: str, value: str | AxisScale | None) -> AxisScale:
        """Validate the value of `xscale` or `yscale`. A nonlinear scale gets matplotlib's defaults."""
        if isinstance(value, AxisScale):
            return value
        if value is not None:
            check_choice(parameter, value, SCALE_NAMES)
        if value is None or value == "linear":
            return cls()
        from matplotlib.scale import scale_factory

        return cls(value, scale_factory(value, None).get_transform())  # type: ignore[arg-type]

    @classmethod
    def from_axis(cls, axis: Any) -> Self:
        """Return the current scale of a matplotlib axis."""
        return cls() if axis.get_scale() == "linear" else cls(axis.get_scale(), axis.get_transform())

    @property
    def is_linear(self) -> bool:
        return self.transform is None

    def to_scaled(self, values: Any) -> Floats:
        """Map data values, shape (n,), to scaled coordinates."""
        values = np.asarray(values, float)
        return values if self.is_linear else np.asarray(self.transform.transform(values)).ravel()

    def to_data(self, scaled: Any) -> Floats:
        """Map scaled coordinates, shape (n,), to data values."""
        scaled = np.asarray(scaled, float)
        return scaled if self.is_linear else np.asarray(self.transform.inverted().transform(scaled)).ravel()

    def count_invalid(self, values: Any) -> int:
        """Count the values outside the domain of the scale, which an axis cannot display."""
        if self.is_linear:
            return 0
        with np.errstate(all="ignore"):
            restored = self.to_data(self.to_scaled(values))
        is_valid = np.isclose(restored, values, rtol=1e-6, atol=1e-12 * np.abs(values).max(initial=0))
        # matplotlib clips these scales, so invalid values near the bounds pass the round-trip test.
        if self.name in DOMAIN_DESCRIPTIONS:
            is_valid &= np.greater(values, 0) & (np.less(values, 1) | (self.name == "log"))
        return int(np.count_nonzero(~is_valid))

    def check_domain(self, parameter: str, values: Any) -> None:
        """Raise `InputError` if the scale cannot display all `values`."""
        if invalid_count := self.count_invalid(values):
            domain = DOMAIN_DESCRIPTIONS.get(self.name, "within its domain")
            raise InputError(
                t"{Parameter(parameter, self.name)} needs values {domain}; "
                t"got {invalid_count:,} outside that range (from {np.min(values):g} to {np.max(values):g}): "
                t"use {Parameter(parameter, 'symlog')}",
                parameter=parameter,
            )

    def add_margin(self, low: float, high: float, margin: float) -> tuple[float, float]:
        """Widen an interval on each side by the fraction `margin` of its scaled length."""
        start, stop = self.to_scaled([low, high])
        padding = margin * (stop - start)
        low, high = self.to_data([start - padding, stop + padding]).tolist()
        return low, high


LINEAR = AxisScale()
