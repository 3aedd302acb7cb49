// The pictures of a clustering. Most are drawn from its own job. One with a `request` needs
// another analysis of the same rows, which starts at once, or on a button if it has an `offer`.

import { METHODS } from "./methods.js";
import { counted, nameOf, score } from "./words.js";

const PREPARATION = ["dataset", "features", "exclude", "missing", "scale", "metric"];

export function viewsOf(clustering) {
  const { result, body } = clustering;
  const isSplit = result.n_clusters > 1;
  return [
    {
      name: "Map",
      plot: "scatter",
      about: ({ features }) =>
        "Each point is a row." +
        (features.length > 2 ? " Clusters that overlap here may be apart in other directions." : ""),
    },
    tsne(clustering),
    isSplit && {
      name: "Profiles",
      plot: "profiles",
      about: () => "How far each cluster's mean is from the mean of all rows, feature by feature.",
    },
    isSplit && {
      name: "Silhouettes",
      plot: "silhouette",
      about: () => "A row near 1 sits well inside its cluster. One below 0 is nearer to another.",
    },
    elbow(clustering),
    dendrogram(clustering),
    body.labels_true && {
      name: "Known classes",
      plot: "contingency",
      about: () => `How the rows of each class in ${body.labels_true} fall into the clusters.`,
    },
  ].filter(Boolean);
}

function sameRows(path, { body }, fields) {
  const preparation = Object.entries(body).filter(([name]) => PREPARATION.includes(name));
  return { path, body: { ...Object.fromEntries(preparation), ...fields } };
}

function tsne(clustering) {
  return {
    name: "t-SNE",
    plot: "scatter",
    offer:
      "t-SNE draws a map that keeps neighbours together. It often shows groups that the plain map hides, and takes from seconds to minutes.",
    request: sameRows("reduce", clustering, { method: "tsne", labels: clustering.result.labels }),
    about: ({ trustworthiness }) =>
      "Neighbours stay together, but sizes and gaps mean little." +
      (trustworthiness === null ? "" : ` Trustworthiness: ${score(trustworthiness, 3)} out of 1.`),
  };
}

function elbow(clustering) {
  const { method: own, linkage } = clustering.body;
  const method = METHODS[own].selectsK ? own : "kmeans";
  return {
    name: "Elbow",
    plot: "elbow",
    request: sameRows("select-k", clustering, { method, ...(linkage && { linkage }) }),
    about: ({ best_k }) =>
      `${nameOf(method)} at each number of clusters. It favours ${counted(best_k, "cluster")}.`,
  };
}

function dendrogram(clustering) {
  const view = { name: "Dendrogram", plot: "dendrogram" };
  const reading = "The later two branches join, the more they differ.";
  if (clustering.body.method === "agglomerative") return { ...view, about: () => reading };
  return {
    ...view,
    request: sameRows("cluster", clustering, {
      method: "agglomerative",
      // Ward's linkage is Euclidean only.
      linkage: clustering.body.metric ? "average" : "ward",
      n_clusters: Math.max(clustering.result.n_clusters, 1),
      scores: false,
    }),
    about: () =>
      `${reading} Only the agglomerative method makes a tree, so these are its clusters, which may differ from the ones described here.`,
  };
}
