// The data of op_records.py and scene_records.py, with its numbers turned into references; tracing; search.

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const text = await new Response(stream).text();
  return text.split("\n");
}

const [graphLine, ...levelLines] = await unpack(byId("data").textContent);
const data = JSON.parse(graphLine);
const { ops, nodes, functions } = data;
const levels = levelLines.map((line) => ({ line, nodes: [] }));
const loaded = (level) => (level.shapes ? level : Object.assign(level, JSON.parse(level.line)));
const views = nodes.filter((node) => node.category === "view");
const nodesByKey = new Map();

for (const body of functions) Object.assign(body, { ops: [], callers: [] });
for (const op of ops) Object.assign(op, { uses: [], nodes: [] });
for (const op of ops) {
  op.inputs = (op.inputs ?? []).map(([from, output]) => ({ from: ops[from], output, to: op }));
  for (const input of op.inputs) input.from.uses.push(input);
  op.function = functions[op.function];
  op.function?.ops.push(op);
  op.calls = (op.calls ?? []).map((index) => functions[index]);
  for (const body of op.calls) body.callers.push(op);
}
for (const node of nodes) {
  node.parent = nodes[node.parent];
  node.view = node.parent?.view ?? node;
  node.children = [];
  node.parent?.children.push(node);
  node.level = levels[node.level];
  node.level?.nodes.push(node);
  node.contents = levels[node.contents];
  if (node.contents) node.contents.owner ??= node;
  node.op = ops[node.op];
  node.ops = node.op ? [node.op] : (node.ops ?? []).map((index) => ops[index]);
  if (node.op) {
    node.op.nodes.push(node);
    for (const field of ["name", "kind", "flops", "parameters", "profile"]) node[field] = node.op[field];
  }
  // What the address calls it. A name can come more than once, as a layer and as its op.
  const key = node.parent ? `${node.view.name}/${node.name}` : node.name;
  const first = nodesByKey.get(key);
  node.key = first ? `${key}~${(first.namesakes = (first.namesakes ?? 1) + 1)}` : key;
  nodesByKey.set(node.key, node);
}

// The node and all that it is in, innermost first.
function lineage(node) {
  const found = [];
  for (; node; node = node.parent) found.push(node);
  return found;
}

// As a normalization does with its convolution.
const sharesBox = (node) => node.category === "layer" && !node.level;

function everythingIn(node) {
  const found = [...node.children];
  for (const each of found) for (const child of each.children) found.push(child);
  return found;
}

// Each node knows the ops in it that have a finding or a change.
for (const op of ops.filter((op) => op.remarks)) {
  for (const node of op.nodes.flatMap(lineage)) (node.remarked ??= new Set()).add(op);
}

// Of the places where an op shows, the one nearest to another node.
function nodeOf(op, near) {
  if (op.nodes.length === 1) return op.nodes[0];
  const around = lineage(near);
  const closeness = (node) => lineage(node).filter((each) => around.includes(each)).length;
  return op.nodes.reduce((best, node) => (closeness(node) > closeness(best) ? node : best));
}

// The node that holds a function's body, if that is drawn.
function bodyNode(body, near) {
  const around = body.ops.length ? lineage(nodeOf(body.ops[0], near)) : [];
  return around.find((node) => node.level && !node.op && node.ops.length >= body.ops.length);
}

// A call opens to its function, and a loop or a branch to the largest of its functions.
for (const node of nodes.filter((node) => node.op?.calls.length && !node.contents)) {
  const largest = node.op.calls.reduce((a, b) => (b.ops.length > a.ops.length ? b : a));
  node.body = bodyNode(largest, node);
  node.contents = node.body?.contents;
}

// What stands for an op as seen from a node: a layer that shares the node's box, or else the
// outermost box that holds the op and not the node.
function peerOf(op, node) {
  const around = new Set(lineage(node));
  const own = nodeOf(op, node);
  const apart = lineage(own).filter((each) => !around.has(each) && each.level && !each.isGroup);
  const sibling = sharesBox(node) && node.parent.children.find((each) => sharesBox(each) && each.ops.includes(op));
  return sibling || (own.view === node.view && apart.at(-1)) || own;
}

// The ops upstream or downstream of these. As in interprocedural slicing, the first phase goes out
// to callers and the second into callees, so that a shared function does not join its callers.
function trace(start, direction) {
  const found = new Set(start);
  const isUp = direction === "up";
  const passed = new Set();
  for (const op of found) {
    for (const edge of isUp ? op.inputs : op.uses) found.add(isUp ? edge.from : edge.to);
    if (op.kind !== (isUp ? "_Arg" : "_Retval")) continue;
    for (const caller of op.function?.callers ?? []) {
      const given = isUp && caller.isPlainCall && caller.inputs[op.position ?? 0];
      if (caller.isPlainCall && !found.has(caller)) passed.add(caller);
      found.add(given ? given.from : caller);
    }
  }
  const bodies = new Set([...found].filter((op) => !passed.has(op)).flatMap((op) => op.calls));
  for (const body of bodies) {
    for (const op of body.ops) {
      found.add(op);
      for (const inner of op.calls) bodies.add(inner);
    }
  }
  for (const caller of passed) found.add(caller);
  return found;
}

// One spelling for shapes and attrs: `(None, 28, 28)` as `[?,28,28]`, and `28x28` as `28,28`.
function normalized(text) {
  return text
    .toLowerCase()
    .replace(/\s*([,=])\s*/g, "$1")
    .replace(/(?<=[\d?])[x×](?=[\d?])/g, ",")
    .replace(/(?<=[[(,])none|none(?=,)/g, "?")
    .replaceAll("(", "[")
    .replaceAll(")", "]")
    .replaceAll('"', "");
}

const searchable = nodes.filter((node) => node.parent);
const normalizedOnce = new Map();
for (const node of searchable) {
  const { attrs = [], outputs = [], device } = node.op ?? {};
  const facts = [...attrs, ...(node.facts ?? [])].map((pair) => pair.join("="));
  const details = [node.kind, node.shape, device, ...outputs, ...facts].join("\0");
  if (!normalizedOnce.has(details)) normalizedOnce.set(details, normalized(details));
  node.searchName = node.name.toLowerCase();
  node.searchText = normalizedOnce.get(details);
}

const firstIn = (view, op) => op.nodes.find((node) => node.view === view) ?? op.nodes[0];
const showsIn = (view, op) => firstIn(view, op).view === view;

// The nodes that have every word, best first. An op that is in both views comes once.
function search(query, view) {
  const whole = query.trim().toLowerCase().replace(/^\^|:\d+$/g, "");
  const literal = whole.split(/\s+/);
  const words = normalized(whole).split(/\s+/);
  const [ending, kind] = [`/${whole}`, `${whole}\0`];
  const ranks = Array.from({ length: 16 }, () => []);
  for (const node of whole ? searchable : []) {
    const { searchName: name, searchText: text } = node;
    const isNamed = literal.every((word) => name.includes(word));
    if (!isNamed && !words.every((word) => text.includes(word) || name.includes(word))) continue;
    if (node.op && node !== firstIn(view, node.op)) continue;
    const isClose = name.endsWith(ending) || text.startsWith(kind);
    const match = name === whole ? 0 : isClose ? 1 : isNamed ? 2 : 3;
    ranks[4 * match + 2 * (node.view !== view) + Boolean(node.op)].push(node);
  }
  return [].concat(...ranks);
}
