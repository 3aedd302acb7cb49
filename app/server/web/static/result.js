// A clustering on the page: how many clusters, how far to trust them, and the parts below.

import { NOISE, colourOf } from "./colours.js";
import { analysisCommands, exportCommand } from "./curl.js";
import { announce, byId, disclosure, fill, make, table, warningList } from "./dom.js";
import { downloadButton } from "./jobs.js";
import { pictureTabs } from "./pictures.js";
import { profileCards } from "./profiles.js";
import { counted, nameOf, score, whole } from "./words.js";

let shown = new AbortController();

export function showResult(clustering, sourceName) {
  const openTab = byId("pictures").querySelector("[aria-selected=true]")?.textContent;
  const fileStem = sourceName.replace(/\.\w+$/, "");
  stopResultJobs();
  fill(byId("verdict"), verdict(clustering, fileStem));
  fill(byId("pictures"), pictureTabs(clustering, fileStem, shown.signal, openTab));
  fill(byId("profiles"), profileCards(clustering.result));
  fill(
    byId("commands"),
    make("h2", {}, "The same with curl"),
    analysisCommands(clustering, "these clusters"),
    exportCommand(clustering, { format: "csv" }, "the labelled rows"),
  );
  byId("result").hidden = false;
  byId("data").open = false;
  byId("verdict").scrollIntoView({ block: "nearest" });
  announce(`${headline(clustering.result)}.`);
}

export function removeResult() {
  stopResultJobs();
  byId("result").hidden = true;
  for (const part of byId("result").children) fill(part);
}

/** A new clustering would wait behind them in the queue, and then replace their pictures. */
export function cancelPictureJobs() {
  for (const cancel of byId("pictures").querySelectorAll(".progress button")) cancel.click();
}

function stopResultJobs() {
  shown.abort();
  shown = new AbortController();
}

const STRUCTURES = {
  clear: { name: "Clear structure", says: "The rows fall into groups that stand apart." },
  weak: {
    name: "Weak structure",
    says: "There are signs of groups, but they overlap or have too few rows to be sure of.",
  },
  none: {
    name: "No structure",
    says: "These rows look like one cloud, so any split of them is arbitrary.",
  },
};
const NO_STRUCTURE_ADVICE = " Try other columns, or set a number of clusters to split them anyway.";
const UNTESTED =
  "This method does not test whether the clusters are real. The Automatic method does.";
const ALL_NOISE = "No region is dense enough, so every row is noise. Try other settings.";

const headline = ({ n_clusters }) =>
  n_clusters > 1 ? counted(n_clusters, "cluster") : "No separate clusters";

function verdict(clustering, fileStem) {
  const { result, body } = clustering;
  const structure = STRUCTURES[result.structure];
  const badge = structure && make("span", { class: `badge ${result.structure}` }, structure.name);
  const filename = `${fileStem}-clusters.csv`;
  const download = downloadButton("Download labelled CSV", clustering, { format: "csv" }, filename);
  return [
    make("div", { class: "row headline" }, make("h2", {}, headline(result)), badge, download),
    make("p", {}, explanation(result)),
    shareBar(result),
    make("dl", { class: "figures" }, figures(result, body)),
    warningList(result.warnings),
    result.candidates?.length > 1 && candidates(result.candidates),
  ];
}

function explanation({ structure, n_clusters }) {
  if (!structure) return n_clusters === 0 ? ALL_NOISE : UNTESTED;
  return STRUCTURES[structure].says + (n_clusters === 1 ? NO_STRUCTURE_ADVICE : "");
}

/** The profiles give the same shares in words, so a screen reader can skip this. */
function shareBar({ cluster_ids, sizes, n_noise }) {
  const part = (cluster, size) => make("span", { "--colour": colourOf(cluster), "--size": size });
  const parts = cluster_ids.map((cluster, at) => part(cluster, sizes[at]));
  const bar = { class: "shares", "aria-hidden": true };
  return make("div", bar, parts, n_noise > 0 && part(NOISE, n_noise));
}

function figures(result, body) {
  const { silhouette, adjusted_rand_index: agreement } = result.scores ?? {};
  const chosen = result.candidates?.[0]?.method;
  return [
    figure(
      "Method",
      nameOf(chosen ?? result.method),
      chosen ? "the best of those tried" : "your choice",
    ),
    figure("Rows", whole(result.n_samples), `on ${counted(result.features.length, "feature")}`),
    result.n_noise > 0 && figure("Noise", whole(result.n_noise), "rows in no cluster"),
    Number.isFinite(silhouette) &&
      figure("Silhouette", score(silhouette), "1 is round and far apart"),
    Number.isFinite(agreement) &&
      figure(`Match with ${body.labels_true}`, score(agreement), "0 is chance, 1 is exact"),
  ];
}

function figure(name, value, gloss) {
  const parts = [make("dt", {}, name), make("dd", {}, value), make("dd", { class: "hint" }, gloss)];
  return make("div", {}, parts);
}

const MIXTURE_SHAPES = { full: ", a shape each", tied: ", one shape" };
const SCORE_IN_WORDS = "The score rises with the pairs of rows that a method parts with evidence.";

function candidates(tried) {
  const rows = tried.map((each) => [
    nameOf(each.method) + (MIXTURE_SHAPES[each.parameters.covariance_type] ?? ""),
    whole(each.n_clusters),
    score(each.score),
  ]);
  const list = table("The methods tried, best first", ["Method", "Clusters", "Score"], rows);
  return disclosure("What else was tried", list, make("p", { class: "hint" }, SCORE_IN_WORDS));
}
