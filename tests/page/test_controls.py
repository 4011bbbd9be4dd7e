import html

import numpy as np
import pytest

import knnviz as kv
from knnviz.page import sweep_panels
from tests.animation.helpers import BLOBS, create_color_animation, has_color
from tests.page.helpers import capture_element, read_alt_texts, read_readout, to_window_position

MARKUP_NAME, TEMPLATE_NAME = "</script><b>x", "{{ 7 * 7 }} &amp; <!-- Ирис"
KS = [1, 3, 9, 40]
METRICS = ["euclidean", "manhattan"]
ARABIC_CATALOG = """msgid ""
msgstr "Language: ar\\nContent-Type: text/plain; charset=utf-8\\n"

msgid "Play"
msgstr "تشغيل"

msgid "The query is classified as {class_name}."
msgstr "الفئة {class_name}."
"""


@pytest.fixture(scope="module")
def data():
    X, y = kv.datasets.moons(40, noise=0.35)
    return X.set_axis([MARKUP_NAME, "y"], axis=1), np.where(y == y.iloc[0], MARKUP_NAME, TEMPLATE_NAME)


@pytest.fixture(scope="module")
def page_path(tmp_path_factory, data):
    animation = kv.animate_k(
        *data, KS, metric=METRICS, resolution=48, pause=0, title=MARKUP_NAME, aspect="auto"
    )
    return animation.save(tmp_path_factory.mktemp("page") / "k.html")[0]


def stop_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def test_slider_changes_the_map_the_curve_and_their_alt_text(open_page, page_path, data):
    page, scores = open_page(page_path), kv.score_k(*data, KS)
    initial_pixels = {selector: capture_element(page, selector) for selector in ("#map", "#curve")}
    page.get_by_role("slider").fill("2")
    assert read_readout(page) == "k = 9"
    assert all(
        (capture_element(page, selector) != pixels).any() for selector, pixels in initial_pixels.items()
    )
    area_fraction = np.mean(kv.plot_regions(*data, k=9, resolution=48).regions.labels == MARKUP_NAME)
    map_alt_text, curve_alt_text = read_alt_texts(page)
    assert "k = 9" in map_alt_text
    assert f"{MARKUP_NAME}: {area_fraction:.0%}" in map_alt_text
    assert f"at k = 9 it is {scores.cv_error[2]:.1%}" in curve_alt_text
    assert not page.locator("#map image").count()


def test_arrow_keys_and_the_metric_switch(open_page, page_path):
    page = open_page(page_path)
    for key, k in [("ArrowLeft", 1), ("ArrowRight", 3), ("ArrowRight", 9), ("ArrowLeft", 3)]:
        page.keyboard.press(key)
        assert read_readout(page) == f"k = {k}"
    page.get_by_label("Manhattan").check()
    assert "k = 3, Manhattan" in read_alt_texts(page)[0]
    page.keyboard.press("ArrowRight")
    assert "k = 9, Manhattan" in read_alt_texts(page)[0]
    page.get_by_role("slider").press("ArrowLeft")
    assert read_readout(page) == "k = 3"


def test_click_on_the_curve_sets_k(open_page, page_path):
    page = open_page(page_path)
    for fraction, k in [(0.95, 40), (0.6, 9), (0.3, 3), (0.02, 1)]:
        page.mouse.click(*to_window_position(page, (fraction, 0.5), "#curve"))
        assert read_readout(page) == f"k = {k}"


def test_play_loops_until_paused(open_page, page_path):
    page = open_page(page_path)
    stop_clock(page)
    page.get_by_role("button", name="Play").click()
    for k in [3, 9, 40, 1, 3]:
        page.clock.run_for(250)
        assert read_readout(page) == f"k = {k}"
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(600)
    assert read_readout(page) == "k = 3"


def test_frame_player_plays_once_without_loop(open_page, tmp_path):
    animation = create_color_animation(["red", "blue"], [2, 1], loop=False)
    page = open_page(animation.save(tmp_path / "steps.html")[0])
    stop_clock(page)
    assert not page.get_by_role("radio").count()
    page.keyboard.press("Space")
    page.clock.run_for(1900)
    assert capture_element(page, "#map")[20, 20].tolist() == [255, 0, 0]
    page.clock.run_for(1500)
    assert capture_element(page, "#map")[20, 20].tolist() == [0, 0, 255]
    assert (read_readout(page), page.inner_text("#play").strip()) == ("Step 2", "Play")


def test_user_text_is_escaped(open_page, page_path):
    page = open_page(page_path, "x=0&y=0")
    assert page.locator("b").count() == 0
    assert page.title() == page.inner_text("h1") == page.inner_text("#picture .axis-label.x") == MARKUP_NAME
    assert page.inner_text("#coordinates").startswith(MARKUP_NAME)
    for selector in ("#picture .legend", "#tally"):
        assert {MARKUP_NAME, TEMPLATE_NAME} <= set(page.locator(f"{selector} bdi").all_inner_texts())


@pytest.mark.parametrize(
    ("size", "min_map_width"),
    [((360, 640), 290), ((844, 390), 360), ((1366, 768), 800), ((1920, 1080), 1150)],
)
def test_map_fills_the_window_and_no_control_covers_it(open_page, page_path, data, size, min_map_width):
    page = open_page(page_path, size=size)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    map_box, form_box, slider_box = (
        page.locator(name).bounding_box() for name in ("#map", "form", "#slider")
    )
    assert map_box["width"] > min_map_width
    assert any(
        form_box[start] >= map_box[start] + map_box[length]
        for start, length in [("x", "width"), ("y", "height")]
    )
    assert all(box["y"] + box["height"] <= size[1] for box in (map_box, slider_box))
    fills = kv.plot_regions(*data, resolution=8).renderer.style.fills
    assert all(has_color(capture_element(page, "#map"), fill) for fill in fills)


def test_right_to_left_page_keeps_the_language_of_the_call(open_page, tmp_path):
    (catalog_path := tmp_path / "ar.po").write_text(ARABIC_CATALOG, encoding="utf-8")
    animation = kv.animate_k(
        [[0, 0], [0, 1], [3, 0], [3, 1]], list("aabb"), [1, 2], resolution=8, language=catalog_path
    )
    page = open_page(animation.save(tmp_path / "k.html")[0], "x=0&y=0")
    assert [page.get_attribute("html", name) for name in ("lang", "dir")] == ["ar", "rtl"]
    assert page.inner_text("#verdict") == "الفئة \u2068a\u2069."
    assert (
        page.get_by_role("button", name="تشغيل").bounding_box()["x"]
        < page.locator("#map").bounding_box()["x"]
    )
    page.keyboard.press("ArrowLeft")
    assert page.input_value("#slider") == "1"


def test_page_works_in_a_sandboxed_iframe(open_page, page_path, tmp_path):
    source = html.escape(page_path.read_text(encoding="utf-8"))
    iframe = f'<meta charset="utf-8"><iframe sandbox="allow-scripts" width=800 srcdoc="{source}"></iframe>'
    (host_path := tmp_path / "host.html").write_text(iframe, encoding="utf-8")
    frame = open_page(host_path).frames[-1]
    frame.get_by_role("slider").fill("2")
    frame.click("#map")
    assert frame.locator(".spoke").count() == 9


def test_explanation_page_stacks_its_map_over_a_table(open_page, tmp_path, data):
    explanation = kv.explain(*data, (0.5, 0.25), k=3)
    explanation.save(tmp_path / "steps.html")
    page = open_page(tmp_path / "steps.html", size=(360, 640))
    table = page.get_by_role("table")
    assert TEMPLATE_NAME not in table.inner_text() and MARKUP_NAME not in table.inner_text()
    page.get_by_role("slider").fill("4")
    assert page.locator(".step-text").inner_text().split("\n\n") == list(explanation.steps[4])
    cells = table.locator(".neighbor").evaluate_all(
        "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()))"
    )
    assert [(int(row[0]), row[5]) for row in cells] == list(
        explanation.table[["row", "class"]][:3].itertuples(index=False)
    )
    map_box = page.locator("#map").bounding_box()
    assert min(map_box["width"], map_box["height"]) > 300
    assert table.bounding_box()["y"] > map_box["y"] + map_box["height"]
    assert (page.locator("b").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 360)


@pytest.mark.parametrize(("data", "shade"), [(BLOBS, True), (kv.datasets.hills(), False)])
def test_page_of_16_values_of_k_is_under_1500_kb(tmp_path, data, shade):
    [page_path] = kv.animate_k(*data, range(1, 32, 2), shade=shade).save(tmp_path / "k.html")
    assert page_path.stat().st_size < 1_500_000
    assert "size of this page" not in page_path.read_text(encoding="utf-8")


def test_regions_over_the_size_limit_become_an_image(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep_panels, "MAX_MAP_BYTES", 10_000)
    rng = np.random.default_rng(0)
    animation = kv.animate_k(rng.random((900, 2)), rng.integers(2, size=900), [1], resolution=128)
    page = open_page(animation.save(tmp_path / "k.html")[0])
    assert 1000 < len(page.locator("#map .prediction image").first.get_attribute("xlink:href")) < 14_000


def test_page_without_scores_has_only_the_map(open_page, tmp_path):
    with pytest.warns(kv.KnnvizWarning, match="no error curve"):
        [page_path] = kv.animate_k([[0, 0], [1, 1]], ["a", "b"], [2], resolution=8).save(tmp_path / "k.html")
    assert len(read_alt_texts(open_page(page_path))) == 1
