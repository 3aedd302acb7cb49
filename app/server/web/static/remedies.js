// The button that mends each warning or error, if one does.

import { findClusters } from "./clustering.js";
import {
  askForFile,
  chooseFile as chooseAnother,
  chooseFileAgain,
  chooseSource,
  read,
} from "./datasets.js";
import { byId, reveal } from "./dom.js";
import { scoreFile } from "./models.js";
import { OF_A_COLUMN } from "./request.js";
import { change, state } from "./state.js";
import { termsIn } from "./wording.js";

/**
 * @typedef {[string, () => unknown]} Remedy
 * @typedef {import("./api.js").Problem} Problem
 */

const READING_OPTIONS = ["decimal", "delimiter", "encoding", "na_values", "sheet"];
const OF_THE_METHOD = [
  "all_noise",
  "not_converged",
  "no_structure",
  "graph_disconnected",
  "tied_values",
];
/** @type {Record<string, string>} */
const OPTION_FOR = {
  other_sheets: "sheet",
  decimal_differs: "decimal",
  decimal_guessed: "decimal",
  mixed_column: "na_values",
  odd_cells: "na_values",
  na_is_text: "na_values",
};
const COLUMN_FIELDS = ["dataset", "features", "exclude", "types", "column_weights", "missing"];
const OF_THE_COLUMNS = [
  "id_guessed",
  "columns_left_out",
  "unreadable_column",
  "many_categories",
  "dominant_column",
  "split_by_code",
  "constant_column",
];

/** @param {Warning} warning @returns {Remedy | undefined} */
export function remedyForWarning({ code, remedy }) {
  if (typeof remedy?.header === "boolean") return readFirstRow(remedy.header);
  if (typeof remedy?.group_by === "string") {
    const settings = () => ({ ...state.settings, group_by: String(remedy.group_by) });
    return [
      `Cluster each ${remedy.group_by} instead`,
      () => findWith("update", { settings: settings() }),
    ];
  }
  if (code === "more_than_k_max" && state.settings.k_max) {
    const settings = () => ({ ...state.settings, k_max: String(remedy?.k_max) });
    const words = `Allow up to ${remedy?.k_max} clusters`;
    return [words, () => findWith("update", { settings: settings() })];
  }
  if (OF_THE_METHOD.includes(code)) return letCoveyChoose("update");
  if (code in OPTION_FOR && state.source?.isFile) return changeReading(OPTION_FOR[code]);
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
    case "forbidden":
      return undefined;
    case "no_key":
      return ["Enter a key", again];
    case "file_changed":
    case "file_gone":
      return ["Choose the file again", chooseFile];
    case "model_gone":
      if (!state.run) return ["Back to the start", () => chooseSource(null)];
      return ["Save it again", forgetModel];
    case "result_gone":
      return ["Find the clusters again", () => findClusters("settings")];
  }
  if (place === "settings" || place === "update") return remedyForSettings(problem, place);
  if (place === "data" && problem.kind === "no_rows" && state.reading.header !== "false")
    return readFirstRow(false);
  const named = [problem.field, ...termsIn(problem.message)];
  const option = named.find((each) => READING_OPTIONS.includes(each ?? ""));
  if (place === "data" && option) return changeReading(option);
  if (place === "score" && (option || problem.field === "dataset"))
    return changeReading(option ?? "sheet", "scored-reading");
  if (place === "data") return ["Choose another file", () => askForFile(chooseAnother)];
  return place === "score" ? ["Choose another file", chooseFile] : undefined;
}

/** @param {Problem} problem @param {Place} place @returns {Remedy | undefined} */
function remedyForSettings({ kind, code, field = "", column, remedy }, place) {
  if (typeof remedy?.linkage === "string") {
    const settings = { ...state.settings, linkage: remedy.linkage };
    return [`Use ${remedy.linkage} linkage`, () => findWith(place, { settings })];
  }
  const isOfTheColumns = column !== undefined || COLUMN_FIELDS.includes(field);
  const automatic = (code === "too_large" || !isOfTheColumns) && letCoveyChoose(place);
  if (automatic) return automatic;
  if (state.excluded.length + state.types.length + state.weights.length > 0)
    return ["Reset the columns", () => findWith(place, { excluded: [], types: [], weights: [] })];
  return isOfTheColumns || kind === "too_slow" ? REVIEW_COLUMNS : undefined;
}

function forgetModel() {
  const run = state.run && { ...state.run, edited: undefined };
  change({ run, model: null, scoring: null, undo: [], selected: [] });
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
  const kept = () =>
    Object.entries(state.settings).filter(([field]) => OF_A_COLUMN.includes(field));
  const settings = () => ({ method: "auto", ...Object.fromEntries(kept()) });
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

/** @param {string} option @returns {Remedy} */
const changeReading = (option, form = "reading") => [
  "Change how the file is read",
  () => goTo(byId(form), `[name=${option}]`),
];

/** @type {Remedy} */
const REVIEW_COLUMNS = ["Review the columns", () => goTo(byId("columns"), "summary")];

/** @param {HTMLElement} section @param {string} selector */
function goTo(section, selector) {
  reveal(section);
  /** @type {HTMLElement} */ (section.querySelector(selector)).focus();
}
