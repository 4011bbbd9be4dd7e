"""Simulated user input for the explorer, sent as matplotlib events. Positions are in data coordinates."""

import numpy as np
from matplotlib.backend_bases import KeyEvent, MouseEvent, ResizeEvent

import knnviz as kv

POINTS = [[0.0, 0.0], [0.0, 1.0], [1.0, 2.0], [3.0, 0.0], [3.0, 1.0], [2.5, 3.0]]
LABELS = ["cat", "cat", "cat", "dog", "dog", "dog"]


class Driver:
    def __init__(self, X=POINTS, y=LABELS, **options):
        self.explorer = kv.explore(X, y, show=False, **{"k": 3, "resolution": 64, **options})
        self.ax, self.canvas = self.explorer.ax, self.explorer.figure.canvas
        self.controls = self.explorer.event_handler.controls
        self.renderer = self.explorer.event_handler.renderer
        self.canvas.draw()

    def send_mouse_event(self, name, position, ax=None, **event_fields):
        pixel = (ax or self.ax).transData.transform(position)
        self.canvas.callbacks.process(name, MouseEvent(name, self.canvas, *pixel, **event_fields))

    def move_pointer(self, position):
        self.send_mouse_event("motion_notify_event", position)

    def drag_pointer(self, start, *path, ax=None, button=1, **event_fields):
        self.send_mouse_event("button_press_event", start, ax, button=button, **event_fields)
        for position in path:
            self.send_mouse_event("motion_notify_event", position, ax, button=button, buttons=[button])
        self.send_mouse_event("button_release_event", path[-1] if path else start, ax, button=button)

    def click_position(self, position, **event_fields):
        self.drag_pointer(position, **event_fields)

    def click_text(self, text):
        center = text.get_window_extent().get_points().mean(axis=0)
        self.click_position(self.ax.transData.inverted().transform(center))

    def click_button(self, prefix):
        labels = (button.label for button in self.controls.buttons)
        self.click_text(next(label for label in labels if label.get_text().startswith(prefix)))

    def resize_window(self, width, height):
        """Resize the figure to `width` x `height` pixels, as a GUI backend does."""
        figure = self.explorer.figure
        figure.set_size_inches(width / figure.dpi, height / figure.dpi, forward=False)
        self.canvas.callbacks.process("resize_event", ResizeEvent("resize_event", self.canvas))
        self.canvas.draw()

    def press_key(self, key):
        self.canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", self.canvas, key))

    def get_pixels(self):
        return np.array(self.canvas.buffer_rgba())

    def get_color_at(self, position):
        x, y = self.ax.transData.transform(position).astype(int)
        return self.get_pixels()[-1 - y, x, :3].tolist()

    def get_fill_color(self, class_code):
        return np.rint(255 * self.renderer.style.fills[class_code]).tolist()

    @property
    def vote_texts(self):
        return [label.get_text() for label in self.controls.vote_labels if label.get_text()]

    @property
    def selected_labels(self):
        return [button.label.get_text() for button in self.controls.buttons if button.is_selected()]

    def assert_matches_model(self, **model_params):
        """Assert that the cells match a newly fitted model, and the pixels match a full redraw."""
        X, regions = np.asarray(self.explorer.X), self.renderer.visible_scene.regions
        assert (regions.mesh.xlim, regions.mesh.ylim) == (self.ax.get_xlim(), self.ax.get_ylim())
        model = kv.KNNClassifier(self.explorer.settings.k, **model_params).fit(X, self.explorer.y)
        assert (regions.labels.ravel() == model.predict(regions.mesh.points())).all()
        offsets = [tuple(offset) for artist in self.renderer.point_artists for offset in artist.get_offsets()]
        assert sorted(offsets) == sorted(map(tuple, X))
        blitted_pixels = self.get_pixels()
        self.canvas.draw()
        assert (blitted_pixels == self.get_pixels()).all()
