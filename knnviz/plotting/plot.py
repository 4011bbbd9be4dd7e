"""The `Plot` result, which shows and saves a figure."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from io import TextIOBase
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType

from knnviz.atomic_write import PathLike, check_output_path, write_atomically
from knnviz.errors import InputError, Parameter
from knnviz.formats import get_formats
from knnviz.plotting.export import SaveOptions, export_figure
from knnviz.plotting.figure import close_figure
from knnviz.plotting.rc import lock_rc
from knnviz.signatures import public_function
from knnviz.validation import check_choice

TEXT_FORMATS = ("svg", "eps", "ps", "pgf")


class Plot:
    """A drawn figure.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
    ax : matplotlib.axes.Axes
        The main axes, which can be modified before saving.
    """

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.figure: Figure = ax.figure.figure

    @public_function(SaveOptions)
    def save(
        self,
        path: PathLike | IO[Any],
        *,
        format: str | None = None,
        dpi: float | str | None = None,
        transparent: bool | None = None,
        bbox_inches: str | Bbox | None = None,
        pad_inches: float | str | None = None,
        bbox_extra_artists: Sequence[Artist] | None = None,
        facecolor: ColorType | None = None,
        edgecolor: ColorType | None = None,
        orientation: str | None = None,
        papertype: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pil_kwargs: Mapping[str, Any] | None = None,
        backend: str | None = None,
    ) -> None:
        """Write the figure in any format of `savefig`. If writing fails, an existing file is unchanged.

        Parameters
        ----------
        path : str, path or file object
            The output file. Its extension selects the format: .png, .pdf, .svg, .eps, .pgf, .jpg, .tiff and
            others. The raster images of ``map.pgf`` are written beside it, as ``map-img0.png`` and so on.
        format : str, optional
            The format, regardless of the extension. If there is neither, the rcParam ``savefig.format``.
        """
        self._write_output(path, format, SaveOptions.from_arguments(locals()))

    @public_function(SaveOptions)
    def to_bytes(
        self,
        kind: str = "png",
        *,
        dpi: float | str | None = None,
        transparent: bool | None = None,
        bbox_inches: str | Bbox | None = None,
        pad_inches: float | str | None = None,
        bbox_extra_artists: Sequence[Artist] | None = None,
        facecolor: ColorType | None = None,
        edgecolor: ColorType | None = None,
        orientation: str | None = None,
        papertype: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pil_kwargs: Mapping[str, Any] | None = None,
        backend: str | None = None,
    ) -> bytes:
        """Return the contents of the file that `save` would write.

        Parameters
        ----------
        kind : str
            The format, as an extension such as "svg".
        """
        options = SaveOptions.from_arguments(locals())
        return self._export_single_file(_check_format("kind", kind), options)

    def _get_output_figure(self) -> Figure:
        """Return the figure that `save` and `to_bytes` render."""
        return self.figure

    def _write_output(self, path: Any, file_format: str | None, options: SaveOptions) -> None:
        if not hasattr(path, "write"):
            output_path, extension = resolve_output_path(path, file_format)
            content, images = export_figure(self._get_output_figure(), extension, options, output_path.stem)
            files = {output_path: content} | {output_path.with_name(name): images[name] for name in images}
            for name in images:
                check_output_path(output_path.with_name(name), ["png"])
            with ExitStack() as stack:  # No file is replaced before all are written.
                for file_path, file_content in files.items():
                    stack.enter_context(write_atomically(file_path)).write_bytes(file_content)
            return
        extension = _check_format("format", file_format or mpl.rcParams["savefig.format"])
        is_text_file = isinstance(path, TextIOBase)
        if is_text_file and extension not in TEXT_FORMATS:
            raise InputError(f"the format {extension!r} requires a file in binary mode", parameter="path")
        content = self._export_single_file(extension, options)
        path.write(content.decode("latin-1" if "ps" in extension else "utf-8") if is_text_file else content)

    def _export_single_file(self, extension: str, options: SaveOptions) -> bytes:
        content, images = export_figure(self._get_output_figure(), extension, options)
        if images:
            raise InputError(
                t"this figure has raster images, which PGF stores in separate files; "
                t"call save with a file name as {Parameter('path')}",
                parameter="path",
            )
        return content

    def show(self) -> None:
        """Show the figure now, in a window or in the notebook."""
        import matplotlib.pyplot as plt

        with lock_rc():
            plt.figure(self.figure)
        plt.show()  # Without the lock: it blocks until the window is closed.

    def _ipython_display_(self) -> None:
        from IPython.display import display

        backend = str(mpl.get_backend(auto_select=False))
        if "inline" in backend:
            with lock_rc():
                display(self.figure)
            close_figure(self.figure)  # Otherwise the inline backend shows it again after the cell.
        elif hasattr(self.figure.canvas, "comm"):  # An interactive ipympl widget.
            self.show()
        else:
            display({"image/png": self.to_bytes(dpi=self.figure.dpi), "text/plain": repr(self)}, raw=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.ax.get_title()!r}>"


def resolve_output_path(path: PathLike, file_format: str | None) -> tuple[Path, str]:
    """Validate and return the path and format of a figure. A missing extension is added, as in `savefig`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file name or a file object; got {path!r}", parameter="path")
    output_path = Path(path).expanduser()
    if file_format is not None:
        check_output_path(path, [output_path.suffix.lower().removeprefix(".")])
        return output_path, _check_format("format", file_format)
    if not output_path.suffix and not output_path.is_dir() and not os.fspath(path).endswith(("/", os.sep)):
        path = output_path = output_path.with_suffix(f".{mpl.rcParams['savefig.format']}")
    return output_path, check_output_path(path, get_formats("figure"))


def _check_format(parameter: str, file_format: str) -> str:
    extension = file_format.lower() if isinstance(file_format, str) else file_format
    check_choice(parameter, extension, get_formats("figure"))
    return extension
