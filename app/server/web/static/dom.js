// Building elements. Strings only ever become text, so a user's names cannot become markup.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {WeakMap<Element, () => Record<string, unknown>>} */
const bindings = new WeakMap();

/**
 * Return an element. A function among the attributes listens to the event of that name, except
 * `live`, which gives properties that follow the state with no rebuilding under the user's hands.
 * @param {string} tag
 * @param {Record<string, string | number | ((event: any) => any)>} [attributes]
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value !== "function") {
      if (name.startsWith("--")) element.style.setProperty(name, String(value));
      else element.setAttribute(name, String(value));
    } else if (name === "live") bind(element, () => value(element));
    else element.addEventListener(name, value);
  }
  return fill(element, children);
}

/** @param {HTMLElement} element @param {() => Record<string, unknown>} properties */
export function bind(element, properties) {
  bindings.set(element, properties);
  element.dataset.live = "";
}

export function updateLiveProperties() {
  for (const element of document.querySelectorAll("[data-live]")) {
    for (const [name, value] of Object.entries(bindings.get(element)?.() ?? {})) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    }
  }
}

/** @param {Child} child @returns {(Node | string)[]} */
const flattened = (child) =>
  Array.isArray(child) ? child.flatMap(flattened) : child ? [child] : [];

/** Lists are spread, and `condition && child` may be given. @param {HTMLElement} element @param {Child} children */
function fill(element, children) {
  element.replaceChildren(...flattened(children));
  return element;
}

/** @type {WeakMap<object, unknown[]>} */
const drawnFrom = new WeakMap();

/** Say whether the inputs differ from the last that came with this key. @param {object} key @param {unknown[]} inputs */
export function hasChanged(key, inputs) {
  const before = drawnFrom.get(key);
  drawnFrom.set(key, inputs);
  return before?.length !== inputs.length || inputs.some((input, at) => input !== before[at]);
}

/**
 * Build an element's children again if their inputs have changed, and keep the focus among them.
 * @param {HTMLElement} element @param {unknown[]} inputs @param {() => Child} build
 */
export function redraw(element, inputs, build) {
  if (!hasChanged(element, inputs)) return;
  const controls = () => [...element.querySelectorAll("button, input, select, [tabindex='0']")];
  const focused = /** @type {Element} */ (document.activeElement);
  const position = controls().indexOf(focused);
  const tables = () => [...element.querySelectorAll(".table")];
  const scrolled = new Map(tables().map((each) => [each.ariaLabel, each.scrollLeft]));
  fill(element, build());
  for (const each of tables()) each.scrollLeft = scrolled.get(each.ariaLabel) ?? 0;
  if (position < 0) return;
  /** @param {Element} [control] */
  const nameOf = (control) => control && (control.ariaLabel ?? control.textContent);
  const same = [controls()[position], ...controls()].find(
    (each) => nameOf(each) === nameOf(focused),
  );
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/**
 * Draw, and if that takes away what had the focus, give it to the nearest region around that remains.
 * @param {() => void} draw
 */
export function keepingFocus(draw) {
  const regions = [];
  for (let at = document.activeElement; at; at = at.parentElement) {
    if (at.matches("[id][tabindex='-1']")) regions.push(at.id);
  }
  const hadFocus = document.activeElement !== document.body;
  draw();
  const focused = document.activeElement;
  if (!hadFocus || (focused !== document.body && focused?.checkVisibility())) return;
  // A region may have been built again, so it is found by its id.
  const nearest = [...regions, "main"].map(byId).find((each) => each?.checkVisibility());
  nearest?.focus({ preventScroll: true });
}

/** Open whatever is folded around an element. @param {Element} element */
export function reveal(element) {
  for (let at = element.closest("details"); at; at = at.parentElement?.closest("details") ?? null)
    at.open = true;
}

/** @param {Child} text @param {(event: any) => unknown} click @param {Parameters<typeof make>[1]} [attributes] */
export const button = (text, click, attributes = {}) =>
  make("button", { type: "button", click, ...attributes }, text);

/** @param {Child[]} children */
export const hint = (...children) => make("p", { class: "hint" }, children);

/** @param {Child[]} children */
export const row = (...children) => make("div", { class: "row" }, children);

/**
 * @param {string} label @param {[string, string][]} options Each value with its words.
 * @param {() => string} current @param {(value: string) => void} choose
 */
export function select(label, options, current, choose) {
  const attributes = {
    "aria-label": label,
    live: () => ({ value: current() }),
    input: (/** @type {any} */ event) => choose(event.target.value),
  };
  return make(
    "select",
    attributes,
    options.map(([value, words]) => make("option", { value }, words)),
  );
}

/** @param {Parameters<typeof make>[1]} attributes @param {() => string} current @param {(value: string) => void} type */
export const input = (attributes, current, type) =>
  make("input", {
    ...attributes,
    live: () => ({ value: current() }),
    input: (event) => type(event.target.value),
  });

/** Return a table that scrolls sideways, by keyboard too. @param {string} name @param {Child[]} headings @param {HTMLElement[]} rows */
export function table(name, headings, rows) {
  const cells = headings.map((each) =>
    each instanceof HTMLTableCellElement ? each : make("th", { scope: "col" }, each),
  );
  const frame = { class: "table", tabindex: 0, role: "region", "aria-label": name };
  return make(
    "div",
    frame,
    make("table", {}, make("thead", {}, make("tr", {}, cells)), make("tbody", {}, rows)),
  );
}

/** @param {Child[]} cells @param {Parameters<typeof make>[1]} [attributes] */
export const tableRow = (cells, attributes) =>
  make(
    "tr",
    attributes,
    cells.map((each) => (each instanceof HTMLTableCellElement ? each : make("td", {}, each))),
  );

/** Tell a screen reader of something that happened away from the focus. @param {string} text */
export function announce(text) {
  byId("announcement").textContent = text;
}
