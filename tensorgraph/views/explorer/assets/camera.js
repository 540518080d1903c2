// Panning and zooming. A point of the drawing shows at `scale * point + (x, y)`.

const canvas = byId("canvas");
const world = byId("world");
const MARGIN = 28;
const READABLE = 0.8;
const LARGEST_FIT = 1.25;
const ZOOM_STEP = 1.3;
let camera = { x: 0, y: 0, scale: 1 };

function moveCamera(to) {
  camera = to;
  world.setAttribute("transform", `translate(${to.x} ${to.y}) scale(${to.scale})`);
  paintWhatShows();
}

function pan(dx, dy) {
  moveCamera({ ...camera, x: camera.x + dx, y: camera.y + dy });
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const scale = Math.max(Math.min(0.05, camera.scale), Math.min(8, camera.scale * factor));
  const ratio = scale / camera.scale;
  moveCamera({ x: x - (x - camera.x) * ratio, y: y - (y - camera.y) * ratio, scale });
}

const onScreen = (x, y) => [camera.x + x * camera.scale, camera.y + y * camera.scale];

// All of a level. If that takes less than the `least` scale, its start.
function fitted(level, least = 0) {
  const left = byId("locator").offsetWidth;
  const [width, height] = [canvas.clientWidth - left - 2 * MARGIN, canvas.clientHeight - 2 * MARGIN];
  const whole = Math.max(1e-4, Math.min(LARGEST_FIT, width / level.width, height / level.height));
  const scale = whole >= 0.6 * least ? whole : Math.max(least, Math.min(1, width / level.width));
  const boxes = level.nodes.filter((node) => !node.isGroup).map((node) => node.box);
  const axis = level.width / width > level.height / height ? 0 : 1;
  const first = boxes.reduce((a, b) => (b[axis] < a[axis] ? b : a), boxes[0] ?? [0, 0, 0, 0]);
  const offset = (room, size, middle) =>
    size <= room + 1 ? (room - size) / 2 : Math.max(room - size, Math.min(0, room / 2 - middle));
  return {
    x: left + MARGIN + offset(width, level.width * scale, (first[0] + first[2] / 2) * scale),
    y: MARGIN + offset(height, level.height * scale, (first[1] + first[3] / 2) * scale),
    scale,
  };
}

// The camera, moved only if the box is out of its sight or too small to read.
function showing([x, y, width, height], from) {
  const [left, top] = [from.x + x * from.scale, from.y + y * from.scale];
  const [right, bottom] = [left + width * from.scale, top + height * from.scale];
  const isInSight = left >= 0 && top >= 0 && right <= canvas.clientWidth && bottom <= canvas.clientHeight;
  if (isInSight && from.scale >= READABLE / 2) return from;
  const fitting = Math.min(canvas.clientWidth / width, canvas.clientHeight / height) * 0.9;
  const scale = Math.min(Math.max(from.scale, READABLE), fitting);
  return {
    x: canvas.clientWidth / 2 - (x + width / 2) * scale,
    y: canvas.clientHeight / 2 - (y + height / 2) * scale,
    scale,
  };
}

// A pinch on a trackpad comes as a wheel with Ctrl.
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const unit = event.deltaMode ? 20 : 1;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  const { left, top } = canvas.getBoundingClientRect();
  const factor = Math.exp(-Math.max(-25, Math.min(25, dy)) / 100);
  if (event.ctrlKey || event.metaKey) zoom(factor, event.clientX - left, event.clientY - top);
  else if (event.shiftKey && !dx) pan(-dy, 0);
  else pan(-dx, -dy);
}, { passive: false });

const pointers = new Map();
let dragged = 0;

canvas.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  pointers.set(event.pointerId, [event.clientX, event.clientY]);
  dragged = 0;
});

addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const [x, y] = [event.clientX, event.clientY];
  const other = [...pointers.values()].find((point) => point !== before);
  pointers.set(event.pointerId, [x, y]);
  dragged += Math.hypot(x - before[0], y - before[1]);
  if (!other) return pan(x - before[0], y - before[1]);
  const span = ([px, py]) => Math.hypot(px - other[0], py - other[1]) || 1;
  const { left, top } = canvas.getBoundingClientRect();
  zoom(span([x, y]) / span(before), other[0] - left, other[1] - top);
});

for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
