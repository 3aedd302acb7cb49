// The service's warnings and errors in the page's own words.
//
// Its sentences say what is wrong and then what to send. The first kind is kept, with a control's
// label in place of a field's name, and the second gives way to a remedy's button.

import { METHODS } from "./methods.js";

/** @typedef {import("./api.js").Problem} Problem */

/** @type {Record<string, string>} */
const LABELS = {
  k_min: "Fewest clusters",
  k_max: "Most clusters",
  n_clusters: "Clusters",
  eps: "Radius",
  min_cluster_size: "Smallest cluster",
  min_samples: "Neighbours",
  labels_true: "Known classes",
  save_as: "Model name",
};
const FIELD = new RegExp(`\`?\\b(${Object.keys(LABELS).join("|")})\\b\`?`, "g");
/** @type {[string | RegExp, string][]} */
const PHRASES = [
  [/ \(COVEY_\w+\)/g, ""],
  [/,? (and )?null in the result/g, ""],
  ["Stored, but a request that uses them as numbers is refused", "These cannot be used as numbers"],
  [/and (are|so) no features/g, "so they are not used"],
  ["Set `sheet` to one of", "The sheets are"],
  ["`map` on", "The map of"],
  [/`column_weights\b[^`]*` should/g, "A weight should"],
  ["Named in `exclude`.", "You left it out."],
  ["Typed in `types`.", "You chose its type."],
  ["It holds the `labels_true`.", "It holds the known classes."],
  ["Its weight in `column_weights` is 0.", "Its weight is 0."],
  ["`column_weights` gives it", "You gave it"],
];
const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const FOR_PROGRAMS =
  /`|\b[a-z]+_[a-z]+\b|\w=\w|(GET|POST) \/|COVEY_|\bsend\b|¤\d+¤: (¤|\w+\b[.,}])|^Use ¤|^Pass /i;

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
export function problemText({ kind, status, message }) {
  if (kind === "proxy") return `Something between this page and the service answered ${status}.`;
  return PROBLEMS[kind] ?? inOurWords(message);
}

/** @param {string} message */
export function inOurWords(message) {
  // A user's own text is in quotes, and is set aside so that no rule touches it.
  const quoted = [...message.matchAll(QUOTED)].map(([text]) => text);
  let count = 0;
  const masked = message.replace(QUOTED, () => `¤${count++}¤`);
  const sentences = PHRASES.reduce((text, [theirs, ours]) => text.replaceAll(theirs, ours), masked)
    .replace(FIELD, (_, field) => `“${LABELS[field]}”`)
    .replace(/(?<=\bmethod )\w+(?:(?:,| or) \w+)*/gi, (ids) => ids.replace(/\w+/g, methodName))
    .split(/(?<=[.?]) (?=[A-Z“¤`])/);
  const kept = sentences.filter((each) => !FOR_PROGRAMS.test(each)).join(" ");
  return (kept || sentences[0].replaceAll("`", "")).replace(/¤(\d+)¤/g, (_, at) => quoted[at]);
}

/** @param {string} word */
const methodName = (word) => (Object.hasOwn(METHODS, word) ? `“${METHODS[word].name}”` : word);
