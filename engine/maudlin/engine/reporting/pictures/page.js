"use strict";
// The model's text reaches the page only through `append`, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { nodes, edges, marks, propositions, notes, steps, extent, large, chartFirst } = data;
const editor = typeof acquireVsCodeApi === "function" ? acquireVsCodeApi() : null;
const main = document.querySelector("main");
const svg = main.querySelector("svg");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Panning and zooming: `camera` has the point of the drawing that is in the middle of the view.
const { width, height } = svg.viewBox.baseVal;
const READABLE = 1.1;
let camera;

function look(x, y, scale) {
  camera = { x, y, scale };
  const [across, down] = [main.clientWidth / scale, main.clientHeight / scale];
  svg.setAttribute("viewBox", `${x - across / 2} ${y - down / 2} ${across} ${down}`);
}

const fitting = () => Math.min(main.clientWidth / width, main.clientHeight / height, 1.8) || 1;
const fit = () => look(width / 2, height / 2, fitting());

// How far a point of the window is from the middle of the view, in the drawing's units.
function offset(clientX, clientY) {
  const view = main.getBoundingClientRect();
  const [x, y] = [clientX - view.x - view.width / 2, clientY - view.y - view.height / 2];
  return [x / camera.scale, y / camera.scale];
}

function zoom(factor, [x, y] = [0, 0]) {
  const scale = Math.min(8, Math.max(fitting() / 2, camera.scale * factor));
  const shift = 1 - camera.scale / scale;
  look(camera.x + x * shift, camera.y + y * shift, scale);
}

function reveal(shape) {
  const [box, view] = [shape.getBoundingClientRect(), main.getBoundingClientRect()];
  const margin = Math.min(40, 15 * camera.scale);
  const across = box.left > view.left + margin && box.right < view.right - margin;
  const down = box.top > view.top + margin && box.bottom < view.bottom - margin;
  if (across && down && camera.scale > READABLE / 2) return;
  const [x, y] = offset(box.x + box.width / 2, box.y + box.height / 2);
  const scale = Math.max(camera.scale, READABLE);
  const within = (at, room, size) =>
    room > size ? size / 2 : Math.min(size - room / 2, Math.max(room / 2, at));
  look(
    within(camera.x + x, view.width / scale, width),
    within(camera.y + y, view.height / scale, height),
    scale,
  );
}

let dragged = 0;
main.onpointerdown = () => (dragged = 0);
main.onpointermove = ({ buttons, movementX, movementY }) => {
  if (buttons !== 1) return;
  dragged += Math.hypot(movementX, movementY);
  look(camera.x - movementX / camera.scale, camera.y - movementY / camera.scale, camera.scale);
};
main.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), offset(event.clientX, event.clientY));
};
new ResizeObserver(() => look(camera.x, camera.y, camera.scale)).observe(main);

// The message sequence chart, if the trace has objects. Their names stay in view as it scrolls.
const sheet = byId("chart");
const chart = sheet.querySelector("svg");
const HEADS = 44;
let chartScale = 1;

function scaleChart(scale) {
  chartScale = Math.min(3, Math.max(0.2, scale));
  chart.style.width = `${chart.viewBox.baseVal.width * chartScale}px`;
  chart.style.height = `${chart.viewBox.baseVal.height * chartScale}px`;
  sheet.onscroll();
}

const fittingChart = () => Math.min(1.2, (sheet.clientWidth - 16) / chart.viewBox.baseVal.width);
sheet.onscroll = () =>
  byId("heads").setAttribute("transform", `translate(0 ${sheet.scrollTop / chartScale})`);

function revealBand(band) {
  const { y, height } = band.getBBox();
  const [top, bottom] = [(y - HEADS) * chartScale, (y + height) * chartScale];
  sheet.scrollTop = Math.min(top, Math.max(sheet.scrollTop, bottom - sheet.clientHeight));
}

function switchView() {
  if (!chart) return;
  sheet.hidden = !sheet.hidden;
  byId("view").textContent = sheet.hidden ? "Chart" : "Graph";
  if (!sheet.hidden) scaleChart(Math.max(0.75, fittingChart()));
  go(position);
}

// States and steps.
let position = 0;

function select(number, edge = null, item = null) {
  const node = nodes[number];
  for (const old of document.querySelectorAll(".current")) old.classList.remove("current");
  for (const part of [byId(`n${number}`), byId(`e${edge}`), item]) part?.classList.add("current");
  edges.forEach(({ source }, n) => byId(`e${n}`).classList.toggle("leaving", source === number));
  const traits = ["initial", "accepting"].filter((trait) => node[trait]);
  byId("name").replaceChildren(`State ${node.name}`, element("span", "faint", traits.join(", ")));
  // Lines break between objects and after closing brackets where they can.
  const pieces = node.term.split(/(?<= )(?=< )|(?<=[)\]}] )(?![:|])/).map((p) => element("span", "", p));
  const labelled = node.label && node.label !== node.term;
  byId("term").replaceChildren(...pieces, labelled ? element("div", "faint", node.label) : "");
  byId("term").hidden = !node.term;
  byId("propositions").replaceChildren(
    ...propositions.map((name) => {
      const holds = node.holds.includes(name);
      return element("span", String(holds), `${holds ? "✓" : "✗"} ${name}`);
    }),
  );
  const leaving = edges.filter(({ source }) => source === number).map(({ label, target }) => {
    const button = element("button", "", `${label} → ${nodes[target].name}`);
    button.onclick = () => visit(target);
    return button;
  });
  const rest = node.unexplored ? "Successors are left out." : leaving.length ? "" : "No successor.";
  byId("successors").replaceChildren(...leaving, element("span", "faint", rest));
}

function visit(number) {
  select(number);
  reveal(byId(`n${number}`));
}

function go(wanted) {
  if (!steps.length) return;
  position = Math.max(0, Math.min(steps.length - 1, wanted));
  const [{ node, edge }, item] = [steps[position], byId("steps").children[position]];
  select(node, edge, item);
  reveal(byId(`n${node}`));
  item.scrollIntoView({ block: "nearest" });
  const band = chart?.querySelector(`[data-step="${position}"]`);
  band?.classList.add("current");
  if (band) revealBand(band);
  byId("back").disabled = position === 0;
  byId("next").disabled = position === steps.length - 1;
}

function ruleLink({ file, line }) {
  const link = element("a", "", `${file.split(/[\\/]/).pop()}:${line}`);
  if (editor) {
    link.href = "#";
    link.onclick = (event) => {
      event.preventDefault();
      editor.postMessage({ type: "open", file, line });
    };
  }
  return link;
}

function stepItem({ number, edge, heading, rule, statement, place, changes }, index) {
  const rulePart = Object.assign(element("span", "rule", rule), { title: statement });
  const body = element(
    "div",
    "",
    edges[edge]?.gap ? element("div", "faint", `… ${edges[edge].label}, ending with`) : "",
    place ? ruleLink(place) : "",
    rule ? rulePart : element("span", heading ? "strong" : "faint", heading || (index ? "" : "start")),
    ...changes.map((line) => element("div", "", ...line.map(([s, text]) => element("span", s, text)))),
  );
  const item = element("li", edges[edge]?.mark ?? "", element("span", "faint", number), body);
  item.onclick = () => go(index);
  return item;
}

// Searching: Enter goes on to the next match.
let matches = [];
let match = 0;

// Case, spacing and the Unicode spelling of a letter make no difference.
const folded = (text) => text.normalize().toLowerCase().replace(/\s+/g, "");
const texts = nodes.map(({ name, label, term, holds }) => [name, label, term, ...holds].map(folded));
const partial = extent || nodes.some((node) => node.unexplored);
const scope = partial ? ` (this page has only ${extent || `${nodes.length} of the states`})` : "";

function search() {
  const query = folded(byId("search").value);
  matches = [];
  texts.forEach((own, number) => {
    const found = query !== "" && own.some((text) => text.includes(query));
    if (byId(`n${number}`).classList.toggle("found", found)) matches.push(number);
  });
  byId("found").value = query && `none${scope}`;
  showMatch(0);
}

function showMatch(wanted) {
  if (!matches.length) return;
  match = (wanted + matches.length) % matches.length;
  byId("found").value = `${match + 1} of ${matches.length}${scope}`;
  visit(matches[match]);
}

function switchTheme() {
  const scheme = getComputedStyle(document.body).colorScheme;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches;
  const dark = scheme === "dark" || (scheme !== "light" && preferred);
  document.body.classList.toggle("light", dark);
  document.body.classList.toggle("dark", !dark);
}

const [back, next] = [() => go(position - 1), () => go(position + 1)];
const magnify = (factor) => (sheet.hidden ? zoom(factor) : scaleChart(chartScale * factor));
const [closer, farther] = [() => magnify(1.3), () => magnify(1 / 1.3)];
const whole = () => (sheet.hidden ? fit() : scaleChart(fittingChart()));
const buttons = { back, next, closer, farther, fit: whole, theme: switchTheme, view: switchView };
const keys = {
  ArrowLeft: back, ArrowUp: back, ArrowRight: next, ArrowDown: next,
  Home: () => go(0), End: () => go(Infinity),
  "+": closer, "=": closer, "-": farther, 0: whole, v: switchView, "/": () => byId("search").select(),
};
for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
byId("search").oninput = search;
document.onkeydown = (event) => {
  if (event.target === byId("search")) {
    if (event.key === "Enter") showMatch(match + (event.shiftKey ? -1 : 1));
    if (event.key === "Escape") event.target.blur();
  } else if (keys[event.key] && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    keys[event.key]();
  }
};

for (const tooltip of svg.querySelectorAll("title")) tooltip.remove();
svg.classList.toggle("large", large);
edges.forEach(({ mark }, number) => mark && byId(`e${number}`).classList.add(mark));
marks.forEach((mark, number) => {
  const shape = byId(`n${number}`);
  if (mark) shape.classList.add(mark);
  shape.onclick = () => {
    if (dragged > 4) return;
    const step = steps.findIndex(({ node }) => node === number);
    if (step < 0) select(number);
    else go(step);
  };
});
byId("steps").append(...steps.map(stepItem));
byId("trace").hidden = !steps.length;
byId("notes").append(notes.join(" "));
fit();
visit(0);
go(0);
for (const band of sheet.querySelectorAll(".band")) band.onclick = () => go(+band.dataset.step);
byId("view").hidden = !chart;
byId("view").textContent = "Chart";
if (chartFirst) switchView();
