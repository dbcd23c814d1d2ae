// Pages are described afresh at each update, and only the difference is applied. So focus, scroll,
// open details and typed text stay as they are, and a string can only ever become text.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Props */
/** @typedef {{tag: string, props: Props, children: Child[]}} Shape */
/** @typedef {Shape | string | number | false | null | undefined | Children} Child */
/** @typedef {{[index: number]: Child, length: number}} Children */

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();

/**
 * Describes an element. The tag may carry classes, as in "td.number". A `key` follows an item as its list changes.
 * @param {string} selector
 * @param {Props | null} [props]
 * @param {Child[]} children
 * @returns {Shape}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, props: { ...props, class: [...classes, props?.class].filter(Boolean).join(" ") || undefined }, children };
}

/**
 * Keys each child by its place in the description, so that one that comes or goes does not displace the others.
 * @param {Child} child
 * @param {string} place
 * @returns {[string, Shape | string][]}
 */
function flatten(child, place) {
  if (Array.isArray(child)) return child.flatMap((item, i) => flatten(item, `${place}.${i}`));
  if (child === null || child === undefined || child === false || child === "") return [];
  if (typeof child !== "object") return [[place, String(child)]];
  const shape = /** @type {Shape} */ (child);
  return [[`${shape.tag} ${shape.props.key ?? place}`, shape]];
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {Props[string]} value
 */
function assign(element, name, value) {
  if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
  else if (name === "value" && element.matches("input, select")) {
    if (!element.matches("input:focus")) Reflect.set(element, name, value ?? "");
  } else if (value === undefined || value === false) element.removeAttribute(name);
  else if (name !== "key") element.setAttribute(name, value === true ? "" : String(value));
}

/**
 * Makes an element's children match a description.
 * @param {Element} parent
 * @param {Child} description
 */
export function draw(parent, description) {
  const wanted = new Map(flatten(description, ""));
  /** @type {Map<string, Node>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key ?? "";
    if (wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  /** @type {Node | null} */
  let cursor = parent.firstChild;
  for (const [key, shape] of wanted) {
    const node = kept.get(key) ?? create(parent, shape);
    const props = typeof shape === "string" ? {} : shape.props;
    if (typeof shape !== "string") {
      const element = /** @type {Element} */ (node);
      const before = drawn.get(node)?.props ?? {};
      draw(element, shape.children);
      for (const name in { ...before, ...props }) if (before[name] !== props[name]) assign(element, name, props[name]);
    } else if (node.nodeValue !== shape) node.nodeValue = shape;
    drawn.set(node, { key, props });
    if (node === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(node, cursor);
  }
}

/**
 * @param {Element} parent
 * @param {Shape | string} shape
 * @returns {Node}
 */
function create(parent, shape) {
  if (typeof shape === "string") return document.createTextNode(shape);
  return document.createElementNS(shape.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, shape.tag);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Handles a form by the values of its fields.
 * @param {(fields: Record<string, string>, form: HTMLFormElement) => unknown} handle
 * @returns {(event: SubmitEvent) => void}
 */
export const submitted = (handle) => (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.currentTarget);
  handle(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), form);
};

/**
 * Handles an input or a select by its value.
 * @param {(value: string) => unknown} handle
 * @returns {(event: Event) => unknown}
 */
export const valued = (handle) => (event) => handle(/** @type {HTMLInputElement} */ (event.currentTarget).value);
