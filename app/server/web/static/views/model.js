// The panel in which clusters are named, saved, merged and split.

import { fetched } from "../api.js";
import { markerOf } from "../colours.js";
import { button, hint, input, make, row, table, tableRow } from "../dom.js";
import { saveButton } from "../downloads.js";
import { edit, relabel, undo } from "../edits.js";
import { currentTask } from "../jobs.js";
import {
  isSendingNames,
  LIVE,
  markAsLive,
  offerToSave,
  saveModel,
  storeNames,
  typeName,
} from "../models.js";
import { currentModel, modelPath, rulesOfModel } from "../results.js";
import { labelledBy } from "../rows.js";
import { change, setTransient, state, transient } from "../state.js";
import { clusterName, givenName, percent, whole } from "../words.js";
import { fetchProblem } from "./messages.js";
import { scoringAnswers, scoringSection } from "./scoring.js";
import { statusIn } from "./status.js";

/** @typedef {import("../rows.js").Rows} Rows */

const MOST_NAMED = 100;
const MOST_MOVES = 20;

/** The live version under the name that is to be saved, and the rows as it labels them. */
const comparisonAnswers = () =>
  state.replacing?.job
    ? [fetched(modelPath(state.replacing.model)), labelledBy(state.replacing.job)]
    : [];

/** All that the panel is built from. What changes as the user types is live. */
export const modelAnswers = () => [
  state.model,
  state.replacing,
  currentModel().error,
  ...comparisonAnswers(),
  ...scoringAnswers(),
];

/** @param {Shown} shown @param {Rows} [rows] */
export function modelPanel({ run, result }, rows) {
  const [{ model }, { error }] = [state, currentModel()];
  return [
    make("h3", {}, "Name the clusters"),
    nameFields(result.profiles, Boolean(model)),
    model && [editButtons(run), statusIn("edit")],
    make(
      "div",
      { id: "saving", class: "stack", tabindex: -1 },
      make("h3", {}, "Save them as a model"),
      model ? versionNote(model) : [saveForm(run), replacement(run, rows)],
      error && fetchProblem(error),
      statusIn("save"),
    ),
    model && scoringSection(),
  ];
}

/** @param {Pick<Profile, "cluster" | "summary">[]} profiles @param {boolean} canBeTicked */
export const nameFields = (profiles, canBeTicked) => [
  make(
    "ul",
    { class: "names" },
    profiles
      .toSorted((a, b) => a.cluster - b.cluster)
      .slice(0, MOST_NAMED)
      .map(({ cluster, summary }) =>
        make(
          "li",
          {},
          row(canBeTicked && tickBox(cluster), markerOf(cluster)),
          nameField(cluster),
          hint(summary),
        ),
      ),
  ),
  statusIn("names"),
  unsavedNames(),
];

/** @param {number} cluster */
function nameField(cluster) {
  const attributes = {
    "aria-label": `Name of cluster ${cluster}`,
    placeholder: `Cluster ${cluster}`,
    maxlength: 200,
    change: () => {
      // First, so that no note moves the button that is being pressed.
      storeNames();
      if (cluster in state.names) typeName(cluster, state.names[cluster].trim());
    },
  };
  return input(
    attributes,
    () => givenName(cluster),
    (name) => typeName(cluster, name),
  );
}

/** This remains when the failure itself has given way to another action. */
function unsavedNames() {
  const isTyping = () => document.activeElement?.closest(".names");
  const live = () => ({
    hidden: Boolean(
      !state.model ||
        !Object.keys(state.names).length ||
        transient.fault?.place === "names" ||
        isSendingNames() ||
        isTyping(),
    ),
  });
  return make(
    "div",
    { class: "outdated", live },
    make("span", {}, "Some names have not been saved yet."),
    button("Save the names", storeNames),
  );
}

/** @param {number} cluster */
const tickBox = (cluster) =>
  make("input", {
    type: "checkbox",
    "aria-label": `Select cluster ${cluster}`,
    live: () => ({ checked: state.selected.includes(cluster) }),
    input: ({ target }) => {
      const others = state.selected.filter((each) => each !== cluster);
      change({ selected: target.checked ? [...others, cluster].sort((a, b) => a - b) : others });
    },
  });

/** @param {Run} run */
function editButtons(run) {
  /** @param {string} words @param {() => boolean} isPossible @param {() => void} act */
  const action = (words, isPossible, act) =>
    button(words, () => isPossible() && act(), {
      live: () => ({ ariaDisabled: String(!isPossible()) }),
    });
  const parts = input(
    { type: "number", min: 2, class: "parts", placeholder: "Any", "aria-label": "Number of parts" },
    () => transient.parts,
    (typed) => setTransient({ parts: typed }),
  );
  const split = () => ({ cluster: state.selected[0], n_clusters: Number(transient.parts) || null });
  const isUnlabelled = () => state.run?.edited === null && !currentTask();
  return row(
    action(
      "Merge",
      () => state.selected.length > 1,
      () => edit(state.run ?? run, { merge: [state.selected] }),
    ),
    action(
      "Split into",
      () => state.selected.length === 1,
      () => edit(state.run ?? run, { split: split(), dataset: run.asked.dataset }),
    ),
    parts,
    action("Undo", () => state.undo.length > 0, undo),
    button("Label the rows again", relabel, { live: () => ({ hidden: !isUnlabelled() }) }),
    hint("Tick several clusters to merge them, or one to split it."),
  );
}

/** @param {ModelReference} model */
export function versionNote(model) {
  const liveVersion = () => currentModel().value?.aliases[LIVE];
  const isLive = () => liveVersion() === model.version;
  const words = () => (liveVersion() && !isLive() ? `${LIVE} is version ${liveVersion()}.` : "");
  const sql = `${modelPath(model, "/rules")}&format=sql`;
  return [
    make(
      "p",
      { role: "status" },
      `Saved as ${model.name}, version ${model.version}. Names are saved as you change them.`,
    ),
    row(
      button(`Mark as ${LIVE}`, () => markAsLive(model, !isLive()), {
        live: () => ({
          ariaPressed: String(isLive()),
          textContent: `${isLive() ? "Marked" : "Mark"} as ${LIVE}`,
        }),
      }),
      make(
        "span",
        { live: () => ({ hidden: !rulesOfModel() }) },
        saveButton("rules as SQL", sql, `${model.name}.sql`, "alias"),
      ),
      make("span", { class: "hint", live: () => ({ textContent: words() }) }),
    ),
    statusIn("alias"),
  ];
}

/** @param {Run} run */
function saveForm(run) {
  const rule = {
    required: "",
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,99}",
    title: "Use letters, digits, dots, dashes and underscores, with no spaces.",
  };
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    offerToSave(run);
  }
  return make(
    "form",
    { class: "row", submit },
    input(
      { ...rule, "aria-label": "Model name", placeholder: "segments" },
      () => state.modelName,
      (modelName) => change({ modelName, replacing: null }),
    ),
    make("button", { class: "primary" }, "Save model"),
    hint("You can then merge and split the clusters, and score new files."),
  );
}

/** What saving would change for those who use the model. @param {Run} run @param {Rows} [rows] */
function replacement(run, rows) {
  if (!state.replacing) return null;
  const { name, version } = state.replacing.model;
  const [live, labelled] = comparisonAnswers();
  return make(
    "section",
    { class: "stack", "aria-label": "What would change" },
    make(
      "p",
      { class: "outdated", role: "status" },
      `There is a model ${name} already. These clusters would replace its version ${version} for all who ask for the newest. ` +
        "A cluster that is much the same as before keeps its number and its name, and a name that you have typed for it would show in both versions.",
    ),
    labelled?.error && fetchProblem(labelled.error),
    rows &&
      live?.value &&
      labelled?.value &&
      overlaps(live.value, labelled.value.added.cluster, rows.clusters),
    row(
      button("Save as the next version", () => saveModel(run, name), { class: "primary" }),
      button(`Keep version ${version}`, () => change({ replacing: null })),
    ),
  );
}

/** @param {Model} live @param {Cell[]} before @param {Cell[]} after */
function overlaps({ cluster_names: names, version }, before, after) {
  const rows = [...before.keys()].filter((row) => before[row] !== null);
  const pairs = [...Map.groupBy(rows, (row) => `${before[row]} ${after[row]}`).values()];
  const sizes = Map.groupBy(rows, (row) => before[row]);
  const lines = pairs
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_MOVES)
    .sort(([a], [b]) => Number(before[a]) - Number(before[b]))
    .map((own) => {
      const [from, to] = [before[own[0]], after[own[0]]];
      const old = names[String(from)] ?? (Number(from) < 0 ? clusterName(from) : `Cluster ${from}`);
      const now = make("span", { live: () => ({ textContent: clusterName(to) }) });
      return tableRow([
        old,
        now,
        whole(own.length),
        percent(own.length / (sizes.get(from)?.length ?? 1)),
      ]);
    });
  return table(
    "Where the rows would go",
    [`In version ${version}`, "Here", "Rows", "Of the old cluster"],
    lines,
  );
}
