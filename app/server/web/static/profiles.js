// A card for each cluster: what it is in words, what sets it apart, and its typical rows.

import { colourOf, markerOf } from "./colours.js";
import { button, make } from "./dom.js";
import { rounded, whole } from "./words.js";

const FIRST_SHOWN = 12;
// In standard deviations: the effect that fills one side of a bar.
const FULL_EFFECT = 2.5;

export function profileCards({ profiles, index }) {
  if (profiles.length < 2) return [];
  const card = (profile) => profileCard(profile, Boolean(index));
  const cards = make("div", { class: "profiles" }, profiles.slice(0, FIRST_SHOWN).map(card));
  const showAll = button(`Show all ${whole(profiles.length)} clusters`, () => {
    for (const profile of profiles.slice(FIRST_SHOWN)) cards.append(card(profile));
    cards.children[FIRST_SHOWN].focus();
    showAll.remove();
  });
  const key = "A bar shows how far the cluster's mean is below or above the mean of all rows.";
  return [
    make(
      "div",
      { class: "row" },
      make("h2", {}, "What sets each cluster apart"),
      make("p", { class: "hint" }, key),
    ),
    cards,
    profiles.length > FIRST_SHOWN && showAll,
  ];
}

function profileCard({ cluster, summary, features, examples }, rowsHaveNames) {
  const typical = rowsHaveNames ? "Typical rows: " : "Typical rows, counted from 0: ";
  return make(
    "article",
    { class: "card profile", tabindex: -1, "--colour": colourOf(cluster) },
    make("h3", {}, markerOf(cluster), `Cluster ${cluster}`),
    make("p", {}, summary),
    make("ul", {}, features.map(featureLine)),
    make("p", { class: "hint" }, typical, examples.join(", ")),
  );
}

function featureLine({ feature, mean, overall_mean, effect }) {
  const bar = make("span", {
    class: `effect ${effect < 0 ? "below" : "above"}`,
    role: "img",
    "aria-label": `overall ${rounded(overall_mean)}, here`,
    title: `Overall: ${rounded(overall_mean)}`,
    "--size": Math.min(Math.abs(effect) / FULL_EFFECT, 1),
  });
  return make(
    "li",
    {},
    make("span", { title: feature }, feature),
    bar,
    make("span", {}, rounded(mean)),
  );
}
