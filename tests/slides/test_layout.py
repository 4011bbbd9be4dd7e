"""The sizes and positions of the figures, labels and text on slides."""

from itertools import combinations

import numpy as np
import pptx
import pytest
from matplotlib.text import Text

import knnviz as kv
from knnviz.i18n import use_language
from knnviz.slides import layout
from knnviz.slides.slide import StaticImage
from knnviz.slides.text_fitting import fit_font_size
from tests.slides.helpers import (
    CYRILLIC_LANGUAGE,
    RTL_LANGUAGE,
    STEP_NAMES,
    compute_layout,
    create_sepal_deck,
    get_regression_deck,
    get_wine_deck,
    join_texts,
)

SLIDE_AREA = layout.SLIDE_WIDTH * layout.SLIDE_HEIGHT
DECK_GETTERS = [get_wine_deck, get_regression_deck]


def get_static_slides(deck):
    return [slide for slide in deck if isinstance(slide.image, StaticImage)]


def assert_inside_figure(figure):
    figure.set_dpi(200)  # As on a slide. At 100 dpi, hinting makes small text wider.
    bounding_box = figure.get_tightbbox()
    assert (bounding_box.min >= 0).all()
    assert (bounding_box.max <= figure.get_size_inches() + 1e-6).all()


@pytest.mark.parametrize("get_deck", DECK_GETTERS)
def test_each_figure_covers_half_of_its_slide_with_legible_text(get_deck):
    for slide in get_static_slides(get_deck()):
        figure, box = slide.image.get_figure(), compute_layout(slide).image_box
        assert box.width * box.height >= SLIDE_AREA / 2, slide.title
        scale = box.width / (72 * figure.get_figwidth())
        texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
        assert scale * np.median([text.get_fontsize() for text in texts]) > 13, slide.title
        assert_inside_figure(figure)


@pytest.mark.parametrize("get_deck", DECK_GETTERS)
@pytest.mark.parametrize("name", STEP_NAMES)
def test_map_is_the_largest_element_and_its_labels_cover_nothing(get_deck, name):
    slide = get_deck()[name]
    figure, slide_layout = slide.image.get_figure(), compute_layout(slide)
    figure.draw_without_rendering()
    table_ax, map_ax = figure.axes
    image_box, *other_boxes = vars(slide_layout).values()
    table_area, map_area = (
        ax.get_position().size.prod() * image_box.width * image_box.height for ax in (table_ax, map_ax)
    )
    assert map_area > max(SLIDE_AREA / 4, table_area, *(box.width * box.height for box in other_boxes))

    labels = [text.get_window_extent() for text in map_ax.texts if text.get_visible() and text.get_text()]
    assert len(labels) >= (1 if name == "step1" else 6)
    assert not any(first.overlaps(second) for first, second in combinations(labels, 2))
    assert len(map_ax.collections) > 2
    for collection in map_ax.collections:
        if hasattr(collection, "get_sizes") and len(collection.get_offsets()):
            centers = map_ax.transData.transform(collection.get_offsets())
            assert not any(label.padded(3 * figure.dpi / 72).count_contains(centers) for label in labels)


def test_neighborhood_of_scaled_features_is_a_circle():
    [outline] = get_wine_deck()["step3"].image.get_figure().findobj(lambda item: item.get_gid() == "outline")
    width, height = outline.get_window_extent().size
    assert width == pytest.approx(height, rel=0.01)


def test_map_fills_its_width_at_equal_aspect():
    figure = create_sepal_deck("regions")["regions"].image.get_figure()
    assert figure.axes[0].get_aspect() == 1
    assert figure.get_tightbbox().width > 0.95 * figure.get_figwidth()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("class_count", "is_narrow"), [(3, True), (12, False)])
def test_figures_are_not_clipped_or_shrunk_by_the_legend(class_count, is_narrow, tmp_path):
    X, y = kv.datasets.iris()
    X = X.iloc[:, :2]
    if class_count != 3:
        y = [f"Species with a long name {row % class_count}" for row in range(len(y))]
    pptx.Presentation().save(tmp_path / "4x3.pptx")
    template = tmp_path / "4x3.pptx" if is_narrow else None
    for slide in kv.lecture(X, y, slides="step5,regions,metrics,confusion", resolution=16, template=template):
        assert_inside_figure(figure := slide.image.get_figure())
        assert min(ax.get_position().height for ax in figure.axes) > 0.3


def test_font_sizes_do_not_depend_on_the_context():
    slide = create_sepal_deck("curve", context="poster")["curve"]
    figure = slide.image.get_figure()
    scale = compute_layout(slide).image_box.width / (72 * figure.get_figwidth())
    assert scale * figure.axes[0].xaxis.label.get_fontsize() == pytest.approx(17, abs=0.1)


def test_longer_translation_is_complete_and_legible():
    deck = kv.lecture(*kv.datasets.moons(), resolution=16, language=CYRILLIC_LANGUAGE)
    for slide in list(deck)[1:]:
        assert " the " not in " ".join([slide.title, slide.text]).lower()
        assert fit_font_size(slide.title, *layout.TITLE_BOX[2:], 26, bold=True) >= 20
        if slide is not deck["sweep"]:
            beside, below = (
                create_layout(slide, layout.BODY_BOX)
                for create_layout in (layout.SlideLayout.with_text_beside, layout.SlideLayout.with_text_below)
            )
            assert all(fit_font_size(slide.text, *item.text_box[2:], 20) >= 15 for item in (beside, below))
    assert "{,}" in deck["step2"].formula
    assert "points" not in join_texts(deck["step3"])
    figure = deck["step5"].image.get_figure()
    cells = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not {"distance", "class", "votes"} & {text.get_text() for text in figure.axes[0].texts}
    assert not any(first.overlaps(second) for first, second in combinations(cells, 2))
    assert_inside_figure(figure)


def test_right_to_left_language_mirrors_the_layout():
    deck = create_sepal_deck(["regions", "step5"], language=RTL_LANGUAGE)
    with use_language(RTL_LANGUAGE):
        slide_layout = compute_layout(deck["regions"])
    assert slide_layout.text_box.left == layout.BODY_BOX.left
    assert slide_layout.image_box.left > slide_layout.text_box.left + slide_layout.text_box.width
    table_ax, map_ax = deck["step5"].image.get_figure().axes
    assert table_ax.get_position().x1 < map_ax.get_position().x0


def test_step_table_widens_to_keep_its_coordinate_columns():
    deck = kv.lecture(*kv.datasets.iris(), slides="step5", language="ru")
    assert {"x₁", "x₂", "расстояние"} <= set(deck["step5"].image.iterate_texts())


def test_step_slides_use_the_axis_scales():
    deck = kv.lecture(*kv.datasets.iris(), features=[2, 3], slides="step3", xscale="log")
    [ax] = [ax for ax in deck["step3"].image.get_figure().axes if ax.axison]
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_aspect()) == ("log", "linear", "auto")
