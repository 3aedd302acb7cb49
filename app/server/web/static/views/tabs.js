// The tabs below the map, and the panel of the open one.

import { button, byId, make, redraw } from "../dom.js";
import { refreshModels } from "../models.js";
import { currentModel } from "../results.js";
import { pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { checksPanel, curves, pictures } from "./checks.js";
import { commandsPanel } from "./commands.js";
import { modelAnswers, modelPanel } from "./model.js";
import { profilesPanel } from "./profiles.js";
import { rowsPanel } from "./table.js";

const TABS = ["Profiles", "Rows", "Checks", "Model", "curl"];

/** @param {Shown} shown @param {import("../rows.js").Rows} [rows] */
export function drawTabs(shown, rows) {
  redraw(byId("tabs"), [], () => TABS.map(tab));
  byId("panel").ariaLabel = state.tab;
  const [inputs, build] = panel(shown, rows);
  redraw(byId("panel"), [state.tab, shown.result, ...inputs], build);
}

/** Return what else the open panel depends on, and what builds it. @param {Shown} shown @param {import("../rows.js").Rows} [rows] @returns {[unknown[], () => Child]} */
function panel(shown, rows) {
  switch (state.tab) {
    case "Rows":
      return [
        [
          rows && pickedRows(rows),
          state.sort,
          state.page,
          state.row,
          state.names,
          state.moves,
          currentModel().value,
        ],
        () =>
          rows ? rowsPanel(shown, rows) : make("progress", { "aria-label": "Fetching the rows" }),
      ];
    case "Checks": {
      const all = pictures(shown);
      return [all.map(({ answer }) => answer), () => checksPanel(all)];
    }
    case "Model":
      return [[state.replacing && rows, ...modelAnswers()], () => modelPanel(shown, rows)];
    case "curl":
      return [[], () => commandsPanel(shown.run)];
    default:
      return [curves(shown).map(({ answer }) => answer), () => profilesPanel(shown)];
  }
}

/** @param {string} name @param {number} at */
function tab(name, at) {
  /** @param {KeyboardEvent} event */
  function keydown(event) {
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    [...byId("tabs").querySelectorAll("button")].at(next % TABS.length)?.focus();
  }
  const live = () => ({
    ariaSelected: String(state.tab === name),
    tabIndex: state.tab === name ? 0 : -1,
  });
  function open() {
    change({ tab: name });
    refreshModels();
  }
  return button(name, open, {
    role: "tab",
    "aria-controls": "panel",
    keydown,
    live,
  });
}
