// The labelled rows as a table, which holds those that are picked out on the map.

import { markerOf } from "../colours.js";
import { button, hasChanged, hint, make, row, table, tableRow } from "../dom.js";
import { pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { cellText, clusterName, whole } from "../words.js";

const ROWS_ON_A_PAGE = 20;
const collator = new Intl.Collator("en", { numeric: true });

/** @type {number[]} */
let ordered = [];

/** @param {import("../rows.js").Rows} rows */
export function rowsPanel(rows) {
  const columns = [{ name: "Cluster", values: rows.clusters }, ...rows.columns];
  const { sort } = state;
  if (hasChanged(rowsPanel, [pickedRows(rows), sort])) {
    const values = sort && columns[sort.column]?.values;
    ordered = values
      ? pickedRows(rows).toSorted((a, b) => compare(values[a], values[b], sort.isDescending))
      : pickedRows(rows);
  }
  // A page below 0 is the one that has the chosen row.
  const wanted =
    state.page < 0 ? Math.floor(ordered.indexOf(state.row ?? -1) / ROWS_ON_A_PAGE) : state.page;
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
    const mark = button(
      [cluster !== null && markerOf(Number(cluster)), clusterName(cluster)],
      () => {},
      { class: "cluster", title: "Show this row on the map" },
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

/** Gaps come last either way. @param {Cell} a @param {Cell} b @param {boolean} isDescending */
function compare(a, b, isDescending) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === "string" ? collator.compare(a, String(b)) : Number(a) - Number(b);
  return isDescending ? -order : order;
}
