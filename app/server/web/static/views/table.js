// The labelled rows as a table, which holds those that are picked out on the map.

import { markerOf } from "../colours.js";
import { button, hasChanged, hint, make, row, table, tableRow } from "../dom.js";
import { compareCells, pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { cellText, clusterName, whole } from "../words.js";

const ROWS_ON_A_PAGE = 20;

/** @type {number[]} */
let ordered = [];

/** @param {import("../rows.js").Rows} rows */
export function rowsPanel(rows) {
  const columns = [{ name: "Cluster", values: rows.clusters }, ...rows.columns];
  const { sort } = state;
  if (hasChanged(rowsPanel, [pickedRows(rows), sort])) {
    const values = sort && columns[sort.column]?.values;
    ordered = values
      ? pickedRows(rows).toSorted((a, b) => compareCells(values[a], values[b], sort.isDescending))
      : pickedRows(rows);
  }
  const wanted = state.page ?? Math.floor(ordered.indexOf(state.row ?? -1) / ROWS_ON_A_PAGE);
  const last = Math.max(Math.ceil(ordered.length / ROWS_ON_A_PAGE) - 1, 0);
  const page = Math.min(Math.max(wanted, 0), last);
  const shown = ordered.slice(page * ROWS_ON_A_PAGE, (page + 1) * ROWS_ON_A_PAGE);

  const headings = columns.map(({ name }, column) => {
    const order = sort?.column !== column ? "none" : sort.isDescending ? "descending" : "ascending";
    const resort = () => change({ sort: { column, isDescending: order === "ascending" }, page: 0 });
    return make(
      "th",
      { scope: "col", "aria-sort": order },
      button(name, resort, { class: "sort" }),
    );
  });
  const lines = shown.map((at) => {
    const cluster = rows.clusters[at];
    // The button lets the keyboard click the row.
    const mark = make(
      "button",
      { type: "button", class: "cluster", title: "Show this row on the map" },
      cluster !== null && markerOf(Number(cluster)),
      clusterName(cluster),
    );
    const choose = () => change({ row: state.row === at ? null : at, page });
    return tableRow([mark, ...rows.columns.map(({ values }) => cellText(values[at]))], {
      click: choose,
      "aria-current": String(state.row === at),
    });
  });
  const first = page * ROWS_ON_A_PAGE;
  return [
    row(
      button("Previous", () => change({ page: Math.max(page - 1, 0) }), {
        "aria-disabled": String(page === 0),
      }),
      button("Next", () => change({ page: Math.min(page + 1, last) }), {
        "aria-disabled": String(page === last),
      }),
      hint(
        shown.length > 0
          ? `Rows ${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(ordered.length)}`
          : "No row matches.",
      ),
    ),
    table("The labelled rows", headings, lines),
  ];
}
