// What stands around the map: the search, the choice of colours and axes, the legend and the note.

import { axesOf, coordinatesOf, countGaps } from "../axes.js";
import { button, byId, hint, input, make, redraw, row, select } from "../dom.js";
import { isNumeric, pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { counted, whole } from "../words.js";
import { colouring } from "./colouring.js";
import { fetchProblem } from "./messages.js";

/** @typedef {import("../rows.js").Rows} Rows */

/** @param {Shown} shown @param {Rows} [rows] @param {import("../api.js").Problem} [error] */
export function drawMapTools({ result }, rows, error) {
  const axes = rows && axesOf(rows);
  // Another clustering's marks must not stand under this one's verdict.
  byId("map").classList.toggle("waiting", !rows);
  redraw(byId("map-tools"), [rows?.columns, result, Boolean(axes)], () => rows && tools(rows));
  redraw(
    byId("legend"),
    [rows, result, state.colour],
    () => rows && colouring(rows).legend(result),
  );
  redraw(byId("map-note"), [rows && pickedRows(rows), error, ...(axes ?? [])], () => {
    if (error) return fetchProblem(error);
    if (!rows) return make("progress", { "aria-label": "Fetching the rows" });
    const [count, picked] = [rows.clusters.length, pickedRows(rows).length];
    const showAll = () => change({ cluster: null, search: "", row: null, page: 0 });
    const undrawn = countGaps(coordinatesOf(rows, axes));
    const cause = axes ? "with no value for an axis" : "left out of the clustering";
    return row(
      hint(
        count < rows.total &&
          make(
            "strong",
            {},
            `A random sample of ${whole(count)} of the ${whole(rows.total)} rows. `,
          ),
        undrawn && make("strong", {}, `Not drawn: ${counted(undrawn, "row")} ${cause}. `),
        picked === 0 &&
          make(
            "strong",
            {},
            "No row matches. Compare with a number such as > 9,500, or a date such as > 2021-01-01. ",
          ),
        picked < count
          ? `Picked out: ${counted(picked, "row")}. `
          : "Hover to see a row, and click to single out its cluster. ",
        !axes && "Rows that are alike lie together. The gaps between groups mean little.",
      ),
      picked < count && button("Show all", showAll, { class: "quiet" }),
      axes &&
        undrawn &&
        button("Use the UMAP map", () => change({ axes: ["", ""] }), { class: "quiet" }),
    );
  });
}

/** @param {Rows} rows */
function tools(rows) {
  /** @param {Series[]} columns @returns {[string, string][]} */
  const options = (columns) => columns.map(({ name }) => [name, name]);
  /** @param {string} words @param {HTMLElement} control */
  const labelled = (words, control) => make("label", {}, words, control);
  const numeric = rows.columns.filter(isNumeric);
  /** @param {number} at */
  const axis = (at) => axesOf(rows)?.[at].name ?? "";
  /** @param {string} across */
  const chooseAcross = (across) =>
    change({
      axes: [
        across,
        across && (axis(1) || (numeric.findLast(({ name }) => name !== across)?.name ?? across)),
      ],
    });
  return [
    labelled(
      "Search",
      input(
        { type: "search", placeholder: "Word, id or > 5" },
        () => state.search,
        (search) => change({ search, cluster: null, row: null, page: 0 }),
      ),
    ),
    labelled(
      "Search in",
      select(
        "Search in",
        [["", "All columns"], ...options(rows.columns)],
        () => state.searchIn ?? "",
        (name) => change({ searchIn: name || null, page: 0 }),
      ),
    ),
    labelled(
      "Colour by",
      select(
        "Colour by",
        [["", "Cluster"], ...options(rows.columns)],
        () => state.colour ?? "",
        (name) => change({ colour: name || null }),
      ),
    ),
    labelled(
      "Across",
      select("Across", [["", "UMAP map"], ...options(numeric)], () => axis(0), chooseAcross),
    ),
    axis(0) &&
      labelled(
        "Up",
        select(
          "Up",
          options(numeric),
          () => axis(1),
          (up) => change({ axes: [axis(0), up] }),
        ),
      ),
  ];
}
