// Running what the user asked for, so that a failure is shown and can be tried again.

import { asProblem } from "./api.js";
import { setTransient } from "./state.js";

/** @param {Place} place @param {() => Promise<unknown>} act */
export async function attempt(place, act) {
  setTransient({ fault: null, cancelledIn: null });
  try {
    await act();
  } catch (error) {
    setTransient({ fault: { place, error: asProblem(error), again: () => attempt(place, act) } });
  }
}
