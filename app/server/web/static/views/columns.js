// The list of columns: what was done with each, and the user's own word on it.

import { currentDataset } from "../datasets.js";
import { bind, byId, hint, input, make, redraw, select } from "../dom.js";
import { inOurWords } from "../messages.js";
import { change, setTransient, state, transient } from "../state.js";
import { whole } from "../words.js";

// A table may have many thousands. The filter reaches the rest.
const MOST_LISTED = 100;
const FEWEST_TO_FILTER = 9;
const TYPES = ["number", "category", "date", "text"];
/** @type {Record<string, string>} */
const REASONS = {
  "Named in `exclude`.": "You left it out.",
  "Typed in `types`.": "You chose its type.",
  "It holds the `labels_true`.": "It holds the known classes.",
  "Its weight in `column_weights` is 0.": "Its weight is 0.",
  "`column_weights` gives it": "You gave it",
};

/** @param {Shown} [shown] */
export function drawColumns(shown) {
  const columns = currentDataset().value?.columns ?? [];
  const isOfThisTable = shown?.run.asked.dataset === state.source?.id;
  const preparation = isOfThisTable ? shown?.first.preparation : undefined;
  byId("column-filter").hidden = columns.length < FEWEST_TO_FILTER;
  redraw(byId("column-list"), [currentDataset().value, preparation, transient.filter], () => {
    const done = new Map(preparation?.map((each) => [each.column, each]));
    const wanted = transient.filter.trim().toLowerCase();
    const listed = columns.filter(({ name }) => name.toLowerCase().includes(wanted));
    const more = listed.length - MOST_LISTED;
    return [
      listed.slice(0, MOST_LISTED).map((column) => item(column, done.get(column.name))),
      more > 0 && make("li", { class: "hint" }, `The filter finds ${whole(more)} more.`),
    ];
  });
}

/** @param {[string, string][]} entries @param {string} name */
const given = (entries, name) => entries.find(([each]) => each === name)?.[1] ?? "";

/** @param {[string, string][]} entries @param {string} name @param {string} value @returns {[string, string][]} */
function withGiven(entries, name, value) {
  const others = entries.filter(([each]) => each !== name);
  return value === "" ? others : [...others, [name, value]];
}

/** @param {Column} column @param {Prepared} [done] */
function item({ name, type, role }, done) {
  const wasExcluded = done?.reason === "Named in `exclude`.";
  const isUsedUnasked = done && !wasExcluded ? done.used : role !== "id";
  const isUsed = () =>
    state.settings.labels_true !== name &&
    !state.excluded.includes(name) &&
    (isUsedUnasked || given(state.types, name) !== "");

  /** A type is what makes the service use a column that it would leave out. @param {any} event */
  function tick({ target }) {
    const others = state.excluded.filter((each) => each !== name);
    if (isUsedUnasked) change({ excluded: target.checked ? others : [...others, name] });
    else
      change({
        excluded: others,
        types: withGiven(
          state.types,
          name,
          target.checked ? (type === "text" ? "category" : "number") : "",
        ),
      });
  }

  const box = make("input", {
    type: "checkbox",
    input: tick,
    live: () => ({ checked: isUsed(), disabled: state.settings.labels_true === name }),
  });
  /** @type {[string, string][]} */
  const types = [
    ["", done?.used ? `Auto: ${done.type}` : "Auto"],
    ...(type === "vector" ? [] : TYPES).map(
      (each) => /** @type {[string, string]} */ ([each, each]),
    ),
  ];
  const weight = {
    type: "number",
    min: 0,
    step: "any",
    "aria-label": `Weight of ${name}`,
    placeholder: `× ${done?.used ? done.weight : 1}`,
  };
  const reason = Object.entries(REASONS).reduce(
    (text, [theirs, ours]) => text.replace(theirs, ours),
    done?.reason ?? "",
  );
  return make(
    "li",
    {},
    make("label", {}, box, make("span", {}, name)),
    make(
      "div",
      { class: "choices", live: () => ({ hidden: !isUsed() }) },
      select(
        `Type of ${name}`,
        types,
        () => given(state.types, name),
        (value) => change({ types: withGiven(state.types, name, value) }),
      ),
      input(
        weight,
        () => given(state.weights, name),
        (value) => change({ weights: withGiven(state.weights, name, value) }),
      ),
    ),
    reason && hint(inOurWords(reason)),
  );
}

export function listenToColumnFilter() {
  const filter = /** @type {HTMLInputElement} */ (byId("column-filter"));
  bind(filter, () => ({ value: transient.filter }));
  filter.addEventListener("input", () => setTransient({ filter: filter.value }));
}
