// The report's explorer. It adds to a page that reads whole without it.
// starfold/report/explorer.py packs its data. Users' text is only ever set as text.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("rows").textContent);
const count = data.ids.length;
const BLANK = 255;
const GRID = 65534; // one more is a blank
const MARGIN = 0.06;
const REACH = 14; // how near the pointer must be to a row, in pixels
const MOST_NAMED = 40; // before any zoom
const FONT = "600 12px system-ui, sans-serif";
const TICK_FONT = "11px system-ui, sans-serif";

const bytes = (text) => {
  const letters = atob(text);
  const result = new Uint8Array(letters.length);
  for (let i = 0; i < result.length; i++) result[i] = letters.charCodeAt(i);
  return result;
};
const placesOf = ({ places }) =>
  Float32Array.from(new Uint16Array(bytes(places).buffer), (at) => (at > GRID ? NaN : at));
const plottable = [...data.map, ...data.columns.filter(({ places }) => places)];
let axes, xs, ys; // a blank's place is NaN, which is never drawn or found
const support = data.support && bytes(data.support);
const levels = data.levels.map((level) => ({
  ...level,
  labels: new (level.count < 32768 ? Int16Array : Int32Array)(bytes(level.labels).buffer),
  byNumber: new Map(level.groups.map((each) => [each.group, each])),
}));

const [canvas, tip, ring] = ["canvas", "tip", "ring"].map(byId);
const pen = canvas.getContext("2d");
const view = { x: GRID / 2, y: GRID / 2, zoom: 1 };
const state = { level: data.level, column: null, chosen: [], row: -1, frame: 0 };

function element(tag, text = "", style = {}) {
  const made = document.createElement(tag);
  made.textContent = text;
  Object.assign(made.style, style);
  return made;
}

// Geometry

const scale = (side) => (side * view.zoom) / (GRID * (1 + 2 * MARGIN));

function projection() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, up] = [scale(width), scale(height)];
  return [(x) => width / 2 + (x - view.x) * across, (y) => height / 2 - (y - view.y) * up];
}

// Each group's row nearest to its median: a mean can lie on another group.
function middles() {
  const level = levels[state.level];
  if (level.middles) return level.middles;
  const members = new Map(level.groups.map(({ group }) => [group, []]));
  level.labels.forEach((group, row) => xs[row] + ys[row] >= 0 && members.get(group)?.push(row));
  level.middles = new Map();
  for (const [group, rows] of members) {
    if (!rows.length) continue;
    const median = (all) => Float32Array.from(rows, (row) => all[row]).sort()[rows.length >> 1];
    const [x, y] = [xs, ys].map(median);
    const away = (row) => (xs[row] - x) ** 2 + (ys[row] - y) ** 2;
    rows.sort((a, b) => away(a) - away(b));
    level.middles.set(group, { row: rows[0], reach: Math.sqrt(away(rows[rows.length >> 1])) });
  }
  return level.middles;
}

function setAxes() {
  axes = ["across", "up"].map((id) => plottable[byId(id).selectedIndex]);
  [xs, ys] = axes.map(placesOf);
  for (const level of levels) level.middles = null;
  byId("viewer").classList.toggle("on-columns", axes.some((axis) => axis.ends));
  zoom(0);
}

// A column's value at a place on its axis.
function valueOf({ ends: [low, high], cofactor }, place) {
  const even = low + (high - low) * (place / GRID);
  return cofactor ? cofactor * Math.sinh(even) : even;
}

// That value, to no more digits than the place can tell, nor than `steps` places can.
function wordsFor(column, place, steps = 2) {
  const value = valueOf(column, place);
  const unit = 10 ** Math.ceil(Math.log10(valueOf(column, place + steps) - value));
  const rounded = unit ? Math.round(value / unit) * unit : value;
  const [below, above] = column.strays;
  const sign = below && place === 0 ? "≤ " : above && place === GRID ? "≥ " : "";
  return sign + Number(rounded.toPrecision(13));
}

function nearest(left, top, reach = REACH) {
  const [toLeft, toTop] = projection();
  let [found, least] = [-1, reach ** 2];
  for (let row = 0; row < count; row++) {
    const distance = (toLeft(xs[row]) - left) ** 2 + (toTop(ys[row]) - top) ** 2;
    if (distance < least) [found, least] = [row, distance];
  }
  return found;
}

function pan(right, down) {
  const slack = (GRID / 2) * (view.zoom > 1);
  const within = (place) => Math.min(Math.max(place, GRID / 2 - slack), GRID / 2 + slack);
  view.x = within(view.x + right / scale(canvas.clientWidth));
  view.y = within(view.y - down / scale(canvas.clientHeight));
  canvas.classList.toggle("zoomed", view.zoom > 1);
  redraw();
}

// The place that is `right` and `down` of the middle stays where it is.
function zoom(factor, right = 0, down = 0) {
  const before = view.zoom;
  view.zoom = Math.min(Math.max(before * factor, 1), 256);
  pan(right * (view.zoom / before - 1), down * (view.zoom / before - 1));
}

// The keys and buttons zoom towards the row that was found, or else the chosen group.
function zoomOnChoice(factor) {
  zoom(factor);
  centreOn(state.row >= 0 ? state.row : middles().get(state.chosen[0])?.row);
}

function centreOn(row) {
  if (xs[row] + ys[row] >= 0) Object.assign(view, { x: xs[row], y: ys[row] });
  pan(0, 0);
}

// Drawing

function shade(percent) {
  const place = (percent / 100) * (data.ramp.length - 1);
  const step = Math.min(Math.floor(place), data.ramp.length - 2);
  const [low, high] = data.ramp.slice(step);
  return `color-mix(in srgb, ${low}, ${high} ${Math.round(100 * (place - step))}%)`;
}

function colourOf(code) {
  const { column } = state;
  if (column ? code === BLANK : code < 0) return data.grey;
  if (column?.scale) return shade(code);
  return (!column && levels[state.level].byNumber.get(code)?.colour) || data.palette[code % BLANK];
}

// Or a field would bury the cluster within it.
function smallestLast(level) {
  if (level.order) return level.order;
  const rank = new Map(level.groups.map(({ group }, place) => [group, place]));
  const ranks = Array.from(level.labels, (group) => rank.get(group) ?? rank.size);
  level.order = [...ranks.keys()].sort((a, b) => ranks[a] - ranks[b]);
  return level.order;
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [toLeft, toTop] = projection();
  const { labels, groups } = levels[state.level];
  const codes = state.column?.cells ?? labels;
  const radius = Math.min(Math.max(20 / count ** 0.3, 0.8) * view.zoom ** 0.4, 4);
  const isLit = (group) => !state.chosen.length || state.chosen.includes(group);
  const inks = new Map();
  // From the back: rows that were not chosen, grey ones, and then the rest.
  const none = state.column ? BLANK : -1;
  const layerOf = (row) => (isLit(labels[row]) ? 1 + (codes[row] !== none) : 0);
  for (const [layer, alpha] of [0.08, 0.4, 0.9].entries()) {
    pen.globalAlpha = alpha;
    let current;
    for (const row of state.column ? codes.keys() : smallestLast(levels[state.level])) {
      if (layerOf(row) !== layer) continue;
      const [left, top, code] = [toLeft(xs[row]), toTop(ys[row]), codes[row]];
      if (left < 0 || top < 0 || left > width || top > height) continue;
      if (code !== current) {
        pen.fillStyle = inks.get(code) ?? colourOf(code);
        if (!inks.has(code)) inks.set(code, pen.fillStyle);
        current = code;
      }
      if (radius < 1.5) {
        pen.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
      } else {
        pen.beginPath();
        pen.arc(left, top, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }
  drawTicks(axes[0], view.x, width, (text, x) => pen.fillText(text, toLeft(x), height - 8));
  drawTicks(axes[1], view.y, height, (text, y) => {
    pen.fillText(text, 4 + pen.measureText(text).width / 2, toTop(y));
  });
  nameGroups(
    state.chosen.length === 1 ? [] : groups.filter((each) => isLit(each.group)),
    toLeft,
    toTop,
  );
  point(state.row);
}

// Round values at about even distances, whether the axis is linear or an arcsinh.
function drawTicks(axis, middle, side, write) {
  const { ends, cofactor } = axis;
  if (!ends) return;
  const [low, span] = [ends[0], ends[1] - ends[0]];
  const valueAt = (place) => valueOf(axis, place);
  const placeOf = (value) =>
    (((cofactor ? Math.asinh(value / cofactor) : value) - low) / span) * GRID;
  const fillStyle = getComputedStyle(document.body).color;
  Object.assign(pen, { font: TICK_FONT, textAlign: "center", textBaseline: "middle", fillStyle });
  const stretch = side / scale(side) / 10;
  const values = new Set();
  for (let tick = -5; tick <= 5; tick++) {
    const [from, at, to] = [-0.5, 0, 0.5].map((more) => valueAt(middle + (tick + more) * stretch));
    const power = 10 ** Math.floor(Math.log10(to - from));
    const unit = power * [1, 2, 5, 10].find((times) => times * power >= to - from);
    const decade = Math.sign(at) * 10 ** Math.round(Math.log10(Math.abs(at)));
    const isSteep = cofactor && from * to > 0 && Math.abs(at) < 2 * unit;
    values.add(Number((isSteep ? decade : Math.round(at / unit) * unit).toPrecision(12)));
  }
  for (const value of values) {
    if (Math.abs(placeOf(value) - middle) < 4.5 * stretch) write(String(value), placeOf(value));
  }
}

// Those to rely on and then the largest, each on its own group, unless it would cover another name.
function nameGroups(groups, toLeft, toTop) {
  const { color, backgroundColor } = getComputedStyle(document.body);
  Object.assign(pen, {
    font: FONT,
    textAlign: "center",
    textBaseline: "middle",
    globalAlpha: 0.88,
  });
  const taken = [];
  const marked = new Set(state.level === data.level ? data.marked : []);
  const ordered = [...groups].sort((a, b) => marked.has(b.group) - marked.has(a.group));
  for (const { short, colour: own, group } of ordered.slice(0, MOST_NAMED * view.zoom ** 2)) {
    const { row, reach } = middles().get(group) ?? {};
    if (row === undefined) continue;
    const colour = state.column ? data.grey : own;
    const half = pen.measureText(short).width / 2 + 4;
    const pixels = reach * scale(canvas.clientHeight);
    const lift = pixels < 10 ? pixels + 12 : 0; // or it would hide a small group
    const [left, top] = [toLeft(xs[row]), toTop(ys[row]) - lift];
    if (taken.some(([x, y, w]) => Math.abs(x - left) < w + half && Math.abs(y - top) < 17)) {
      continue;
    }
    taken.push([left, top, half]);
    const inside = Math.min(Math.max(left, half), canvas.clientWidth - half);
    if (Math.abs(inside - left) > half) continue;
    pen.beginPath();
    pen.roundRect(inside - half, top - 8, 2 * half, 16, 5);
    Object.assign(pen, { fillStyle: backgroundColor, strokeStyle: colour });
    pen.fill();
    pen.stroke();
    pen.fillStyle = `${colour}55`;
    pen.fill();
    pen.fillStyle = color;
    pen.fillText(short, inside, top + 0.5);
  }
}

function redraw() {
  cancelAnimationFrame(state.frame);
  state.frame = requestAnimationFrame(draw);
}

// Pointing and choosing

function describe(row) {
  const { labels, byNumber } = levels[state.level];
  const group = labels[row];
  const title = group < 0 ? "in no group" : (byNumber.get(group)?.title ?? `group ${group}`);
  const lines = [levels.length > 1 ? `${title} at level ${state.level}` : title];
  const ownLevel = state.level === data.level ? "" : ` at level ${data.level}`;
  if (support && support[row] !== BLANK) lines.push(`support ${support[row]}%${ownLevel}`);
  const { column } = state;
  if (column?.words) lines.push(`${column.name}: ${column.words[column.cells[row]] ?? "blank"}`);
  if (column?.places) {
    const place = column.byRow[row];
    lines.push(`${column.name}: ${place >= 0 ? wordsFor(column, place) : "blank"}`);
  }
  if (data.texts?.[row]) lines.push(data.texts[row]);
  return lines;
}

// The tip and the ring are elements, so that pointing never redraws the map.
function point(row) {
  const [toLeft, toTop] = projection();
  const [left, top] = [toLeft(xs[row]), toTop(ys[row])];
  const { clientWidth: width, clientHeight: height } = canvas;
  tip.hidden = ring.hidden = !(left >= 0 && top >= 0 && left <= width && top <= height);
  if (tip.hidden) return;
  tip.replaceChildren(element("b", data.ids[row]), ...describe(row).map((x) => element("div", x)));
  ring.style.translate = `${left}px ${top}px`;
  const beside = Math.max(Math.min(left + 12, width - tip.offsetWidth), 0);
  tip.style.translate = `${beside}px ${
    top > height / 2 ? top - 12 - tip.offsetHeight : top + 12
  }px`;
}

function pin(row, more = "") {
  state.row = row;
  byId("found").textContent = row < 0
    ? more
    : `${[data.ids[row], ...describe(row)].join(" · ")}${more}`;
  point(row);
}

// `name` is the id of a group's or a border's row: "group-LEVEL-G" or "border-LEVEL-A-B".
function choose(name) {
  const [level, ...groups] = name ? name.split("-").slice(1).map(Number) : [state.level];
  Object.assign(state, { level, chosen: groups, name });
  if (state.column) showKey();
  else byId("colour").value = `level ${level}`;
  const marked = [name, ...groups.map((group) => `group-${level}-${group}`)];
  for (const each of document.querySelectorAll("[aria-current]")) each.ariaCurrent = null;
  for (const each of document.querySelectorAll(marked.map((id) => `[href="#${id}"]`).join())) {
    each.ariaCurrent = "true";
  }
  const row = byId(name);
  for (let fold = row?.closest("details"); fold; fold = fold.parentNode.closest("details")) {
    fold.open = true;
  }
  const parts = [...(row?.querySelectorAll("th, td") ?? [])].map((cell) => {
    const copy = element("div", cell.dataset.name ? `${cell.dataset.name} ` : "");
    copy.append(...cell.cloneNode(true).childNodes);
    for (const link of copy.querySelectorAll("a")) link.replaceWith(element("b", link.textContent));
    return copy;
  });
  byId("chosen").replaceChildren(...parts);
  redraw();
}

const groupAt = (row) => {
  const group = levels[state.level].labels[row];
  return group >= 0 ? `group-${state.level}-${group}` : "";
};

const toggle = (name) => choose(name === state.name ? "" : name);

function find(wanted) {
  const lower = wanted.toLowerCase();
  const exact = data.ids.indexOf(wanted);
  const reason = Object.keys(data.left_out).find((why) => data.left_out[why].includes(wanted));
  const holds = (text) => text?.toLowerCase().includes(lower);
  const matches = (id, row) => (holds(id) || holds(data.texts?.[row]) ? [row] : []);
  const rows = exact >= 0 ? [exact] : wanted && !reason ? data.ids.flatMap(matches) : [];
  const [row = -1] = rows;
  choose(groupAt(row));
  if (row < 0) {
    const unknown = wanted && "No row on the map has this id. labels.csv lists every row.";
    return pin(row, reason ? `${wanted} was left out: ${reason}.` : unknown);
  }
  centreOn(row);
  const which = rows.length > 1 ? `first of ${rows.length} that contain` : "one that contains";
  pin(row, exact >= 0 ? "" : ` (no row on the map has this id; this is the ${which} it)`);
}

// Each row's place on the ramp of colours, in percent. The ramp spans the middle 96% of the rows.
function shadeRows(column) {
  column.byRow = placesOf(column);
  const known = column.byRow.filter((place) => place >= 0).sort();
  const tail = Math.floor(known.length / 50);
  let [low, high] = [known[tail], known.at(-1 - tail)];
  if (low === high) [low, high] = [0, GRID];
  column.scale = [
    (low > known[0] ? "≤ " : "") + wordsFor(column, low, (high - low) / 1000 + 2),
    (high < known.at(-1) ? "≥ " : "") + wordsFor(column, high, (high - low) / 1000 + 2),
  ];
  const percent = (place) => 100 * Math.min(Math.max((place - low) / (high - low), 0), 1);
  return Uint8Array.from(column.byRow, (place) => (place >= 0 ? percent(place) : BLANK));
}

function colourBy(value) {
  const [kind, index] = value.split(" ");
  const column = kind === "column" ? data.columns[index] : null;
  if (column) column.cells ??= column.places ? shadeRows(column) : bytes(column.codes);
  state.column = column;
  if (!column && Number(index) !== state.level) {
    state.level = Number(index);
    choose("");
  }
  showKey();
  pin(state.row);
  redraw();
}

function showKey() {
  const { column } = state;
  const swatch = (words, background) => {
    const entry = element("span", words);
    entry.prepend(element("i", "", { background }));
    return entry;
  };
  const key = [];
  if (column?.scale) {
    const background = `linear-gradient(to right, ${data.ramp})`;
    key.push(column.scale[0], element("i", "", { background, width: "8rem" }), column.scale[1]);
  } else if (column) {
    key.push(...column.words.map((words, code) => swatch(words, colourOf(code))));
  }
  if (column?.cells.includes(BLANK)) key.push(swatch("no value", data.grey));
  if (column && levels.length > 1) key.push(element("b", `Names are of level ${state.level}`));
  byId("key").replaceChildren(...key);
}

// Controls

function fillMenu() {
  const sections = new Map();
  const offer = (label, words, value) => {
    if (!sections.has(label)) sections.set(label, Object.assign(element("optgroup"), { label }));
    sections.get(label).append(new Option(words, value));
  };
  levels.forEach((level, index) => {
    const words = `${level.count} group${level.count === 1 ? "" : "s"}`;
    offer("Groups", levels.length > 1 ? `Level ${index}: ${words}` : words, `level ${index}`);
  });
  const missing = data.offered - data.columns.length;
  if (support) {
    const scale = ["0%", "100%"];
    data.columns.unshift({ name: "Support", section: "Groups", scale, cells: support });
  }
  for (const [index, { section, name }] of data.columns.entries()) {
    offer(section, name, `column ${index}`);
  }
  byId("colour").append(...sections.values());
  if (missing > 0) {
    byId("colour").append(
      Object.assign(new Option(`${missing} more are not in this file`), { disabled: true }),
    );
  }
  byId("colour").value = `level ${data.level}`;
  for (const [side, id] of ["across", "up"].entries()) {
    byId(id).append(...plottable.map(({ name }) => new Option(name)));
    const opening = plottable.findIndex(({ name, ends }) => ends && name === data.opening[side]);
    byId(id).selectedIndex = opening < 0 ? side : opening;
    byId(id).onchange = setAxes;
    byId(id).closest("div").hidden = plottable.length === 2;
  }
}

const fromMiddle = (event) => [
  event.offsetX - canvas.clientWidth / 2,
  event.offsetY - canvas.clientHeight / 2,
];
let drag = null;

canvas.onpointerdown = (event) => {
  drag = { x: event.clientX, y: event.clientY, moved: 0 };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return point(nearest(event.offsetX, event.offsetY));
  const [right, down] = [drag.x - event.clientX, drag.y - event.clientY];
  drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(right, down) };
  if (view.zoom > 1) pan(right, down);
};
canvas.onpointerup = (event) => {
  if (drag?.moved < 5) {
    const row = nearest(event.offsetX, event.offsetY);
    toggle(groupAt(row));
    pin(row);
  }
  drag = null;
};
canvas.onpointercancel = canvas.onpointerleave = () => {
  drag = null;
  point(state.row);
};
canvas.ondblclick = (event) => zoom(2, ...fromMiddle(event));
canvas.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // the wheel alone still scrolls the page
  event.preventDefault();
  zoom(2 ** (-event.deltaY / 200), ...fromMiddle(event));
};
canvas.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (factor !== undefined) zoomOnChoice(factor);
  else if (event.key in arrows) step(...arrows[event.key]);
  else if (event.key === "Enter") toggle(groupAt(state.row));
  else return;
  event.preventDefault();
};

// To the nearest row that lies a little way off in this direction. The view follows.
function step(right, down) {
  const [toLeft, toTop] = projection();
  let row = state.row;
  const [x, y] = xs[row] + ys[row] >= 0 ? [xs[row], ys[row]] : [view.x, view.y];
  for (let far = 12; row === state.row && far < 2000 * view.zoom; far *= 2) {
    const found = nearest(toLeft(x) + far * right, toTop(y) + far * down, far - 1);
    if (found >= 0) row = found;
  }
  centreOn(row);
  pin(row);
}

byId("colour").onchange = (event) => colourBy(event.target.value);
byId("find").oninput = (event) => find(event.target.value.trim());
for (const button of document.querySelectorAll("[data-zoom]")) {
  button.onclick = () => zoomOnChoice(Number(button.dataset.zoom));
}
byId("explorer").onclick = (event) => {
  const link = event.target.closest("a") ?? event.target.closest("tr")?.querySelector("a");
  const name = link?.getAttribute("href").match(/^#((?:group|border)-[-\d]+)$/)?.[1];
  if (!name) return;
  event.preventDefault();
  toggle(name);
  pin(-1);
  byId("viewer").scrollIntoView({ block: "nearest" });
};
byId("explorer").onkeydown = (event) => {
  if (event.key !== "Escape") return;
  choose("");
  pin(-1);
};

for (const link of document.querySelectorAll("#explorer svg a")) {
  const [, level, group] = link.getAttribute("href").split("-").map(Number);
  const title = document.createElementNS(link.namespaceURI, "title");
  const name = levels[level].byNumber.get(group)?.title ?? `group ${group}`;
  title.textContent = link.ariaLabel = `Level ${level}, ${name}`;
  link.prepend(title);
}
if (count < data.rows) {
  const [drawn, all] = [count, data.rows].map((number) => number.toLocaleString("en"));
  byId("sample").textContent =
    `A sample of ${drawn} of the ${all} rows is drawn, some from every group.`;
}
fillMenu();
document.documentElement.classList.add("scripted");
setAxes();
new ResizeObserver(draw).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
