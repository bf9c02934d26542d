// Builds and updates the page. Strings only ever become text nodes or attribute values.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value === true) element.setAttribute(name, name.startsWith("aria-") ? "true" : "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [document.createTextNode(String(child))] : [];
}

/**
 * Makes `parent` hold `children`, keeping the nodes that are already there, so that a page which
 * redraws every second loses no focus, selection or tap. An element whose `data-key` differs is
 * replaced instead: a button never turns into another one under a finger. One marked `data-kept`
 * is left as it is.
 *
 * @param {Element} parent
 * @param {Child[]} children
 */
export function draw(parent, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused !== parent && parent.contains(focused);
  const [old, wanted] = [[...parent.childNodes], nodes(children)];
  const focusIndex = hadFocus ? old.findIndex((node) => node.contains(focused)) : -1;
  const spare = Map.groupBy(old, identity);
  const kept = wanted.map((node) => spare.get(identity(node))?.shift());
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  wanted.forEach((node, index) => {
    const [current, there] = [kept[index], parent.childNodes[index] ?? null];
    if (current !== there) parent.insertBefore(current ?? node, there);
    if (current instanceof Element && node instanceof Element) update(current, node);
    else if (current && current.nodeValue !== node.nodeValue) current.nodeValue = node.nodeValue;
  });
  if (hadFocus && !parent.contains(document.activeElement)) {
    refocus(focused?.isConnected ? focused : parent.childNodes[focusIndex], parent);
  }
}

/**
 * The focused element has moved or gone. A keyboard user carries on from what is there now.
 * @param {Node | undefined} successor @param {Element} parent
 */
function refocus(successor, parent) {
  for (const candidate of [successor, parent.closest("[tabindex]")]) {
    if (candidate instanceof HTMLElement) candidate.focus({ preventScroll: true });
    if (document.activeElement === candidate) return;
  }
}

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key")} ${node.hasAttribute("data-kept")}`;
}

/** These record what the person did: unfolded something, pressed a button or mistyped. */
const KEPT_ATTRIBUTES = ["open", "aria-busy", "aria-invalid"];

/** @param {Element} current @param {Element} wanted */
function update(current, wanted) {
  if (current.hasAttribute("data-kept")) return;
  for (const name of current.getAttributeNames()) {
    if (!KEPT_ATTRIBUTES.includes(name) && !wanted.hasAttribute(name))
      current.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  if (current instanceof HTMLElement && wanted instanceof HTMLElement) {
    current.onclick = wanted.onclick;
  }
  draw(current, [...wanted.childNodes]);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}
