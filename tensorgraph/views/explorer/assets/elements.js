// Making elements and texts. Nothing is ever parsed as markup, so names stay text.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const EXACT = new Intl.NumberFormat("en");
const compact = (number) => COMPACT.format(number).replace("B", "G").replace("K", "k");
const counted = (count, noun) => `${EXACT.format(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, amountOf) => items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

// Names are cut at the start, as the end of a path tells the most.
const clipped = (name) => html("span", { class: "clip path" }, html("bdi", { dir: "ltr" }, name));
const tail = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);
