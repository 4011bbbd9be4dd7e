"""Readers of what a page displays."""

import io
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from tests.animation.helpers import read_first_frame

READ_ANSWER = """() => {
  const selectAll = (selector) => [...document.querySelectorAll(selector)];
  const getRows = (selector) => selectAll(selector).map((spoke) => Number(spoke.dataset.row));
  const { width, height } = document.getElementById("overlay").viewBox.baseVal;
  const toFractions = (x, y) => [x / width, 1 - y / height];
  const tallyRows = selectAll("#tally tr");
  const labels = selectAll("#coordinates bdi").map((label) => label.textContent);
  return {
    rows: getRows(".spoke"),
    tiedRows: getRows(".spoke.tied"),
    endpoints: selectAll(".spoke").map(({ x2, y2 }) => toFractions(x2.baseVal.value, y2.baseVal.value)),
    outline: [...(document.querySelector(".outline")?.points ?? [])].map(({ x, y }) => toFractions(x, y)),
    tally: Object.fromEntries(tallyRows.map(({ cells }) => [cells[0].innerText, cells[2].innerText])),
    verdict: document.getElementById("verdict").textContent,
    details: document.getElementById("vote-details").textContent,
    coordinates: labels.filter(Boolean).map((label) => label.split(" = ")[1]),
  };
}"""


def read_answer(page):
    return page.evaluate(READ_ANSWER)


def read_query(page):
    return np.array(read_answer(page)["coordinates"], float)


def read_fragment(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def read_readout(page):
    return page.inner_text("#readout")


def read_alt_texts(page):
    return [image.get_attribute("aria-label") for image in page.get_by_role("img").all()]


def capture_element(page, selector):
    return read_first_frame(io.BytesIO(page.locator(selector).screenshot()))


def to_window_position(page, fractions, selector="#map"):
    """Map fractions of an element, from its lower left corner, to CSS pixels."""
    box = page.locator(selector).bounding_box()
    return box["x"] + fractions[0] * box["width"], box["y"] + (1 - fractions[1]) * box["height"]
