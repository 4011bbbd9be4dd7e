"""One file per frame, named as LaTeX's animate and xmpmulti packages expect: k-0.pdf, k-1.pdf ..."""

import os
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from PIL import Image, PngImagePlugin

from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.writers.frame_signature import PLACEHOLDER, PNG_KEYWORD, read_save_id, sign_frames
from knnviz.errors import InputError
from knnviz.plotting.export import DEFAULT_DPI
from knnviz.plotting.fonts import get_font_overrides
from knnviz.plotting.layout import freeze_layout
from knnviz.plotting.rc import lock_rc


def write_image_sequence(sequence: FrameSequence, path: Path) -> list[Path]:
    """Write the frames and return their paths. The previous save is replaced entirely or not at all."""
    frame_paths = [_get_frame_path(path, index) for index in range(len(sequence))]
    write_frames = _write_pdf_frames if path.suffix.lower() == ".pdf" else _write_png_frames
    _find_previous_frames(path, len(sequence))  # Report a conflict before rendering.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".knnviz-") as directory:
        temporary_paths = [Path(directory, frame_path.name) for frame_path in frame_paths]
        write_frames(sequence, temporary_paths)
        sign_frames(temporary_paths)
        # Search again, because the output directory may have changed during rendering.
        previous_paths = _find_previous_frames(path, len(sequence))
        backups = [(source, Path(directory, f"backup{index}")) for index, source in enumerate(previous_paths)]
        with ExitStack() as rollback:
            for source, target in [*backups, *zip(temporary_paths, frame_paths, strict=True)]:
                rollback.callback(_revert_move, source, target)
                source.replace(target)
            rollback.pop_all()
    return frame_paths


def _get_frame_path(path: Path, index: int) -> Path:
    return path.with_stem(f"{path.stem}-{index}")


def _revert_move(source: Path, target: Path) -> None:
    if not source.exists():
        target.replace(source)


def _find_previous_frames(path: Path, frame_count: int) -> list[Path]:
    """Return the unchanged frames of the previous save. Raise if another file conflicts with a new frame."""
    pattern = re.compile(rf"{re.escape(path.stem)}-(0|[1-9][0-9]*){re.escape(path.suffix)}")
    indices = {int(match[1]) for entry in path.parent.iterdir() if (match := pattern.fullmatch(entry.name))}
    # \multiinclude reads until an index is missing, so `frame_count` is reserved too. Reserved names are
    # looked up directly, because a case-insensitive file system may list them in another letter case.
    reserved_indices = range(frame_count + 1)
    previous_paths, previous_id = [], None
    for index in sorted(indices.union(reserved_indices)):
        frame_path = _get_frame_path(path, index)
        save_id = read_save_id(frame_path) if os.access(frame_path, os.R_OK | os.W_OK) else None
        previous_id = previous_id or save_id
        if save_id and save_id == previous_id:
            previous_paths.append(frame_path)
        elif index in reserved_indices and os.path.lexists(frame_path):
            raise InputError(
                f"cannot write the frames of {str(path)!r}: {frame_path.name!r} already exists and is not "
                "an unchanged, writable frame of the previous save; move it or choose another name",
                parameter="path",
            )
    return previous_paths


def _write_png_frames(sequence: FrameSequence, paths: list[Path]) -> None:
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text(PNG_KEYWORD, PLACEHOLDER)
    for pixels, path in zip(sequence.render_frames(), paths, strict=True):
        Image.fromarray(pixels).convert("RGB").save(path, pnginfo=metadata, dpi=(sequence.figure.dpi,) * 2)


def _write_pdf_frames(sequence: FrameSequence, paths: list[Path]) -> None:
    figure = sequence.figure
    metadata = {"Creator": PLACEHOLDER, "CreationDate": None}
    # A tight bounding box depends on the title, so the page size would vary between frames.
    with freeze_layout(figure), lock_rc({"savefig.bbox": "standard"}):
        for index in sequence.iterate_frames():
            dpi = max(DEFAULT_DPI, figure.dpi)
            with lock_rc(get_font_overrides(figure, "pdf")):
                figure.savefig(paths[index], dpi=dpi, facecolor="auto", metadata=metadata)
