// The facts, each with its standing.

import { remember, to } from "../address.js";
import { get } from "../api.js";
import { announce, el, svg } from "../dom.js";
import { clip, count, valueText } from "../format.js";
import { badge, empty, evidence, filters, heading, meta, region, table, tag, tone, writtenBy } from "../parts.js";

const PAGE = 50;
const STATES = Object.entries({
  "": "All",
  verified: "Verified",
  stale: "Stale",
  ungrounded: "Ungrounded",
  refuted: "Refuted",
  conflicted: "Conflicted",
});

/** A knot on a short cord, as far along as the confidence. */
function gauge(confidence, state) {
  const x = 5 + 70 * confidence;
  const drawn = svg(
    "svg",
    { viewBox: "0 0 80 12", "aria-hidden": "true" },
    svg("path", { class: "slack", d: "M5 6H75" }),
    svg("path", { d: `M5 6H${x}` }),
    svg("circle", { cx: x, cy: 6, r: 4 }),
  );
  return el(`span.gauge.${tone(state)}`, null, drawn, confidence.toFixed(2));
}

function row(fact) {
  const { iri, key, text, value, confidence, usable, groundedness, provenance } = fact;
  const state = groundedness === "verified" && !usable ? "stale" : groundedness;
  return [
    el("a.key", { href: to("fact", { ref: iri }) }, clip(key ?? text, 120)),
    [value !== undefined && clip(valueText(fact), 120), meta(writtenBy(fact)), evidence(fact)],
    meta(badge(state), provenance === "inferred" && tag(provenance), usable ? "usable" : "not usable"),
    confidence !== undefined && gauge(confidence, state),
  ];
}

export default function facts({ text = "", state = "" }) {
  const results = region();
  const show = (params, limit = PAGE) =>
    results.load(async () => {
      const { matches, total, omitted } = await get("facts", { ...params, limit });
      announce(count(total, "fact"));
      if (!total && (params.text || params.state)) return empty("None here", "Try other words, or another state.");
      if (!total) return empty("No facts yet", "Keep one with `camayoc add KEY VALUE`, then `camayoc ground` it.");
      const more = el("button", { type: "button", onclick: () => show(params, limit * 2) }, "Show more");
      return [
        table("Facts", ["Key", "Value", "Standing", "Confidence"], matches.map(row)),
        omitted > 0 && el("p.pager", null, el("span", null, `${matches.length} of ${count(total, "fact")}`), more),
      ];
    });
  const apply = (params) => {
    remember("facts", params);
    show(params);
  };
  show({ text, state });
  return [
    heading("Facts", "A fact is usable while its sources confirm it and its last check is fresh."),
    filters("Words in a key or value", text, "state", STATES, state, apply),
    results,
  ];
}
