// The service's pictures of the clustering on show. Each is drawn from its job, and from no other.

import { call, fetched } from "../api.js";
import { hint, make } from "../dom.js";
import { fetchProblem } from "./messages.js";

/** @param {string} path */
const asAddress = async (path) => URL.createObjectURL(await call(path));

/** @param {Shown} shown */
export function pictures({ run, result }) {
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
  return offered.filter(Array.isArray).map(([plot, caption]) => ({
    caption,
    answer: fetched(`jobs/${run.job}/export?format=svg&plot=${plot}`, asAddress),
  }));
}

/** @param {ReturnType<typeof pictures>} all */
export function checksPanel(all) {
  if (all.length === 0) return hint("There is nothing to check with fewer than two clusters.");
  return all.map(({ caption, answer: { value, error } }) => {
    if (error) return fetchProblem(error);
    const picture = value
      ? make("img", { src: value, alt: caption })
      : make("progress", { "aria-label": "Drawing" });
    return make(
      "figure",
      { class: "picture", tabindex: 0 },
      picture,
      make("figcaption", { class: "hint" }, caption),
    );
  });
}
