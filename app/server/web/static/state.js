// The one state that every view is drawn from. It lives in the browser's history, so a reload and
// Back keep it. What the service knows is not in it, only the ids that fetch that again.

/** @type {Partial<State>} What each new clustering starts from. */
export const RESULT_DEFAULTS = { cluster: null, page: 0, names: {}, model: null, scoring: null };

/** @type {State} */
export const EMPTY = {
  source: null,
  reading: {},
  settings: { method: "auto" },
  excluded: [],
  types: [],
  weights: [],
  pending: null,
  run: null,
  tab: "Profiles",
  colour: null,
  axes: null,
  cluster: null,
  row: null,
  search: "",
  searchIn: null,
  sort: null,
  page: 0,
  names: {},
  modelName: "",
  model: null,
  scoring: null,
};

// A tab may be older than the release that it is reloaded from.
const FORMAT = 1;

/** @returns {State} */
const remembered = () => (history.state?.format === FORMAT ? history.state.state : EMPTY);

export let state = remembered();

/**
 * What a reload need not or cannot keep.
 * @type {{
 *   file: File | null, isUploading: boolean, isSubmitting: boolean, files: File[],
 *   progress: Job["progress"] | null, statusText: string, filter: string,
 *   fault: {place: string, error: import("./api.js").Problem, again: () => void} | null,
 * }}
 */
export const transient = {
  file: null,
  isUploading: false,
  isSubmitting: false,
  files: [],
  progress: null,
  statusText: "",
  filter: "",
  fault: null,
};

let draw = () => {};

/** @param {() => void} drawAll */
export function drawWith(drawAll) {
  draw = drawAll;
  addEventListener("popstate", () => {
    state = remembered();
    setTransient({ fault: null, statusText: "", files: [] });
  });
  draw();
}

/** @param {Partial<State>} changes */
export function change(changes) {
  state = { ...state, ...changes };
  try {
    history.replaceState({ format: FORMAT, state }, "");
  } catch {
    // A browser limits how often. The next change stores this one too.
  }
  draw();
}

/** A change that Back undoes. @param {Partial<State>} changes */
export function pushState(changes) {
  history.replaceState({ format: FORMAT, state: { ...state, pending: null } }, "");
  history.pushState(null, "");
  change(changes);
}

/** @param {Partial<typeof transient>} [changes] */
export function setTransient(changes) {
  Object.assign(transient, changes);
  draw();
}
