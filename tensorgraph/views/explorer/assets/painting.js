// Showing a level: the shapes that Python drew, and over them labels, traces and the selection.
// Looks are attributes and not CSS, so that a saved copy needs no style sheet.

const FADED = 0.22;
const MANY_SHAPES = 1500; // Of more, only those in sight become elements.
const TOO_SMALL_TO_READ = 0.25;
let painted = null;

function build([tag, attributes, ...children]) {
  const { fill, stroke } = attributes;
  const inner = children.map((child) => (typeof child === "string" ? child : build(child)));
  return svg(tag, { ...attributes, fill: themed(fill), stroke: themed(stroke) }, inner);
}

function pill(text, x, y, colour, side) {
  const width = 10 + 5.6 * text.length;
  const left = side === "left" ? x : x - width;
  const label = { x: left + width / 2, y: y + 3.2, "text-anchor": "middle", "font-size": 9, "font-weight": "bold" };
  return svg("g", { class: "pill" },
    svg("rect", { x: left, y: y - 7, width, height: 14, rx: 7, fill: colour }),
    svg("text", { ...label, fill: painted.canvasColour }, text));
}

// Such as `2 faults`, or for one op, `changed`.
function remarkPill(node) {
  const kinds = [...node.remarked].flatMap((op) => op.remarks.map(([kind]) => kind));
  const changes = kinds.filter((kind) => kind !== "fault" && kind !== "note");
  const faults = kinds.filter((kind) => kind === "fault").length;
  const isWhole = node.ops.every((op) => op.remarks) && new Set(changes).size === 1;
  const change = isWhole ? changes[0] : "changed";
  const [kind, text] = changes.length ? [change, change + (faults ? `, ${counted(faults, "fault")}` : "")]
    : faults ? ["fault", counted(faults, "fault")] : ["note", counted(kinds.length, "note")];
  return pill(text, node.box[0] - 4, node.box[1] - 3, themeColour(kind), "left");
}

function opener(node) {
  const [x, y] = [node.box[0] + node.box[2] - 1, node.box[1] + node.box[3] - 1];
  const stroke = painted.mutedColour;
  return svg("g", { class: "opener" },
    svg("circle", { cx: x, cy: y, r: 6, fill: painted.canvasColour, stroke }),
    svg("path", { d: `M${x - 3},${y}h6M${x},${y - 3}v6`, stroke, "stroke-width": 1.2 }));
}

function buildShape({ element, node: index }) {
  const built = build(element);
  const node = nodes[index];
  if (!node) return built;
  filled(built, { "data-node": index, "aria-label": node.name }, [svg("title", {}, node.name)]);
  if (node.isGroup) return built;
  const { colours, label } = painted.colouring.of(node);
  for (const part of colours ? built.children : []) {
    if (part.tagName === "text") continue;
    if (part.hasAttribute("stroke")) part.setAttribute("stroke", themed(colours[1]));
    if (part.getAttribute("fill") !== "none") part.setAttribute("fill", themed(colours[part.hasAttribute("stroke") ? 0 : 1]));
  }
  const [x, y, width] = node.box;
  return filled(built, { role: "button", tabindex: 0 }, [
    (node.contents || node.body) && opener(node),
    label && pill(label, x + Math.max(width + 6, width / 2 + 30 + 5.6 * label.length), y - 3, painted.textColour, "right"),
    node.remarked && remarkPill(node),
  ]);
}

function paint(level, mode) {
  const layers = Object.fromEntries(["groups", "edges", "lit", "ring", "boxes", "marks"].map((name) => [name, svg("g", { class: name })]));
  painted = {
    level, mode, layers, isDark: isDark(), colouring: colouring(mode, level), built: new Map(), isLit: null,
    canvasColour: themeColour("canvas"), mutedColour: themeColour("muted"), textColour: themeColour("text"),
  };
  refill(world, Object.values(layers)).setAttribute("font-family", data.font);
  const swatch = (fill, border) => html("span", { class: "swatch", style: `background:${themed(fill)};border-color:${themed(border)}` });
  const { caption, legend } = painted.colouring;
  refill(byId("legend"), caption && html("span", {}, caption), legend.map(([name, ...colours]) => html("span", {}, swatch(...colours), name)));
}

function paintShapes(shapes) {
  const { layers, built } = painted;
  for (const shape of shapes) {
    if (built.has(shape)) continue;
    const node = nodes[shape.node];
    built.set(shape, fade(buildShape(shape), shape));
    layers[!node ? ("edge" in shape ? "marks" : "edges") : node.isGroup ? "groups" : "boxes"].append(built.get(shape));
  }
}

// Of an edge, an arrowhead or a label, the box around the points that it names.
function boxOf({ node, element: [, { x, y, d }] }) {
  if (nodes[node]) return nodes[node].box;
  if (!d) return [Number(x), Number(y), 0, 0];
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [, px, py] of d.matchAll(/[ML](-?[\d.]+),(-?[\d.]+)/g)) {
    [left, top, right, bottom] = [Math.min(left, px), Math.min(top, py), Math.max(right, px), Math.max(bottom, py)];
  }
  return [left, top, right - left, bottom - top];
}

function isInSight([x, y, width, height]) {
  const [left, top] = onScreen(x, y);
  const [right, bottom] = onScreen(x + width, y + height);
  return right > -200 && bottom > -200 && left < innerWidth + 200 && top < innerHeight + 200;
}

function paintWhatShows() {
  const { level, built, layers } = painted;
  if (level.shapes.length <= MANY_SHAPES) return paintShapes(level.shapes);
  const isFar = camera.scale < TOO_SMALL_TO_READ;
  const wanted = new Set(isFar ? [] : level.shapes.filter((shape) => isInSight((shape.box ??= boxOf(shape)))));
  for (const [shape, element] of built) {
    if (!wanted.has(shape) && built.delete(shape)) element.remove();
  }
  // Groups must stay in order, the outer ones behind.
  if (!isFar) paintShapes(level.shapes.filter((shape) => wanted.has(shape)));
  for (const [, element] of [...built].filter(([shape]) => nodes[shape.node]?.isGroup).sort(([a], [b]) => a.node - b.node)) {
    layers.groups.append(element);
  }
  painted.sketch ??= sketch(level);
  if (!isFar) painted.sketch.remove();
  else if (!painted.sketch.isConnected) world.prepend(painted.sketch);
}

// A level as two paths, for when it is too small to read.
function sketch(level) {
  const boxes = level.nodes.filter((node) => !node.isGroup).map(({ box: [x, y, w, h] }) => `M${x},${y}h${w}v${h}h${-w}z`);
  const thin = { stroke: themeColour("muted"), "stroke-width": 0.5, "vector-effect": "non-scaling-stroke" };
  return svg("g", { class: "sketch" },
    svg("path", { d: level.edges.map(([, , path]) => path).join(""), fill: "none", opacity: 0.6, ...thin }),
    svg("path", { d: boxes.join(""), fill: themeColour("line"), ...thin }));
}

function fade(element, shape) {
  if (painted.isLit && !painted.isLit(shape)) element.setAttribute("opacity", FADED);
  else element.removeAttribute("opacity");
  return element;
}

// Ring the selection. Light its edges, or with a trace, fade all that is not part of it.
function highlight(selected, traced) {
  const { level, layers, built } = painted;
  const shown = lineage(selected).find((node) => node.level === level);
  const lit = traced && new Set(level.nodes.filter((node) => node === shown || node.ops.some((op) => traced.has(op))));
  layers.edges.setAttribute("opacity", lit ? FADED : 1);
  const isLit = ([from, to]) => (lit ? lit.has(nodes[from]) && lit.has(nodes[to]) : nodes[from] === shown || nodes[to] === shown);
  const isShapeLit = ({ node, edge }) => (nodes[node] ? nodes[node].isGroup || lit.has(nodes[node]) : !level.edges[edge] || isLit(level.edges[edge]));
  painted.isLit = lit && isShapeLit;
  for (const [shape, element] of built) fade(element, shape);
  const pen = { fill: "none", stroke: themeColour("accent"), "stroke-width": 2 };
  const paths = (isControl) => level.edges.filter((edge) => edge[3] === isControl && isLit(edge)).map((edge) => edge[2]).join("");
  refill(layers.lit, svg("path", { ...pen, d: paths(false) }), svg("path", { ...pen, d: paths(true), "stroke-dasharray": "4 3" }));
  if (!shown) return refill(layers.ring);
  const [x, y, width, height] = shown.box;
  const ring = { x: x - 4, y: y - 4, width: width + 8, height: height + 8, rx: 9, "pointer-events": "none" };
  refill(layers.ring, svg("rect", { ...ring, ...pen, "stroke-dasharray": shown === selected ? null : "5 3" }));
}

// The level around the open box, in small, with that box marked.
function paintLocator(open) {
  const locator = byId("locator");
  locator.hidden = !open.level;
  if (!open.level) return;
  const level = loaded(open.level);
  const [x, y, width, height] = open.box;
  const scale = Math.max(Math.min(128 / level.width, 200 / level.height), 0.06);
  const [wide, high] = [128 / scale, Math.min(level.height, 200 / scale)];
  const start = (middle, size, whole) => (size >= whole ? (whole - size) / 2 : Math.max(0, Math.min(whole - size, middle - size / 2)));
  const viewBox = [start(x + width / 2, wide, level.width), start(y + height / 2, high, level.height), wide, high].join(" ");
  locator.title = `Back to ${level.owner.name}`;
  refill(locator,
    html("div", { style: "display: flex; gap: 5px" }, "‹", clipped(level.owner.name)),
    svg("svg", { viewBox, height: high * scale }, sketch(level), svg("rect", { x, y, width, height, fill: themeColour("accent") })));
}
