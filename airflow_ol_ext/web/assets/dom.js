// Making elements. Strings only ever become text nodes or attribute values, never markup.

const byId = (id) => document.getElementById(id);

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(byId("wires").namespaceURI, tag), attributes, children);
}

function button(attributes, ...children) {
  return element("button", { type: "button", ...attributes }, ...children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "class") node.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child) node.append(child);
  return node;
}

function redraw(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

/** Too long a name loses its middle: its end is often all that tells it from the next. */
function clipped(tag, text) {
  const letters = [...text];
  const tail = letters.splice(Math.max(8, letters.length - 7)).join("");
  return element(tag, { class: "name" }, element("span", { class: "clipped" }, letters.join("")), tail);
}

const breakable = (name) =>
  element(
    "span",
    {},
    name.split(/(?<=[./_])/).map((part) => [part, element("wbr")]),
  );

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

const distinct = (items) => [...new Set(items)];
const px = (number) => `${number}px`;
const digits = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;
const formatTime = (iso) => `${new Date(iso).toISOString().slice(0, 19).replace("T", " ")} UTC`;

function ago(iso) {
  const minutes = ((boot.now ? new Date(boot.now) : Date.now()) - new Date(iso)) / 60_000;
  const [size, unit] = minutes >= 2880 ? [1440, "d"] : minutes >= 60 ? [60, "h"] : [1, "m"];
  return minutes < -5 ? "in the future" : minutes < 1 ? "now" : `${Math.floor(minutes / size)}${unit} ago`;
}

const timeElement = (iso) => iso && element("time", { datetime: iso, title: formatTime(iso) }, ago(iso));
const boot = JSON.parse(byId("data").textContent);
