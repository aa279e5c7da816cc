// One record: what it says, what it is tied to, and its subject's history.

import { to } from "../address.js";
import { get, session } from "../api.js";
import { writtenAt } from "../commit.js";
import { el } from "../dom.js";
import { clip, shortId } from "../format.js";
import { graph } from "../graph.js";
import { badge, bullets, evidence, loaded, meta, note, place, prose, recordLink, retitle } from "../parts.js";
import { section, tag, terms, tone, when, writtenBy } from "../parts.js";

const FIRST = ["cam:key", "cam:value", "cam:chose", "cam:rationale", "cam:over", "cam:status"];
const SHOWN_ABOVE = ["rdf:type", "cam:provenance"];
const PLACE = ["cam:source", "cam:line", "cam:uncommitted"];
const RETIRED = ["superseded", "deprecated", "rejected"];

function properties(record) {
  const names = new Set([...FIRST, ...Object.keys(record.properties)]);
  // What a decision says of itself may have been overruled since.
  if (record.status === "superseded") names.delete("cam:status");
  if (record.line) PLACE.forEach((name) => names.delete(name));
  const values = (name) => (SHOWN_ABOVE.includes(name) ? [] : (record.properties[name] ?? []));
  return terms([...names].map((name) => [el("code", null, name), bullets(values(name).map((text) => prose(text)))]));
}

function versionItem(version, shown) {
  const { id, operation, actor, role, state, time, tx, reason } = version;
  const title = tx ? `${operation} by ${actor}` : "Read from the file";
  const written = tx ? [role, when(time), `tx:${tx}`, writtenAt(version.commit)] : "git has its past";
  return el(
    `li.${tone(state)}`,
    null,
    el("h3", null, id === shown.id ? title : recordLink(id, title)),
    meta(badge(state), tag(version.provenance), written, id === shown.id && "shown above"),
    terms([
      ["Value", prose(version.properties["cam:value"]?.[0])],
      ["Reason", prose(reason)],
    ]),
  );
}

function warning(record, around) {
  const newer = around?.overruled_by;
  if (newer) return note("lead", el("strong", null, "No longer in force. "), "Overruled by ", recordLink(newer.iri, newer.text));
  if (RETIRED.includes(record.status)) return note("lead", el("strong", null, "Not in force. "), `It is ${record.status}.`);
  if (record.state === "purged") return note("purged", "This record was erased. Only who wrote it, and when, remains.");
  if (record.state === "forgotten") return note("forgotten", "This subject was forgotten or rejected.");
  if (record.state === "ended") {
    return note("lead", `This version ended in tx:${record.ended}. `, recordLink(record.iri, "See the latest"));
  }
  const review = el("a", { href: to("review") }, "reviews it");
  return record.provenance === "inferred" && note("lead", "This settles nothing until the owner ", review, ".");
}

function neighbourhood(around) {
  const isAlone = !around.incoming.length && !around.outgoing.length;
  return section(
    "Neighbours",
    isAlone ? meta("Nothing links to it, and it links to nothing.") : graph(around),
    around.cut && meta("It has more links than are drawn. A SPARQL query can list them all."),
  );
}

function envelope(record) {
  const code = (text) => text && el("code", null, text);
  const { iri, id, signer, scope, consent } = record;
  const signed = terms([["IRI", code(iri)], ["Id", code(id)], ["Signer", code(signer)], ["Scope", scope], ["Consent", consent]]);
  const summary = el("summary", null, "Envelope and triples");
  return el("details", null, summary, signed, record.triples && el("pre", null, record.triples));
}

export default function record({ ref }) {
  const title = el("h1", { tabindex: -1 }, "Record");
  const body = loaded(async () => {
    const record = await get("record", { ref });
    const around = record.state === "live" ? await get("neighbours", { ref: record.id }) : null;
    const isClaim = around && (record.properties["cam:key"] || record.checks.length > 0);
    const gone = ["forgotten", "purged"].includes(record.state);
    retitle(title, gone ? `A ${record.state} record` : clip(record.text, 200));
    return [
      meta(
        !gone && [badge(record.kind), record.provenance !== "inferred" && badge(record.status), tag(record.provenance)],
        writtenBy(record),
        place(record),
        el("code", null, shortId(record.id)),
        isClaim && el("a", { href: to("fact", { ref: record.iri }) }, "Confidence and checks"),
        session.role === "owner" && el("a", { href: to("timeline", { ref: record.id }) }, "Its timeline"),
      ),
      warning(record, around),
      record.evidence_absent && evidence(record),
      !gone && el("div.card", null, properties(record)),
      around && neighbourhood(around),
      section("History", el("ol.cord", null, record.history.map((version) => versionItem(version, record)))),
      envelope(record),
    ];
  });
  return [el("header.heading.close", null, title), body];
}
