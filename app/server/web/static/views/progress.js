// A pending job's bar, with the button that cancels it.

import { button, make } from "../dom.js";
import { cancel, placeOf } from "../jobs.js";
import { state, transient } from "../state.js";

/** @param {string} place */
export const isWaitingIn = (place) =>
  state.pending !== null && placeOf(state.pending.purpose) === place;

export function progressBar() {
  const words = () => {
    const stage = transient.progress?.stage ?? "starting";
    return { textContent: state.pending?.isCancelling ? `Cancelling: ${stage}` : stage };
  };
  return make(
    "div",
    { class: "progress" },
    make("progress", {
      "aria-label": "Progress",
      live: () => ({ value: transient.progress?.fraction ?? 0 }),
    }),
    make("span", { class: "hint", live: words }),
    button("Cancel", cancel),
  );
}
