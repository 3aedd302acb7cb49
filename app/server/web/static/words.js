// Numbers and names as the page writes them. The locale is fixed, to agree with the service's.

import { NOISE } from "./colours.js";
import { currentModel } from "./results.js";
import { state } from "./state.js";

const LOCALE = "en-US";
const MS_IN_A_DAY = 86_400_000;

/** @param {number} number */
export const whole = (number) => number.toLocaleString(LOCALE);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) =>
  share > 0 && share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`;

/** @param {number} days Since 1970. */
export const day = (days) => new Date(days * MS_IN_A_DAY).toISOString().slice(0, 10);

/** Four digits have no separator, since they may be a year. @param {number} number */
export function rounded(number) {
  const size = Math.abs(number);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return number.toExponential(2);
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return number.toLocaleString(LOCALE, { ...digits, useGrouping: size >= 10_000 });
}

/** Return what writes these numbers with two digits of their range, so that they differ. @param {number[]} numbers */
export function toTellApart(numbers) {
  const range = Math.max(...numbers) - Math.min(...numbers);
  const digits = 1 - Math.floor(Math.log10(range || 1));
  if (!range || digits > 6 || digits < -11) return rounded;
  const [least, useGrouping] = [
    Math.max(digits, 0),
    numbers.some((each) => Math.abs(each) >= 10_000),
  ];
  const format = { minimumFractionDigits: least, maximumFractionDigits: least, useGrouping };
  return (/** @type {number} */ number) => number.toLocaleString(LOCALE, format);
}

/** @param {Cell | number[] | undefined} cell */
export function cellText(cell, most = 200) {
  const isLong = typeof cell === "number" && !Number.isInteger(cell);
  const text = String((isLong ? Number(cell.toPrecision(10)) : cell) ?? "");
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** @param {Cell} cluster */
export function clusterName(cluster) {
  if (cluster === null) return "Left out";
  return cluster === NOISE ? "In no cluster" : givenName(cluster) || `Cluster ${cluster}`;
}

/** @param {Cell} cluster */
export const givenName = (cluster) =>
  state.names[String(cluster)] ?? currentModel().value?.cluster_names[String(cluster)] ?? "";
