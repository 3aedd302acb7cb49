// The labelled rows as a table, which holds those that are picked out on the map.

import { markerOf } from "../colours.js";
import { button, hasChanged, hint, make, row, select, table, tableRow } from "../dom.js";
import { moveRows, undo } from "../edits.js";
import { compareCells, pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { cellText, clusterName, counted, whole } from "../words.js";
import { statusIn } from "./status.js";

const ROWS_ON_A_PAGE = 20;

/** @type {number[]} */
let ordered = [];

/** @param {Shown} clustering @param {import("../rows.js").Rows} rows */
export function rowsPanel(clustering, rows) {
  // A table with no names for its rows has its typical ones named by their numbers.
  const numbers = clustering.first.parameters.id_column
    ? []
    : [{ name: "Row", values: rows.numbers }];
  const columns = [{ name: "Cluster", values: rows.clusters }, ...numbers, ...rows.columns];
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
      at in state.moves && ` → ${clusterName(state.moves[at])}`,
    );
    const choose = () => change({ row: state.row === at ? null : at, page });
    const most = state.row === at ? Number.POSITIVE_INFINITY : undefined;
    return tableRow([mark, ...columns.slice(1).map(({ values }) => cellText(values[at], most))], {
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
    moving(clustering, rows),
    statusIn("move"),
  ];
}

/** @param {Shown} shown @param {import("../rows.js").Rows} rows */
function moving(shown, rows) {
  const [at, count] = [state.row, Object.keys(state.moves).length];
  if (!state.model || rows.clusters.length < rows.total)
    return hint(
      "Click a row to see all its text.",
      !state.model && " To move it to another cluster, first save the model.",
    );
  /** @param {string} cluster */
  function move(cluster) {
    const { [String(at)]: _earlier, ...moves } = state.moves;
    change({ moves: cluster ? { ...moves, [String(at)]: Number(cluster) } : moves });
  }
  /** @type {[string, string][]} */
  const others = shown.result.cluster_ids
    .filter((each) => each !== rows.clusters[at ?? 0])
    .map((each) => [String(each), clusterName(each)]);
  return row(
    at === null
      ? hint("Click a row to see all its text, or to move it to another cluster.")
      : select(
          "Move the row to",
          [["", "Move the row to…"], ...others],
          () => String(state.moves[at] ?? ""),
          move,
        ),
    count > 0 &&
      button(`Move ${counted(count, "row")}`, () => moveRows(shown, rows), { class: "primary" }),
    state.undo.length > 0 && [button("Undo", undo), statusIn("edit")],
  );
}
