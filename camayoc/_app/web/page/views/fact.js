// One fact, or a grounded decision: whether to rely on it, its confidence over time, and its checks.

import { toRecord } from "../address.js";
import { get } from "../api.js";
import { chart } from "../chart.js";
import { el } from "../dom.js";
import { duration, valueText } from "../format.js";
import { badge, evidence, loaded, meta, note, prose, retitle, section, sentence } from "../parts.js";
import { table, tag, terms, tone, when, writtenBy } from "../parts.js";

function groundItem({ source, kind, predicate, independent, enabled, last }) {
  return el(
    `li.${tone(last?.outcome)}`,
    null,
    el("h3.key", null, source),
    meta(
      badge(last?.outcome ?? "unchecked"),
      !enabled && badge("disabled"),
      last && when(last.at),
      kind,
      el("code", null, predicate),
      independent && "independent of the value",
    ),
    terms([
      ["It says", prose(last?.excerpt)],
      ["Reason", prose(last?.reason)],
    ]),
  );
}

function eventRow({ at, outcome, source, reason, before, after }) {
  const change = el("span.figure", null, `${before.toFixed(2)} → ${after.toFixed(2)}`);
  return [when(at), badge(outcome), source ? el("code", null, source) : reason, change];
}

function summary(claim) {
  const { usable, groundedness, provenance, half_life: halfLife, due } = claim;
  const standing = meta(
    badge(usable ? "usable" : "not usable"),
    badge(groundedness.state === "verified" && !usable ? "stale" : groundedness.state),
    tag(provenance),
    writtenBy(claim),
    halfLife === "never" ? "never ages" : `half-life ${duration(halfLife)}`,
    due && el("span", null, "due ", when(due)),
    el("a", { href: toRecord(claim.iri) }, "Record and history"),
  );
  return [standing, evidence(claim)];
}

function caution({ advice, groundedness }) {
  // A refutation quotes its source, whose backticks are not ours to restyle.
  return advice && (tone(groundedness.state) === "bad" ? note("refuted", advice) : note("stale", sentence(advice)));
}

export default function fact({ ref }) {
  const title = el("h1", { tabindex: -1 }, "Fact");
  const body = loaded(async () => {
    const curve = await get("curve", { ref });
    const { claim, events, cut } = curve;
    retitle(title, claim.key ?? "A grounded decision");
    const checks = table("Checks", ["When", "Outcome", "Source", "Confidence"], events.map(eventRow).reverse());
    return [
      el("p.value", null, prose(valueText(claim))),
      summary(claim),
      caution(claim),
      claim.accept && el("details", null, el("summary", null, "Accept what the source says"), el("pre", null, claim.accept)),
      chart(curve),
      cut && meta("Only the latest checks are shown."),
      claim.grounds.length > 0 && section("Grounds", el("ol.cord", null, claim.grounds.map(groundItem))),
      claim.source_hint && section("Suggested source", prose(claim.source_hint)),
      events.length > 0 && section("Checks", checks),
    ];
  });
  return [el("header.heading.close", null, title), body];
}
