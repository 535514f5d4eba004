// Builds the page from nodes and text, never from markup, so that a post stays text.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children @returns {T} */
function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children @returns {HTMLElement} */
export function html(tag, attributes = {}, ...children) {
  return built(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children @returns {SVGElement} */
export function svg(tag, attributes = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id @returns {HTMLInputElement} */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * A button that sets a filter. One listener on the page serves them all.
 * @param {string} name @param {string} value @param {string} classes @param {...Child} children @returns {HTMLElement}
 */
export function filterButton(name, value, classes, ...children) {
  return html("button", { type: "button", class: classes, "data-filter": name, "data-value": value }, ...children);
}

/** @param {string} message @returns {HTMLElement} */
export function empty(message) {
  return html("p", { class: "empty" }, message);
}

/**
 * Replaces a panel's content, and leaves the keyboard on the button that it was on.
 * @param {string} id @param {...Node} children @returns {void}
 */
export function show(id, ...children) {
  const panel = byId(id);
  const focused = panel.contains(document.activeElement) ? document.activeElement?.getAttribute("data-value") : null;
  panel.replaceChildren(...children);
  if (focused) [...panel.querySelectorAll("button")].find((button) => button.dataset.value === focused)?.focus();
}
