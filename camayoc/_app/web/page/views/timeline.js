// The ledger's transactions, newest first.

import { to } from "../address.js";
import { get } from "../api.js";
import { writtenAt } from "../commit.js";
import { differences } from "../differences.js";
import { el } from "../dom.js";
import { clock, day } from "../format.js";
import { empty, field, form, heading, loaded, meta, note, prose, recordLink, writtenBy } from "../parts.js";

const PAGE = 50;
const TONES = { promote: "good", reject: "bad", forget: "bad", purge: "bad", verify: "plain", tick: "plain" };

function subjectItem({ id, text, change, outcome, relation, why, writer, commit, differences: found }, entry) {
  const isOthers = writer && (writer.name !== entry.actor || writer.role !== entry.role);
  const told = [
    change !== "purged" && recordLink(id, text ?? "a record"),
    relation && `, which ${relation} it`,
    isOthers && meta(writtenBy({ writer })),
    commit !== entry.commit && meta(writtenAt(commit)),
    why && el("blockquote", null, prose(why)),
    differences(found),
  ];
  return el("li", null, el("span.change", null, outcome ?? change), el("div", null, told));
}

function entryItem(entry, filter) {
  const { tx, time, actor, role, surface, operation, reason, commit, subjects, more, purged } = entry;
  return el(
    `li.${role === "agent" ? "unsure" : (TONES[operation] ?? "known")}`,
    null,
    meta(
      el("strong", null, operation),
      el("span", null, "by ", el("a", { href: to("timeline", { ...filter, actor }) }, actor), ` (${role}, ${surface})`),
      el("time", { datetime: time, title: time }, clock(time)),
      `tx:${tx}`,
      writtenAt(commit),
    ),
    el("ul.changes", null, subjects.map((subject) => subjectItem(subject, entry))),
    meta(more > 0 && `and ${more} more`, purged.length > 0 && `${purged.length} erased`),
    reason && el("blockquote", null, prose(reason)),
  );
}

const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !isNaN(Date.parse(text));

/** The last moment of a day, so many days on. Rows go by the reader's own days, so the filter must too. */
function endOf(text, days) {
  if (!isDay(text)) return text;
  const midnight = new Date(`${text}T00:00`);
  midnight.setDate(midnight.getDate() + days + 1);
  return new Date(midnight - 1).toISOString().replace("Z", "999Z");
}

function controls({ actor, ref, since, until }) {
  const apply = (values) => {
    location.hash = to("timeline", { ...values, actor: values.actor.trim() });
  };
  // An address may hold any time that `log` takes, such as tx:12.
  const time = (name, value) => el("input", { name, value, type: !value || isDay(value) ? "date" : "text" });
  return form(
    "form.row.narrowing",
    apply,
    field("Actor", el("input", { name: "actor", value: actor, placeholder: "A person or agent" })),
    field("Record", el("input", { name: "ref", value: ref, placeholder: "A key, file, id or IRI" })),
    field("Since", time("since", since)),
    field("Until", time("until", until)),
    el("button", null, "Filter"),
  );
}

export default function timeline({ actor, ref, since, until, before }) {
  const filter = { actor, ref, since, until };
  const body = loaded(async () => {
    const times = { since: endOf(since, -1), until: endOf(until, 0) };
    const found = await get("timeline", { actor, ref, ...times, before, limit: PAGE + 1 });
    if (!found.length) return empty("Nothing happened", "No transaction matches.");
    const entries = found.slice(0, PAGE);
    const link = (before, words) => el("a", { href: to("timeline", { ...filter, before }) }, words);
    return [
      [...Map.groupBy(entries, ({ time }) => day(time))].map(([date, those]) =>
        el("section.day", null, el("h2", null, date), el("ol.cord.tight", null, those.map((entry) => entryItem(entry, filter)))),
      ),
      el("p.pager", null, before && link(null, "← Newest"), found.length > PAGE && link(entries.at(-1).tx, "Older →")),
    ];
  });
  const only = [actor && `Only what ${actor} wrote. `, ref && ["Only what concerns ", recordLink(ref, "one subject"), ". "]];
  return [
    heading("Timeline", "Who changed what, and why."),
    controls(filter),
    Object.values(filter).some(Boolean) && note("plain", only, el("a", { href: to("timeline") }, "Show everything")),
    body,
  ];
}
