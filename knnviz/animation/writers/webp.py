"""Lossless animated WebP."""

from pathlib import Path

from PIL import Image

from knnviz.animation.base import Animation
from knnviz.animation.writers.pillow_adapter import StreamedImage


def write_webp(animation: Animation, path: Path) -> None:
    sequence = animation.frame_sequence
    frames = sequence.render_frames()
    Image.fromarray(next(frames)).save(
        path,
        "webp",
        save_all=True,
        append_images=[StreamedImage(frames, len(sequence) - 1)],
        duration=sequence.count_ticks(1000),
        loop=0 if sequence.loop else 1,
        lossless=True,
        quality=25,  # In lossless mode, this is the compression effort.
        method=1,
    )
