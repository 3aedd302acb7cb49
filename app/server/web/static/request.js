// The /cluster request that the settings stand for.

import { METHODS } from "./methods.js";
import { state } from "./state.js";

const NUMBERS = ["k_min", "k_max", "n_clusters", "eps", "min_cluster_size", "min_samples"];
const FIRST_K = 3;
/** The settings that name a column. */
export const OF_A_COLUMN = ["labels_true", "group_by", "describe"];

/** @param {string} field */
export function applies(field) {
  const { method } = state.settings;
  // The page hides it, since equal "Fewest clusters" and "Most clusters" ask for the same.
  if (method === "auto" && field === "n_clusters") return false;
  return ["method", ...OF_A_COLUMN].includes(field) || METHODS[method].fields.includes(field);
}

/** Return the settings under another method. One that must be told k starts from the last found. @param {string} method @param {number} [found] */
export function withMethod(method, found = FIRST_K) {
  const given = method === "leiden" ? "" : state.settings.n_clusters || String(Math.max(found, 2));
  return { ...state.settings, method, n_clusters: given };
}

/** Equal settings give equal JSON, in whatever order they were made. @returns {Fields} */
export function clusterRequest() {
  const settings = Object.entries(state.settings)
    .filter(([field, value]) => value !== "" && applies(field))
    .map(([field, value]) => [field, NUMBERS.includes(field) ? Number(value) : value])
    .map(([field, value]) => [field, field === "describe" ? [value] : value]);
  const unused = [...state.excluded, ...OF_A_COLUMN.map((field) => state.settings[field])];
  /** @param {[string, unknown][]} entries */
  const ofUsed = (entries) => entries.filter(([name]) => !unused.includes(name)).sort();
  const types = ofUsed(state.types);
  const weights = ofUsed(state.weights.map(([name, weight]) => [name, Number(weight)]));
  return {
    dataset: state.source?.id,
    prepare: "auto",
    ...Object.fromEntries(settings.sort()),
    ...(state.excluded.length > 0 && { exclude: state.excluded.toSorted() }),
    ...(types.length > 0 && { types: Object.fromEntries(types) }),
    ...(weights.length > 0 && { column_weights: Object.fromEntries(weights) }),
    include: [
      ...partsFor(state.settings),
      "map",
      ...(state.settings.method === "auto" ? ["levels"] : []),
    ],
  };
}

/** The preparation and the map stay those of the first job. @param {Run} run @param {Level} level */
export function levelRequest({ asked }, level) {
  const { k_min: _fewest, k_max: _most, ...rest } = asked;
  return { ...rest, method: level.method, ...level.parameters, include: partsFor(asked) };
}

/** What every clustering on show has. @param {Fields} fields */
export const partsFor = ({ describe }) => [
  "profiles",
  "rules",
  ...(describe ? ["breakdowns"] : []),
];

/** @param {Record<string, string>} reading */
export const givenOptions = (reading) =>
  Object.fromEntries(
    Object.entries(reading)
      .filter(([, value]) => value)
      .sort(),
  );

export const hasUnappliedReading = () =>
  Boolean(state.source?.id) &&
  JSON.stringify(givenOptions(state.reading)) !== JSON.stringify(state.source?.reading);

export const isStale = () =>
  state.run !== null &&
  (hasUnappliedReading() || JSON.stringify(state.run.asked) !== JSON.stringify(clusterRequest()));
