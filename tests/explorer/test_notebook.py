"""The explorer in a real Jupyter kernel, driven by the messages of ipympl's front end."""

import nbformat
from nbclient import NotebookClient

SETUP_CELL = """
import knnviz as kv, numpy as np, matplotlib.pyplot as plt
X, y = [[0, 0], [0, 1], [3, 0], [3, 3]], ["cat", "cat", "dog", "dog"]
"""
DRAG_CELL = """
canvas, frames = explorer.figure.canvas, []
canvas.send_binary = frames.append

def send_event(event_type, position, buttons, ax=explorer.ax):
    x, y = ax.transData.transform(position)
    event = {"x": x, "y": canvas.figure.bbox.height - y, "button": 0, "buttons": buttons, "modifiers": []}
    canvas._handle_message(None, {"type": event_type, **event}, [])

def get_color(position):
    canvas._handle_message(None, {"type": "draw"}, [])
    x, y = explorer.ax.transData.transform(position).astype(int)
    return np.asarray(canvas.buffer_rgba())[-1 - y, x].tolist()

cat_color, dog_color = get_color((0.2, 1.7)), get_color((2.7, 2.7))
send_event("button_press", (3, 3), 1)
send_event("motion_notify", (0.5, 2), 1)
assert get_color((0.2, 1.7)) == dog_color != cat_color and len(frames) == 3
send_event("motion_notify", (2, 1), 0)  # The button was released outside the figure.
assert np.allclose(explorer.X[3], (0.5, 2), atol=0.02) and canvas.capture_scroll
send_event("button_press", (2, 0.5), 1, explorer.event_handler.controls.k_slider.ax)
send_event("motion_notify", (2, 1), 0)  # The slider is released too.
send_event("button_press", (2, 1), 1)
assert (explorer.settings.k, len(explorer.X)) == (2, 5)
"""


def test_explorer_in_a_jupyter_kernel():
    call = "kv.explore(X, y, k=1, resolution=64)"
    cells = [
        "%matplotlib inline" + SETUP_CELL,
        call,
        "%matplotlib widget",
        call,
        f"explorer = {call}",
        DRAG_CELL,
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120).execute()
    _, inline, _, unassigned, assigned, _ = (cell.outputs for cell in notebook.cells)

    warning, static_figure = inline
    assert "run %matplotlib widget" in warning.text and "image/png" in static_figure.data
    for outputs in (unassigned, assigned):
        assert ["application/vnd.jupyter.widget-view+json" in output.data for output in outputs] == [True]
