// The curl commands that do what the page did, for any POSIX shell.

import { urlOf } from "../api.js";
import { button, make } from "../dom.js";
import { exportPath } from "../downloads.js";
import { currentKey } from "../key.js";

// A system limits the length of one argument, but not of the standard input.
const LONGEST_ARGUMENT = 2000;

/** @param {Run} run */
export function commandsPanel({ job, edited, body, choices: { source } }) {
  const json = JSON.stringify(body, null, 1).replace(/\n {2,}|\n (?=[\]}])/g, " ");
  const data = json.length > LONGEST_ARGUMENT ? `@- <<'JSON'\n${json}\nJSON` : quote(json);
  return [
    source?.isFile && block("Upload the file. The answer's id names the dataset.", upload(source)),
    block(
      `Get this clustering as JSON${edited ? ", as it was before your edits" : ""}. For a large table, add ?mode=async to get a job.`,
      curl("cluster", "-H 'Content-Type: application/json'", `-d ${data}`),
    ),
    block(
      "Save the labelled rows from the page's job, with nothing computed again.",
      curl(exportPath(edited ?? job, "csv"), "-o clusters.csv"),
    ),
  ];
}

/** @param {Source} source */
function upload({ name, reading }) {
  // Inside its own double quotes, curl takes a name's commas and semicolons literally.
  const file = `file=@"${name.replace(/["\\]/g, "\\$&")}"`;
  return curl(
    "datasets",
    `-F ${quote(file)}`,
    ...Object.entries(reading).map((each) => `--form-string ${quote(each.join("="))}`),
  );
}

/** @param {string} path @param {string[]} options */
function curl(path, ...options) {
  // The key itself stays out of screenshots and pasted commands.
  const key = currentKey() ? ['-H "Authorization: Bearer $COVEY_KEY"'] : [];
  // An error must not end up in a file that is taken for the result.
  const failing = options.some((each) => each.startsWith("-o ")) ? "--fail" : "--fail-with-body";
  return [`curl -sS ${failing} ${quote(urlOf(path))}`, ...key, ...options].join(" \\\n  ");
}

/** @param {string} text */
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @param {string} caption @param {string} command */
function block(caption, command) {
  const code = make("pre", { tabindex: 0 }, command);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
      copy.textContent = "Selected: copy it";
    }
  });
  const key = currentKey() && " Set COVEY_KEY to your key first.";
  return make("figure", { class: "command" }, make("figcaption", {}, caption, key), copy, code);
}
