"""Grouping the rows that are drawn at one position, in an order that does not depend on the rows' order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from knnviz._typing import Array, Floats, Ints

NOISE_BITS = 8
"""The low mantissa bits that are ignored, so that 0.1 + 0.2 and 0.3 are one position."""


def hash_positions(positions: Floats, noise_bits: int = NOISE_BITS) -> Array:
    """A well-mixed 64-bit key for each (x, y)."""
    bits = np.add(positions, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0
    bits += np.uint64((1 << noise_bits) >> 1)
    bits >>= np.uint64(noise_bits)
    keys = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        keys ^= column
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # those of SplitMix64
            keys ^= keys >> np.uint64(30)
            keys *= np.uint64(multiplier)
    return keys


def choose_noise_bits(positions: Floats) -> int:
    """`NOISE_BITS`, or 0 if the data are so far from the origin that those bits would be visible."""
    for column in positions.T if len(positions) else ():
        low, high = column.min(), column.max()
        if 4 * np.spacing(abs(high)) < high - low < 2.0 ** (NOISE_BITS + 16) * np.spacing(abs(high)):
            return 0
    return NOISE_BITS


@dataclass(frozen=True, eq=False)
class PositionGroups:
    """The rows, split into those alone at their position and stacks. Both are in order of position key."""

    single_rows: Ints
    stacked_rows: Ints
    """Stack after stack."""
    counts: Ints
    """The number of rows in each stack."""
    keys: Array
    """The position key of each stack."""
    noise_bits: int

    @classmethod
    def from_positions(cls, positions: Floats, occupied: Floats | None = None) -> Self:
        """A row at one of the `occupied` positions is a stack even if it is alone."""
        noise_bits = choose_noise_bits(positions if occupied is None else np.vstack([positions, occupied]))
        keys = hash_positions(positions, noise_bits)
        order = np.argsort(keys)
        keys = keys[order]
        repeated = keys[1:] == keys[:-1]
        stacked = np.zeros(len(keys), bool)
        stacked[1:] = repeated
        stacked[:-1] |= repeated
        if occupied is not None:
            stacked |= np.isin(keys, hash_positions(occupied, noise_bits))
        stack_keys, counts = np.unique(keys[stacked], return_counts=True)
        return cls(order[~stacked], order[stacked], counts, stack_keys, noise_bits)

    @property
    def starts(self) -> Ints:
        """Where each stack begins in `stacked_rows`."""
        return self.counts.cumsum() - self.counts

    @property
    def position_count(self) -> int:
        return len(self.single_rows) + len(self.counts)
