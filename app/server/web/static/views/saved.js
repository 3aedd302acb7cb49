// The saved models on the first screen, and one that is open without the table of its fit.

import { fetched, prefetch } from "../api.js";
import { attempt } from "../attempt.js";
import { button, byId, hint, make, redraw, row, select } from "../dom.js";
import { MODELS, openModel, refreshModels, withoutAsking } from "../models.js";
import { currentModel, rulesOfModel } from "../results.js";
import { change, setTransient, state } from "../state.js";
import { counted } from "../words.js";
import { fetchProblem, warningList } from "./messages.js";
import { modelAnswers, nameFields, versionNote } from "./model.js";
import { cards } from "./profiles.js";
import { scoringSection } from "./scoring.js";

const MOST_LISTED = 6;

export function drawSavedModels() {
  const isOpen = state.source === null && state.model !== null;
  byId("saved").hidden = !isOpen;
  const inputs = isOpen
    ? [currentModel().value?.created_at, Boolean(rulesOfModel()), ...modelAnswers()]
    : [];
  redraw(byId("saved"), inputs, () => isOpen && opened());
  if (state.source || isOpen) return;
  const { value, error } = fetched(MODELS, withoutAsking);
  redraw(byId("saved-models"), [value, error], () => {
    const withKey = () => attempt("result", () => prefetch(MODELS).then(() => setTransient()));
    if (error?.kind === "no_key") return button("Open a saved model", withKey, { class: "quiet" });
    return value && listed(value.items);
  });
}

/** @param {ModelSummary[]} items */
function listed(items) {
  const models = items.filter(({ kind }) => kind === "cluster");
  const newest = models.toSorted((a, b) => b.created_at.localeCompare(a.created_at));
  /** @param {ModelSummary} model */
  const about = ({ created_at, n_samples }) =>
    `Saved on ${created_at.slice(0, 10)}, from ${counted(n_samples, "row")}.`;
  /** @type {[string, string][]} */
  const options = models.map(({ name }, at) => [String(at), name]);
  return (
    models.length > 0 && [
      make("p", { class: "or" }, "or score a file with a saved model"),
      make(
        "div",
        { class: "built-ins" },
        newest
          .slice(0, MOST_LISTED)
          .map((model) =>
            button([make("strong", {}, model.name), make("small", {}, about(model))], () =>
              openModel(model),
            ),
          ),
      ),
      models.length > MOST_LISTED &&
        select(
          "All saved models",
          [["", "All saved models…"], ...options],
          () => "",
          (at) => openModel(models[Number(at)]),
        ),
    ]
  );
}

function opened() {
  const { value: model, error } = currentModel();
  if (error) return fetchProblem(error);
  if (!model) return make("progress", { "aria-label": "Fetching the model" });
  const { name, version, versions, aliases, profiles } = model;
  /** @param {number} number @returns {[string, string]} */
  const option = (number) => [
    String(number),
    [`Version ${number}`, ...Object.keys(aliases).filter((each) => aliases[each] === number)].join(
      ", ",
    ),
  ];
  /** @param {string} number */
  function choose(number) {
    change({ model: { name, version: Number(number) }, names: {}, scoring: null });
    refreshModels();
  }
  return [
    row(
      make("h1", {}, name),
      select("Version", versions.map(option), () => String(version), choose),
    ),
    hint(
      `${counted(model.cluster_ids.length, "cluster")}, from ${counted(model.n_samples, "row")}.`,
    ),
    warningList(model.warnings, { hasRemedies: false }),
    scoringSection(),
    make("h3", {}, "The clusters"),
    profiles && cards(profiles, { ...model, rules: rulesOfModel() }),
    make("h3", {}, "Their names"),
    nameFields(
      model.cluster_ids.map((cluster) => ({ cluster, summary: "" })),
      false,
    ),
    versionNote({ name, version }),
  ];
}
