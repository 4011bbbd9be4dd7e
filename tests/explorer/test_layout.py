from itertools import combinations

import pytest
from matplotlib.backend_bases import NavigationToolbar2

from tests.explorer.driver import Driver

WINDOW_SIZES = [(1920, 1080), (390, 844), (844, 390)]
TRANSLATIONS = {
    "ru": {
        "Undo": "Отменить последнее изменение точек на карте решений",
        "Saved {path}": "Сохранено: {path}",
    },
    "ar": {"Undo": "التراجع عن آخر تعديل", "Saved {path}": "تم الحفظ: {path}"},
}


def assert_controls_fit(driver):
    buttons, figure = driver.controls.buttons, driver.explorer.figure
    for button in buttons:
        assert (
            button.patch.get_window_extent().count_contains(button.label.get_window_extent().corners()) == 4
        )
    artists = [*(button.patch for button in buttons), driver.ax.get_legend(), driver.controls.status_text]
    boxes = [artist.get_window_extent() for artist in (*artists, *figure.axes, driver.ax.title)]
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_map_and_text_follow_the_window_size():
    driver = Driver()
    toolbar, limits = NavigationToolbar2(driver.canvas), []
    toolbar.push_current()
    for width, height in [*WINDOW_SIZES, WINDOW_SIZES[0]]:
        driver.resize_window(width, height)
        box, view = driver.ax.bbox, driver.ax.viewLim
        assert driver.get_pixels().shape[:2] == (height, width)
        assert box.width * box.height > 0.3 * width * height
        assert box.width / view.width == pytest.approx(box.height / view.height)
        assert view.count_contains(driver.explorer.X) == 6
        label_height = driver.controls.buttons[0].label.get_window_extent().height
        assert label_height > 0.015 * (width * height) ** 0.5
        assert_controls_fit(driver)
        driver.assert_matches_model()
        limits.append(view.bounds)
    assert limits[0] == pytest.approx(limits[-1], abs=0.01)  # Extensions do not accumulate.
    bounds = driver.ax.bbox.bounds
    toolbar.home()
    assert driver.ax.bbox.bounds == pytest.approx(bounds)


def test_point_drawn_in_an_extension_stays_in_view():
    driver = Driver()
    driver.click_position((driver.ax.get_xlim()[0] + 0.1, 1))
    driver.resize_window(390, 844)
    assert driver.explorer.X[-1, 0] < -0.4 and driver.ax.viewLim.count_contains(driver.explorer.X) == 7


def test_explicit_limits_are_not_extended():
    driver = Driver(xlim=(-1, 4), ylim=(-1, 4))
    driver.resize_window(844, 390)
    assert driver.ax.get_xlim() == driver.ax.get_ylim() == (-1, 4)


@pytest.mark.parametrize("code", TRANSLATIONS)
def test_translated_controls_fit_and_events_use_the_language(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messages = {"": f"Language: {code}\\nContent-Type: text/plain; charset=utf-8\\n", **TRANSLATIONS[code]}
    catalog = tmp_path / "test.po"
    catalog.write_text(
        "".join(f'msgid "{key}"\nmsgstr "{text}"\n\n' for key, text in messages.items()), "utf-8"
    )
    driver = Driver(language=catalog)
    assert messages["Undo"] in driver.controls.action_buttons[1].label.get_text()
    for size in WINDOW_SIZES:
        driver.resize_window(*size)
        assert_controls_fit(driver)
    assert (driver.controls.k_slider.ax.bbox.x0 > driver.ax.bbox.x1) == (code == "ar")
    driver.click_button("Save CSV")
    assert messages["Saved {path}"][:7] in driver.controls.status_text.get_text()
