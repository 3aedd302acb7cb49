// The button that mends each warning or error, if one does.

import { findClusters } from "./clustering.js";
import { askForFile, chooseFileAgain, currentDataset, read } from "./datasets.js";
import { byId, reveal } from "./dom.js";
import { scoreFile } from "./models.js";
import { applies } from "./request.js";
import { shownClustering } from "./results.js";
import { change, state } from "./state.js";

/**
 * @typedef {[string, () => unknown]} Remedy
 * @typedef {import("./api.js").Problem} Problem
 */

const READING_OPTIONS = ["decimal", "delimiter", "encoding", "na_values", "sheet"];
const OF_THE_METHOD = ["all_noise", "not_converged", "no_structure", "graph_disconnected"];
const OF_THE_READING = ["other_sheets", "decimal_differs", "mixed_column", "na_is_text"];
const OF_THE_COLUMNS = [
  "id_guessed",
  "columns_left_out",
  "dominant_column",
  "split_by_code",
  "constant_column",
];

/** @param {Warning} warning @returns {Remedy | undefined} */
export function remedyForWarning({ code, message }) {
  if (code === "header_guessed") return readFirstRow(!currentDataset().value?.detected?.header);
  if (code === "best_k_at_edge" && state.settings.k_max) {
    const most = 2 * (shownClustering().shown?.result.n_clusters ?? 1);
    const settings = () => ({ ...state.settings, k_max: String(most) });
    return [`Allow up to ${most} clusters`, () => findWith("update", { settings: settings() })];
  }
  if (OF_THE_METHOD.includes(code)) return letCoveyChoose("update");
  if (OF_THE_READING.includes(code) && state.source?.isFile)
    return changeReading(optionIn(message));
  return OF_THE_COLUMNS.includes(code) ? REVIEW_COLUMNS : undefined;
}

/** @param {Problem} problem @param {Place} place @param {() => void} again @returns {Remedy | undefined} */
export function remedyForProblem(problem, place, again) {
  const chooseFile = place === "score" ? () => askForFile(scoreFile) : chooseFileAgain;
  switch (problem.kind) {
    case "no_answer":
    case "proxy":
    case "unwell":
      return ["Try again", again];
    case "no_key":
      return ["Enter a key", again];
    case "file_changed":
    case "file_gone":
      return ["Choose the file again", chooseFile];
    case "model_gone":
      return ["Save it again", () => change({ model: null, scoring: null, unsavedNames: [] })];
    case "result_gone":
      return ["Find the clusters again", () => findClusters("settings")];
  }
  if (place === "settings" || place === "update") return remedyForSettings(problem, place);
  if (place === "data" && problem.kind === "no_rows") return readFirstRow(false);
  const option =
    READING_OPTIONS.find((each) => each === problem.field) ?? optionIn(problem.message);
  if (place === "data" && option) return changeReading(option);
  return place === "data" || place === "score" ? ["Choose another file", chooseFile] : undefined;
}

/** @param {Problem} problem @param {Place} place @returns {Remedy | undefined} */
function remedyForSettings({ kind, field = "", message }, place) {
  if (field === "linkage")
    return [
      "Use average linkage",
      () => findWith(place, { settings: { ...state.settings, linkage: "average" } }),
    ];
  const isOfTheMethod =
    kind === "too_slow" ||
    message.startsWith("Method ") ||
    (field !== "labels_true" && applies(field)) ||
    !/column/i.test(message);
  const automatic = isOfTheMethod && letCoveyChoose(place);
  if (automatic) return automatic;
  if (state.excluded.length + state.types.length + state.weights.length > 0)
    return ["Reset the columns", () => findWith(place, { excluded: [], types: [], weights: [] })];
  return /column/i.test(message) || kind === "too_slow" ? REVIEW_COLUMNS : undefined;
}

/** @param {Place} place @param {Partial<State>} changes */
function findWith(place, changes) {
  change(changes);
  findClusters(place);
}

/** There is none if Covey already chooses. @param {Place} place @returns {Remedy | undefined} */
function letCoveyChoose(place) {
  const { method, k_min, metric } = state.settings;
  if (method === "auto" && !k_min && !metric) return undefined;
  const settings = () => ({ method: "auto", labels_true: state.settings.labels_true ?? "" });
  return ["Let Covey choose", () => findWith(place, { settings: settings() })];
}

/** @param {boolean} asNames @returns {Remedy} */
const readFirstRow = (asNames) => [
  `Read the first row as ${asNames ? "names" : "data"}`,
  () => {
    change({ reading: { ...state.reading, header: String(asNames) } });
    read();
  },
];

/** @param {string} message */
const optionIn = (message) => READING_OPTIONS.find((each) => message.includes(`\`${each}\``));

/** @returns {Remedy} */
const changeReading = (option = "na_values") => [
  "Change how the file is read",
  () => goTo(byId("reading"), `[name=${option}]`),
];

/** @type {Remedy} */
const REVIEW_COLUMNS = ["Review the columns", () => goTo(byId("columns"), "summary")];

/** @param {HTMLElement} section @param {string} selector */
function goTo(section, selector) {
  reveal(section);
  /** @type {HTMLElement} */ (section.querySelector(selector)).focus();
}
