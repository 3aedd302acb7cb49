// The curl commands that do what the page did, for any POSIX shell.

import { currentKey, urlOf } from "./api.js";
import { button, make } from "./dom.js";
import { exportPath } from "./jobs.js";

// A system limits the length of one argument, but not of the standard input.
const LONGEST_ARGUMENT = 2000;
// Half of the default limit on a direct answer.
const SLOW_MS = 30_000;

export function uploadCommand(filename, fields) {
  // Inside its own double quotes, curl takes a name's commas and semicolons literally.
  const file = `file=@"${filename.replace(/["\\]/g, "\\$&")}"`;
  const rest = Object.entries(fields).map(([name, value]) => `${name}=${value}`);
  const options = [`-F ${quote(file)}`, ...rest.map((field) => `--form-string ${quote(field)}`)];
  return block("Upload the file. The answer's id names the dataset.", curl("datasets", ...options));
}

/** Return the commands that give an analysis's result: directly, or by a job if it is slow. */
export function analysisCommands({ path, body, job }, what) {
  const took = Date.parse(job.finished_at) - Date.parse(job.started_at);
  if (body.method !== "tsne" && took < SLOW_MS) {
    return block(`Get ${what} as JSON.`, postCommand(path, body));
  }
  return [
    block(
      `Start a job for ${what}. It answers with an id.`,
      postCommand(`${path}?mode=async`, body),
    ),
    block(
      "Collect the result. The id here is that of the page's job.",
      curl(`jobs/${job.id}/result?wait=60`),
    ),
  ];
}

export function exportCommand(analysis, query, what) {
  const command = curl(
    exportPath(analysis, query),
    `-o ${query.plot ?? "clusters"}.${query.format}`,
  );
  return block(`Save ${what} from the page's job, with nothing computed again.`, command);
}

function postCommand(path, body) {
  const fields = Object.entries(body).map(([name, value]) => `"${name}": ${JSON.stringify(value)}`);
  const json = `{\n    ${fields.join(",\n    ")}\n  }`;
  const data = json.length > LONGEST_ARGUMENT ? `@- <<'JSON'\n  ${json}\nJSON` : quote(json);
  return curl(path, "-H 'Content-Type: application/json'", `-d ${data}`);
}

function curl(path, ...options) {
  // The key itself stays out of screenshots and pasted commands.
  const key = currentKey() ? ['-H "Authorization: Bearer $COVEY_KEY"'] : [];
  return [`curl -sS ${quote(urlOf(path))}`, ...key, ...options].join(" \\\n  ");
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function block(caption, command) {
  const code = make("pre", { tabindex: 0 }, command);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
      copy.textContent = "Selected: copy it";
    }
  });
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  const key = currentKey() && " Set COVEY_KEY to your key first.";
  return make("figure", { class: "command" }, make("figcaption", {}, caption, key), copy, code);
}
