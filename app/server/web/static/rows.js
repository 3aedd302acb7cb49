// The labelled rows that the map and the table share, and which of them the user has picked out.

import { fetched } from "./api.js";
import { hasChanged } from "./dom.js";
import { state } from "./state.js";
import { cellText } from "./words.js";

const MOST_ROWS = 100_000;
const COMPARISON = /^(<=|>=|<|>|=)\s*(-?[\d.]+(?:e-?\d+)?)$/;

/** @typedef {{total: number, columns: Series[], clusters: Cell[], map: Cell[][]}} Rows */

/** @type {WeakMap<JobRows, Rows>} */
const joined = new WeakMap();

/** @param {Run} run @returns {{rows?: Rows, error?: import("./api.js").Problem}} */
export function rowsOf(run) {
  const first = fetched(`jobs/${run.first}/rows?limit=${MOST_ROWS}`);
  if (!first.value) return first;
  // A later job has fewer columns, and must still give the same sample.
  const limit = first.value.added.cluster.length;
  const own = run.job === run.first ? first : fetched(`jobs/${run.job}/rows?limit=${limit}`);
  if (!own.value) return own;
  const { n_rows: total, columns, added } = /** @type {JobRows} */ (first.value);
  const rows = joined.get(own.value) ?? {
    total,
    columns,
    clusters: own.value.added.cluster,
    map: [added.umap1, added.umap2],
  };
  joined.set(own.value, rows);
  return { rows };
}

/** @param {Series} column */
export const isNumeric = ({ values }) => typeof values.find((cell) => cell !== null) === "number";

const collator = new Intl.Collator("en", { numeric: true });

/** Gaps come last either way. @param {Cell} a @param {Cell} b */
export function compareCells(a, b, isDescending = false) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === "string" ? collator.compare(a, String(b)) : Number(a) - Number(b);
  return isDescending ? -order : order;
}

/** @type {number[]} */
let picked = [];

/** Return the positions of the rows that are in the chosen cluster and match the search. @param {Rows} rows */
export function pickedRows(rows) {
  const { cluster, search, searchIn } = state;
  if (hasChanged(pickedRows, [rows, cluster, search, searchIn])) {
    const columns = rows.columns.filter(({ name }) => searchIn === null || name === searchIn);
    const matches = matcher(search.trim().toLowerCase());
    picked = [...rows.clusters.keys()].filter(
      (row) =>
        (cluster === null || rows.clusters[row] === cluster) &&
        (!search.trim() || columns.some(({ values }) => matches(values[row]))),
    );
  }
  return picked;
}

/** @param {string} wanted @returns {(cell: Cell) => boolean} */
function matcher(wanted) {
  const [, sign, bound] = COMPARISON.exec(wanted) ?? [];
  if (sign) {
    const limit = Number(bound);
    return (cell) =>
      typeof cell === "number" && sign.includes(cell < limit ? "<" : cell > limit ? ">" : "=");
  }
  // Writing out every number would be slow, and a word matches none.
  const mayBeNumber = /^[-\d.]+$/.test(wanted);
  return (cell) =>
    typeof cell === "number"
      ? mayBeNumber && String(cell).startsWith(wanted)
      : cellText(cell, Infinity).toLowerCase().includes(wanted);
}
