// The list of columns: what was done with each, and the user's own word on it.

import { currentDataset } from "../datasets.js";
import { bind, byId, hint, input, make, redraw, select } from "../dom.js";
import { COLUMN_TYPES } from "../methods.js";
import { OF_A_COLUMN } from "../request.js";
import { change, setTransient, state, transient } from "../state.js";
import { inOurWords } from "../wording.js";
import { whole } from "../words.js";

// A table may have many thousands. The filter reaches the rest.
const MOST_LISTED = 100;
const FEWEST_TO_FILTER = 9;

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
      listed.slice(0, MOST_LISTED).map((column) => item(column, done.get(column.name), shown?.run)),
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

/** Guess whether the service uses a column unasked. It sets ids, and numbers that are codes, aside. @param {Column} column */
const isLikelyUsed = ({ type, role }) =>
  role === "feature" || (role === "other" && type === "text");

/** Say which of the user's settings decided a column, if one did. @param {string} name @param {Choices} choices */
function usersReason(name, { excluded, types, weights, settings }) {
  if (excluded.includes(name)) return "You left it out.";
  if (settings.labels_true === name) return "It holds the known classes.";
  if (settings.describe === name) return "The clusters are broken down by it.";
  if (Number.parseFloat(given(weights, name)) === 0) return "Its weight is 0.";
  return given(types, name) && "You chose its type.";
}

/** @param {Column} column @param {Prepared} [done] @param {Run} [run] */
function item(column, done, run) {
  const { name, type } = column;
  // Such a setting hides what the service would do unasked.
  const ownReason = done && run && usersReason(name, run.choices);
  const isKnown = done && !ownReason;
  const isUsedUnasked = isKnown ? done.used : isLikelyUsed(column);
  const isSetAside = () => OF_A_COLUMN.some((field) => state.settings[field] === name);
  const hasChoices = () =>
    !isSetAside() &&
    !state.excluded.includes(name) &&
    (isUsedUnasked || given(state.types, name) !== "");
  // The choices stay at a weight of 0, which may be the start of 0.5.
  const isWeightless = () => Number.parseFloat(given(state.weights, name)) === 0;

  function use() {
    // A type is what makes the service use a column that it would leave out.
    const forced = isUsedUnasked ? "" : type === "text" ? "category" : "number";
    change({
      excluded: state.excluded.filter((each) => each !== name),
      types: withGiven(state.types, name, given(state.types, name) || forced),
      weights: isWeightless() ? withGiven(state.weights, name, "") : state.weights,
    });
  }

  function leaveOut() {
    // Undoing the tick is enough only if the service is known to leave the column out.
    if (isKnown && !done.used)
      change({
        types: withGiven(state.types, name, ""),
        weights: withGiven(state.weights, name, ""),
      });
    else change({ excluded: [...state.excluded, name] });
  }

  const box = make("input", {
    type: "checkbox",
    input: ({ target }) => (target.checked ? use() : leaveOut()),
    live: () => ({
      checked: hasChoices() && !isWeightless(),
      disabled: isSetAside(),
    }),
  });
  /** @type {[string, string][]} */
  const types = [
    ["", done?.used ? `Auto: ${done.type}` : "Auto"],
    ...(type === "vector" ? [] : COLUMN_TYPES).map(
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
  return make(
    "li",
    {},
    make("label", {}, box, make("span", {}, name)),
    make(
      "fieldset",
      // A hidden field that is invalid would block the form, unless it is disabled.
      { class: "choices", live: () => ({ hidden: !hasChoices(), disabled: !hasChoices() }) },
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
    done?.reason && hint(ownReason || inOurWords(done.reason)),
  );
}

export function listenToColumnFilter() {
  const filter = /** @type {HTMLInputElement} */ (byId("column-filter"));
  bind(filter, () => ({ value: transient.filter }));
  filter.addEventListener("input", () => setTransient({ filter: filter.value }));
}
