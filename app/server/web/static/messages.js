// Warnings and errors in the page's own words, each with a button for its remedy.
//
// The service's sentences say what is wrong and then what to send. The first kind is kept, with a
// control's label in place of a field's name, and the second gives way to the button.

import { chooseFileAgain, currentDataset, read } from "./datasets.js";
import { button, byId, make } from "./dom.js";
import { findClusters, shownClustering } from "./jobs.js";
import { change, state, transient } from "./state.js";

/** @typedef {[string, () => unknown]} Remedy */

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
const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const FOR_PROGRAMS =
  /`|\b[a-z]+_[a-z]+\b|\w=\w|(GET|POST) \/|COVEY_|\bsend\b|¤\d+¤: (¤|\w+\b[.,}])|^Use ¤/i;

/** @param {string} message */
export function inOurWords(message) {
  // A user's own text is in quotes, and is set aside so that no rule touches it.
  const quoted = [...message.matchAll(QUOTED)].map(([text]) => text);
  let count = 0;
  const sentences = message
    .replace(QUOTED, () => `¤${count++}¤`)
    .replace(/ \(COVEY_\w+\)/g, "")
    .replace(/,? (and )?null in the result/g, "")
    .replace(/`?\b(k_min|k_max|n_clusters|eps|min_\w+|labels_true|save_as)\b`?/g, (all, field) =>
      LABELS[field] ? `“${LABELS[field]}”` : all,
    )
    .split(/(?<=[.?]) (?=[A-Z“¤`])/);
  const kept = sentences.filter((each) => !FOR_PROGRAMS.test(each)).join(" ");
  return (kept || sentences[0].replaceAll("`", "")).replace(/¤(\d+)¤/g, (_, at) => quoted[at]);
}

/** @param {Partial<State>} changes */
function findWith(changes) {
  change(changes);
  findClusters();
}

/** @param {Record<string, string>} options */
function readWith(options) {
  change({ reading: { ...state.reading, ...options } });
  read();
}

/** @param {string} id */
function open(id) {
  for (let at = byId(id); at; at = /** @type {HTMLElement} */ (at.parentElement)) {
    if (at instanceof HTMLDetailsElement) at.open = true;
  }
  byId(id).querySelector("summary")?.focus();
}

/** @type {Remedy} */
const AUTOMATIC = [
  "Let Covey choose",
  () => findWith({ settings: { method: "auto", labels_true: state.settings.labels_true ?? "" } }),
];
/** @type {Remedy} */
const READING = ["Change how the file is read", () => open("reading-options")];
/** @type {Remedy} */
const COLUMNS = ["Review the columns", () => open("columns")];

/** @param {Warning} warning @returns {Remedy | undefined} */
function remedyForWarning({ code }) {
  if (code === "header_guessed") {
    const hasNames = currentDataset().value?.detected?.header;
    return [
      hasNames ? "Read the first row as data" : "Read the first row as names",
      () => readWith({ header: String(!hasNames) }),
    ];
  }
  if (code === "best_k_at_edge" && state.settings.k_max) {
    const most = 2 * (shownClustering().shown?.result.n_clusters ?? 1);
    return [
      `Allow up to ${most} clusters`,
      () => findWith({ settings: { ...state.settings, k_max: String(most) } }),
    ];
  }
  const isAutomatic = state.settings.method === "auto" && !state.settings.k_min;
  if (["all_noise", "not_converged", "no_structure", "graph_disconnected"].includes(code))
    return isAutomatic ? undefined : AUTOMATIC;
  if (["other_sheets", "decimal_differs", "mixed_column", "na_is_text"].includes(code))
    return state.source?.isFile ? READING : undefined;
  const isOfColumns = [
    "id_guessed",
    "columns_left_out",
    "dominant_column",
    "split_by_code",
    "constant_column",
  ].includes(code);
  return isOfColumns ? COLUMNS : undefined;
}

/** @param {import("./api.js").Problem} error @param {string} place @param {() => void} again @returns {[string, Remedy?]} */
function explained(error, place, again) {
  const { status, code, field, message } = error;
  /** @type {Remedy} */
  const retry = ["Try again", again];
  if (code === "file_changed")
    return [
      "The page needs the file again, because it has changed or the page was reloaded.",
      ["Choose the file again", chooseFileAgain],
    ];
  if (status === 0) return ["The service did not answer. Check that it is running.", retry];
  if (status === 401) return ["This service needs an API key.", ["Enter a key", again]];
  if (!message) return [`Something between this page and the service answered ${status}.`, retry];
  if (status === 404 && message.includes("no model"))
    return [
      "The model has been deleted.",
      ["Save it again", () => change({ model: null, scoring: null })],
    ];
  if (status === 404 && message.includes("dataset"))
    return ["The service no longer has this file.", ["Choose the file again", chooseFileAgain]];
  if (status === 404)
    return ["The service no longer has this result.", ["Find the clusters again", findClusters]];
  if (status === 413)
    return ["The file is larger than this service takes. Save it as Parquet, or with fewer rows."];
  if (status === 504)
    return ["This took longer than the service allows. Use fewer rows or columns."];
  if (error.isRetryable) return ["The service is busy or unwell just now.", retry];
  const words = inOurWords(message);
  if (place === "data" && message.includes("header=false"))
    return [
      "The file has no rows below its first.",
      ["Read the first row as data", () => readWith({ header: "false" })],
    ];
  if (place === "data") return [words, ["Choose the file again", chooseFileAgain]];
  if (place !== "settings") return [words];
  if (field && field !== "labels_true" && (field in LABELS || field === "metric"))
    return [words, AUTOMATIC];
  const hasOwnColumns = state.excluded.length + state.types.length + state.weights.length > 0;
  return [
    words,
    hasOwnColumns
      ? ["Reset the columns", () => findWith({ excluded: [], types: [], weights: [] })]
      : COLUMNS,
  ];
}

/** @param {string} words @param {Remedy} [remedy] */
const withRemedy = (words, remedy) => [make("span", {}, words), remedy && button(...remedy)];

/** @param {import("./api.js").Problem} error @param {string} place @param {() => void} again */
export const problemNote = (error, place, again) =>
  make("div", { class: "problem", role: "alert" }, withRemedy(...explained(error, place, again)));

/** The failure of what the user last did, if it was done in this place. @param {string} place */
export const faultIn = (place) =>
  transient.fault?.place === place &&
  problemNote(transient.fault.error, place, transient.fault.again);

/** The page leaves out a score that has no value, and so the warning about it. @param {Warning[]} warnings */
export function warningList(warnings, { hasRemedies = true } = {}) {
  const items = warnings
    .filter(({ code }) => code !== "undefined_score")
    .map((each) =>
      make(
        "li",
        {},
        withRemedy(inOurWords(each.message), hasRemedies ? remedyForWarning(each) : undefined),
      ),
    );
  return items.length > 0 && make("ul", { class: "warnings", "aria-label": "Warnings" }, items);
}
