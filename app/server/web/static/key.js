// The service's API key, which is asked for when it is first needed and kept in the tab.

import { byId } from "./dom.js";

const STORED_AS = "covey.key";

/** @type {Promise<boolean> | null} */
let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

/** Resolve to whether a key was given. Calls that are refused together share one question. */
export function askForKey() {
  asking ??= ask().finally(() => (asking = null));
  return asking;
}

async function ask() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("key-dialog"));
  const input = /** @type {HTMLInputElement} */ (byId("key"));
  byId("key-refused").hidden = currentKey() === null;
  sessionStorage.removeItem(STORED_AS);
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  const isGiven = dialog.returnValue === "use";
  if (isGiven) sessionStorage.setItem(STORED_AS, input.value.trim());
  input.value = "";
  return isGiven;
}
