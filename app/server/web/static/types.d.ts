// What the page reads of the API's answers, and its own state.

declare const Plotly: {
  react(place: HTMLElement, traces: object[], layout: object, options: object): Promise<unknown>;
  relayout(place: HTMLElement, changes: object): Promise<unknown>;
  Plots: { resize(place: HTMLElement): void };
};

type Cell = number | string | boolean | null;
type Fields = Record<string, unknown>;
type Details = { column?: string; remedy?: Fields; cause?: string };
type Warning = Details & { code: string; message: string };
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
  traits?: string;
  features: Feature[];
  examples: (string | number)[];
  keywords?: string[];
  example_texts?: string[];
};
type Level = { n_clusters: number; method: string; parameters: Fields };
type Rules = { fidelity: number | null; rules: { cluster: number; text: string }[] };
type ModelReference = { name: string; version: number };
type ModelSummary = ModelReference & {
  kind: string;
  created_at: string;
  n_samples: number;
  versions: number[];
  aliases: Record<string, number>;
};
type Model = ModelSummary & {
  cluster_ids: number[];
  cluster_names: Record<string, string>;
  /** A model from the first releases has none of these three. */
  sizes: number[] | null;
  centroids: number[][] | null;
  profiles: Profile[] | null;
  warnings: Warning[];
};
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
  /** A job from before 0.3 has none. */
  verdict?: { headline: string; sentences: string[] };
  scores: Record<string, number | null>;
  candidates?: { method: string }[];
  levels?: Level[];
  profiles: Profile[];
  preparation: Prepared[];
  parameters: {
    id_column?: string | null;
    metric?: string;
    scale?: string;
    types?: Record<string, string | { ordinal: string[] }>;
  };
  model?: ModelReference;
  firmness?: number[];
  rules?: Rules | null;
  breakdowns?: { column: string; values: string[]; counts: number[][] }[];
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
type JobRows = {
  n_rows: number;
  numbers: number[];
  axes: string[] | null;
  columns: Series[];
  added: Record<string, Cell[]>;
};
type Job = {
  id: string;
  status: string;
  finished_at: string | null;
  progress: { fraction: number; stage: string };
  error: ProblemBody | null;
};
type ProblemBody = Details & {
  status: number;
  code: string;
  detail: string;
  errors: { pointer: string }[];
};

/** Where the progress or the failure of an action is shown, which is beside its control. */
type Place =
  | "data"
  | "settings"
  | "update"
  | "levels"
  | "download"
  | "names"
  | "save"
  | "edit"
  | "move"
  | "alias"
  | "score"
  | "scored-download"
  | "result";
/** All that the user chose for one clustering. */
type Choices = Pick<State, "source" | "reading" | "settings" | "excluded" | "types" | "weights">;
/** Work to be done as a job. A scoring has a second job, which measures the drift. */
type Task = { place: Place; path: string; body: Fields; driftPath?: string } & (
  | { purpose: "cluster"; choices: Choices }
  | { purpose: "save" | "move" | "relabel" | "compare" }
  | { purpose: "level"; level: number }
  | { purpose: "score"; file: string }
);
type Jobs = { job: string; drift?: string };
/** The task that the page waits for. */
type Pending = Task & Jobs & { isCancelling?: boolean };
/** `first` is the job that the settings asked for, which has the map and the levels. */
type Run = {
  choices: Choices;
  asked: Fields;
  first: string;
  job: string;
  body: Fields;
  /** Its number of clusters, or 0 for the first. */
  level: number;
  /** After a merge or a split: the job that labels the rows by the new version. */
  edited?: string | null;
  /** What each other level had when it was left. */
  left: Record<
    string,
    Pick<Run, "job" | "body" | "edited"> & Pick<State, "model" | "names" | "undo">
  >;
};
/** `reading` holds the options that the file was read with, whatever the form now says. `key` tells two files of one name apart. */
type Source = {
  name: string;
  key?: string;
  id: string | null;
  isFile: boolean;
  reading: Record<string, string>;
};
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
  /** Those that are typed, until the service has them. */
  names: Record<string, string>;
  /** The clusters that are ticked, to be merged or split. */
  selected: number[];
  /** By a row's position, the cluster that it is to be moved to. */
  moves: Record<string, number>;
  /** What was on show before each edit. */
  undo: Pick<State, "run" | "model">[];
  /** The live version under the name that is to be saved, and the job that labels the rows by it. */
  replacing: { model: ModelReference; job: string | null } | null;
  modelName: string;
  model: ModelReference | null;
  scoring: { file: string; dataset: string; job: string; drift: string } | null;
};
/** What is shown of one clustering: every view takes this, so that they cannot disagree. */
type Shown = { run: Run; result: Result; first: Result };
type Child = Node | string | false | 0 | null | undefined | Child[];
