// The first screen, and files that are dropped anywhere on the page.

import { chooseFile, chooseSource } from "../datasets.js";
import { button, byId, make, redraw } from "../dom.js";
import { refreshModels, scoreFile } from "../models.js";
import { setTransient, state, transient } from "../state.js";

const BUILT_INS = [
  ["iris", "Iris", "150 flowers of three species, by the size of their petals and sepals."],
  ["digits", "Digits", "1,797 handwritten digits, each a picture of 64 pixels."],
];

export function drawStart() {
  byId("other-data").hidden = !state.source && !state.model;
  byId("start").hidden = !byId("other-data").hidden;
  byId("workspace").hidden = state.source === null;
  const settings = { method: "auto", labels_true: "target" };
  redraw(byId("built-ins"), [], () =>
    BUILT_INS.map(([id, name, about]) =>
      button([make("strong", {}, name), make("small", {}, about)], () =>
        chooseSource({ name, id, isFile: false, reading: {} }, { settings }),
      ),
    ),
  );
  redraw(byId("file-note"), [transient.files], () => {
    const choices = transient.files.map((file) => button(file.name, () => use(file)));
    return (
      choices.length > 0 &&
      make(
        "div",
        { class: "problem", role: "alert" },
        make("span", {}, "Covey takes one file at a time. Which one?"),
        choices,
      )
    );
  });
}

/** With a saved model on show, a file is new rows for it. @param {File} file */
function use(file) {
  setTransient({ files: [] });
  if (state.model && (state.tab === "Model" || !state.source)) scoreFile(file);
  else chooseFile(file);
}

export function listenForFiles() {
  const picker = /** @type {HTMLInputElement} */ (byId("file"));
  picker.addEventListener("change", () => {
    if (picker.files?.[0]) use(picker.files[0]);
    // Or the same file, chosen again after an edit, would not count as a change.
    picker.value = "";
  });
  byId("other-data").addEventListener("click", () => {
    chooseSource(null);
    refreshModels();
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      const files = type === "drop" ? [...event.dataTransfer.files] : [];
      if (files.length === 1) use(files[0]);
      else if (files.length > 1) setTransient({ files });
    });
  }
}
