// The details of the selection, or with none, of what is open.

const FIRST_ROWS = 8;
const MORE_ROWS = 100;

function section(title, ...content) {
  return content.flat().some(Boolean) && html("section", { "aria-label": title }, html("h3", {}, title), ...content);
}

// Rows for the first items, and a button for more.
function rows(items, rowOf, count = FIRST_ROWS) {
  if (items.length <= count + 1) return items.map(rowOf);
  const click = () => more.replaceWith(...rows(items.slice(count), rowOf, MORE_ROWS));
  const more = html("button", { class: "more", click }, `${EXACT.format(items.length - count)} more`);
  return [...items.slice(0, count).map(rowOf), more];
}

function link(node, aside, ...below) {
  return html("button", { class: "row", title: node.name, click: () => reveal(node) },
    clipped(node.name), small(aside), ...below);
}

const small = (text) => html("span", { class: "clip muted" }, text);
const meter = (share) => html("div", { class: "meter" }, html("div", { style: `width:${100 * share}%` }));

function pairs(list, style) {
  const given = list.filter(([, value]) => value);
  return given.length > 0 && html("dl", {}, given.map(([key, value]) => [html("dt", {}, key), html("dd", { class: style }, value)]));
}

function nameBox(name) {
  const code = html("span", { class: "mono" }, name);
  // A frame may be denied the clipboard. The name is then selected, for Ctrl-C.
  async function click({ target }) {
    getSelection().selectAllChildren(code);
    target.textContent = await navigator.clipboard?.writeText(name).then(() => "Copied", () => null) ?? "Ctrl-C";
  }
  return html("div", { class: "name" }, code, html("button", { id: "copy", click }, "Copy"));
}

function tiles(node) {
  const found = Object.entries(MEASURES).filter(([key]) => node[key]).map(([key, label]) =>
    html("div", { title: EXACT.format(node[key]) }, html("b", {}, compact(node[key])),
      label + (node.parent && node.view[key] ? ` · ${percent(shareOf(node, key))}` : "")));
  const count = !node.parent && html("div", {}, html("b", {}, EXACT.format(node.layers ?? node.size ?? 0)), node.layers ? "Layers" : "Ops");
  return (count || found.length > 0) && html("div", { class: "tiles" }, found, count);
}

function actions(node) {
  const tracer = (direction, text, title) => html("button", {
    id: `trace-${direction}`, class: "action", title, "aria-pressed": state.selected === node && state.trace === direction,
    click: () => toggleTrace(node, direction),
  }, text);
  return html("div", { class: "actions" },
    (node.contents || node.body || sharesBox(node)) && node !== state.open && html("button", { id: "open", class: "action", click: () => enter(node) }, "Open"),
    tracer("up", "↑ Upstream", "Trace what feeds this (U)"),
    tracer("down", "↓ Downstream", "Trace what this feeds (D)"));
}

// Where a trace ends: at inputs and weights, or at outputs.
function traceSection(node, traced) {
  const isUp = state.trace === "up";
  const own = new Set(node.ops);
  const others = [...traced].filter((op) => !own.has(op) && showsIn(node.view, op));
  const isEnd = (op) => (isUp ? !op.inputs.length && op.kind !== "Const" : !op.uses.some(({ to }) => showsIn(node.view, to)));
  const ends = others.filter((op) => !op.function && !op.parameters && isEnd(op));
  const weights = isUp && sum(others, (op) => op.parameters);
  return section(isUp ? "Upstream" : "Downstream",
    html("div", {}, counted(others.length, "op"), weights && `, with ${counted(weights, "parameter")}`,
      ends.length > 0 && (isUp ? ", from:" : ", ending at:")),
    rows(ends, (op) => link(nodeOf(op, node), op.outputs?.[0] ?? op.kind), 4));
}

// A view lists those of the last one, which has every op.
const remarkedIn = (node) => [...((node.parent ? node : views.at(-1)).remarked ?? [])];

function remarkSection(node) {
  const remark = ([kind, text]) => html("p", { class: `remark ${kind}` }, html("b", {}, kind), " ", html("span", {}, text));
  const isNote = (op) => op.remarks.every(([kind]) => kind === "note");
  const others = remarkedIn(node).filter((op) => op !== node.op).sort((a, b) => isNote(a) - isNote(b));
  return section(data.drawnBy === "Changes" ? "Changes and findings" : "Findings",
    rows((node.parent ? node.op?.remarks : data.remarks) ?? [], remark),
    rows(others, (op) => {
      const [kind, text] = op.remarks[0];
      const row = link(nodeOf(op, node), kind, small(text || op.kind));
      row.children[1].className = kind;
      return row;
    }, 5));
}

// The edges that cross a node's border, with one row for each tensor and neighbour.
function edgeSection(node, isInput) {
  const own = new Set(node.ops);
  const found = new Map();
  for (const edge of node.ops.flatMap((op) => (isInput ? op.inputs : op.uses))) {
    const other = isInput ? edge.from : edge.to;
    if (!node.op && (own.has(other) || !showsIn(node.view, other))) continue;
    if (!node.op && edge.output < 0 && node.view.layers) continue; // They only order the reads.
    const peer = node.op ? nodeOf(other, node) : peerOf(other, node);
    const type = edge.output < 0 ? "control" : (edge.output ? `:${edge.output} ` : "") + (edge.from.outputs?.[edge.output] ?? "");
    found.set(node.op && isInput ? edge : `${peer.key} ${type}`, [peer, type]);
  }
  const list = [...found.values()].sort((a, b) => (a[1] === "control") - (b[1] === "control"));
  return section(isInput ? "Inputs" : "Outputs", rows(list, ([peer, type]) => link(peer, type, small(peer.kind))));
}

function statistics({ text, counts, low, high }) {
  const most = Math.max(...(counts ?? []));
  // The square root keeps the tails in sight.
  const bar = (count, x) => svg("rect", { x, y: 1 - Math.sqrt(count / most), width: 0.86, height: 1 }, svg("title", {}, counted(count, "value")));
  return html("div", { class: "statistics" },
    counts && svg("svg", { class: "histogram", viewBox: `0 0 ${counts.length} 1`, preserveAspectRatio: "none", role: "img", "aria-label": "Histogram" }, counts.map(bar)),
    counts && html("div", { class: "axis" }, html("span", {}, low), html("span", {}, high)),
    text);
}

function weightSection(node) {
  if (node.op) return section(node.op.storedType ? "Weights" : "Value", node.op.stored && statistics(node.op.stored));
  const weights = (node.weights ?? []).map((index) => ops[index]).sort((a, b) => b.parameters - a.parameters);
  return section("Weights", rows(weights, (op) => html("div", {}, link(nodeOf(op, node), op.storedType), op.stored && statistics(op.stored)), 4));
}

function valueSection(node) {
  const values = node.op?.values ?? [];
  return section("Values in this run", rows(values, ([label, summary]) => html("div", {}, html("span", { class: "mono" }, label), statistics(summary))));
}

// What a block, a scope or the whole is made of, and where its cost is.
function contentSections(node) {
  if (node.op) return [];
  const measure = state.colour in MEASURES ? state.colour : node.flops ? "flops" : "parameters";
  const inside = everythingIn(node);
  const layers = inside.filter((each) => each.category === "layer");
  const parts = [...new Map((layers.length ? layers : inside.filter((each) => each.op)).map((each) => [each.op ?? each.name, each])).values()];
  // A call or a loop costs what is in it, which is listed too.
  const costOf = (part) => (part.op?.calls.length ? 0 : part[measure] ?? 0);
  const total = sum(parts, costOf);
  const costly = parts.filter(costOf).sort((a, b) => costOf(b) - costOf(a));
  const kinds = [...Map.groupBy(parts, (part) => part.kind)].map(([kind, same]) => [kind, same.length, sum(same, costOf)]);
  kinds.sort((a, b) => b[2] - a[2] || b[1] - a[1]);
  const noun = { flops: "FLOPs", parameters: "parameters", profile: "the profile" }[measure];
  return [
    costly.length > 1 && section(`Most of ${noun.replace(/^(the )?/, "the ")}`, rows(costly, (part) =>
      link(part, `${compact(costOf(part))} · ${percent(costOf(part) / (node.view[measure] || total))}`, meter(costOf(part) / costOf(costly[0]))), 6)),
    section(layers.length ? "Layers by kind" : "Ops by type", rows(kinds, ([kind, count, cost]) =>
      html("div", { class: "row" }, html("span", { class: "clip" }, kind, small(` × ${EXACT.format(count)}`)),
        small(cost ? `${percent(cost / total)} of ${noun}` : "")))),
  ];
}

function eyebrow(node) {
  if (!node.parent) return node.name;
  if (node.copies) return `All ${node.copies} copies`;
  return (node.category ?? "op") + (node.level || sharesBox(node) ? "" : " · not drawn");
}

function showPanel(node, traced) {
  const { op } = node;
  const outputs = (op?.outputs ?? [node.shape]).map((type, i, all) => [all.length > 1 ? `Output ${i}` : "Output", type]);
  const facts = [...outputs.slice(0, 16), ["Holds", op?.kind !== "Const" && op?.storedType], ...(node.facts ?? []), ["Device", devicesOf(node).join("\n")]];
  const bodies = (op?.calls ?? []).filter((body) => bodyNode(body, node));
  const isUrgent = op || [...remarkedIn(node).flatMap((each) => each.remarks), ...data.remarks].some(([kind]) => kind !== "note");
  refill(byId("panel"),
    html("div", { class: "eyebrow" }, eyebrow(node)),
    html("h2", {}, node.parent ? node.kind : document.title),
    node.parent && (node.op || node.name !== node.kind) && nameBox(node.path ?? node.name),
    tiles(node),
    node.parent && actions(node),
    traced && traceSection(node, traced),
    isUrgent && remarkSection(node),
    section("Details", pairs(facts)),
    valueSection(node),
    section("Formula", op?.formula && html("div", { class: "mono" }, op.formula)),
    edgeSection(node, true),
    edgeSection(node, false),
    section("Functions", bodies.map((body) => link(bodyNode(body, node), counted(body.ops.length, "op")))),
    weightSection(node),
    section("Attrs", pairs(op?.attrs ?? [], "mono")),
    contentSections(node),
    !isUrgent && remarkSection(node),
  ).scrollTop = 0;
}
