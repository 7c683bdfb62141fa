// Builds elements. A string child always becomes a text node, so nobody's words can become markup.

const PROPERTIES = new Set(["value", "checked"]);

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  fill(element, rest);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return element;
}

/** `h("a.button", { href }, "Text")`. The attributes are optional. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replaces the children. Lists are flattened, and null, undefined and false are left out. */
export function fill(element, ...children) {
  const shown = (child) => child !== null && child !== undefined && child !== false;
  element.replaceChildren(...children.flat(Infinity).filter(shown));
  return element;
}

/** Calls `work` once typing has paused. */
export function debounced(work, milliseconds, signal) {
  let timer;
  signal.addEventListener("abort", () => clearTimeout(timer));
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
