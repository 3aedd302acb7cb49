// The settings form, and the /cluster request that it stands for. Each control is named for its
// field in the API. One that does not apply is disabled, which hides it and keeps it unsent.

import { columnChoice, showColumns, tickedColumns, untickedColumns } from "./columns.js";
import { byId, controlAtFault, fill, make, problemNote } from "./dom.js";
import { METHODS } from "./methods.js";

const FIRST_K = 3;
const findsK = (method) => ["auto", "leiden"].includes(method);

const form = byId("settings");
const controls = form.elements;
const METHOD_FIELDS = Object.values(METHODS)
  .flatMap(({ fields }) => fields)
  .filter((name) => controls.namedItem(name));

let dataset = null;
let suggestedK = FIRST_K;

export function showSettings(newDataset) {
  dataset = newDataset;
  suggestedK = FIRST_K;
  form.reset();
  clearProblem();
  showColumns(dataset);
  // Scaling columns of one unit would only blow up the faint ones.
  if (dataset.sharesUnit) controls.scale.value = "";
  showClassColumns(dataset.classColumn);
  showApplicable();
}

/** A method that must be told the number of clusters starts from the last one found. */
export function suggestK(k) {
  if (k > 1) suggestedK = k;
}

export function clusterRequest() {
  const typed = ([name, value]) => [name, controls[name].type === "number" ? Number(value) : value];
  const given = [...new FormData(form)].filter(([, value]) => value !== "").map(typed);
  const body = { dataset: dataset.id, ...columnChoice(), ...Object.fromEntries(given) };
  return { path: "cluster", body: { ...body, include: ["profiles"] } };
}

/** Show the error under the control that caused it, or else under the button. */
export function showProblem(error) {
  const control = controlAtFault(form, error);
  const note = problemNote(error);
  if (!control) {
    fill(byId("clustering-status"), note);
    return;
  }
  (control.closest("label") ?? control).after(note);
  control.ariaInvalid = "true";
  control.focus();
  note.scrollIntoView({ block: "nearest" });
}

export function clearProblem() {
  for (const note of form.querySelectorAll(".problem")) note.remove();
  for (const control of controls) control.ariaInvalid = null;
}

function showClassColumns(chosen) {
  const names = untickedColumns()
    .filter(({ type }) => type !== "vector")
    .map(({ name }) => name);
  const options = names.map((name) => make("option", { value: name }, name));
  fill(controls.labels_true, make("option", { value: "" }, "No known classes"), options);
  controls.labels_true.value = names.includes(chosen) ? chosen : "";
  controls.labels_true.disabled = names.length === 0;
}

function showApplicable() {
  const { hint, fields } = METHODS[controls.method.value];
  byId("method-hint").textContent = hint;
  for (const name of METHOD_FIELDS) controls[name].disabled = !fields.includes(name);
  controls.n_clusters.required = !findsK(controls.method.value);
  controls.n_clusters.placeholder = controls.n_clusters.required ? "" : "Automatic";
  // A gap in a column of text is a category of its own.
  controls.missing.disabled = !tickedColumns().some(
    ({ type, missing }) => type !== "text" && missing,
  );
}

fill(
  controls.method,
  Object.entries({ auto: METHODS.auto, ...METHODS }).map(([value, { name }]) => make("option", { value }, name)),
);

controls.method.addEventListener("input", () => {
  const k = controls.n_clusters;
  k.value = findsK(controls.method.value) ? "" : k.value || suggestedK;
});
byId("columns").addEventListener("input", () => showClassColumns(controls.labels_true.value));
form.addEventListener("input", showApplicable);
