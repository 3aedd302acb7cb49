// The live map. Plotly draws only marks: it would read a user's text as markup, so it gets none.

import { axesOf, coordinatesOf } from "../axes.js";
import { button, byId, hasChanged, make, redraw } from "../dom.js";
import { pickedRows } from "../rows.js";
import { change, state } from "../state.js";
import { cellText, clusterName } from "../words.js";
import { colouring } from "./colouring.js";

/** @typedef {import("../rows.js").Rows} Rows */

// SVG is sharper and needs no graphics card, but is slow with many marks.
const MOST_IN_SVG = 3000;
const CELLS_IN_A_TOOLTIP = 8;
const FAINT = "#dde2e8";
const ZOOM = 0.7;
const PAN = 0.15;
const OPTIONS = {
  displayModeBar: false,
  scrollZoom: true,
  responsive: true,
  doubleClick: "autosize",
  showTips: false,
};

/** @type {any} Plotly adds its events and its layout to the element. */
const map = byId("map");

/** @type {Rows} */
let drawn;

/** @param {Rows} rows */
export function drawMap(rows) {
  const [picked, axes] = [pickedRows(rows), axesOf(rows)];
  const [xs, ys] = coordinatesOf(rows, axes);
  if (!hasChanged(drawMap, [picked, xs, ys, state.colour, state.row])) return;
  drawn = rows;
  const count = rows.clusters.length;
  const size = count > 20_000 ? 3 : count > 1000 ? 5 : 8;

  /** @param {number[]} positions @param {object} marker */
  const trace = (positions, marker) => ({
    type: count > MOST_IN_SVG ? "scattergl" : "scatter",
    mode: "markers",
    hoverinfo: "none",
    x: Float64Array.from(positions, (row) => Number(xs[row] ?? Number.NaN)),
    y: Float64Array.from(positions, (row) => Number(ys[row] ?? Number.NaN)),
    customdata: positions,
    marker: { size, opacity: 0.8, ...marker },
  });
  const isPicked = new Set(picked);
  const rest = [...rows.clusters.keys()].filter((row) => !isPicked.has(row));
  const larger = state.search && picked.length < 100 ? { size: size + 5 } : {};
  const ring = {
    symbol: "circle-open",
    size: 18,
    color: "#1f2933",
    opacity: 1,
    line: { width: 2 },
  };
  const traces = [
    // The rest must not take the pointer from a row that was searched for.
    { ...trace(rest, { color: FAINT }), ...(state.search && { hoverinfo: "skip" }) },
    ...colouring(rows)
      .groups(picked)
      .map(([positions, marker]) => trace(positions, { ...marker, ...larger })),
    trace(state.row === null ? [] : [state.row], ring),
  ];
  const axis = {
    zeroline: false,
    showgrid: Boolean(axes),
    showticklabels: Boolean(axes),
    gridcolor: "#eef1f4",
    automargin: true,
  };
  const layout = {
    xaxis: { ...axis },
    yaxis: { ...axis },
    margin: { l: 4, r: 4, t: 4, b: 4 },
    font: { size: 12, color: "#5c6773" },
    showlegend: false,
    dragmode: "pan",
    hovermode: "closest",
    // The zoom stays for as long as this does.
    uirevision: JSON.stringify([state.run?.first, axes?.map(({ name }) => name)]),
  };
  const isSought = hasChanged(bringIntoView, [state.search, state.row]);
  const sought = state.row !== null ? [state.row] : state.search ? picked : [];
  Plotly.react(map, traces, layout, OPTIONS)
    .then(listen)
    .then(() => isSought && bringIntoView(sought.map((row) => [xs[row], ys[row]])));
}

const showAll = () => Plotly.relayout(map, { "xaxis.autorange": true, "yaxis.autorange": true });

/** @param {Cell[][]} places */
function bringIntoView(places) {
  const ranges = [map.layout.xaxis.range, map.layout.yaxis.range];
  /** @param {Cell} value @param {number} axis */
  const isOutside = (value, axis) =>
    Number(value) < ranges[axis][0] || Number(value) > ranges[axis][1];
  if (places.some((place) => !place.includes(null) && place.some(isOutside))) showAll();
}

function listen() {
  if (!hasChanged(listen, [])) return;
  map.on("plotly_hover", showTooltip);
  // A finger cannot hover, so the row that it taps stays on show.
  const canHover = matchMedia("(hover: hover)");
  map.on(
    "plotly_unhover",
    () => canHover.matches && byId("tooltip").toggleAttribute("hidden", true),
  );
  map.on("plotly_click", (/** @type {any} */ click) => {
    const row = click.points[0].customdata;
    showTooltip(click);
    if (!canHover.matches) byId("tooltip").hidden = state.row === row;
    const cluster = /** @type {number | null} */ (drawn.clusters[row]);
    change(
      state.row === row ? { cluster: null, row: null, page: 0 } : { cluster, row, page: null },
    );
  });
  /** @type {Record<string, [number, number, number]>} */
  const keys = {
    "+": [ZOOM, 0, 0],
    "=": [ZOOM, 0, 0],
    "-": [1 / ZOOM, 0, 0],
    ArrowLeft: [1, -PAN, 0],
    ArrowRight: [1, PAN, 0],
    ArrowUp: [1, 0, PAN],
    ArrowDown: [1, 0, -PAN],
  };
  map.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(...keys[event.key]);
  });
  redraw(byId("map-zoom"), [], () => [
    button("+", () => move(...keys["+"]), { "aria-label": "Zoom in" }),
    button("−", () => move(...keys["-"]), { "aria-label": "Zoom out" }),
    button("⤢", showAll, {
      "aria-label": "Show the whole map",
    }),
  ]);
}

/** The shifts are shares of what is in view. @param {number} factor @param {number} right @param {number} up */
function move(factor, right, up) {
  /** @param {number[]} range @param {number} shift */
  const moved = ([low, high], shift) =>
    [-0.5, 0.5].map((end) => (low + high) / 2 + (high - low) * (shift + end * factor));
  const { xaxis, yaxis } = map.layout;
  Plotly.relayout(map, {
    "xaxis.range": moved(xaxis.range, right),
    "yaxis.range": moved(yaxis.range, up),
  });
}

/** @param {any} hover */
function showTooltip({ points: [{ customdata: row }], event }) {
  const tooltip = byId("tooltip");
  const columns = drawn.columns.filter(
    ({ name }, at) =>
      at < CELLS_IN_A_TOOLTIP ||
      name === state.colour ||
      axesOf(drawn)?.some((axis) => axis.name === name),
  );
  const cells = columns.map(({ name, values }) => [
    make("dt", {}, name),
    make("dd", {}, cellText(values[row], 160)),
  ]);
  redraw(tooltip, [{}], () => [
    make("strong", {}, clusterName(drawn.clusters[row])),
    make("dl", {}, cells),
  ]);
  tooltip.hidden = false;
  // It goes in the corner that is farthest from the pointer.
  const frame = map.getBoundingClientRect();
  tooltip.classList.toggle("right", event.clientX < frame.left + frame.width / 2);
  tooltip.classList.toggle("low", event.clientY < frame.top + frame.height / 2);
}
