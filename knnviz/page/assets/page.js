// Displays the tables that knnviz.page computed. No distance or vote is computed here.
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const ARROW_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const SHIFT_STEP_COUNT = 8;
const MAX_STATIC_TALLY_ROWS = 6; // With more classes, those without votes are hidden.
const MAX_RINGS = 60;
const SECTOR_STEP_COUNT = 200;
const STAR_PATH = "M0-9 2.3-3.1 8.6-2.8 3.7 1.2 5.3 7.3 0 3.9-5.3 7.3-3.7 1.2-8.6-2.8-2.3-3.1Z";

const getElement = (id) => document.getElementById(id);
const selectAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const clampValue = (value, low, high) => Math.min(Math.max(value, low), high);

async function decodePayload() {
  const bytes = Uint8Array.from(atob(getElement("payload").textContent), (character) =>
    character.charCodeAt(0),
  );
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const { layers, panels, sliderValues, sliderLabels, durations, loop, classColors, queries } =
  await decodePayload();
const [main, form, slider, map] = [
  document.querySelector("main"),
  document.forms[0],
  getElement("slider"),
  getElement("map"),
];
const switches = selectAll(".switch").map((group) => selectAll("input", group));
const checkboxes = selectAll("[type=checkbox]");
const layerElements = new Map();
const state = {
  timeoutId: null,
  pinnedPosition: null, // Positions are indices into the lattice.
  hoveredPosition: null,
  quizIndex: -1,
  guess: null,
};

const isQuiz = () => Boolean(form.elements.quiz?.checked);
const getModelIndex = () =>
  switches.reduce((index, inputs) => index * inputs.length + inputs.findIndex((input) => input.checked), 0);
const getFrameIndex = () => getModelIndex() * sliderValues.length + slider.valueAsNumber;

function findNearestIndex(values, target) {
  const errors = values.map((value) => Math.abs(value - target));
  return errors.indexOf(Math.min(...errors));
}

function createSvgElement(tag, attributes = {}) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Return the position of a pointer event within `element`, from [0, 0] at its lower left to [1, 1]. */
function getPointerFractions(event, element) {
  const { left, bottom, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (bottom - event.clientY) / height];
}

// Frames

function getLayerElement(layerIndex) {
  if (!layerElements.has(layerIndex)) {
    const [markup, role] = layers[layerIndex];
    layerElements.set(
      layerIndex,
      Object.assign(createSvgElement("g", { class: role }), { innerHTML: markup }),
    );
  }
  return layerElements.get(layerIndex);
}

function renderFrame() {
  const frameIndex = getFrameIndex();
  const isVisible = { base: true, prediction: !isQuiz(), ties: !isQuiz() && form.elements.ties?.checked };
  main.classList.toggle("quiz", isQuiz());
  for (const element of selectAll("[data-frame]"))
    element.hidden = Number(element.dataset.frame) !== frameIndex;
  for (const element of selectAll("[data-model]"))
    element.hidden = Number(element.dataset.model) !== getModelIndex();
  selectAll(".layers").forEach((svg, panelIndex) => {
    const layerIndices = panels[panelIndex].frames[frameIndex].filter((index) => isVisible[layers[index][1]]);
    svg.replaceChildren(...layerIndices.map(getLayerElement));
    const description = document.querySelector(`.${svg.parentElement.id}-description:not([hidden])`);
    svg.ariaLabel = (isQuiz() && !panelIndex ? getElement("question") : description).textContent;
  });
  getElement("readout").textContent = slider.ariaValueText = sliderLabels[slider.valueAsNumber];
  renderQuery();
}

function applyControls() {
  state.guess = null;
  if (isQuiz() && state.pinnedPosition === null) selectNextQuizPosition();
  renderFrame();
  writeFragment();
}

function setSliderIndex(index) {
  slider.value = index;
  applyControls();
}

function pausePlayback() {
  clearTimeout(state.timeoutId);
  state.timeoutId = null;
  getElement("play").classList.remove("playing");
}

function scheduleNextFrame() {
  getElement("play").classList.add("playing");
  state.timeoutId = setTimeout(() => {
    if (slider.value === slider.max && !loop) return pausePlayback();
    setSliderIndex((slider.valueAsNumber + 1) % sliderValues.length);
    scheduleNextFrame();
  }, durations[getFrameIndex()]);
}

function togglePlayback() {
  if (state.timeoutId !== null) return pausePlayback();
  if (slider.value === slider.max) setSliderIndex(0);
  scheduleNextFrame();
}

// Queries

const toPosition = ([column, row]) => row * queries.axes[0].values.length + column;

function toLatticeIndices(position) {
  const columnCount = queries.axes[0].values.length;
  return [position % columnCount, Math.floor(position / columnCount)];
}

/** Return one value of an array that is stored as differences. */
function decodeValue(arrayIndex, position) {
  return queries.arrays[arrayIndex].slice(0, position + 1).reduce((sum, difference) => sum + difference);
}

function lookUpAnswer(position) {
  const model = queries.models[getModelIndex()];
  const kIndex = slider.valueAsNumber;
  const [extraCount, tiedCount, headline, details, winner, ...tally] =
    queries.outcomes[decodeValue(model.outcomes[kIndex], position)];
  const rows = queries.arrays[model.neighbors][position].slice(0, sliderValues[kIndex] + extraCount);
  const extent =
    model.outline && 2 ** (decodeValue(model.extents[kIndex], position) / queries.stepsPerOctave);
  return { rows, tiedCount, headline, details, winner, tally, extent, outline: model.outline };
}

/** Map a data value to a fraction of an axis, by interpolation between the samples of its scale. */
function toFraction(value, { scale }) {
  const index = clampValue(
    scale.findLastIndex((sample) => sample <= value),
    0,
    scale.length - 2,
  );
  return (index + (value - scale[index]) / (scale[index + 1] - scale[index])) / (scale.length - 1);
}

/** Return the vertices of the neighborhood, as fractions of the axes. */
function getOutlineVertices({ outline, extent }, position) {
  const center = toLatticeIndices(position).map((index, axis) => queries.axes[axis].values[index]);
  let vertices = [];
  if (outline?.ball) {
    vertices = outline.ball.map((vertex) => vertex.map((offset, axis) => center[axis] + extent * offset));
  } else if (outline && outline.angles[position] !== null) {
    const { apex, semiAxes, angles } = outline;
    const getVertex = (side, radius) => {
      const angle = angles[position] + side * extent;
      return [Math.cos(angle), Math.sin(angle)].map(
        (offset, axis) => apex[axis] + radius * semiAxes[axis] * offset,
      );
    };
    // The sides have many vertices too, since a nonlinear axis bends them.
    const steps = Array.from({ length: SECTOR_STEP_COUNT }, (_, index) => index / SECTOR_STEP_COUNT);
    vertices = [
      ...steps.map((step) => getVertex(-1, step)),
      ...steps.map((step) => getVertex(2 * step - 1, 1)),
      ...steps.map((step) => getVertex(1, 1 - step)),
    ];
  }
  const [xAxis, yAxis] = queries.axes;
  // With one feature, the neighborhood is a band over the full height.
  return vertices.map(([x, y], index) => [
    toFraction(x, xAxis),
    queries.is1d ? (index < 2 ? -1 : 2) : toFraction(y, yAxis),
  ]);
}

function drawQuery(position, answer) {
  const overlay = getElement("overlay");
  const shapes = getElement("query-shapes");
  const { width, height } = overlay.viewBox.baseVal;
  const toPoint = ([x, y]) => [x * width, (1 - y) * height];
  const addShape = (tag, attributes) => shapes.appendChild(createSvgElement(tag, attributes));
  shapes.replaceChildren();
  if (position === null) return;
  const center = toLatticeIndices(position).map((index, axis) => queries.axes[axis].fractions[index]);
  if (answer && queries.is1d && queries.isRegression) center[1] = toFraction(answer.winner, queries.axes[1]);
  const [x, y] = toPoint(center);
  if (queries.is1d) addShape("path", { class: "guide", d: `M${x} 0V${height}` });
  if (answer) {
    const { rows, tiedCount } = answer;
    addShape("polygon", {
      class: "outline",
      points: getOutlineVertices(answer, position).map(toPoint).join(" "),
    });
    overlay.style.setProperty("--spoke-width", clampValue(2.4 / Math.sqrt(rows.length), 0.2, 1.1));
    rows.forEach((row, rank) => {
      const [cx, cy] = toPoint(queries.rowPositions.map((fractions) => fractions[row]));
      const tied = rank < rows.length - tiedCount ? "" : "tied";
      addShape("line", {
        class: `spoke ${tied}`,
        "data-row": row,
        x1: x,
        y1: queries.is1d ? cy : y,
        x2: cx,
        y2: cy,
      });
      if (rows.length <= MAX_RINGS) addShape("circle", { class: `ring ${tied}`, cx, cy, r: 4.6 });
    });
  }
  const fill = classColors[answer?.winner] ?? "var(--background)";
  addShape("path", {
    class: "star",
    d: STAR_PATH,
    transform: `translate(${x} ${y}) scale(0.8)`,
    style: `fill: ${fill}`,
  });
}

function renderTally({ tally, winner }) {
  const rows = selectAll("#tally tr");
  for (const row of rows) {
    const code = Number(row.dataset.code);
    const offset = tally.findIndex((value, index) => index % 3 === 0 && value === code);
    row.hidden = offset < 0 && rows.length > MAX_STATIC_TALLY_ROWS;
    row.classList.toggle("winner", code === winner);
    row.style.setProperty("--share", `${offset < 0 ? 0 : tally[offset + 2]}%`);
    row.lastElementChild.textContent = offset < 0 ? "0" : queries.texts[tally[offset + 1]];
  }
}

function renderQuery() {
  if (!queries) return;
  const position = (isQuiz() ? null : state.hoveredPosition) ?? state.pinnedPosition;
  const isAsking = isQuiz() && state.guess === null;
  const answer = position === null || isAsking ? null : lookUpAnswer(position);
  const isGraded = isQuiz() && Boolean(answer);
  const isShownById = {
    hint: position === null,
    coordinates: position !== null,
    question: isAsking,
    choices: isAsking,
    answer,
    next: isGraded,
    correct: isGraded && state.guess === answer.winner,
    incorrect: isGraded && state.guess !== answer.winner,
  };
  for (const [id, isShown] of Object.entries(isShownById)) getElement(id).hidden = !isShown;
  drawQuery(position, answer);
  toLatticeIndices(position ?? 0).forEach((index, axis) => {
    getElement("coordinates").children[axis].textContent = queries.axes[axis].labels[index];
  });
  if (!answer) return;
  getElement("verdict").textContent = queries.texts[answer.headline];
  getElement("vote-details").textContent = queries.texts[answer.details];
  renderTally(answer);
}

function pinPosition(position) {
  Object.assign(state, { pinnedPosition: position, hoveredPosition: null });
  applyControls();
}

function selectNextQuizPosition() {
  state.quizIndex = (state.quizIndex + 1) % queries.quiz.length;
  state.pinnedPosition = queries.quiz[state.quizIndex];
}

function findPointerPosition(event) {
  const fractions = getPointerFractions(event, map);
  return toPosition(queries.axes.map((axis, index) => findNearestIndex(axis.fractions, fractions[index])));
}

function hoverPosition(position) {
  if (position === state.hoveredPosition || isQuiz()) return;
  state.hoveredPosition = position;
  renderQuery();
}

function handleMapKey(event) {
  const steps = ARROW_STEPS[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey || !(steps || event.key === "Escape")) return;
  event.preventDefault();
  if (!steps) return pinPosition(null);
  const position = state.hoveredPosition ?? state.pinnedPosition;
  const indices = queries.axes.map(({ values }, axis) => {
    if (position === null) return Math.floor(values.length / 2);
    const step = steps[axis] * (event.shiftKey ? SHIFT_STEP_COUNT : 1);
    return clampValue(toLatticeIndices(position)[axis] + step, 0, values.length - 1);
  });
  pinPosition(toPosition(indices));
}

function connectQueryEvents() {
  getElement("vote").style.setProperty(
    "--tally-rows",
    Math.min(selectAll("#tally tr").length, MAX_STATIC_TALLY_ROWS),
  );
  map.addEventListener("pointermove", (event) => {
    const position = findPointerPosition(event);
    if (!event.buttons) hoverPosition(position);
    else if (position !== state.pinnedPosition) pinPosition(position);
  });
  map.addEventListener("pointerleave", () => hoverPosition(null));
  map.addEventListener("click", (event) => pinPosition(findPointerPosition(event)));
  map.addEventListener("keydown", handleMapKey);
  // The query on the map was already answered, so a quiz starts with a new one.
  form.elements.quiz?.addEventListener("input", () => isQuiz() && selectNextQuizPosition());
  for (const button of selectAll("#choices button")) {
    button.addEventListener("click", () => {
      pausePlayback();
      state.guess = Number(button.value);
      renderQuery();
      getElement("next").focus({ preventScroll: true });
    });
  }
  getElement("next").addEventListener("click", () => {
    selectNextQuizPosition();
    applyControls();
    getElement("choices").firstElementChild.focus({ preventScroll: true });
  });
}

// The URL fragment

function writeFragment() {
  const parameters = new URLSearchParams({ [slider.name]: sliderValues[slider.valueAsNumber] });
  for (const input of switches.flat()) if (input.checked) parameters.set(input.name, input.value);
  for (const { name, checked, defaultChecked } of checkboxes) {
    if (checked !== defaultChecked) parameters.set(name, Number(checked));
  }
  if (state.pinnedPosition !== null) {
    const [x, y] = toLatticeIndices(state.pinnedPosition).map(
      (index, axis) => queries.axes[axis].values[index],
    );
    parameters.set("x", x);
    if (!queries.is1d) parameters.set("y", y);
  }
  try {
    history.replaceState(null, "", `#${parameters}`);
  } catch {
    // A srcdoc iframe has no URL of its own, and Safari limits the rate of changes.
  }
}

function readFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const [sliderValue, x, y] = [slider.name, "x", "y"].map((name) => Number.parseFloat(parameters.get(name)));
  form.reset();
  if (Number.isFinite(sliderValue)) slider.value = findNearestIndex(sliderValues, sliderValue);
  for (const input of switches.flat()) if (parameters.get(input.name) === input.value) input.checked = true;
  for (const input of checkboxes)
    if (parameters.has(input.name)) input.checked = parameters.get(input.name) === "1";
  const point = [x, queries?.is1d ? 0 : y];
  state.guess = state.pinnedPosition = null;
  if (queries && point.every(Number.isFinite)) {
    state.pinnedPosition = toPosition(
      queries.axes.map(({ values }, axis) => findNearestIndex(values, point[axis])),
    );
  } else if (isQuiz()) selectNextQuizPosition();
  renderFrame();
}

getElement("play").addEventListener("click", togglePlayback);
slider.addEventListener("input", pausePlayback);
form.addEventListener("input", applyControls);
form.addEventListener("submit", (event) => event.preventDefault());
getElement("curve")?.addEventListener("click", (event) => {
  pausePlayback();
  setSliderIndex(
    findNearestIndex(panels[1].sliderFractions, getPointerFractions(event, event.currentTarget)[0]),
  );
});
// The left and right arrows move the slider even when a radio button has the focus; up and down select one.
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.defaultPrevented) return;
  const step = ARROW_STEPS[event.key]?.[0];
  if (step && !event.target.matches(".table-scroller")) {
    pausePlayback();
    setSliderIndex(slider.valueAsNumber + (document.dir === "rtl" ? -step : step));
  } else if (event.key === " " && [document.body, slider, map].includes(event.target)) {
    togglePlayback();
  } else return;
  event.preventDefault();
});
window.addEventListener("hashchange", readFragment);
if (queries) connectQueryEvents();
readFragment();
main.ariaBusy = "false";
