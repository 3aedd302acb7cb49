// A cluster's colour and shape, as in the service's pictures. A test holds the two together.

import { make } from "./dom.js";

export const NOISE = -1;

const GREY = "#999999";
const HUES = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#332288",
  "#999933",
  "#882255",
  "#44aa99",
];
// Each later round of the hues is mixed with this share of white, or of black if negative.
const SHADES = [0, 0.4, -0.35, 0.2, -0.18];
const SHAPES = ["circle", "square", "up", "diamond", "down", "plus", "cross", "left", "right"];

/** @param {number} cluster */
export function colourOf(cluster) {
  if (cluster === NOISE) return GREY;
  const hue = HUES[cluster % HUES.length];
  const shade = SHADES[Math.floor(cluster / HUES.length) % SHADES.length];
  const parts = [1, 3, 5].map((at) => Number.parseInt(hue.slice(at, at + 2), 16));
  const mixed = parts.map((part) => part * (1 - Math.abs(shade)) + 255 * Math.max(shade, 0));
  return `rgb(${mixed.map(Math.round).join(", ")})`;
}

/** @param {number} cluster */
export const shapeOf = (cluster) => SHAPES[cluster % SHAPES.length] ?? "circle";

/** @param {number} cluster */
export const markerOf = (cluster) =>
  make("span", { class: `marker ${shapeOf(cluster)}`, "--colour": colourOf(cluster) });
