// The labelled rows that the map and the table share, and which of them the user has picked out.

import { fetched } from "./api.js";
import { hasChanged } from "./dom.js";
import { state } from "./state.js";
import { cellText } from "./words.js";

const MOST_ROWS = 100_000;
const COMPARISON = /^(<=|>=|<|>|=)\s*(.+)$/;
const NUMBER = /^-?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e-?\d+)?$/;
const DAY = /^\d{4}-\d\d-\d\d/;

/** @typedef {{total: number, numbers: number[], axes: string[] | null, columns: Series[], clusters: Cell[], map: Cell[][]}} Rows */

/** @type {WeakMap<JobRows, Rows>} */
const joined = new WeakMap();

/** Every job on one table gives the same sample. @param {string} job */
export const labelledBy = (job) => fetched(`jobs/${job}/rows?limit=${MOST_ROWS}`);

/** @param {Run} run @returns {{rows?: Rows, error?: import("./api.js").Problem}} */
export function rowsOf(run) {
  const first = labelledBy(run.first);
  if (!first.value) return first;
  if (run.edited === null) return {};
  const own = labelledBy(run.edited ?? run.job);
  if (!own.value) return own;
  const { n_rows: total, numbers, axes, columns, added } = /** @type {JobRows} */ (first.value);
  const rows = joined.get(own.value) ?? {
    total,
    numbers,
    axes,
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
  /** @template T @param {T} cell @param {T} limit */
  const holds = (cell, limit) => sign.includes(cell < limit ? "<" : cell > limit ? ">" : "=");
  if (sign && DAY.test(bound))
    return (cell) =>
      typeof cell === "string" && DAY.test(cell) && holds(cell.slice(0, 10), bound.slice(0, 10));
  if (sign && NUMBER.test(bound)) {
    const limit = Number(bound.replaceAll(",", ""));
    return (cell) => typeof cell === "number" && holds(cell, limit);
  }
  // Writing out every number would be slow, and a word matches none.
  const digits = NUMBER.test(wanted) && wanted.replaceAll(",", "");
  return (cell) =>
    typeof cell === "number"
      ? digits !== false && String(cell).startsWith(digits)
      : cellText(cell, Infinity).toLowerCase().includes(wanted);
}
