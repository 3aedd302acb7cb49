// The data card: reads a source, shows what came of it, and lets a file be read another way.

import { uploadCommand } from "./curl.js";
import {
  announce,
  button,
  byId,
  controlAtFault,
  disclosure,
  fill,
  isCancel,
  make,
  problemNote,
  table,
  warningList,
} from "./dom.js";
import { builtIn, upload } from "./sources.js";
import { counted } from "./words.js";

const PREVIEW_COLUMNS = 30;
const PREVIEW_CHARACTERS = 40;

const form = byId("reading");

/** Read the source as the card's form says. Return the dataset, or null if that failed. */
export async function readSource(source, signal) {
  byId("data").open = true;
  byId("data-name").textContent = source.name;
  byId("data-size").textContent = "reading…";
  byId("reading-options").hidden = !source.file;
  fill(byId("data-problem"));
  fill(byId("data-commands"));
  fill(byId("data-contents"), make("progress", { "aria-label": "Reading the data" }));
  try {
    const reading = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    const dataset = await (source.file
      ? upload(source.file, reading, signal)
      : builtIn(source.id, signal));
    showDataset(source, dataset);
    return dataset;
  } catch (error) {
    if (!isCancel(error)) showFailure(error);
    return null;
  }
}

export function forgetReadingOptions() {
  form.reset();
  byId("reading-options").open = false;
}

function showDataset(source, dataset) {
  const { n_rows, columns, warnings } = dataset;
  const size = [counted(n_rows, "row"), counted(columns.length, "column")];
  if (warnings.length > 0) size.push(counted(warnings.length, "warning"));
  byId("data-size").textContent = size.join(" · ");
  announce(`Read ${size.join(", ")}.`);

  const shown = columns.slice(0, PREVIEW_COLUMNS).map(({ name }) => name);
  const rows = dataset.preview.map((row) => shown.map((name) => cellText(row[name])));
  const part = shown.length < columns.length ? ` and ${shown.length} columns` : "";
  fill(
    byId("data-contents"),
    warningList(warnings),
    table("The first rows", shown, rows),
    make("p", { class: "hint" }, `The first ${counted(rows.length, "row")}${part}. `, source.about),
  );
  if (source.file) {
    const command = uploadCommand(source.name, dataset.fields);
    fill(byId("data-commands"), disclosure("Upload it with curl", command));
  }
}

function cellText(value) {
  const text = Array.isArray(value) ? `[${value.join(", ")}]` : String(value ?? "");
  return text.length > PREVIEW_CHARACTERS ? `${text.slice(0, PREVIEW_CHARACTERS)}…` : text;
}

/** Only a fault in the file is mended by reading it another way. Any other may pass by itself. */
function showFailure(error) {
  const isInTheFile = error.status === 422;
  const retry = button("Try again", () => form.requestSubmit());
  byId("data-size").textContent = "could not be read";
  fill(byId("data-contents"));
  fill(byId("data-problem"), problemNote(error), !isInTheFile && retry);
  byId("reading-options").open = isInTheFile;
  controlAtFault(form, error)?.focus();
}
