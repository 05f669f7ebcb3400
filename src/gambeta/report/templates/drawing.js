const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const floats = (column) =>
  Float32Array.from(new (column[0] === "b" ? Int8Array : Float32Array)(bytes(column.slice(1)).buffer));
const bit = (packed, row) => Boolean((packed[row >> 3] >> (row & 7)) & 1);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return parent.appendChild(set(element, attributes));
}

function addHtml(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** A path command for each point. The pen lifts over missing ticks and values. */
function strokes(xs, ys, ticks, every = 1) {
  return Array.from(ys, (y, row) => {
    if (!Number.isFinite(y)) return "";
    const joined = ticks[row] - ticks[row - 1] <= every && Number.isFinite(ys[row - 1]);
    return `${joined ? "L" : "M"}${xs[row].toFixed(3)} ${y.toFixed(3)}`;
  });
}
