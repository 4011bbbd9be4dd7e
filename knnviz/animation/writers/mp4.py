"""MP4 encoded by ffmpeg as H.264 in yuv420p, the most widely supported combination."""

import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from knnviz._typing import Array
from knnviz.animation.base import Animation
from knnviz.animation.frame_renderer import get_pixel_size
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.errors import KnnvizError

# Players infer the color matrix of an untagged video from its size, and a wrong matrix shifts the hues.
VIDEO_FILTERS = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
)
# A constant quantizer, also in B-frames, keeps text equally sharp at every frame rate, unlike "-crf".
# The deblocking filter and the psychovisual optimizations (which "psnr" disables) distort thin lines.
ENCODER_ARGUMENTS = [
    *("-c:v", "libx264", "-preset", "medium", "-tune", "psnr", "-qp", "24"),
    *("-x264-params", "pbratio=1:no-deblock=1:dct-decimate=0"),
]

_INSTALL_HINT = "run 'pip install imageio-ffmpeg' (knnviz's 'video' extra), or save as .gif or .webp"
# "-v level+error" tags ffmpeg's own messages. Untagged lines come from the dynamic loader or a wrapper.
_ERROR_TAG = re.compile(r"\[(?:error|fatal|panic)\] (.+)")


def find_ffmpeg() -> str:
    """Return the ffmpeg of the ``video`` extra, which includes libx264, or else the one on the PATH."""
    with suppress(ImportError, RuntimeError):
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    if executable := shutil.which("ffmpeg"):
        return executable
    raise KnnvizError(f"MP4 needs ffmpeg: put it on the PATH, or {_INSTALL_HINT}")


def write_mp4(animation: Animation, path: Path) -> None:
    executable = find_ffmpeg()  # Report a missing ffmpeg before any frame is computed.
    sequence = animation.frame_sequence
    width, height = (side + side % 2 for side in get_pixel_size(sequence.figure))
    command = [executable, "-v", "level+error", "-xerror", "-f", "rawvideo", "-pix_fmt", "rgba"]
    command += ["-s", f"{width}x{height}", "-framerate", str(sequence.frame_rate), "-i", "pipe:"]
    command += ["-vf", VIDEO_FILTERS, *ENCODER_ARGUMENTS, "-movflags", "+faststart", "-y", f"file:{path}"]
    with tempfile.TemporaryFile() as log, ThreadPoolExecutor(1) as executor:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        assert process.stdin
        try:
            with suppress(BrokenPipeError):  # ffmpeg has exited; the reason is in its log.
                _write_frames(sequence, process.stdin, executor)
            process.communicate()
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
        log.seek(0)
        _check_result(process.returncode, log.read().decode(errors="replace"))


def _check_result(exit_status: int, log: str) -> None:
    errors = _ERROR_TAG.findall(log)
    if exit_status or errors:  # Some versions report a full disk and still exit with status 0.
        reason = (errors or log.strip().splitlines()[-1:] or [f"exit status {exit_status}"])[0].strip()
        # Without libx264, ffmpeg rejects either the encoder or one of its private options.
        lacks_encoder = re.search("x264|'preset'|'qp'", reason)
        hint = f"; it needs the libx264 encoder: {_INSTALL_HINT}" if lacks_encoder else ""
        raise KnnvizError(f"ffmpeg could not write the video: {reason}{hint}")


def _write_frames(sequence: FrameSequence, pipe: IO[bytes], executor: ThreadPoolExecutor) -> None:
    """Render each frame while `executor` writes the previous one to `pipe`."""
    pending_write = executor.submit(pipe.flush)
    repeat_counts = sequence.count_ticks(sequence.frame_rate)
    for pixels, repeat_count in zip(sequence.render_frames(), repeat_counts, strict=True):
        pending_write.result()
        pending_write = executor.submit(pipe.writelines, [_pad_to_even_size(pixels).data] * repeat_count)
    pending_write.result()


def _pad_to_even_size(pixels: Array) -> Array:
    """Repeat the last row or column, as yuv420p needs even sides. Scaling instead would blur the text."""
    height, width, _ = pixels.shape
    if height % 2 or width % 2:
        return np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
    return pixels
