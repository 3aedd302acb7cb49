// The pictures card. Each picture is fetched when its tab first opens, and then kept.

import { analysisCommands, exportCommand } from "./curl.js";
import {
  announce,
  button,
  disclosure,
  fill,
  isCancel,
  make,
  problemNote,
  tabs,
  warningList,
} from "./dom.js";
import { analyseIn, downloadButton, exported } from "./jobs.js";
import { viewsOf } from "./views.js";

/** `signal` aborts when the clustering leaves the page. `first` names the tab to open. */
export function pictureTabs(clustering, fileStem, signal, first) {
  const entries = viewsOf(clustering).map((view) => pictureTab(view, clustering, fileStem, signal));
  // A view that waits for its button would leave a new result with no picture.
  const isReady = entries.some(({ name, waits }) => name === first && !waits);
  return tabs("Pictures", entries, isReady && first);
}

function pictureTab(view, clustering, fileStem, signal) {
  const panel = make("div", { class: "panel stack", tabindex: -1 });
  const pause = (...children) => fill(panel, make("div", { class: "pause" }, children));
  const offer = (text) =>
    pause(make("p", {}, text), button(`Run ${view.name}`, load, { class: "primary" }));
  let analysis = view.request ? null : clustering;

  async function load() {
    try {
      analysis ??= await analyseIn(panel, view.request, signal);
      pause(make("progress", { "aria-label": "Drawing" }));
      const picture = await exported(analysis, { plot: view.plot, format: "svg" }, signal);
      const src = URL.createObjectURL(picture);
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      fill(panel, finished(src));
      if (view.request) announce(`The ${view.name} picture is ready.`);
    } catch (error) {
      if (isCancel(error)) offer("Cancelled.");
      else pause(problemNote(error), button("Try again", load));
    }
  }

  function finished(src) {
    const about = view.about(analysis.result);
    const image = make("img", { src, alt: `${view.name}. ${about}` });
    const frame = make("div", { class: "picture" }, image);
    const zoom = button("Zoom", () => (zoom.ariaPressed = frame.classList.toggle("zoomed")), {
      class: "zoom",
      "aria-pressed": false,
    });
    const save = (format) => {
      const filename = `${fileStem}-${view.name.toLowerCase().replace(" ", "-")}.${format}`;
      return downloadButton(
        `Save ${format.toUpperCase()}`,
        analysis,
        { plot: view.plot, format },
        filename,
      );
    };
    return [
      frame,
      make(
        "div",
        { class: "row caption" },
        make("p", { class: "hint" }, about),
        zoom,
        save("png"),
        save("svg"),
      ),
      warningList(pictureWarnings(analysis, clustering)),
      disclosure(
        "Get this picture with curl",
        view.request && analysisCommands(analysis, "its numbers"),
        exportCommand(analysis, { plot: view.plot, format: "png" }, "the picture"),
      ),
    ];
  }

  function onOpen() {
    if (panel.hasChildNodes()) return;
    if (view.offer) offer(view.offer);
    else load();
  }

  return { name: view.name, panel, onOpen, waits: Boolean(view.offer) };
}

/** Leave out what the verdict has said. */
function pictureWarnings(analysis, clustering) {
  const told = new Set(clustering.result.warnings.map(({ message }) => message));
  return analysis.result.warnings.filter(({ message }) => !told.has(message));
}
