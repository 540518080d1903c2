// Colours in the dark, and the colourings that replace the drawing's own.

const MEASURES = { flops: "FLOPs", parameters: "Parameters", profile: "Profile" };
const PLAIN = ["#F5F7FA", "#BCC5CE"];
const HEATS = [["#FFF3D1", "#D9B44A"], ["#FDD9A8", "#DD8A2E"], ["#FAB48A", "#D1541C"], ["#F4897C", "#B42318"]];
const DEVICES = [
  ["#D9E9FB", "#4A86C8"], ["#D5F0D9", "#3F9B55"], ["#FDE5C8", "#D9892B"], ["#EDE6F7", "#8B6BC4"],
  ["#FAD9D7", "#CF5149"], ["#D0F0EE", "#2E9C94"], ["#FCF3C5", "#BFA024"], ["#F9DCEE", "#C2559A"],
];

const isDark = () => document.documentElement.dataset.theme === "dark";
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const darkColours = new Map();

// In the dark a colour keeps its hue, and its lightness is turned over.
function themed(colour) {
  if (!isDark() || !/^#[0-9a-f]{6}$/i.test(colour)) return colour;
  if (!darkColours.has(colour)) {
    const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const middle = (Math.max(...channels) + Math.min(...channels)) / 2;
    const lightness = 24 + 225 * (1 - middle / 255) ** 0.85;
    const turned = channels.map((value, i) => lightness + (value - middle) * 0.95 + [-3, 1, 8][i]);
    const bytes = turned.map((value) => Math.round(Math.max(0, Math.min(255, value))));
    darkColours.set(colour, `#${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`);
  }
  return darkColours.get(colour);
}

const devices = [...new Set(ops.map((op) => op.device).filter(Boolean))].sort();
const shareOf = (node, measure) => (node[measure] ?? 0) / (node.view[measure] || Infinity);

function colourChoices() {
  const measures = Object.entries(MEASURES).filter(([key]) => views.some((view) => view[key]));
  return new Map([["kind", data.drawnBy], ...measures, ...(devices.length ? [["device", "Device"]] : [])]);
}

// A colouring has a legend, and gives a box its `colours` and a `label` that says the same in words.
function colouring(mode, level) {
  if (mode === "device") return deviceColouring();
  if (mode in MEASURES) return heatColouring(mode, level);
  return { legend: legendOf(level), of: () => ({}) };
}

// The view's legend, less the colours that this level lacks.
function legendOf(level) {
  const fills = new Set(level.shapes.map(({ element }) => element[2]?.[1]?.fill));
  return level.owner.view.legend.filter(([, fill]) => fills.has(fill));
}

function heatColouring(measure, level) {
  const boxes = level.nodes.filter((node) => !node.isGroup);
  const most = boxes.reduce((most, node) => Math.max(most, shareOf(node, measure)), 0);
  const bounds = [0.02, 0.15, 0.4, 0.7].map((part) => part * most);
  const steps = most ? HEATS.map((heat, i) => [`from ${percent(bounds[i])}`, ...heat]) : [];
  return {
    caption: `${MEASURES[measure]}, as a share of the whole:`,
    legend: [...steps.reverse(), [most ? "less" : "none here", ...PLAIN]],
    of(node) {
      const share = shareOf(node, measure);
      const colours = HEATS[bounds.findLastIndex((bound) => share && share >= bound)] ?? PLAIN;
      return { colours, label: share >= Math.min(0.001, bounds[0]) && share ? percent(share) : "" };
    },
  };
}

const devicesOf = (node) => [...new Set(node.ops.map((op) => op.device).filter(Boolean))];

function deviceColouring() {
  const coloursOf = (device) => DEVICES[devices.indexOf(device) % DEVICES.length];
  return {
    legend: [...devices.map((device) => [device, ...coloursOf(device)]), ["several, or none", ...PLAIN]],
    of(node) {
      const found = devicesOf(node);
      if (found.length === 1) return { colours: coloursOf(found[0]), label: tail(found[0].replace("device:", ""), 24) };
      return { colours: PLAIN, label: found.length ? counted(found.length, "device") : "" };
    },
  };
}
