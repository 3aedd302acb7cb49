// The clusters side by side in one table, and then each in words.

import { hint, make, table, tableRow } from "../dom.js";
import { cellText, day, percent, rounded, whole } from "../words.js";
import { clusterButton } from "./colouring.js";

const MOST_CLUSTERS = 60;
const MOST_FEATURES = 12;
const FULL_COLOUR_AT = 2;

/** @param {Result} result */
export function profilesPanel(result) {
  const largest = result.profiles.toSorted((a, b) => b.size - a.size).slice(0, MOST_CLUSTERS);
  const profiles = largest.sort((a, b) => a.cluster - b.cluster);
  if (profiles.length === 0) return hint("There are no clusters to describe.");
  return [
    profiles.length > 1 && comparison(result, profiles),
    profiles.length < result.profiles.length &&
      hint(`These are the ${profiles.length} largest. The workbook has them all.`),
    make(
      "ul",
      { class: "profiles" },
      profiles.map((profile) => card(profile, result.n_samples)),
    ),
  ];
}

/** @param {Result} result @param {Profile[]} profiles */
function comparison(result, profiles) {
  const strongest = profiles
    .flatMap(({ features }) => features)
    .filter(({ effect }) => effect !== 0);
  strongest.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const features = [...Map.groupBy(strongest, ({ feature }) => feature).values()]
    .slice(0, MOST_FEATURES)
    .map(([each]) => each);
  if (features.length === 0) return null;
  features.sort((a, b) => result.features.indexOf(a.feature) - result.features.indexOf(b.feature));
  const lines = profiles.map(({ cluster, size }) => {
    const centroid = result.centroids[result.cluster_ids.indexOf(cluster)];
    const cells = features.map(({ feature, mean, overall_mean: overall, effect }) => {
      const own = centroid[result.features.indexOf(feature)];
      // One cluster's effect tells the deviation of the feature, and so every other's effect.
      const strength = ((own - overall) * effect) / (mean - overall) / FULL_COLOUR_AT;
      return make(
        "td",
        { class: strength > 0 ? "high" : "low", "--strength": Math.min(Math.abs(strength), 1) },
        written(result, feature, own),
      );
    });
    return tableRow([clusterButton(cluster), whole(size), ...cells]);
  });
  const overall = tableRow(
    [
      "All rows",
      whole(result.n_samples),
      ...features.map((each) => written(result, each.feature, each.overall_mean)),
    ],
    { class: "overall" },
  );
  return [
    make(
      "div",
      { class: "comparison" },
      table(
        "The clusters compared",
        ["Cluster", "Rows", ...features.map(({ feature }) => feature)],
        [...lines, overall],
      ),
    ),
    hint(
      "Each cell is the cluster's average or share. Orange is above that of all rows, and blue is below.",
    ),
  ];
}

/** Write a mean in the terms of its column. @param {Result} result @param {string} feature @param {number} mean */
function written({ preparation, parameters }, feature, mean) {
  const own = preparation.find(({ column, used }) => used && column === feature);
  if (!own)
    return preparation.some(
      ({ column, type }) => type === "category" && feature.startsWith(`${column}=`),
    )
      ? percent(mean)
      : rounded(mean);
  const type = parameters.types?.[feature];
  if (typeof type === "object") return String(type.ordinal[Math.round(mean)]);
  return own.type === "date" ? day(mean) : rounded(mean);
}

/** @param {Profile} profile @param {number} total */
function card({ cluster, size, summary, keywords, example_texts, examples }, total) {
  const traits = summary.slice(summary.indexOf("): ") + 3).split(' Typical: "')[0];
  return make(
    "li",
    {},
    clusterButton(cluster, make("small", {}, percent(size / total))),
    make("p", { class: "traits" }, traits),
    keywords &&
      make(
        "p",
        { class: "keywords" },
        keywords.map((word) => make("span", {}, word)),
      ),
    example_texts
      ? example_texts.slice(0, 3).map((text) => make("blockquote", {}, cellText(text, 160)))
      : hint(`Typical rows: ${examples.join(", ")}`),
  );
}
