// Where a table comes from: an uploaded file or a built-in set. Both give a dataset as the API
// describes one, and say whether its columns share a unit and which column holds known classes.

import { call } from "./api.js";
import { button, byId, fill, make } from "./dom.js";

const KEEP_UPLOAD_S = 86_400;
const CLASS_COLUMN = "target";

const BUILT_INS = [
  {
    id: "iris",
    name: "Iris",
    about: "150 flowers of three species, by the size of their petals and sepals.",
  },
  {
    id: "digits",
    name: "Digits",
    about: "1,797 handwritten digits, each a picture of 64 pixels.",
  },
];

/** `reading` holds the form fields that settle how the file is read. */
export async function upload(file, reading, signal) {
  const fields = { ...reading, ttl_s: KEEP_UPLOAD_S };
  const body = new FormData();
  body.set("file", file);
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  // Any question about a key comes now, so that a large file is not sent twice.
  await call("datasets?limit=1", { signal });
  const dataset = await (await call("datasets", { method: "POST", body, signal })).json();
  const features = dataset.columns.filter(({ role }) => role === "feature");
  const isOneVector = features.length === 1 && features[0].type === "vector";
  return { ...dataset, sharesUnit: isOneVector, fields };
}

export async function builtIn(id, signal) {
  const dataset = await (await call(`datasets/${id}`, { signal })).json();
  return { ...dataset, sharesUnit: true, classColumn: CLASS_COLUMN };
}

/** `choose` gets the source: `{name, file}`, or one of the built-in sets. */
export function offerSources(choose) {
  const chooseFile = (file) => file && choose({ name: file.name, file });

  const card = (set) => [make("strong", {}, set.name), make("small", {}, set.about)];
  fill(
    byId("built-ins"),
    BUILT_INS.map((set) => button(card(set), () => choose(set))),
  );

  byId("file").addEventListener("change", ({ target }) => {
    chooseFile(target.files[0]);
    // Or the same file, chosen again after an edit, would not count as a change.
    target.value = "";
  });

  const showDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  const onFiles = (type, handle) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event);
    });
  onFiles("dragover", () => showDragging(true));
  onFiles("dragleave", () => showDragging(false));
  onFiles("drop", (event) => {
    showDragging(false);
    chooseFile(event.dataTransfer.files[0]);
  });
}
