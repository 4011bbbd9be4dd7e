"""GIF with one global palette and no dithering.

The palette depends on all frames, so there are two passes. The first writes each frame's difference from
the previous frame to a temporary file and counts the colors. The second encodes the differences.
A packed color is an RGBA pixel viewed as one uint32.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.typing import ColorType

from knnviz._typing import Array, Ints
from knnviz.animation.base import Animation
from knnviz.animation.writers.pillow_adapter import GIF_TRAILER, encode_gif_frame, encode_gif_header

TRANSPARENT_INDEX = 255  # The last palette entry marks a pixel that is unchanged from the previous frame.


def write_gif(animation: Animation, path: Path) -> None:
    sequence = animation.frame_sequence
    with tempfile.TemporaryFile(dir=path.parent) as delta_file, path.open("wb") as output:
        size, colors, counts = _write_frame_deltas(sequence.render_frames(), delta_file)
        palette, palette_indices = select_palette(colors, counts, sequence.colors)
        output.writelines(encode_gif_header(size, palette, loop=sequence.loop))
        delta_file.seek(0)
        for frame_index, centiseconds in enumerate(sequence.count_ticks(100)):
            pixel_indices, run_starts, run_colors = (np.load(delta_file) for _ in range(3))
            run_lengths = np.diff(run_starts, append=len(pixel_indices))
            values = np.repeat(palette_indices[np.searchsorted(colors, run_colors)], run_lengths)
            patch, offset = _create_patch(pixel_indices, values, frame_width=size[0])
            transparent_index = TRANSPARENT_INDEX if frame_index else None
            output.writelines(
                encode_gif_frame(
                    patch, offset, milliseconds=10 * centiseconds, transparent_index=transparent_index
                )
            )
        output.write(GIF_TRAILER)


def select_palette(colors: Array, counts: Array, required_colors: Sequence[ColorType]) -> tuple[Array, Array]:
    """Select a palette for packed `colors`, shape (n,), with pixel `counts`, shape (n,).

    The `required_colors` that occur come first. Each further entry is the color with the largest product of
    pixel count and squared distance to the palette so far. Entries are never averages, so uniform areas
    keep their exact color.

    Returns the RGB palette, shape (m <= 255, 3), and the index of each color's nearest entry, shape (n,).
    """
    rgb = colors.view(np.uint8).reshape(-1, 4)[:, :3]
    packed_required = np.round(to_rgba_array(list(required_colors)) * 255).astype(np.uint8).view(np.uint32)
    required = np.flatnonzero(np.isin(colors, packed_required))
    channels, weights = rgb.T.astype(np.float32, order="C"), counts.astype(np.float32)
    min_distances = np.full(len(colors), 3 * 256**2, np.float32)
    palette_indices = np.zeros(len(colors), np.uint8)
    selected = []
    for index in range(min(TRANSPARENT_INDEX, len(colors))):
        selected.append(required[index] if index < len(required) else np.argmax(min_distances * weights))
        distances = np.square(channels - channels[:, selected[-1], None]).sum(axis=0)
        palette_indices[distances < min_distances] = index
        np.minimum(min_distances, distances, out=min_distances)
    return rgb[selected], palette_indices


def _write_frame_deltas(frames: Iterable[Array], file: IO[bytes]) -> tuple[tuple[int, int], Array, Array]:
    """Write three arrays per frame: the flat indices of the changed pixels, and their run starts and colors.

    Returns (width, height), the sorted distinct packed colors, and the number of changed pixels of each.
    """
    previous: Array = np.zeros(1, np.uint32)  # Differs from every opaque pixel.
    colors: Array = np.empty(0, np.uint32)
    counts: Array = np.empty(0)
    for frame in frames:
        current = frame.view(np.uint32).ravel()
        pixel_indices = np.flatnonzero(current != previous)
        changed_colors, previous = current[pixel_indices], current
        run_starts = np.flatnonzero(np.diff(changed_colors, prepend=np.uint32(0)))
        run_colors = changed_colors[run_starts]
        run_lengths = np.diff(run_starts, append=len(pixel_indices))
        for array in (pixel_indices.astype(np.int32), run_starts.astype(np.int32), run_colors):
            np.save(file, array)
        colors, inverse = np.unique(np.append(colors, run_colors), return_inverse=True)
        counts = np.bincount(inverse, np.append(counts, run_lengths))
    return (frame.shape[1], frame.shape[0]), colors, counts


def _create_patch(pixel_indices: Ints, values: Array, frame_width: int) -> tuple[Array, tuple[int, int]]:
    """Return the palette indices in the bounding box of the changed pixels, and its (left, top)."""
    if not len(pixel_indices):  # An unchanged frame is still written, to keep its duration.
        return np.full((1, 1), TRANSPARENT_INDEX, np.uint8), (0, 0)
    rows, columns = np.divmod(pixel_indices, frame_width)
    left, top = int(columns.min()), int(rows[0])
    patch = np.full((rows[-1] - top + 1, columns.max() - left + 1), TRANSPARENT_INDEX, np.uint8)
    patch[rows - top, columns - left] = values
    return patch, (left, top)
