// A job's exports, as files that the browser saves.

import { call } from "./api.js";
import { button, make } from "./dom.js";
import { attempt } from "./jobs.js";
import { state } from "./state.js";

const KEEP_FILE_MS = 60_000;

/** @param {string} job @param {string} format */
export const exportPath = (job, format) => `jobs/${job}/export?format=${format}&cells=original`;

/** @param {string} text @param {string} job @param {string} format @param {string} [source] The name of the file that the rows came in. */
export function downloadButton(text, job, format, source = state.source?.name ?? "") {
  const filename = `${source.replace(/\.\w+$/, "")}-clusters.${format}`;

  /** @param {any} event */
  async function save({ currentTarget: pressed }) {
    pressed.ariaBusy = "true";
    await attempt("download", async () => {
      const href = URL.createObjectURL(await call(exportPath(job, format)));
      make("a", { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    });
    pressed.ariaBusy = null;
  }

  return button(`↓ ${text}`, save, { "aria-label": `Download ${text}` });
}
