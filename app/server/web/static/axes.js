// Which coordinates the map gives each row.

import { state } from "./state.js";

/** @typedef {import("./rows.js").Rows} Rows */

/** The two columns that the map shows, or none for UMAP's coordinates. @param {Rows} rows */
export function axesOf(rows) {
  const names = state.axes ?? rows.axes ?? [];
  const columns = names.map((wanted) => rows.columns.find(({ name }) => name === wanted));
  return columns.length === 2 && columns.every(Boolean) ? /** @type {Series[]} */ (columns) : null;
}

/** @param {Rows} rows @param {Series[] | null} [axes] */
export const coordinatesOf = (rows, axes) => axes?.map(({ values }) => values) ?? rows.map;

/** Count the rows that lack a value in any of the columns. @param {Cell[][]} columns */
export const countGaps = (columns) =>
  columns[0].filter((_, row) => columns.some((values) => values[row] === null)).length;
