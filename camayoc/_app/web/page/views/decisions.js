// The decisions, with their reasons and what overruled them.

import { remember, to } from "../address.js";
import { get } from "../api.js";
import { announce, el, fill } from "../dom.js";
import { count, date } from "../format.js";
import { badge, bullets, empty, evidence, filters, heading, meta, note, place, prose } from "../parts.js";
import { recordLink, region, tag, terms, tone, writtenBy } from "../parts.js";

const PAGE = 20;
const GROUPS = { "in-force": "In force", lapsed: "No longer in force", leads: "Leads", all: "All" };

export const NO_DECISIONS = [
  "No decisions yet",
  "Record one with `camayoc decide`, or bring yours in with `camayoc import adr DIR`.",
];

/** A lead's own status would read as if someone had accepted it, so only its tag is shown. */
export function standing(decision, ...more) {
  const { status, provenance, by, paths } = decision;
  return meta(
    provenance !== "inferred" && badge(status),
    tag(provenance),
    decision.date && date(decision.date),
    by && by !== decision.writer?.name && `by ${by}`,
    !decision.line && writtenBy(decision),
    place(decision),
    paths.length > 0 && `only for ${paths.join(", ")}`,
    ...more,
  );
}

export function decisionItem(decision) {
  const { iri, title, chose, why, over, about, overrules, overruled_by: newer } = decision;
  return el(
    `li.decision.${tone(decision.provenance === "inferred" ? "lead" : decision.status)}`,
    null,
    el("h3", null, recordLink(iri, title)),
    standing(decision, /^ADR-\d+$/.test(decision.ref) && decision.ref),
    evidence(decision),
    newer && note("plain", "Superseded by ", recordLink(newer.iri, newer.title)),
    terms([
      [decision.status === "rejected" ? "Proposed" : "Chose", (chose !== title || title.length > 200) && prose(chose)],
      ["Because", prose(why)],
      ["Passed over", bullets(over.map((option) => prose(option)))],
      ["Supersedes", bullets(overrules.map((older) => recordLink(older.iri, older.title)))],
      ["About", about.join(", ")],
    ]),
  );
}

function pager(params, page, total) {
  const link = (number, words) => el("a", { href: to("decisions", { ...params, page: number }) }, words);
  const place = el("span", null, `Page ${page} of ${Math.ceil(total / PAGE)}`);
  return el("p.pager", null, page > 1 && link(page - 1, "← Newer"), place, page * PAGE < total && link(page + 1, "Older →"));
}

export default function decisions({ text = "", group = "in-force", page }) {
  const results = region();
  const tallies = Object.fromEntries(Object.keys(GROUPS).map((name) => [name, el("small")]));
  const show = (params, page) =>
    results.load(async () => {
      const { decisions, counts } = await get("decisions", { ...params, offset: (page - 1) * PAGE, limit: PAGE });
      for (const name in tallies) fill(tallies[name], counts[name]);
      const total = counts[params.group];
      announce(count(total, "decision"));
      if (!counts.all && !params.text) return empty(...NO_DECISIONS);
      if (!decisions.length) return empty("None here", "Try other words, or another group.");
      const list = el("ol.cord", null, decisions.map(decisionItem));
      return [el("h2.unseen", null, GROUPS[params.group]), list, total > PAGE && pager(params, page, total)];
    });
  const apply = (params) => {
    remember("decisions", params);
    show(params, 1);
  };
  const choices = Object.entries(GROUPS).map(([name, words]) => [name, [words, " ", tallies[name]]]);
  show({ text, group }, Math.max(1, parseInt(page) || 1));
  return [
    heading("Decisions", "What was chosen, why, and what took its place. Newest first."),
    filters("Words in a decision", text, "group", choices, group, apply),
    results,
  ];
}
