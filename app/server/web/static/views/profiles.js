// The clusters side by side in one table, and then each in words.

import { hint, make, table, tableRow } from "../dom.js";
import { cellText, day, percent, toTellApart, whole } from "../words.js";
import { curves, figures } from "./checks.js";
import { clusterButton } from "./colouring.js";

const MOST_CLUSTERS = 60;
const MOST_FEATURES = 12;
const FULL_COLOUR_AT = 2;
const FIRM = 0.75;

/** @param {Shown} shown */
export function profilesPanel(shown) {
  const { result } = shown;
  const largest = result.profiles.toSorted((a, b) => b.size - a.size).slice(0, MOST_CLUSTERS);
  const profiles = largest.sort((a, b) => a.cluster - b.cluster);
  if (profiles.length === 0) return hint("There are no clusters to describe.");
  return [
    figures(curves(shown)),
    profiles.length > 1 && comparison(result, profiles),
    profiles.length < result.profiles.length &&
      hint(`These are the ${profiles.length} largest. The workbook has them all.`),
    cards(profiles, result),
    result.breakdowns?.map((each) => breakdown(each, result, profiles)),
  ];
}

/** @param {Profile[]} profiles @param {Pick<Result, "n_samples" | "cluster_ids" | "firmness" | "rules">} result */
export function cards(profiles, result) {
  const fidelity = result.rules?.fidelity;
  return [
    make(
      "ul",
      { class: "profiles" },
      profiles.slice(0, MOST_CLUSTERS).map((profile) => card(profile, result)),
    ),
    typeof fidelity === "number" &&
      hint(
        `The rules give the same cluster to ${percent(fidelity)} of rows that they were not made from.`,
      ),
  ];
}

/** @param {NonNullable<Result["breakdowns"]>[number]} found @param {Result} result @param {Profile[]} profiles */
function breakdown({ column, values, counts }, result, profiles) {
  const lines = profiles.map(({ cluster, size }) => {
    const shares = counts[result.cluster_ids.indexOf(cluster)].map((count) => count / size);
    const cells = shares.map((share) =>
      make("td", { class: "high", "--strength": share }, percent(share)),
    );
    return tableRow([clusterButton(cluster), ...cells]);
  });
  return [
    make("h3", {}, `By ${column}`),
    make(
      "div",
      { class: "comparison" },
      table(`The clusters by ${column}`, ["Cluster", ...values], lines),
    ),
  ];
}

/** @param {Result} result @param {Profile[]} profiles */
function comparison(result, profiles) {
  const strongest = profiles
    .flatMap(({ features }) => features)
    .filter(({ effect }) => effect !== 0);
  strongest.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const features = [
    ...Map.groupBy(
      strongest.filter(({ feature }) => result.features.includes(feature)),
      ({ feature }) => subject(result, feature),
    ).values(),
  ]
    .slice(0, MOST_FEATURES)
    .map(([each]) => each);
  if (features.length === 0) return null;
  features.sort((a, b) => result.features.indexOf(a.feature) - result.features.indexOf(b.feature));
  const writers = features.map(({ feature, overall_mean }) =>
    writer(result, feature, overall_mean),
  );
  const lines = profiles.map(({ cluster, size }) => {
    const centroid = result.centroids[result.cluster_ids.indexOf(cluster)];
    const cells = features.map(({ feature, mean, overall_mean: overall, effect }, at) => {
      const own = centroid[result.features.indexOf(feature)];
      // One cluster's effect tells the deviation of the feature, and so every other's effect.
      const strength = ((own - overall) * effect) / (mean - overall) / FULL_COLOUR_AT;
      return make(
        "td",
        { class: strength > 0 ? "high" : "low", "--strength": Math.min(Math.abs(strength), 1) },
        writers[at](own),
      );
    });
    return tableRow([clusterButton(cluster), whole(size), ...cells]);
  });
  const overall = tableRow(
    [
      "All rows",
      whole(result.n_samples),
      ...features.map((each, at) => writers[at](each.overall_mean)),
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

/** A column with two values needs only one of them shown. @param {Result} result @param {string} feature */
function subject({ preparation, features }, feature) {
  const own = preparation.find(
    ({ column, type }) => type === "category" && feature.startsWith(`${column}=`),
  );
  const count = features.filter((each) => each.startsWith(`${own?.column}=`)).length;
  return own && count === 2 ? own.column : feature;
}

/** Return what writes a feature's means in the terms of its column. @param {Result} result @param {string} feature @param {number} overall @returns {(mean: number) => string} */
function writer({ preparation, parameters, features, centroids }, feature, overall) {
  const own = preparation.find(({ column, used }) => used && column === feature);
  const isShare = own
    ? own.type === "flag"
    : preparation.some(({ column }) => feature.startsWith(`${column}=`));
  const type = parameters.types?.[feature];
  if (isShare) return percent;
  if (typeof type === "object") return (mean) => String(type.ordinal[Math.round(mean)]);
  if (own?.type === "date") return day;
  return toTellApart([overall, ...centroids.map((each) => each[features.indexOf(feature)])]);
}

/** @param {Profile} profile @param {Parameters<typeof cards>[1]} result */
function card({ cluster, size, traits, keywords, example_texts, examples }, result) {
  const firmness = result.firmness?.[result.cluster_ids.indexOf(cluster)];
  const rules = result.rules?.rules.filter((each) => each.cluster === cluster) ?? [];
  return make(
    "li",
    {},
    clusterButton(cluster, make("small", {}, percent(size / result.n_samples))),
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
    firmness !== undefined &&
      hint(
        `${firmness >= FIRM ? "Firm" : "Not firm"}: it overlaps ${percent(firmness)} with its match on other rows.`,
      ),
    rules.length > 0 &&
      make(
        "details",
        { class: "more rules" },
        make("summary", {}, "Its rule"),
        rules.map(({ text }, at) => make("p", {}, make("strong", {}, at ? "or if " : "If "), text)),
      ),
  );
}
