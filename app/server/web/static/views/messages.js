// Warnings and errors, each with a button for its remedy.

import { fetchFailedAgain } from "../api.js";
import { button, make } from "../dom.js";
import { remedyForProblem, remedyForWarning } from "../remedies.js";
import { inOurWords, problemText } from "../wording.js";

/** @param {string} words @param {import("../remedies.js").Remedy} [remedy] */
const withRemedy = (words, remedy) => [make("span", {}, words), remedy && button(...remedy)];

/** @param {{error: import("../api.js").Problem, place: Place, again: () => void}} fault */
export const problemNote = ({ error, place, again }) =>
  make(
    "div",
    { class: "problem", role: "alert" },
    withRemedy(problemText(error), remedyForProblem(error, place, again)),
  );

/** The failure to get something that a view shows. @param {import("../api.js").Problem} error @param {Place} [place] */
export const fetchProblem = (error, place = "result") =>
  problemNote({ error, place, again: fetchFailedAgain });

/** The page leaves out a score that has no value, and so the warning about it. @param {Warning[]} warnings */
export function warningList(warnings, { hasRemedies = true } = {}) {
  const items = warnings
    .filter(({ code }) => code !== "undefined_score")
    .map((each) =>
      make(
        "li",
        {},
        withRemedy(
          inOurWords(each.cause ?? each.message),
          hasRemedies ? remedyForWarning(each) : undefined,
        ),
      ),
    );
  return items.length > 0 && make("ul", { class: "warnings", "aria-label": "Warnings" }, items);
}
