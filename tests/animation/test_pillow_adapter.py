"""Each test fails if Pillow changes an internal that `pillow_adapter` relies on."""

import io

import numpy as np
import pytest
from PIL import Image

from knnviz.animation.writers.pillow_adapter import (
    GIF_TRAILER,
    StreamedImage,
    encode_gif_frame,
    encode_gif_header,
)
from tests.animation.helpers import read_frames

RED, GREEN, BLUE = PALETTE = 255 * np.eye(3, dtype=np.uint8)


@pytest.mark.parametrize(("loop", "expected_loop"), [(True, 0), (False, None)])
def test_gif_header_has_the_size_palette_and_loop_count(loop, expected_loop):
    header = b"".join(encode_gif_header((3, 2), PALETTE, loop=loop))
    message = "GifImagePlugin.getheader no longer writes the header that write_gif needs"
    assert header[:10] == b"GIF89a\3\0\2\0", message
    assert header[13 : 13 + 3 * 256] == PALETTE.tobytes().ljust(3 * 256, b"\0"), message
    frame = encode_gif_frame(np.zeros((2, 3), np.uint8), (0, 0), milliseconds=100, transparent_index=None)
    with Image.open(io.BytesIO(b"".join([header, *frame, GIF_TRAILER]))) as image:
        assert image.info.get("loop") == expected_loop, message


def test_gif_frame_has_its_offset_duration_and_transparency():
    chunks = [
        *encode_gif_header((3, 1), PALETTE, loop=True),
        *encode_gif_frame(np.uint8([[0, 1, 0]]), (0, 0), milliseconds=100, transparent_index=None),
        *encode_gif_frame(np.uint8([[255, 2]]), (1, 0), milliseconds=250, transparent_index=255),
        GIF_TRAILER,
    ]
    frames, durations = read_frames(io.BytesIO(b"".join(chunks)))
    message = "GifImagePlugin.getdata no longer writes the frames that write_gif needs"
    assert np.array_equal(frames, [[[RED, GREEN, RED]], [[RED, GREEN, BLUE]]]), message
    assert durations == [100, 250], message


def test_webp_encoder_reads_one_streamed_frame_per_seek():
    first_frame, *other_frames = (np.full((2, 2, 4), (*color, 255), np.uint8) for color in PALETTE)
    file = io.BytesIO()
    Image.fromarray(first_frame).save(
        file, "webp", save_all=True, append_images=[StreamedImage(iter(other_frames), 2)], lossless=True
    )
    colors = [frame[0, 0] for frame in read_frames(file)[0]]
    assert np.array_equal(colors, PALETTE), (
        "the WebP encoder no longer reads StreamedImage by n_frames and seek"
    )
