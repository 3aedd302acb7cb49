// Numbers as the page writes them. The locale is fixed, to agree with the service's sentences.

import { METHODS } from "./methods.js";

export const nameOf = (method) => METHODS[method]?.name ?? method;

const LOCALE = "en-US";

export const whole = (number) => number.toLocaleString(LOCALE);

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const score = (number, decimals = 2) => number.toFixed(decimals);

export function rounded(number) {
  const size = Math.abs(number);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return number.toExponential(2);
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return number.toLocaleString(LOCALE, digits);
}
