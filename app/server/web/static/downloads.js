// A job's exports, as files that the browser saves.

import { call } from "./api.js";
import { attempt } from "./attempt.js";
import { button, make } from "./dom.js";

const KEEP_FILE_MS = 60_000;

/** @param {string} job @param {string} format */
export const exportPath = (job, format) => `jobs/${job}/export?format=${format}&cells=original`;

/**
 * @param {string} text @param {string} format
 * @param {{job: string, source: string, place: Place}} rows `source` names the file that they came in.
 */
export function downloadButton(text, format, { job, source, place }) {
  const filename = `${source.replace(/\.\w+$/, "")}-clusters.${format}`;
  return saveButton(text, exportPath(job, format), filename, place);
}

/** @param {string} text @param {string} path @param {string} filename @param {Place} place */
export function saveButton(text, path, filename, place) {
  /** @param {any} event */
  async function save({ currentTarget: pressed }) {
    pressed.ariaBusy = "true";
    await attempt(place, async () => {
      const href = URL.createObjectURL(await call(path));
      make("a", { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
    });
    pressed.ariaBusy = null;
  }

  return button(`↓ ${text}`, save, { "aria-label": `Download ${text}` });
}
