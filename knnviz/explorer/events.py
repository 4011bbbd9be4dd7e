"""The explorer's mouse and keyboard handlers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent, key_press_handler

from knnviz._typing import Floats
from knnviz.errors import KnnvizError
from knnviz.explorer.accuracy import AccuracyTracker
from knnviz.explorer.blitting import BlitManager, LayerUpdate, is_browser_canvas
from knnviz.explorer.controls import Controls
from knnviz.explorer.layout import WindowLayout
from knnviz.explorer.renderer import InteractiveRenderer, MapRenderer
from knnviz.explorer.state import ExplorerState
from knnviz.i18n import translate, use_language
from knnviz.plotting.layout import get_engine

MIN_PICK_RADIUS = 6
"""A click within this many points (1/72 inch) of a marker selects it."""
ZOOM_FACTOR = 0.8
"""The factor on the axis spans per step of the scroll wheel."""
MIN_RELATIVE_SPAN = 1e-9
"""The smallest axis span, relative to the magnitude of its limits. Below it, rounding would merge cells."""
MAX_RELATIVE_SPAN = 1e3
"""The largest axis span, relative to the initial span."""
FIRST_STEP_SECONDS = 1.0
"""The time for the accuracy before the window opens, which may include the import of SciPy."""
TIMER_MILLISECONDS = 20
"""The pause between two steps of the accuracy's computation."""


class Drag(NamedTuple):
    row: int
    offset: Floats
    """From the pointer to the point, in pixels, shape (2,)."""


class EventHandler:
    """Applies canvas events to `state` and redraws. `save_view` and `save_points` return the path written."""

    def __init__(
        self,
        renderer: MapRenderer,
        state: ExplorerState,
        save_view: Callable[[], object],
        save_points: Callable[[], object],
    ) -> None:
        self.renderer, self.state, self.ax = renderer, state, renderer.ax
        self._save_view = partial(self._save_file, save_view)
        self.accuracy = AccuracyTracker(state)
        self.accuracy.run_step(FIRST_STEP_SECONDS)
        self._timer: Any = None
        self._is_map_updated = False
        self._pointer_pixel: Floats | None = None  # None while the pointer is outside the map.
        self._drag: Drag | None = None
        self._is_button_pressed = False
        self._is_drag_in_history = False
        self._max_spans = np.multiply(MAX_RELATIVE_SPAN, self.ax.viewLim.size)
        self._status = ""

        optional_actions = {
            translate("Resample"): self._resample_data if state.sampler else None,
            translate("Undo"): self.undo_edit if state.is_editable or state.sampler else None,
            translate("Save image"): self._save_view,
            translate("Save CSV"): partial(self._save_file, save_points) if state.is_editable else None,
        }
        actions = {label: action for label, action in optional_actions.items() if action}
        self._connect_events()  # Before the slider connects, so that a press is recorded when it handles it.
        self.controls = Controls(renderer, state, lambda: self.blit_manager.redraw_figure(), actions)
        figure = self.ax.figure.figure
        map_engine = get_engine(figure)
        assert map_engine is not None
        self.layout = WindowLayout(self.controls, map_engine)
        self.canvas.mpl_connect("resize_event", self.layout.update_dpi)
        self.layout.update_dpi()
        self.layout.execute(figure)
        self.interactive_renderer = InteractiveRenderer(renderer, state)
        if state.has_voronoi:
            self._update_caption()
        self.blit_manager = BlitManager(figure, self._update_layers, self._finish_frame)

    @property
    def canvas(self) -> Any:
        """The current canvas. It is not cached, because reopening the figure creates a new one."""
        return self.ax.figure.canvas

    @property
    def query_position(self) -> Floats | None:
        """The data coordinates of the query, shape (2,), or None if there is no query."""
        if self._pointer_pixel is None or self._is_button_pressed or not self.state.has_model:
            return None
        x, y = self._to_data_coordinates(self._pointer_pixel)
        return np.array([x, 0.5 if self.state.scene.projection.is_1d else y])

    def undo_edit(self) -> None:
        self._drag = None
        self.state.undo_edit()

    def configure_window(self) -> None:
        """Set the window title, disconnect matplotlib's key handler, and capture scroll events."""
        canvas = self.canvas
        if canvas.manager is not None:
            canvas.mpl_disconnect(canvas.manager.key_press_handler_id)
            canvas.manager.set_window_title("knnviz")
        if hasattr(canvas, "comm"):  # ipympl
            canvas.capture_scroll, canvas.header_visible = True, False
            canvas.toolbar_position = "bottom"  # On the left, it would cover the widgets.

    def _save_file(self, save: Callable[[], object]) -> None:
        path = save()
        self._status = translate(t"Saved {path}")

    def _resample_data(self) -> None:
        self.state.resample_data()
        self.layout.include_positions(self.state.scene.positions)

    def _connect_events(self) -> None:
        handlers: dict[str, Callable[[Any], None]] = {
            "button_press_event": self._on_press,
            "motion_notify_event": self._on_motion,
            "button_release_event": self._on_release,
            "figure_leave_event": self._on_leave,
            "scroll_event": self._on_scroll,
            "key_press_event": self._on_key,
        }
        # matplotlib references a bound method weakly but a partial strongly, so the figure keeps the
        # explorer from being garbage-collected.
        for event_name, handler in handlers.items():
            self.canvas.mpl_connect(event_name, partial(self._run_action, handler))
        self.configure_window()

    def _run_action(self, action: Callable[..., None], *args: Any) -> None:
        """Call `action`, and redraw if it changed anything. Its errors are displayed in the status line."""
        previous_state = self._get_display_state()
        with use_language(self.renderer.plot_style.language):
            try:
                action(*args)
            except (KnnvizError, OSError) as error:
                self._status = translate(t"Not done: {error}")
        if self._get_display_state() != previous_state:
            self.blit_manager.redraw_figure()

    def _get_display_state(self) -> tuple[Any, ...]:
        """Return the values that require a redraw when they change."""
        pixel = self._pointer_pixel
        query_pixel = None if pixel is None or self._is_button_pressed else tuple(pixel)
        accuracy = self.accuracy.result, self.accuracy.is_pending
        state = self.state.scene, self.state.has_voronoi
        return state, query_pixel, self._status, self._is_button_pressed, accuracy

    def _on_press(self, event: MouseEvent) -> None:
        self._is_button_pressed, self._status = True, ""
        if button := self.controls.find_button(event):
            self._click_button(button.action)
        elif not self.state.is_editable:
            return
        elif not self.ax.bbox.contains(event.x, event.y):
            self.controls.pick_class(event)
        elif self.canvas.widgetlock.locked():  # The toolbar is zooming or panning.
            return
        elif event.button == MouseButton.RIGHT or "shift" in event.modifiers:
            self._delete_point(_get_pixel(event))
        elif event.button == MouseButton.LEFT:
            self._start_drag(_get_pixel(event))

    def _click_button(self, action: Callable[[], object]) -> None:
        self._is_button_pressed = False  # No drag follows, so the map is drawn in full at once.
        action()
        for button in self.controls.buttons:
            button.update_colors()
        self.blit_manager.clear_backgrounds()
        self._update_caption()

    def _update_caption(self) -> None:
        """Update the map before the next layout, since the line count of its caption may have changed."""
        if self.renderer.caption:
            self.interactive_renderer.update_map(allow_coarse=False)
            self.layout.invalidate_layout()

    def _start_drag(self, pixel: Floats) -> None:
        """Start dragging the point at `pixel`. If there is none, add one first."""
        row = self._find_row(pixel)
        self._is_drag_in_history = row is None  # `add_point` records the undo step.
        if row is None:
            row = self.state.add_point(self._to_data_coordinates(pixel), self.controls.selected_class)
        self.canvas.grab_mouse(self.ax)  # Avoids matplotlib's search through all axes per motion event.
        self._drag = Drag(row, self.ax.transData.transform(self.state.scene.positions[row]) - pixel)

    def _on_motion(self, event: Any) -> None:
        # A browser sends no release event outside the figure or after a double click, so synthesize one.
        if self._is_button_pressed and is_browser_canvas(self.canvas) and not event.buttons:
            release = MouseEvent("button_release_event", self.canvas, -1, -1, MouseButton.LEFT)
            self.canvas.callbacks.process(release.name, release)
        self._pointer_pixel = _get_pixel(event) if self.ax.bbox.contains(event.x, event.y) else None
        if self._pointer_pixel is not None:
            self._status = ""  # The footer explains the query instead.
        if self._drag:
            if not self._is_drag_in_history:
                self.state.push_history()
                self._is_drag_in_history = True
            pixel = np.clip(_get_pixel(event) + self._drag.offset, *self.ax.bbox.get_points())
            self.state.move_point(self._drag.row, self._to_data_coordinates(pixel))

    def _on_release(self, event: MouseEvent) -> None:
        self._is_button_pressed, self._drag = False, None
        self.canvas.release_mouse(self.ax)

    def _on_leave(self, event: Any) -> None:
        self._pointer_pixel = None

    def _on_scroll(self, event: MouseEvent) -> None:
        if event.inaxes is not self.ax or event.key in ("control", "x", "y"):  # matplotlib handles these.
            return
        center = _get_pixel(event)
        corner_pixels = center + (self.ax.bbox.get_points() - center) * ZOOM_FACTOR**event.step
        corners = self._to_data_coordinates(corner_pixels)
        spans = np.ptp(corners, axis=0)
        min_spans = MIN_RELATIVE_SPAN * np.abs(corners).max(axis=0)
        if (spans < min_spans if event.step > 0 else spans > self._max_spans).any():
            return
        if self.canvas.toolbar:
            self.canvas.toolbar.push_current()  # Lets Home and Back restore the current limits.
        self.ax.set_xlim(*corners[:, 0])
        if not self.state.scene.projection.is_1d:
            self.ax.set_ylim(*corners[:, 1])
        self.blit_manager.clear_backgrounds()
        self.blit_manager.redraw_figure()

    def _on_key(self, event: KeyEvent) -> None:
        self._status = ""
        if event.key in ("left", "right", "down", "up"):
            self.controls.increment_k(1 if event.key in ("right", "up") else -1)
        elif event.key in ("S", *mpl.rcParams["keymap.save"]):
            self._save_view()
        elif event.key in ("z", "Z", "ctrl+z", "cmd+z"):
            self.undo_edit()
        elif event.key == "delete" and self.state.is_editable and self._pointer_pixel is not None:
            self._delete_point(self._pointer_pixel)
        # matplotlib binds "k" and "l" to log scales. They are ignored, since users are likely to press "k".
        elif event.key not in (*mpl.rcParams["keymap.xscale"], *mpl.rcParams["keymap.yscale"]):
            key_press_handler(event)

    def _delete_point(self, pixel: Floats) -> None:
        if (row := self._find_row(pixel)) is not None:
            self._drag = None
            self.state.delete_point(row)

    def _find_row(self, pixel: Floats) -> int | None:
        """Return the row of the point nearest to `pixel`, or None if it is outside the pick radius."""
        distances = np.hypot(*(self.ax.transData.transform(self.state.scene.positions) - pixel).T)
        radius = max(MIN_PICK_RADIUS, 0.7 * self.renderer.marker_width) * self.ax.figure.dpi / 72
        return int(distances.argmin()) if distances.min(initial=np.inf) <= radius else None

    def _to_data_coordinates(self, pixels: Floats) -> Floats:
        return self.ax.transData.inverted().transform(pixels)

    def _update_layers(self) -> LayerUpdate:
        """Update the artists of the controls, the map and the query from the current state."""
        controls, interactive_renderer, title = self.controls, self.interactive_renderer, self.renderer.title
        previous_title, query_position = title.get_text(), self.query_position
        with use_language(self.renderer.plot_style.language), self.renderer.theme.apply_rc():
            self._is_map_updated = interactive_renderer.update_map(allow_coarse=self._is_button_pressed)
            self.accuracy.update_result(is_dragging=self._is_button_pressed)
            if is_title_changed := title.get_text() != previous_title:
                self.layout.fit_title()
            is_slider_changed = controls.update_slider()
            is_status_changed = controls.set_status(self._status, has_query=query_position is not None)
            is_stale = [
                is_title_changed or is_slider_changed or is_status_changed,
                controls.update_accuracy(self.accuracy),
                self._is_map_updated,
                True,
            ]
            query_result = interactive_renderer.update_query(query_position)
            controls.update_votes(query_result)
        query_artists = [*interactive_renderer.neighbor_layer.artists, *controls.query_artists]
        layers = [
            [title, *controls.animated_artists],
            controls.accuracy_artists,
            interactive_renderer.map_artists,
            query_artists if query_result else [],
        ]
        return LayerUpdate(is_stale.index(True), layers)

    def _finish_frame(self, seconds: float) -> None:
        if self._is_map_updated:
            self.interactive_renderer.record_frame_time(seconds)
        self._schedule_accuracy_step()

    def _schedule_accuracy_step(self) -> None:
        if self._timer is not None:
            self._timer.stop()
        if self.accuracy.is_pending and not self._is_button_pressed:
            self._timer = self.canvas.new_timer(TIMER_MILLISECONDS)
            self._timer.single_shot = True
            self._timer.add_callback(self._run_accuracy_step)
            self._timer.start()

    def _run_accuracy_step(self) -> None:
        if self.canvas.manager is not None and not self._is_button_pressed:  # The window may have closed.
            self._run_action(self.accuracy.run_step)
            self._schedule_accuracy_step()


def _get_pixel(event: MouseEvent) -> Floats:
    return np.array([event.x, event.y], float)
