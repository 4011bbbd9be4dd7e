"""nbmake checks that the notebooks run. These tests check their outputs and their committed form."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/*.ipynb"))
parametrize_notebooks = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def get_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def count_images(cell):
    bundles = [output.get("data", {}) for output in cell.outputs]
    return sum("image/png" in data or "<img" in data.get("text/html", "") for data in bundles)


@parametrize_notebooks
def test_committed_without_outputs(path):
    cells = get_code_cells(nbformat.read(path, as_version=4))
    assert cells
    assert all(cell.outputs == [] and cell.execution_count is None for cell in cells)


@parametrize_notebooks
def test_each_figure_shows_once_and_nothing_warns(path, tmp_path, monkeypatch):
    """A cell that is tagged "figure" displays one image, and any other cell none."""
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that the kernel selects its default backend
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in get_code_cells(notebook):
        assert count_images(cell) == cell.metadata.get("tags", []).count("figure"), cell.source
        assert not any("Warning" in output.get("text", "") for output in cell.outputs), cell.source
    assert list(tmp_path.iterdir()) == []
