// The clustering methods on offer. `fields` are the request's fields that the page lets one set.

export const METHODS = {
  auto: {
    name: "Automatic",
    hint: "Tries several methods, and tests whether there are clusters at all.",
    fields: ["n_clusters", "metric"],
  },
  kmeans: {
    name: "k-means",
    hint: "Round clusters of about one spread.",
    fields: ["n_clusters", "metric"],
  },
  minibatch_kmeans: {
    name: "Mini-batch k-means",
    hint: "A little worse than k-means, and quicker on many rows.",
    fields: ["n_clusters", "metric"],
  },
  gaussian_mixture: {
    name: "Gaussian mixture",
    hint: "Stretched or overlapping clusters, each with its own spread.",
    fields: ["n_clusters", "metric"],
  },
  agglomerative: {
    name: "Agglomerative",
    hint: "Merges the nearest rows, again and again, into a tree.",
    fields: ["n_clusters", "linkage", "metric"],
  },
  spectral: {
    name: "Spectral",
    hint: "Follows chains of neighbours, so clusters may have any shape.",
    fields: ["n_clusters", "metric"],
  },
  valleys: {
    name: "Density valleys",
    hint: "Parts the rows where they thin out, into clusters of any shape and number.",
    fields: ["metric"],
  },
  hdbscan: {
    name: "HDBSCAN",
    hint: "Finds dense regions, and leaves stray rows out as noise.",
    fields: ["min_cluster_size", "min_samples", "metric"],
  },
  dbscan: {
    name: "DBSCAN",
    hint: "Joins rows that lie within one radius, and leaves the rest as noise.",
    fields: ["eps", "min_samples", "metric"],
  },
  affinity_propagation: {
    name: "Affinity propagation",
    hint: "Rows elect examples among themselves. It tends to make many clusters.",
    fields: [],
  },
};

export const nameOf = (method) => METHODS[method]?.name ?? method;
