const data = JSON.parse(byId("playback").textContent);
const scrub = byId("scrub");
const pickers = all("#episodes input");
const lamps = all("#listing [data-mark], #diagram svg :is(.state, .guard)");
const partOf = (element) => element.closest("[data-part]").dataset.part;

const STATE_COLOURS = ["#6c9bcd", "#eab464", "#7dbf94", "#b494cf", "#d98f9f", "#6fc3c9", "#b5b86a", "#b08f78"];
const stateColour = (index) => STATE_COLOURS[index % STATE_COLOURS.length];

/** The chosen episode: its index and last row, and the function that shows one. */
let episode;
/** The index of the player whose machine lights up. */
let followed = 0;
/** The row on show. While playing, it has a fraction. */
let position = 0;
let animation = null;

function choose(index, firstRow = 0) {
  const chosen = data.episodes[index];
  const view = chosen.views[followed];
  const ticks = floats(chosen.ticks);
  const violating = bytes(chosen.violating);
  const lit = mapValues(view.lit, bytes);
  const last = ticks.length - 1;
  const players = chosen.players.map((one) => ({ ...one, doing: floats(one.doing), pose: mapValues(one.pose, floats) }));
  const showStage = drawStage(chosen, ticks, players);
  const showRoster = drawRoster(players, chosen.views.length);
  for (const part of all("[data-part]")) part.classList.toggle("followed", part.dataset.part === view.part);
  const columns = [...view.readings, chosen.total];
  const showReadings = all("#readings .followed tr").map((line, n) =>
    drawReading(line, floats(columns[n]), data.labels[view.part][n], ticks));
  drawTimeline(floats(view.state), violating);
  all(".about-episode").forEach((note, n) => (note.hidden = n !== index));
  pickers.forEach((picker, n) => (picker.checked = n === index));
  scrub.max = last;

  function show(row) {
    showStage(row, bit(violating, row));
    showRoster(row);
    for (const showReading of showReadings) showReading(row);
    for (const lamp of lamps) {
      const column = partOf(lamp) === view.part && lit[lamp.dataset.mark];
      lamp.classList.toggle("lit", Boolean(column) && bit(column, row));
    }
    const seconds = data.tick ? `${(ticks[row] * data.tick).toFixed(data.tick < 0.1 ? 2 : 1)} s, ` : "";
    const time = `${seconds}tick ${ticks[row]}${row === last ? ", the end" : ` of ${ticks[last]}`}`;
    byId("clock").textContent = time;
    set(scrub, { "aria-valuetext": time }).value = row;
  }
  episode = { index, last, show, every: chosen.every };
  seek(firstRow);
}

/** Each side's players and their states. The first `choices` of them can be followed. */
function drawRoster(players, choices) {
  const roster = byId("roster");
  roster.hidden = players.length < 2;
  roster.replaceChildren();
  const sides = ["ours", "theirs"].map((className) => addHtml(roster, "div", { className }));
  const states = players.map((player, index) => {
    const line = addHtml(sides[player.ours ? 0 : 1], "label");
    const input = addHtml(line, "input", { type: "radio", name: "player", checked: index === followed, disabled: index >= choices });
    input.onchange = () => {
      followed = index;
      choose(episode.index, position);
      byId("listing").scrollTop = 0;
      roster.querySelector(":checked").focus();
    };
    addHtml(line, "b", { textContent: player.name });
    if (player.role && player.role !== player.name) addHtml(line, "small", { textContent: player.role });
    return addHtml(line, "span", { className: "state" });
  });
  return (row) => players.forEach((player, n) => (states[n].textContent = stateOf(player, row) ?? "–"));
}

function drawStage(chosen, ticks, players) {
  const { pitch, film } = chosen;
  byId("stage").hidden = !pitch && !film;
  byId("field").toggleAttribute("hidden", !pitch);
  byId("picture").hidden = !film;
  if (pitch) return drawField(byId("field"), chosen, ticks, players, players[followed]);
  if (!film) return () => {};
  return (row) => {
    const index = row === ticks.length - 1 ? Infinity : Math.floor(ticks[row] / film.every);
    const image = film.images[Math.min(index, film.images.length - 1)];
    byId("picture").src = `data:${film.type};base64,${image}`;
  };
}

function drawReading(line, values, labels, ticks) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  const heights = values.map((value) => (high > low ? (high - value) / (high - low) : 0.5 + 0 * value));
  const cell = line.querySelector(".trace");
  cell.replaceChildren();
  cell.title = `${figure(low)} to ${figure(high)}`;
  const svg = add(cell, "svg", { viewBox: `0 -.1 ${ticks.length - 1} 1.2`, preserveAspectRatio: "none" });
  add(svg, "path", { d: strokes([...ticks.keys()], heights, ticks).join("") });
  const cursor = add(svg, "line", { class: "cursor", y1: -0.1, y2: 1.1 });
  return (row) => {
    line.querySelector(".value").textContent = labels?.[values[row]] ?? figure(values[row]);
    set(cursor, { x1: row, x2: row });
  };
}

function figure(value) {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-3)) return value.toExponential(1).replace("-", "−");
  const decimals = Number.isInteger(value) || size >= 1000 ? 0 : size >= 10 ? 2 : 3;
  return value.toFixed(decimals).replace("-", "−");
}

/** A band in the colour of each of the main machine's states, over a red line for violations. */
function drawTimeline(states, violating) {
  const last = states.length - 1;
  const svg = set(byId("states"), { viewBox: `0 0 ${last} 1` });
  svg.replaceChildren();
  for (let row = 1, start = 0; row <= last; row++) {
    if (bit(violating, row)) add(svg, "rect", { class: "violation", x: row - 1, y: 1.2, width: 1, height: 0.35 });
    if (states[row] === states[start] && row < last) continue;
    const fill = states[start] < 0 ? "#e8ecef" : stateColour(states[start]);
    add(svg, "rect", { x: start, width: row - start, height: 1, fill });
    start = row;
  }
}

function seek(row) {
  position = Math.max(0, Math.min(row, episode.last));
  episode.show(Math.floor(position));
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  byId("play").textContent = "Play";
}

function play() {
  if (position >= episode.last) seek(0);
  byId("play").textContent = "Pause";
  let before;
  animation = requestAnimationFrame(function advance(now) {
    // A hidden tab gets no frames, and should not skip ahead on its return.
    const seconds = Math.min((now - (before ?? now)) / 1000, 0.25);
    before = now;
    seek(position + seconds * (data.rate / episode.every) * byId("speed").value);
    if (position < episode.last) animation = requestAnimationFrame(advance);
    else pause();
  });
}

const toggle = () => (animation === null ? play() : pause());

function stopAt(row) {
  pause();
  seek(row);
}

const step = (rows) => stopAt(Math.floor(position) + rows);

byId("play").onclick = toggle;
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
scrub.oninput = () => stopAt(scrub.valueAsNumber);
pickers.forEach((picker, index) => (picker.onchange = () => choose(index)));
for (const link of all("a[data-seed]")) {
  link.onclick = () => choose(pickers.findIndex((picker) => picker.value === link.dataset.seed));
}

document.onkeydown = (event) => {
  const { top, bottom } = byId("replay").getBoundingClientRect();
  if (bottom < 0 || top > innerHeight || event.altKey || event.ctrlKey || event.metaKey) return;
  // Controls keep the keys that they already answer to.
  const [act, taken] = {
    " ": [toggle, "button, select"],
    ArrowLeft: [() => step(-1), "input, select, .scroll"],
    ArrowRight: [() => step(1), "input, select, .scroll"],
  }[event.key] ?? [];
  if (!act || event.target.matches(taken)) return;
  event.preventDefault();
  act();
};

for (const machine of all("#listing .machine:first-of-type")) {
  machine.querySelectorAll("dt").forEach((name, index) => {
    const swatch = set(document.createElement("span"), { class: "swatch" });
    swatch.style.background = stateColour(index);
    name.prepend(swatch);
  });
}
// A large diagram scrolls rather than shrinking past reading.
for (const svg of all("#diagram svg")) svg.style.minWidth = `${0.75 * svg.viewBox.baseVal.width}px`;
choose(0);
