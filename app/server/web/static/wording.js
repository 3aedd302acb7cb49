// The service's warnings and errors in the page's own terms.
//
// A message's advice on the request gives way to a remedy's button. In what is left, each of the
// API's terms, which are in backticks, becomes the label of its control.

import { METHODS } from "./methods.js";

/** @typedef {import("./api.js").Problem} Problem */

/** @type {Record<string, string>} */
const LABELS = {
  k_min: "“Fewest clusters”",
  k_max: "“Most clusters”",
  n_clusters: "“Clusters”",
  eps: "“Radius”",
  min_cluster_size: "“Smallest cluster”",
  min_samples: "“Neighbours”",
  labels_true: "“Known classes”",
  save_as: "“Model name”",
  sheet: "“Sheet”",
  column_weights: "Your setting",
  map: "The map",
};

/** @type {Partial<Record<Problem["kind"], string>>} */
const PROBLEMS = {
  file_changed: "The page needs the file again, because it has changed or the page was reloaded.",
  no_answer: "The service did not answer. Check that it is running.",
  no_key: "This service needs an API key.",
  model_gone: "The model has been deleted.",
  file_gone: "The service no longer has this file.",
  result_gone: "The service no longer has this result.",
  file_too_large:
    "The file is larger than this service takes. Save it as Parquet, or with fewer rows.",
  too_slow: "This took longer than the service allows. Use fewer rows or columns.",
  unwell: "The service is busy or unwell just now.",
  no_rows: "The file has no rows below its first.",
};

/** @param {Problem} problem */
export function problemText({ kind, status, message, statement }) {
  if (kind === "proxy") return `Something between this page and the service answered ${status}.`;
  // Only whoever runs the service can mend this, and the message names the setting.
  if (kind === "forbidden") return message;
  return PROBLEMS[kind] ?? inOurWords(statement);
}

/** @param {string} text */
export const inOurWords = (text) =>
  text
    .split("`")
    .map((piece, at) => (at % 2 ? labelOf(piece) : piece))
    .join("");

/** @param {string} text */
export const termsIn = (text) => text.split("`").filter((_, at) => at % 2);

/** A term may name one entry of a field, as `column_weights["age"]` does. @param {string} term */
function labelOf(term) {
  const [field] = term.split("[");
  if (Object.hasOwn(METHODS, field)) return `“${METHODS[field].name}”`;
  return Object.hasOwn(LABELS, field) ? LABELS[field] : `“${term.replaceAll("_", " ")}”`;
}
