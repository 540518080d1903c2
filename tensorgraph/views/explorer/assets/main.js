// What is open and selected, its address, and the controls that change it.

const MOST_RESULTS = 50;
const PAN_STEP = 80;
const choices = colourChoices();
const firstColour = choices.has(data.colour) ? data.colour : "kind";
const hasAddress = location.protocol !== "about:"; // A notebook's frame has none.
let state = {};

function address({ open, selected, colour, trace }) {
  const fields = { in: open !== views[0] && open.key, at: selected?.key, colour: colour !== firstColour && colour, trace };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`.replaceAll("%2F", "/");
}

function addressed() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [open, selected] = ["in", "at"].map((field) => nodesByKey.get(fields.get(field)));
  return {
    open: open?.contents ? open : selected ? folderOf(selected) : views[0],
    selected: selected?.parent && selected,
    colour: choices.has(fields.get("colour")) ? fields.get("colour") : firstColour,
    trace: ["up", "down"].find((direction) => selected && direction === fields.get("trace")),
  };
}

function go(changes, options) {
  const next = { ...state, ...changes };
  if (!next.selected) next.trace = undefined;
  if (hasAddress && address(next) !== address(state)) history.pushState(null, "", address(next));
  show(next, options);
}

// The open box in which a node shows, or else the nearest thing around it that does.
function folderOf(node) {
  return lineage(node).find((each) => each.level)?.level.owner ?? node.view;
}

const reveal = (node) => go({ open: folderOf(node), selected: node });
const select = (node) => go({ selected: node }, { keepsCamera: true });
const toggleTrace = (node, direction) =>
  go({ selected: node, trace: state.selected === node && state.trace === direction ? undefined : direction }, { keepsCamera: true });

// A trace goes on while boxes open and close.
function enter(node) {
  if (node.contents) go({ open: node, selected: state.trace && state.selected });
  else if (node.body) reveal(node.body);
  else if (sharesBox(node)) enter(node.parent);
}

function leaveTo(outer) {
  const left = path(state.open).find((node) => node.level === outer.contents);
  go({ open: outer, selected: state.trace ? state.selected : left });
}

// The open boxes, from the view inward.
function path(open) {
  const found = [open];
  while (found[0].level && !found.includes(found[0].level.owner)) found.unshift(found[0].level.owner);
  return found;
}

// Grow from the box that opens, or shrink to the one that closes.
function animate(box, isOpening) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const [x, y] = onScreen(box[0] + box[2] / 2, box[1] + box[3] / 2);
  const start = { opacity: 0, transform: `scale(${isOpening ? 0.25 : 2})` };
  canvas.style.transformOrigin = `${x}px ${y}px`;
  canvas.animate([start, { opacity: 1, transform: "none" }], { duration: 220, easing: "ease-out" });
}

function show(next, { keepsCamera = false } = {}) {
  const before = state;
  const { open, selected, colour } = (state = next);
  const level = loaded(open.contents);
  const isMoved = open !== before.open;
  if (before.open) before.open.contents.camera = camera;
  if (isMoved && open.level && open.level === before.open?.contents) animate(open.box, true);
  if (!path(open).slice(0, -1).includes(level.owner)) level.owner = open; // Calls may share a body.
  if (isMoved || colour !== painted.mode || isDark() !== painted.isDark) {
    paint(level, colour);
    paintLocator(open);
    refill(byId("crumbs"), path(open).map((node, i) => [
      i > 0 && "›", html("button", { title: node.name, click: () => leaveTo(node) }, clipped(node.name)),
    ]));
  }
  const from = level.camera ?? fitted(level, READABLE);
  const shown = lineage(selected).find((node) => node.level === level);
  const stays = keepsCamera || !shown || (isMoved && before.open?.level === level && shown === before.open && level.camera);
  moveCamera(stays ? from : showing(shown.box, from));
  if (isMoved && before.open?.level === level) animate(before.open.box, false);
  const traced = state.trace && trace(selected.ops, state.trace);
  highlight(selected, traced);
  showPanel(selected ?? open, traced);
  byId("colour").value = colour;
  views.forEach((view, i) => byId("views").children[i].setAttribute("aria-pressed", view === open.view));
}

// The drawing

const nodeAt = (event) => nodes[event.target.closest("[data-node]")?.dataset.node];

canvas.addEventListener("click", (event) => {
  if (dragged > 4 || event.detail > 1) return;
  if (event.target.closest(".opener")) enter(nodeAt(event));
  else select(nodeAt(event));
});
canvas.addEventListener("dblclick", (event) => {
  if (nodeAt(event) && nodeAt(event) === state.selected) enter(state.selected);
});
canvas.addEventListener("keyup", (event) => {
  if (event.key === "Tab" && nodeAt(event)) go({ selected: nodeAt(event) });
});

const leave = () => state.open.level && leaveTo(state.open.level.owner);
const fit = () => moveCamera(fitted(state.open.contents));
const KEYS = {
  ArrowLeft: () => pan(PAN_STEP, 0),
  ArrowRight: () => pan(-PAN_STEP, 0),
  ArrowUp: () => pan(0, PAN_STEP),
  ArrowDown: () => pan(0, -PAN_STEP),
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  f: fit,
  u: () => state.selected && toggleTrace(state.selected, "up"),
  d: () => state.selected && toggleTrace(state.selected, "down"),
  Enter: () => state.selected && enter(state.selected),
  Escape: () => (state.selected ? select(undefined) : leave()),
  Backspace: leave,
  "/": () => searchBox.select(),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.length > 1 ? event.key : event.key.toLowerCase()];
  const isTaken = event.target.matches(event.key === "Enter" ? "input, select, button" : "input, select");
  if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey || byId("keys").matches(":popover-open")) return;
  event.preventDefault();
  action();
});

// Search

const searchBox = byId("search");
const results = byId("results");

function showResults(isShown) {
  results.hidden = !isShown;
  searchBox.setAttribute("aria-expanded", isShown);
}

function listResults() {
  const found = search(searchBox.value, state.open.view);
  const row = (node, i) => {
    const shape = node.op?.outputs?.[0] ?? node.shape;
    const where = [node.category ?? "op", node.kind, node.view !== state.open.view && `in ${node.view.name}`];
    const made = link(node, shape, small(where.filter(Boolean).join(" · ")));
    return filled(made, { role: "option", tabindex: -1, "aria-selected": i === 0, click: () => canvas.focus() }, []);
  };
  const count = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ` : "";
  refill(results, html("p", {}, count + counted(found.length, "result")), found.slice(0, MOST_RESULTS).map(row)).scrollTop = 0;
  showResults(Boolean(searchBox.value.trim()));
}

searchBox.addEventListener("input", listResults);
searchBox.addEventListener("focus", listResults);
searchBox.addEventListener("blur", () => showResults(false));
results.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
searchBox.addEventListener("keydown", (event) => {
  const chosen = results.querySelector("[aria-selected=true]");
  const next = { ArrowDown: chosen?.nextSibling, ArrowUp: chosen?.previousSibling }[event.key];
  if (event.key === "Enter") chosen?.click();
  if (event.key === "Escape") canvas.focus();
  if (!next?.matches("button")) return;
  event.preventDefault();
  chosen.setAttribute("aria-selected", false);
  next.setAttribute("aria-selected", true);
  next.scrollIntoView({ block: "nearest" });
});

// The bar

function switchTo(view) {
  const same = state.selected?.op?.nodes.find((node) => node.view === view);
  go({ open: same ? folderOf(same) : view, selected: same });
}

function setTheme(isToBeDark) {
  document.documentElement.dataset.theme = isToBeDark ? "dark" : "light";
  if (state.open) show(state, { keepsCamera: true });
}

refill(byId("views"), views.map((view) => html("button", { click: () => switchTo(view) }, view.name))).hidden = views.length < 2;
refill(byId("colour"), [...choices].map(([value, label]) => html("option", { value }, label)));
byId("colour").addEventListener("change", ({ target }) => go({ colour: target.value }, { keepsCamera: true }));
for (const [id, action] of Object.entries({
  "zoom-in": KEYS["+"], "zoom-out": KEYS["-"], fit, locator: leave,
  "save-svg": saveSvg, "save-png": savePng, theme: () => setTheme(!isDark()),
})) byId(id).addEventListener("click", action);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
addEventListener("popstate", () => show(addressed()));

// A notebook may load the page before it gives it any room.
const sized = new ResizeObserver(() => {
  if (state.open) paintWhatShows();
  else if (canvas.clientWidth) show(addressed());
});
sized.observe(byId("stage"));
