import base64
import errno
import io
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

from knnviz import InputError, KnnvizError, formats
from knnviz.animation.base import Animation
from knnviz.animation.frame_renderer import FrameRenderer
from knnviz.animation.frame_sequence import FrameSequence
from knnviz.animation.writers import mp4
from tests.animation.helpers import create_color_animation, read_frames, read_video

COLORS = ["#ff0000", "#00ff00", "#0000ff"]
EXTENSIONS = list(formats.get_formats("video", "page", "frames"))


def read_directory(directory):
    return {file.name: file.is_file() and file.read_bytes() for file in directory.iterdir()}


@pytest.fixture
def started_processes(monkeypatch):
    """The processes that the test starts."""
    processes, original_popen = [], subprocess.Popen

    def start_process(*args, **kwargs):
        processes.append(original_popen(*args, **kwargs))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start_process)
    return processes


@pytest.mark.parametrize("axis", ["on", "off"])
def test_animated_artists_keep_their_draw_order(axis):
    figure = Figure(figsize=(3, 2))
    ax = figure.add_subplot(facecolor="ivory", title="static")
    lines = [ax.plot([0, 1], [0, 1], lw=20 - 4 * z, zorder=z, alpha=0.8)[0] for z in range(4)]
    ax.legend(lines[:1], ["legend"], loc="center")
    ax.axis(axis)
    canvas, frame_renderer = FigureCanvasAgg(figure), FrameRenderer(figure)
    for end in (1, 0.7, 0.2):
        lines[1].set_ydata([0, end])
        lines[3].set_ydata([end, 0])
        canvas.draw()
        expected = np.asarray(canvas.buffer_rgba()).astype(int)
        assert abs(frame_renderer.render_frame(lines[1::2]) - expected).max() <= 4
        composite = Image.new("RGBA", (300, 200))
        for layer in frame_renderer.render_layers(lines[1::2]):
            composite.alpha_composite(Image.fromarray(layer.pixels), (layer.left, layer.top))
        assert abs(np.asarray(composite) - expected).max() <= 4


def test_static_artists_are_drawn_once(monkeypatch):
    figure = Figure(figsize=(1, 1))
    label, points = figure.text(0, 0, ""), figure.add_subplot().scatter([0], [0])
    draw_calls = []
    frame_sequence = FrameSequence(figure, [1] * 5, label.set_text, get_animated_artists=lambda: [label])
    monkeypatch.setattr(points, "draw", draw_calls.append)
    assert len(list(frame_sequence.render_frames())) == 5
    assert len(draw_calls) == 1


@pytest.mark.parametrize("extension", ["gif", "webp"])
def test_frames_and_durations(tmp_path, extension):
    [file] = create_color_animation(COLORS, [0.1, 2, 0.5]).save(tmp_path / f"k.{extension}")
    frames, durations = read_frames(file)
    assert [frame[0, 0].tolist() for frame in frames] == (255 * np.eye(3)).tolist()
    assert durations == [100, 2000, 500]


@pytest.mark.parametrize("extension", ["gif", "webp"])
def test_equal_frames_keep_the_total_duration(tmp_path, extension):
    animation = create_color_animation(["red", "red", "blue", "blue", "blue", "red"], [1 / 3] * 6)
    [file] = animation.save(tmp_path / f"k.{extension}")
    assert sum(read_frames(file)[1]) == 2000


@pytest.mark.parametrize(("extension", "single_play_count"), [("gif", None), ("webp", 1)])
def test_loop_or_play_once(tmp_path, extension, single_play_count):
    for loop, expected in [(True, 0), (False, single_play_count)]:
        with Image.open(
            create_color_animation(COLORS, loop=loop).save(tmp_path / f"k.{extension}")[0]
        ) as image:
            assert image.info.get("loop") == expected


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_single_frame_with_special_characters_in_the_name(tmp_path, monkeypatch, extension):
    monkeypatch.chdir(tmp_path)
    [file] = create_color_animation(["red"]).save(f"-k [100%d] v1.2 é.{extension.upper()}")
    assert list(read_directory(tmp_path)) == [file.name]
    assert file.stat().st_size


def test_transparent_figure_gets_a_white_background(tmp_path):
    frames, _ = read_frames(create_color_animation(["red", "none"]).save(tmp_path / "k.gif")[0])
    assert (frames[1] == 255).all()


def test_gif_palette_is_global_and_keeps_a_rare_required_color(tmp_path):
    figure = Figure(figsize=(1, 1), dpi=100)
    figure.figimage(np.random.default_rng(0).random((100, 100, 3)))
    small_image = figure.figimage(np.full((2, 2, 3), (10, 120, 200), np.uint8), zorder=1)
    frame_sequence = FrameSequence(
        figure, [1] * 4, lambda frame: small_image.set_visible(frame == 3), colors=["#0a78c8"]
    )
    frames, _ = read_frames(Animation(lambda: frame_sequence).save(tmp_path / "k.gif")[0])
    assert frames[3][-1, 0].tolist() == [10, 120, 200]
    assert (frames[3][:-2] == frames[0][:-2]).all()
    assert len(np.unique(np.reshape(frames, (-1, 3)), axis=0)) <= 256


def test_mp4_colors_and_duration(tmp_path):
    animation = create_color_animation(COLORS, [0.5, 1.25, 0.25])
    frames, stream_info = read_video(animation.save(tmp_path / "k.mp4")[0])
    expected = np.repeat(255 * np.eye(3), [2, 5, 1], axis=0)
    assert abs([frame[50, 50] for frame in frames] - expected).max() <= 3
    assert "Duration: 00:00:02.00" in stream_info
    assert re.search(r"h264.*yuv420p\(tv, bt709", stream_info)


@pytest.fixture
def install_ffmpeg(tmp_path, monkeypatch):
    """Make a shell script the only program on the PATH. In it, $FFMPEG is a working ffmpeg."""
    if os.name != "posix":
        pytest.skip("needs a POSIX shell")

    def install_script(script, *, video_extra):
        executable = tmp_path / "ffmpeg"
        executable.write_text(f"#!/bin/sh\nFFMPEG={shlex.quote(mp4.find_ffmpeg())}\n{script}\n")
        executable.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        if not video_extra:
            monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)

    return install_script


LOADER_WARNING = "echo 'ffmpeg: libtinfo.so.6: no version information available' >&2"
NO_LIBX264 = """echo "[vost#0:0 @ 0x1] [fatal] Unknown encoder 'libx264'" >&2; exit 8"""


@pytest.mark.parametrize(
    ("script", "video_extra"), [(NO_LIBX264, True), (f'{LOADER_WARNING}; exec "$FFMPEG" "$@"', False)]
)
def test_mp4_is_written_despite_a_faulty_ffmpeg_on_the_path(tmp_path, install_ffmpeg, script, video_extra):
    install_ffmpeg(script, video_extra=video_extra)
    assert len(read_video(create_color_animation(COLORS).save(tmp_path / "k.mp4")[0])[0]) == 3


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (NO_LIBX264, "video: Unknown encoder 'libx264'.*pip install imageio-ffmpeg"),
        ("echo '[error] No space left on device' >&2", "video: No space left on device$"),
        ("echo 'libavcodec.so: cannot open' >&2; exit 127", "video: libavcodec.so: cannot open$"),
    ],
)
def test_ffmpeg_error_is_not_the_loader_warning(tmp_path, install_ffmpeg, script, message):
    install_ffmpeg(f"{LOADER_WARNING}; {script}", video_extra=False)
    with pytest.raises(KnnvizError, match=message):
        create_color_animation(COLORS).save(tmp_path / "k.mp4")
    assert list(read_directory(tmp_path)) == ["ffmpeg"]


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_failed_save_changes_no_file(tmp_path, started_processes, extension, error):
    def raise_on_third_frame(index):
        if index == 2:
            raise error

    create_color_animation(COLORS[::-1] * 2).save(tmp_path / f"k.{extension}")
    initial_files = read_directory(tmp_path)
    with pytest.raises(type(error)):
        create_color_animation(COLORS, on_frame=raise_on_third_frame).save(tmp_path / f"k.{extension}")
    assert read_directory(tmp_path) == initial_files
    assert len(started_processes) >= 2 * (extension == "mp4")
    assert all(process.returncode is not None for process in started_processes)


def test_ffmpeg_failure_reports_its_reason(tmp_path, monkeypatch, started_processes):
    monkeypatch.setattr(mp4, "ENCODER_ARGUMENTS", ["-c:v", "missing"])
    with pytest.raises(KnnvizError, match=r"ffmpeg could not write the video: .*'missing'"):
        create_color_animation(COLORS * 30, size=(6, 4)).save(tmp_path / "k.mp4")
    assert not read_directory(tmp_path)
    assert started_processes[0].returncode is not None


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_ffmpeg_on_a_full_disk_is_an_error(tmp_path):
    (tmp_path / "k.mp4").symlink_to("/dev/full")
    with pytest.raises(KnnvizError, match="No space left"):
        mp4.write_mp4(create_color_animation(COLORS), tmp_path / "k.mp4")


@pytest.mark.parametrize("extension", ["png", "pdf"])
def test_numbered_frames_replace_only_the_previous_save(tmp_path, extension):
    user_files = dict.fromkeys(
        (f"k-15.{extension}", f"k-01.{extension}", f"k.{extension}", "k-4.txt"), b"user data"
    )
    for name, data in user_files.items():
        (tmp_path / name).write_bytes(data)
    create_color_animation(COLORS * 2).save(tmp_path / f"k.{extension}")
    files = create_color_animation(COLORS[:2]).save(tmp_path / f"k.{extension}")
    assert [file.name for file in files] == [f"k-0.{extension}", f"k-1.{extension}"]
    assert read_directory(tmp_path) == user_files | {file.name: file.read_bytes() for file in files}


@pytest.mark.parametrize("index", [1, 3])
def test_user_file_with_a_reserved_name_is_a_conflict(tmp_path, index):
    (tmp_path / f"k-{index}.png").write_bytes(b"user data")
    with pytest.raises(InputError, match=f"'k-{index}.png' already exists"):
        create_color_animation(COLORS).save(tmp_path / "k.png")
    assert read_directory(tmp_path) == {f"k-{index}.png": b"user data"}


def copy_other_frame(frame):
    shutil.copy(frame.with_stem("k-0"), frame)


def edit_frame(frame):
    """Change the content and keep the metadata, as an editor's incremental save does."""
    frame.write_bytes(frame.read_bytes() + b"\n% annotation")


def copy_frame_of_other_save(frame):
    (directory := frame.parent.parent / "other").mkdir()
    create_color_animation(["black"] * 5).save(directory / f"k{frame.suffix}")
    shutil.copy(directory / frame.name, frame)


def replace_frame_by_symlink(frame):
    frame.symlink_to(frame.rename(frame.parent.parent / frame.name))


@pytest.mark.parametrize("extension", ["png", "pdf"])
@pytest.mark.parametrize(
    "change_frame", [copy_other_frame, edit_frame, copy_frame_of_other_save, replace_frame_by_symlink]
)
def test_changed_frame_is_neither_overwritten_nor_deleted(tmp_path, extension, change_frame):
    (directory := tmp_path / "frames").mkdir()
    frames = create_color_animation([*COLORS, "cyan", "gray"]).save(directory / f"k.{extension}")
    change_frame(frames[3])
    initial_files = read_directory(directory)
    with pytest.raises(InputError, match=f"'k-3.{extension}' already exists"):
        create_color_animation(COLORS * 2).save(directory / f"k.{extension}")
    assert read_directory(directory) == initial_files
    create_color_animation(["white"]).save(directory / f"k.{extension}")
    assert sorted(directory.iterdir()) == [frames[0], frames[3]]
    assert frames[3].read_bytes() == initial_files[frames[3].name]


def test_copy_of_a_frame_is_kept_after_the_directory_is_renamed(tmp_path):
    (tmp_path / "old").mkdir()
    frames = create_color_animation(COLORS).save(tmp_path / "old" / "fig.png")
    shutil.copy(frames[2], frames[2].with_stem("fig-2024"))
    directory = (tmp_path / "old").rename(tmp_path / "new")
    create_color_animation(["white"]).save(directory / "fig.png")
    assert sorted(read_directory(directory)) == ["fig-0.png", "fig-2024.png"]


def test_file_created_during_rendering_is_not_overwritten(tmp_path):
    user_file = tmp_path / "k-1.png"
    animation = create_color_animation(COLORS, on_frame=lambda _: user_file.write_bytes(b"user data"))
    with pytest.raises(InputError, match="already exists"):
        animation.save(tmp_path / "k.png")
    assert read_directory(tmp_path) == {"k-1.png": b"user data"}


def test_signed_frames_are_valid_files(tmp_path):
    with Image.open(create_color_animation(COLORS).save(tmp_path / "k.png")[1]) as image:
        image.verify()
    assert len(PdfReader(create_color_animation(COLORS).save(tmp_path / "k.pdf")[1], strict=True).pages) == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_named_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "k.gif")
    with pytest.raises(InputError, match="not a regular file"):
        create_color_animation(COLORS).save(tmp_path / "k.gif")
    assert (tmp_path / "k.gif").is_fifo()


@pytest.mark.parametrize("interrupt_index", range(5))
def test_interrupt_while_moving_frames_restores_the_previous_save(tmp_path, monkeypatch, interrupt_index):
    create_color_animation(COLORS[1:]).save(tmp_path / "k.png")
    initial_files = read_directory(tmp_path)
    move_indices, original_replace = itertools.count(), Path.replace

    def replace_then_interrupt(source, target):
        original_replace(source, target)
        if next(move_indices) == interrupt_index:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        create_color_animation(COLORS).save(tmp_path / "k.png")
    assert read_directory(tmp_path) == initial_files


@pytest.mark.parametrize("extension", ["gif", "webp", "mp4", "png"])
def test_memory_does_not_grow_with_the_frame_count(tmp_path, extension):
    def measure_peak_memory(repeat_count):
        tracemalloc.start()
        create_color_animation(COLORS * repeat_count, size=(3, 3)).save(tmp_path / f"k.{extension}")
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_memory(1)  # Exclude lazy imports and caches from the measurement.
    assert measure_peak_memory(14) < measure_peak_memory(2) + 4 * 300 * 300 * 4


def test_notebook_output_has_all_frames_and_escaped_alt_text():
    animation = create_color_animation(COLORS * 200, size=(0.4, 0.4))
    animation.title = '"><b>'
    source, alt = re.fullmatch(r'<img src="[^,]*,(.*?)" alt="([^<>"]*)".*', animation._repr_html_()).groups()
    assert len(read_frames(io.BytesIO(base64.b64decode(source)))[0]) == 600
    assert alt == "&quot;&gt;&lt;b&gt;"


def test_to_matplotlib_keeps_the_durations(tmp_path):
    func_animation = create_color_animation(COLORS, [0.25, 1, 0.25]).to_matplotlib()
    assert type(func_animation) is FuncAnimation
    func_animation.save(tmp_path / "k.gif", writer="pillow")
    frames, durations = read_frames(tmp_path / "k.gif")
    assert [frame[0, 0].argmax() for frame in frames] == [0, 1, 2]
    assert durations == [250, 1000, 250]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_bar_appears_only_in_a_terminal(tmp_path, monkeypatch, is_terminal):
    labels = []
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr("tqdm.tqdm", lambda items, desc, **_: labels.append(desc) or items)
    create_color_animation(COLORS).save(tmp_path / "k.gif")
    assert labels == ["Drawing frames"] * is_terminal


@pytest.mark.parametrize(
    ("name", "message"), [("k.avi", r"\.gif, \.mp4"), ("missing/k.gif", "does not exist")]
)
def test_invalid_path_fails_before_rendering(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        create_color_animation(COLORS, on_frame=pytest.fail).save(tmp_path / name)


def write_frame_count(animation, path):
    path.write_text(str(len(animation)))


def test_new_video_format_needs_only_a_writer_and_a_table_row(tmp_path, monkeypatch):
    output_format = formats.OutputFormat("video", "count", f"{__name__}:write_frame_count")
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, output_format))
    [file] = create_color_animation(COLORS).save(tmp_path / "k.count")
    assert file.read_text() == "3"
