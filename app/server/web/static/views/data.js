// The data card: what came of reading the table, and the means to read a file another way.

import { currentDataset, read } from "../datasets.js";
import { bind, byId, hasChanged, hint, make, redraw, reveal, table, tableRow } from "../dom.js";
import { hasUnappliedReading } from "../request.js";
import { change, state, transient } from "../state.js";
import { cellText, counted } from "../words.js";
import { fetchProblem, problemNote, warningList } from "./messages.js";

const PREVIEW_COLUMNS = 30;
const PREVIEW_CHARACTERS = 60;

export function drawData() {
  const { value: dataset, error } = currentDataset();
  const fault = transient.fault?.place === "data" && transient.fault;
  const isReading =
    transient.uploading === state.source?.key || Boolean(state.source?.id && !dataset && !error);
  const facts = dataset
    ? [counted(dataset.n_rows, "row"), counted(dataset.columns.length, "column")]
    : [];
  if (dataset?.warnings.length) facts.push(counted(dataset.warnings.length, "note"));
  byId("data-name").textContent = state.source?.name ?? "";
  byId("data-size").textContent = isReading ? "reading…" : facts.join(" · ") || "not read";
  byId("reading-options").hidden = !state.source?.isFile;
  byId("reading-changed").hidden = !hasUnappliedReading();
  // Once there is a result, it gets the room.
  const isOpen = Boolean(fault || error || !state.run);
  if (hasChanged(drawData, [isOpen, fault])) {
    byId("data").toggleAttribute("open", isOpen);
    if (fault && fault.error.status === 422) reveal(byId("reading"));
  }

  redraw(byId("data-contents"), [dataset, error, fault, isReading], () => {
    if (isReading) return make("progress", { "aria-label": "Reading the data" });
    if (error) return fetchProblem(error, "data");
    return [
      fault && problemNote(fault),
      dataset ? preview(dataset) : !fault && hint("The file was not read. Press Read again below."),
    ];
  });
}

/** @param {Dataset} dataset */
function preview({ columns, preview: rows, warnings }) {
  const names = columns.slice(0, PREVIEW_COLUMNS).map(({ name }) => name);
  const cells = rows.map((row) =>
    tableRow(names.map((name) => cellText(row[name], PREVIEW_CHARACTERS))),
  );
  const part = names.length < columns.length ? ` and ${names.length} columns` : "";
  return [
    warningList(warnings),
    table("The first rows", names, cells),
    hint(`The first ${counted(rows.length, "row")}${part}.`),
  ];
}

export function listenToReadingOptions() {
  const form = byId("reading");
  for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll("[name]")
  )) {
    bind(control, () => ({ value: state.reading[control.name] ?? "" }));
    control.addEventListener("input", () =>
      change({ reading: { ...state.reading, [control.name]: control.value } }),
    );
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    read();
  });
}
