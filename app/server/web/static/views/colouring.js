// How the map's marks are coloured, and the legend that says so.

import { colourOf, markerOf, NOISE, shapeOf } from "../colours.js";
import { button, hint, make } from "../dom.js";
import { compareCells, isNumeric } from "../rows.js";
import { change, state } from "../state.js";
import { cellText, clusterName, rounded, whole } from "../words.js";

/**
 * @typedef {import("../rows.js").Rows} Rows
 * @typedef {{groups: (rows: number[]) => [number[], object][], legend: (result: Result) => Child}} Colouring
 */

const MOST_VALUES = 10;
const MOST_CLUSTERS = 60;
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
/** @type {Record<string, string>} */
const SYMBOLS = {
  up: "triangle-up",
  down: "triangle-down",
  left: "triangle-left",
  right: "triangle-right",
  plus: "cross",
  cross: "x",
};

/** @param {Rows} rows @returns {Colouring} */
export function colouring(rows) {
  const column = rows.columns.find(({ name }) => name === state.colour);
  if (!column) return byCluster(rows);
  const counts = Map.groupBy(
    column.values.filter((cell) => cell !== null),
    (cell) => cell,
  );
  if (isNumeric(column) && counts.size > MOST_VALUES) return byAmount(column);
  const commonest = [...counts].sort(([, a], [, b]) => b.length - a.length).slice(0, MOST_VALUES);
  return byValue(column, commonest.map(([value]) => value).sort(compareCells), counts.size);
}

/** @param {number[]} rows @param {(row: number) => number} numberOf @returns {[number[], object][]} */
function grouped(rows, numberOf) {
  const groups = Map.groupBy(rows, numberOf);
  // A trace for each of very many clusters would be slow.
  if (groups.size > MOST_CLUSTERS)
    return [[rows, { color: rows.map((row) => colourOf(numberOf(row))) }]];
  return [...groups].map(([number, own]) => [
    own,
    { color: colourOf(number), symbol: SYMBOLS[shapeOf(number)] ?? shapeOf(number) },
  ]);
}

/** @param {Rows} rows @returns {Colouring} */
const byCluster = ({ clusters }) => ({
  groups: (rows) => grouped(rows, (row) => Number(clusters[row] ?? NOISE)),
  legend({ cluster_ids, sizes, n_noise }) {
    const entries = cluster_ids
      .map((number, at) => [number, sizes[at]])
      .sort(([, a], [, b]) => b - a);
    const shown = entries.slice(0, MOST_CLUSTERS).sort(([a], [b]) => a - b);
    return [
      [...shown, ...(n_noise ? [[NOISE, n_noise]] : [])].map(([number, size]) =>
        clusterButton(number, make("small", {}, whole(size))),
      ),
      entries.length > shown.length && hint(`The ${shown.length} largest.`),
    ];
  },
});

/** A cluster's marker and name, which singles it out. @param {number} number @param {Child} [more] */
export function clusterButton(number, more) {
  const name = make("span", { live: () => ({ textContent: clusterName(number) }) });
  const toggle = () =>
    change({ cluster: state.cluster === number ? null : number, row: null, page: 0 });
  return button([markerOf(number), name, more], toggle, {
    class: "cluster",
    live: () => ({ ariaPressed: String(state.cluster === number) }),
  });
}

/** @param {Series} column @param {Cell[]} named @param {number} count @returns {Colouring} */
const byValue = ({ values }, named, count) => ({
  groups: (rows) => grouped(rows, (row) => named.indexOf(values[row])),
  legend: () => [
    named.map((value, at) =>
      make("p", { class: "cluster" }, markerOf(at), make("span", {}, cellText(value, 60))),
    ),
    (count > named.length || values.includes(null)) &&
      make(
        "p",
        { class: "cluster" },
        markerOf(NOISE),
        count > named.length ? "Other or empty" : "Empty",
      ),
  ],
});

/** The scale leaves out the far ends, so that a few rows do not take all its colours. @param {Series} column @returns {Colouring} */
function byAmount({ values }) {
  const sorted = Float64Array.from(
    values.filter((cell) => cell !== null),
    Number,
  ).sort();
  const [cmin, cmax] = [0.02, 0.98].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const colorscale = VIRIDIS.map((colour, at) => [at / (VIRIDIS.length - 1), colour]);
  return {
    groups(rows) {
      const known = rows.filter((row) => values[row] !== null);
      return [
        [rows.filter((row) => values[row] === null), { color: colourOf(NOISE) }],
        [
          known,
          { color: Float64Array.from(known, (row) => Number(values[row])), cmin, cmax, colorscale },
        ],
      ];
    },
    legend: () =>
      make(
        "div",
        { class: "scale", "--colours": VIRIDIS.join() },
        make("span", {}, `≤ ${rounded(cmin)}`),
        make("span", {}, `≥ ${rounded(cmax)}`),
      ),
  };
}
