// The service's pictures of the clustering on show. Each is drawn from its job, and from no other.

import { call, fetched } from "../api.js";
import { hint, make } from "../dom.js";
import { fetchProblem } from "./messages.js";

/** @param {string} path */
const asAddress = async (path) => URL.createObjectURL(await call(path));

/** @param {Shown} shown */
export function pictures({ run, result }) {
  if (run.edited !== undefined) return [];
  const offered = [
    typeof result.scores.silhouette === "number" && [
      "silhouette",
      "How much nearer each row is to its own cluster than to the next. A row below 0 fits another better.",
    ],
    run.body.labels_true &&
      result.n_clusters > 0 && [
        "contingency",
        "How the known classes are spread over the clusters.",
      ],
    result.method === "agglomerative" && [
      "dendrogram",
      "The tree of merges, and where it was cut.",
    ],
  ];
  return offered.filter(Array.isArray).map(([plot, caption]) => picture(run, plot, caption));
}

/** @param {Run} run @param {string} plot @param {string} caption */
const picture = (run, plot, caption) => ({
  caption,
  answer: fetched(`jobs/${run.job}/export?format=svg&plot=${plot}`, asAddress),
});

/** @param {Shown} shown */
export const curves = ({ run, result }) =>
  result.parameters.metric === "dtw" && run.edited === undefined && result.n_clusters > 0
    ? [
        picture(
          run,
          "profiles",
          "The typical curve of each cluster, and the band that holds most of its rows.",
        ),
      ]
    : [];

/** @param {ReturnType<typeof pictures>} all */
export const checksPanel = (all) =>
  all.length > 0
    ? figures(all)
    : hint("There is nothing to check with fewer than two clusters, or after an edit.");

/** @param {ReturnType<typeof pictures>} all */
export function figures(all) {
  return all.map(({ caption, answer: { value, error } }) => {
    if (error) return fetchProblem(error);
    const image = value
      ? make("img", { src: value, alt: caption })
      : make("progress", { "aria-label": "Drawing" });
    return make(
      "figure",
      { class: "picture", tabindex: 0 },
      image,
      make("figcaption", { class: "hint" }, caption),
    );
  });
}
