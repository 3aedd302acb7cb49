// Which coordinates the map gives each row.

import { hasChanged } from "./dom.js";
import { isNumeric } from "./rows.js";
import { state } from "./state.js";

/** @typedef {import("./rows.js").Rows} Rows */

const FEW_FEATURES = 12;
// A stray gap should not cost the map its most telling column.
const TOLERATED_GAPS = 0.02;

/** @type {string[]} */
let telling = [];

/** The two columns that the map shows, or none for UMAP's coordinates. @param {Rows} rows @param {Result} result */
export function axesOf(rows, result) {
  if (hasChanged(tellingColumns, [rows.columns, result])) telling = tellingColumns(rows, result);
  const names = state.axes ?? telling;
  const columns = names.map((wanted) => rows.columns.find(({ name }) => name === wanted));
  return columns.length === 2 && columns.every(Boolean) ? /** @type {Series[]} */ (columns) : null;
}

/** @param {Rows} rows @param {Series[] | null} [axes] */
export const coordinatesOf = (rows, axes) => axes?.map(({ values }) => values) ?? rows.map;

/** Count the rows that lack a value in any of the columns. @param {Cell[][]} columns */
export const countGaps = (columns) =>
  columns[0].filter((_, row) => columns.some((values) => values[row] === null)).length;

/**
 * UMAP breaks a table of few columns into islands, and two of its own columns say more.
 * A row with a gap in either cannot be drawn, so complete columns come first.
 * @param {Rows} rows @param {Result} result
 */
function tellingColumns(rows, { features, profiles }) {
  if (features.length > FEW_FEATURES) return [];
  const numeric = features.flatMap((name) =>
    rows.columns.filter((each) => each.name === name && isNumeric(each)),
  );
  /** @param {Series} column */
  const hasGaps = ({ values }) => Number(countGaps([values]) > TOLERATED_GAPS * values.length);
  /** @param {Series} column */
  const spread = ({ name }) =>
    profiles.reduce(
      (sum, each) =>
        sum + each.size * (each.features.find(({ feature }) => feature === name)?.effect ?? 0) ** 2,
      0,
    );
  const best = numeric
    .toSorted((a, b) => hasGaps(a) - hasGaps(b) || spread(b) - spread(a))
    .slice(0, 2);
  return numeric.filter((each) => best.includes(each)).map(({ name }) => name);
}
