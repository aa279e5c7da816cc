// The ledger's transactions, newest first.

import { to } from "../address.js";
import { get } from "../api.js";
import { writtenAt } from "../commit.js";
import { el } from "../dom.js";
import { clock, day } from "../format.js";
import { empty, heading, loaded, meta, note, prose, recordLink } from "../parts.js";

const PAGE = 50;
const TONES = { promote: "good", reject: "bad", forget: "bad", purge: "bad", verify: "plain", tick: "plain" };

function entryItem({ tx, time, actor, role, surface, operation, reason, commit, subjects, added, purged }) {
  const changes = subjects.map(({ text, change, commit: own }, index) =>
    el(
      "li",
      null,
      el("span.change", null, change),
      change !== "purged" && recordLink(added[index], text ?? "a record"),
      own !== commit && meta(writtenAt(own)),
    ),
  );
  const rest = added.length - subjects.length;
  return el(
    `li.${role === "agent" ? "unsure" : (TONES[operation] ?? "known")}`,
    null,
    meta(
      el("strong", null, operation),
      el("span", null, "by ", el("a", { href: to("timeline", { actor }) }, actor), ` (${role}, ${surface})`),
      el("time", { datetime: time, title: time }, clock(time)),
      `tx:${tx}`,
      writtenAt(commit),
    ),
    el("ul.changes", null, changes),
    meta(rest > 0 && `and ${rest} more`, purged.length > 0 && `${purged.length} erased`),
    reason && el("blockquote", null, prose(reason)),
  );
}

export default function timeline({ actor, ref, before }) {
  const body = loaded(async () => {
    const found = await get("timeline", { actor, ref, before, limit: PAGE + 1 });
    if (!found.length) return empty("Nothing happened", "No transaction matches.");
    const entries = found.slice(0, PAGE);
    const link = (before, words) => el("a", { href: to("timeline", { actor, ref, before }) }, words);
    return [
      [...Map.groupBy(entries, ({ time }) => day(time))].map(([date, those]) =>
        el("section.day", null, el("h2", null, date), el("ol.cord.tight", null, those.map(entryItem))),
      ),
      el("p.pager", null, before && link(null, "← Newest"), found.length > PAGE && link(entries.at(-1).tx, "Older →")),
    ];
  });
  const only = [actor && `Only what ${actor} wrote. `, ref && ["Only what concerns ", recordLink(ref, "one subject"), ". "]];
  return [
    heading("Timeline", "Who changed what, and why."),
    (actor || ref) && note("plain", only, el("a", { href: to("timeline") }, "Show everything")),
    body,
  ];
}
