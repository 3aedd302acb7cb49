// The one state that every view is drawn from. It lives in the browser's history, so a reload and
// Back keep it. What the service knows is not in it, only the ids that fetch that again.

/** @type {Partial<State>} What each new clustering starts from. */
export const RESULT_DEFAULTS = {
  cluster: null,
  page: 0,
  names: {},
  model: null,
  scoring: null,
  selected: [],
  moves: {},
  undo: [],
  replacing: null,
};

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
  selected: [],
  moves: {},
  undo: [],
  replacing: null,
  modelName: "",
  model: null,
  scoring: null,
};

// A tab may be older than the release that it is reloaded from.
const FORMAT = 3;

/** @returns {State} */
const remembered = () => (history.state?.format === FORMAT ? history.state.state : EMPTY);

export let state = remembered();

/**
 * What a reload need not or cannot keep. `starting` is a task that is not yet a job.
 * @type {{
 *   uploading: string | null, files: File[], filter: string, parts: string,
 *   starting: {task: Task, controller: AbortController} | null, progress: Job["progress"] | null,
 *   cancelledIn: Place | null, scoredFile: File | null, scoredReading: Record<string, string>,
 *   fault: {place: Place, error: import("./api.js").Problem, again: () => void} | null,
 * }}
 */
export const transient = {
  uploading: null,
  files: [],
  filter: "",
  parts: "",
  starting: null,
  progress: null,
  cancelledIn: null,
  scoredFile: null,
  scoredReading: {},
  fault: null,
};

let draw = () => {};

/** @param {() => void} drawAll */
export function drawWith(drawAll) {
  draw = drawAll;
  addEventListener("popstate", () => {
    state = remembered();
    transient.starting?.controller.abort();
    setTransient({ starting: null, fault: null, cancelledIn: null, files: [] });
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

/** A change that Back undoes. It returns to a result with the choices that made it. @param {Partial<State>} changes */
export function pushState(changes) {
  const left = { ...state, ...state.run?.choices, pending: null };
  history.replaceState({ format: FORMAT, state: left }, "");
  history.pushState(null, "");
  change(changes);
}

/** @param {Partial<typeof transient>} [changes] */
export function setTransient(changes) {
  Object.assign(transient, changes);
  draw();
}
