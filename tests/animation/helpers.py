"""Minimal animations, and decoders for the files that they are saved to."""

import io
import subprocess

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import knnviz as kv
from knnviz.animation.base import Animation
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.writers.mp4 import find_ffmpeg

BLOBS = kv.datasets.blobs()
SMALL_FRAME = {"size": (480, 320), "figsize": (4.8, 3.2), "resolution": 48}


def create_color_animation(
    colors, durations=None, *, on_frame=lambda index: None, size=(1.6, 1.2), loop=True
):
    """Return an animation with one solid color per frame. `on_frame` is called before each frame is set."""
    figure = Figure(figsize=size, dpi=100)

    def set_frame(index):
        on_frame(index)
        figure.set_facecolor(colors[index])

    return Animation(lambda: FrameSequence(figure, durations or [0.25] * len(colors), set_frame, loop=loop))


def render_static_plot(X, y, k, plot_function=kv.plot_regions, **options):
    """Return the RGB pixels of the static plot that corresponds to one frame of `animate_k`."""
    options.pop("size")
    return read_first_frame(io.BytesIO(plot_function(X, y, k=k, **options).to_bytes(dpi=100)))


def read_frames(file):
    """Return the RGB frames of a GIF, WebP or PNG, and their durations in milliseconds."""
    frames, durations = [], []
    with Image.open(file) as image:
        for frame in ImageSequence.Iterator(image):
            frames.append(np.asarray(frame.convert("RGB")).astype(int))
            durations.append(frame.info.get("duration"))
    return frames, durations


def read_first_frame(file):
    return read_frames(file)[0][0]


def read_video(path):
    """Return the RGB frames of a video, decoded according to its color tags, and ffmpeg's stream info."""
    output_directory = path.parent / "decoded"
    output_directory.mkdir()
    scaler_flags = ["-sws_flags", "accurate_rnd+full_chroma_int"]
    command = [find_ffmpeg(), "-i", path, *scaler_flags, output_directory / "%04d.png"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    frames = [read_first_frame(frame_path) for frame_path in sorted(output_directory.iterdir())]
    return frames, process.stderr.split("Output #0")[0]


def crop_to_artist(figure, artist, frame):
    """Return a view of the pixels of `frame` within the bounding box of `artist`."""
    left, bottom, right, top = artist.get_window_extent().extents.round().astype(int)
    height = round(figure.bbox.height)
    return frame[height - top : height - bottom, left:right]


def has_color(frame, color):
    return bool((frame == np.round(np.multiply(color[:3], 255))).all(axis=-1).any())
