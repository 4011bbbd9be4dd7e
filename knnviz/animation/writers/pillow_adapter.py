"""Every use of Pillow's internals. Each has a test that fails if Pillow changes it.

Pillow's public writers hold all frames in memory, and its GIF writer merges equal frames.
"""

from collections.abc import Iterator

from PIL import GifImagePlugin, Image

from knnviz._typing import Array

GIF_TRAILER = b";"
_GIF_DISPOSAL_KEEP = 1  # The next frame is drawn over this one.


def encode_gif_header(size: tuple[int, int], palette: Array, *, loop: bool) -> list[bytes]:
    """Return the GIF89a header for `size` pixels, with a global `palette` of uint8, shape (n <= 256, 3)."""
    image = Image.new("P", size)
    image.putpalette(palette.tobytes().ljust(3 * 256, b"\0"))
    image.info["version"] = b"GIF89a"  # Frame durations and transparency do not exist in GIF87a.
    return GifImagePlugin.getheader(image, info={"loop": 0} if loop else {})[0]


def encode_gif_frame(
    palette_indices: Array, offset: tuple[int, int], *, milliseconds: int, transparent_index: int | None
) -> list[bytes]:
    """Return a GIF frame that draws `palette_indices`, uint8 of shape (height, width), at (left, top)."""
    image = Image.fromarray(palette_indices)
    transparency = {} if transparent_index is None else {"transparency": transparent_index}
    return GifImagePlugin.getdata(
        image, offset, duration=milliseconds, disposal=_GIF_DISPOSAL_KEEP, **transparency
    )


class StreamedImage(Image.Image):
    """A multi-frame image for `append_images` that consumes one item of `frames` per call of `seek`.

    Pillow converts a generator in `append_images` to a list, which would hold all frames at once.
    """

    def __init__(self, frames: Iterator[Array], frame_count: int) -> None:
        super().__init__()
        self._frames = frames
        self.n_frames = frame_count

    def seek(self, frame: int) -> None:
        self.__dict__.update(Image.fromarray(next(self._frames)).__dict__)
