// The settings form. Each control is named for its field, and is hidden where that does not apply.

import { findClusters } from "../clustering.js";
import { currentDataset } from "../datasets.js";
import { bind, byId, make, redraw, reveal } from "../dom.js";
import { METHODS } from "../methods.js";
import { applies, OF_A_COLUMN, withMethod } from "../request.js";
import { shownClustering } from "../results.js";
import { change, state } from "../state.js";

const MOST_CLASS_COLUMNS = 500;

/** @param {string} field */
const controlFor = (field) =>
  /** @type {HTMLElement} */ (byId("settings").querySelector(`[name=${field}]`));

export function drawSettings() {
  const dataset = currentDataset().value;
  byId("settings").hidden = !dataset;
  byId("method-hint").textContent = METHODS[state.settings.method].hint;
  for (const field of OF_A_COLUMN) {
    redraw(controlFor(field), [dataset], () => {
      const columns = dataset?.columns.filter(
        ({ type, role }) => type !== "vector" && (role !== "id" || field === "group_by"),
      );
      const options = columns
        ?.slice(-MOST_CLASS_COLUMNS)
        .map(({ name }) => make("option", { value: name }, name));
      return [
        make("option", { value: "" }, field === "group_by" ? "Row of the file" : "None"),
        options,
      ];
    });
  }
}

export function listenToSettings() {
  const form = byId("settings");
  const methods = Object.entries({ auto: METHODS.auto, ...METHODS });
  controlFor("method").append(
    ...methods.map(([value, { name }]) => make("option", { value }, name)),
  );
  for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll("[name]")
  )) {
    const field = control.name;
    const isRequired = () => field === "n_clusters" && state.settings.method !== "leiden";
    bind(control, () => ({
      value: state.settings[field] ?? "",
      disabled: !applies(field),
      required: isRequired(),
    }));
    control.addEventListener("input", () => {
      const found = shownClustering().shown?.result.n_clusters;
      change({
        settings:
          field === "method"
            ? withMethod(control.value, found)
            : { ...state.settings, [field]: control.value },
      });
    });
  }
  // A browser cannot point at a field that is folded away. The event does not bubble.
  form.addEventListener("invalid", ({ target }) => reveal(/** @type {Element} */ (target)), {
    capture: true,
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    findClusters("settings");
  });
}
