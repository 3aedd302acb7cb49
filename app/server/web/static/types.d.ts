// What the page reads of the API's answers, and its own state.

declare const Plotly: {
  react(place: HTMLElement, traces: object[], layout: object, options: object): Promise<unknown>;
  relayout(place: HTMLElement, changes: object): Promise<unknown>;
  Plots: { resize(place: HTMLElement): void };
};

type Cell = number | string | boolean | null;
type Fields = Record<string, unknown>;
type Warning = { code: string; message: string };
type Column = { name: string; type: string; role: string; missing: number };
type Dataset = {
  n_rows: number;
  columns: Column[];
  preview: Record<string, Cell | number[]>[];
  detected: { header: boolean | null } | null;
  warnings: Warning[];
};
type Prepared = { column: string; used: boolean; type: string; weight: number; reason: string };
type Feature = { feature: string; mean: number; overall_mean: number; effect: number };
type Profile = {
  cluster: number;
  size: number;
  summary: string;
  features: Feature[];
  examples: (string | number)[];
  keywords?: string[];
  example_texts?: string[];
};
type Level = { n_clusters: number; method: string; parameters: Fields };
type Result = {
  method: string;
  n_samples: number;
  n_clusters: number;
  n_noise?: number;
  cluster_ids: number[];
  cluster_names?: Record<string, string>;
  sizes: number[];
  features: string[];
  centroids: number[][];
  structure?: "clear" | "weak" | "none";
  scores: Record<string, number | null>;
  candidates?: { method: string }[];
  levels?: Level[];
  profiles: Profile[];
  preparation: Prepared[];
  parameters: { types?: Record<string, string | { ordinal: string[] }> };
  model?: { name: string; version: number };
  warnings: Warning[];
};
type Drift = {
  drifted: boolean;
  n_samples: number;
  summary: string;
  clusters: { cluster: number; fitted_share: number; share: number }[];
  feature_drift: { feature: string; drifted: boolean; change: string }[];
  warnings: Warning[];
};
type Series = { name: string; values: Cell[] };
type JobRows = { n_rows: number; columns: Series[]; added: Record<string, Cell[]> };
type Job = {
  id: string;
  status: string;
  finished_at: string | null;
  progress: { fraction: number; stage: string };
  error: ProblemBody | null;
};
type ProblemBody = { status: number; code: string; detail: string; errors: { pointer: string }[] };

/** Where the progress or the failure of an action is shown, which is beside its control. */
type Place =
  | "data"
  | "settings"
  | "update"
  | "levels"
  | "download"
  | "names"
  | "save"
  | "score"
  | "scored-download"
  | "result";
/** All that the user chose for one clustering. */
type Choices = Pick<State, "source" | "reading" | "settings" | "excluded" | "types" | "weights">;
/** Work to be done as a job. A scoring has a second job, which measures the drift. */
type Task = { place: Place; path: string; body: Fields; driftPath?: string } & (
  | { purpose: "cluster"; choices: Choices }
  | { purpose: "level" | "save" }
  | { purpose: "score"; file: string }
);
type Jobs = { job: string; drift?: string };
/** The task that the page waits for. */
type Pending = Task & Jobs & { isCancelling?: boolean };
/** `first` is the job that the settings asked for, which has the map and the levels. */
type Run = { choices: Choices; asked: Fields; first: string; job: string; body: Fields };
/** `reading` holds the options that the file was read with, whatever the form now says. */
type Source = { name: string; id: string | null; isFile: boolean; reading: Record<string, string> };
type State = {
  source: Source | null;
  reading: Record<string, string>;
  settings: Record<string, string>;
  excluded: string[];
  types: [string, string][];
  weights: [string, string][];
  pending: Pending | null;
  run: Run | null;
  tab: string;
  colour: string | null;
  axes: [string, string] | null;
  cluster: number | null;
  row: number | null;
  search: string;
  searchIn: string | null;
  sort: { column: number; isDescending: boolean } | null;
  /** With null, the table shows the page that has the chosen row. */
  page: number | null;
  names: Record<string, string>;
  /** The clusters whose names failed to reach the model. */
  unsavedNames: string[];
  modelName: string;
  model: { name: string; version: number } | null;
  scoring: { file: string; dataset: string; job: string; drift: string } | null;
};
/** What is shown of one clustering: every view takes this, so that they cannot disagree. */
type Shown = { run: Run; result: Result; first: Result };
type Child = Node | string | false | 0 | null | undefined | Child[];
