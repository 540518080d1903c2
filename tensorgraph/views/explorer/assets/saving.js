// Saving the open level, with its colours, trace and legend.

const LONGEST_SIDE = 16000; // Browsers refuse a much larger canvas.
const MOST_PIXELS = 6e7;

function picture() {
  const { level, colouring: { caption, legend } } = painted;
  paintShapes(level.shapes);
  const drawing = world.cloneNode(true);
  paintWhatShows();
  drawing.removeAttribute("transform");
  for (const part of drawing.querySelectorAll(".opener, .sketch")) part.remove();
  const width = Math.max(level.width, 320) + 32;
  let [x, y] = [16, level.height + 40];
  for (const [name, fill, border] of caption ? [[caption], ...legend] : legend) {
    const room = 30 + 6 * name.length;
    if (x > 16 && x + room > width) [x, y] = [16, y + 18];
    drawing.append(svg("g", { transform: "translate(-16 -16)" },
      fill && svg("rect", { x, y: y - 10, width: 11, height: 11, rx: 3, fill: themed(fill), stroke: themed(border) }),
      svg("text", { x: x + (fill ? 16 : 0), y, "font-size": 11, fill: painted.mutedColour }, name)));
    x += room;
  }
  const height = y + 16;
  const root = svg("svg", { width, height, viewBox: `-16 -16 ${width} ${height}` },
    svg("rect", { x: -16, y: -16, width, height, fill: painted.canvasColour }), drawing);
  return { text: new XMLSerializer().serializeToString(root), width, height };
}

function download(blob, suffix) {
  const name = `${painted.level.owner.parent ? painted.level.owner.name : document.title}`.replace(/[^\w.-]+/g, "_");
  const href = URL.createObjectURL(blob);
  html("a", { href, download: `${name}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveSvg() {
  download(new Blob([picture().text], { type: "image/svg+xml" }), "svg");
}

async function savePng() {
  const { text, width, height } = picture();
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / (width * height)));
  const sheet = html("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  sheet.getContext("2d").drawImage(image, 0, 0, sheet.width, sheet.height);
  sheet.toBlob((blob) => download(blob, "png"));
}
