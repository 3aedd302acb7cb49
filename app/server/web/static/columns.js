// The list of columns to tick.

import { Problem } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { counted, whole } from "./words.js";

// A table may have many thousands. The filter reaches the rest.
const MOST_LISTED = 200;
const FEWEST_TO_FILTER = 9;

const filter = byId("column-filter");

let dataset = null;
let ticked = new Set();

export const tickedColumns = () => dataset.columns.filter((column) => ticked.has(column));

export const untickedColumns = () =>
  dataset.columns.filter((column) => !ticked.has(column) && column.role !== "id");

export function showColumns(newDataset) {
  dataset = newDataset;
  ticked = new Set(dataset.columns.filter(isFeature));
  filter.value = "";
  filter.hidden = dataset.columns.length < FEWEST_TO_FILTER;
  showList();
}

/** Return the request's fields that choose the ticked columns, in the shorter of the two ways. */
export function columnChoice() {
  const [used, unused] = [tickedColumns(), untickedColumns()];
  if (used.length === 0) throw new Problem("Tick at least one column.", 422, "features");
  const names = (columns) => columns.map(({ name }) => name);
  if (!used.every(isFeature) || used.length <= unused.length) return { features: names(used) };
  return unused.length > 0 ? { exclude: names(unused) } : {};
}

const isFeature = (column) => column.role === "feature";

function matching() {
  const wanted = filter.value.trim().toLowerCase();
  return dataset.columns.filter(({ name }) => name.toLowerCase().includes(wanted));
}

function showList() {
  const columns = matching();
  const more = columns.length - MOST_LISTED;
  fill(
    byId("column-list"),
    columns.slice(0, MOST_LISTED).map(item),
    more > 0 && make("li", { class: "hint" }, `And ${whole(more)} more. Filter to find them.`),
    columns.length === 0 && make("li", { class: "hint" }, "No column has that in its name."),
  );
  showCount();
}

function showCount() {
  byId("column-count").textContent =
    `${whole(ticked.size)} of ${whole(dataset.columns.length)} used`;
}

function item(column) {
  const box = make("input", { type: "checkbox", input: () => tick([column], box.checked) });
  box.checked = ticked.has(column);
  const name = make("span", { title: column.name }, column.name);
  const tags = tagsOf(column).map((tag) => make("small", { class: "tag" }, tag));
  return make("li", {}, make("label", {}, box, name, tags));
}

function tagsOf({ name, type, role, missing }) {
  if (role === "id") return ["row names"];
  if (name === dataset.classColumn) return ["known classes"];
  if (missing === dataset.n_rows) return ["empty"];
  return [type !== "number" && type, missing > 0 && counted(missing, "gap")].filter(Boolean);
}

function tick(columns, isTicked) {
  for (const column of columns) {
    if (isTicked) ticked.add(column);
    else ticked.delete(column);
  }
  showCount();
}

function tickMany(columns, isTicked) {
  tick(columns, isTicked);
  showList();
  byId("columns").dispatchEvent(new Event("input", { bubbles: true }));
}

filter.addEventListener("input", showList);
// Enter would otherwise submit the form, and start a clustering.
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
byId("tick-all").addEventListener("click", () => tickMany(matching().filter(isFeature), true));
byId("tick-none").addEventListener("click", () => tickMany(matching(), false));
