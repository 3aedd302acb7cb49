// Building elements. Strings only ever become text, so a user's names cannot become markup.

export const byId = (id) => document.getElementById(id);

/** Return an element. A function among the attributes listens to the event of that name. */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are spread, and `condition && child` may be given. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function button(text, click, attributes = {}) {
  return make("button", { type: "button", click, ...attributes }, text);
}

export function disclosure(summary, ...children) {
  return make("details", { class: "more" }, make("summary", {}, summary), children);
}

/** Return a table of texts that scrolls sideways, by keyboard too. */
export function table(name, headings, rows) {
  const line = (tag, cells) =>
    make(
      "tr",
      {},
      cells.map((cell) => make(tag, {}, cell)),
    );
  const head = make("thead", {}, line("th", headings));
  const body = make(
    "tbody",
    {},
    rows.map((cells) => line("td", cells)),
  );
  const frame = { class: "table", tabindex: 0, role: "region", "aria-label": name };
  return make("div", frame, make("table", {}, head, body));
}

/** Tell a screen reader of something that happened away from the focus. */
export function announce(text) {
  byId("announcement").textContent = text;
}

export const isCancel = (error) => error.name === "AbortError";

export function problemNote(error) {
  return make("p", { class: "problem", role: "alert" }, withCode(error.message));
}

/** The page leaves out a score that has no value, and so the warning about it. */
export function warningList(warnings) {
  const shown = warnings.filter(({ code }) => code !== "undefined_score");
  const items = shown.map(({ message }) => make("li", {}, withCode(message)));
  return items.length > 0 && make("ul", { class: "warnings", "aria-label": "Warnings" }, items);
}

/** Return the form's control that the error points at, if it is on show. */
export function controlAtFault(form, error) {
  const control = error.field && form.elements.namedItem(error.field);
  return control && !control.disabled ? control : null;
}

/** Messages name the API's fields in backticks, and each control's label has the same name. */
function withCode(message) {
  return message.split(/`([a-z_]+)`/).map((part, at) => (at % 2 ? make("code", {}, part) : part));
}

/** Return the elements of `{name, panel, onOpen}` tabs, with the one called `first` open. */
export function tabs(label, entries, first) {
  const buttons = entries.map(({ name, panel }, at) => {
    panel.id = `panel-${at}`;
    panel.setAttribute("role", "tabpanel");
    panel.ariaLabel = name;
    return button(name, () => open(at), { role: "tab", "aria-controls": panel.id });
  });

  function open(chosen) {
    entries.forEach(({ panel }, at) => {
      panel.hidden = at !== chosen;
      buttons[at].ariaSelected = String(at === chosen);
      buttons[at].tabIndex = at === chosen ? 0 : -1;
    });
    entries[chosen].onOpen();
  }

  function keydown(event) {
    const at = buttons.indexOf(event.target);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next % buttons.length).focus();
  }

  open(
    Math.max(
      entries.findIndex(({ name }) => name === first),
      0,
    ),
  );
  const list = make(
    "div",
    { class: "tabs", role: "tablist", "aria-label": label, keydown },
    buttons,
  );
  return [list, entries.map(({ panel }) => panel)];
}
