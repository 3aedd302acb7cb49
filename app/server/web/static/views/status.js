// The progress or the failure of an action, shown beside the control that began it.

import { button, hasChanged, make, redraw } from "../dom.js";
import { cancel, currentTask } from "../jobs.js";
import { state, transient } from "../state.js";
import { problemNote } from "./messages.js";

/** Return the element that `drawStatuses` fills, so that the view around it need not be built again. @param {Place} place */
export const statusIn = (place) =>
  make("div", { id: `${place}-status`, class: "stack", "data-place": place, tabindex: -1 });

export function drawStatuses() {
  const { fault, cancelledIn } = transient;
  const waitingIn = currentTask()?.place;
  const slots = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-place]"));
  for (const slot of slots) {
    const { place } = slot.dataset;
    const isWaiting = waitingIn === place;
    const ownFault = fault?.place === place && fault;
    const isCancelled = cancelledIn === place;
    redraw(slot, [isWaiting, ownFault, isCancelled], () => [
      isWaiting && progressBar(),
      ownFault && problemNote(ownFault),
      isCancelled && make("p", { class: "hint", role: "status" }, "Cancelled."),
    ]);
  }
  // An action can begin far from its place, as with a dropped file or Enter in a field.
  if (hasChanged(drawStatuses, [fault, waitingIn]))
    [...slots]
      .find(({ dataset }) => dataset.place === (fault?.place ?? waitingIn))
      ?.scrollIntoView({ block: "nearest" });
}

function progressBar() {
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
