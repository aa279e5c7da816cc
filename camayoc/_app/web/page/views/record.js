// One record: what it says, what it is tied to, and its subject's history.

import { to } from "../address.js";
import { get, session } from "../api.js";
import { writtenAt } from "../commit.js";
import { rendered } from "../document.js";
import { el, fill } from "../dom.js";
import { clip, shortId } from "../format.js";
import { chain, graph, nameOf } from "../graph.js";
import { badge, bullets, evidence, loaded, meta, note, place, prose, recordLink, retitle } from "../parts.js";
import { section, tag, terms, tone, when, writtenBy } from "../parts.js";

const FIRST = ["cam:key", "cam:value", "cam:chose", "cam:rationale", "cam:over", "cam:status"];
const SHOWN_ABOVE = ["rdf:type", "cam:provenance"];
const PLACE = ["cam:source", "cam:line", "cam:uncommitted"];
const RETIRED = ["superseded", "deprecated", "rejected"];
const CHAINED = ["cam:supersedes", "cam:amends"];
const AMENDMENTS_NAMED = 5;
const STATUS = ["cam:status", "cam:statusText"];

const isRetired = (record) => RETIRED.includes(record.status);

function properties(record) {
  const names = new Set([...FIRST, ...Object.keys(record.properties)]);
  // What a decision says of itself may have been overruled since.
  const mayBeOutdated = isRetired(record) || record.state === "ended" || record.provenance === "inferred";
  if (mayBeOutdated && record.kind === "decision") STATUS.forEach((name) => names.delete(name));
  if (record.line) PLACE.forEach((name) => names.delete(name));
  const values = (name) => (SHOWN_ABOVE.includes(name) ? [] : (record.properties[name] ?? []));
  return terms([...names].map((name) => [el("code", null, name), bullets(values(name).map((text) => prose(text)))]));
}

function versionItem(version, shown) {
  const { id, operation, actor, role, state, time, tx, reason } = version;
  const title = tx ? `${operation} by ${actor}` : "Read from the file";
  const written = tx ? [role, when(time), `tx:${tx}`, writtenAt(version.commit)] : "git has its past";
  // Of a retired decision, "live" would read as "in force".
  const word = state === "live" && isRetired(shown) ? shown.status : (version.outcome ?? state);
  return el(
    `li.${tone(word)}`,
    null,
    el("h3", null, id === shown.id ? title : recordLink(id, title)),
    meta(badge(word), tag(version.provenance), written, id === shown.id && "shown above"),
    terms([
      ["Value", prose(version.properties["cam:value"]?.[0])],
      ["Reason", prose(reason)],
    ]),
  );
}

function stepLink(record, iri) {
  const step = record.chain.find((each) => each.iri === iri);
  return recordLink(iri, step ? nameOf(step) : "a later decision");
}

function banner(record) {
  const { status, superseded_by: newer, properties } = record;
  const [own] = properties["cam:statusText"] ?? [];
  const isOutdated = own && newer && /^\W*(accepted|proposed)\W*$/i.test(own);
  return el(
    `div.verdict.banner.${status === "rejected" ? "bad" : "unsure"}`,
    { role: "note" },
    el("h2", null, status === "rejected" ? "Not in force" : "No longer in force"),
    el("p", null, newer ? ["Superseded by ", stepLink(record, newer), "."] : `It was ${status}, and no successor is on record.`),
    isOutdated && meta("The status in its own text, below, is out of date."),
  );
}

function amendments(record) {
  const links = record.amended_by.slice(0, AMENDMENTS_NAMED).map((iri, place) => [place > 0 && "; ", stepLink(record, iri)]);
  const more = record.amended_by.length - links.length;
  return links.length > 0 && note("declared", "Amended in part by ", links, more > 0 && `, and ${more} more`, ".");
}

function wholeText(record, { content, from_file: isFromFile }) {
  const caption = isFromFile
    ? place(record)
    : ["The copy kept from", place(record), "without its code blocks and links"];
  return el("article.card", { "aria-label": "The record" }, meta(...caption), rendered(content));
}

function ruling({ outcome, state, ended, tx, iri, history }) {
  const latest = history[0].state === "live" && recordLink(iri, "See the latest");
  const where = outcome === "closed" ? "by a sync" : "in review";
  return note(outcome, `This was ${outcome} ${where}, in tx:${state === "ended" ? ended : tx}. `, latest);
}

function warning(record) {
  if (isRetired(record)) return banner(record);
  if (record.state === "purged") return note("purged", "This record was erased. Only who wrote it, and when, remains.");
  if (record.outcome) return ruling(record);
  if (record.state === "forgotten") return note("forgotten", "This subject was forgotten.");
  if (record.state === "ended") {
    return note("lead", `This version ended in tx:${record.ended}. `, recordLink(record.iri, "See the latest"));
  }
  const review = el("a", { href: to("review") }, "reviews it");
  return record.provenance === "inferred" && note("lead", "This settles nothing until the owner ", review, ".");
}

function succession({ chain: steps, chain_cut: isCut, iri }) {
  const cut = isCut && meta("The chain is longer than is drawn. Open a step to see what lies beyond it.");
  return steps.length > 0 && section("Supersessions and amendments", chain(steps, iri), cut);
}

function neighbourhood(all, steps) {
  const isNew = ({ iri, property }) => !(CHAINED.includes(property) && steps.some((step) => step.iri === iri));
  const around = { ...all, incoming: all.incoming.filter(isNew), outgoing: all.outgoing.filter(isNew) };
  const isAlone = !around.incoming.length && !around.outgoing.length;
  if (isAlone && steps.length) return null;
  return section(
    "Neighbours",
    isAlone ? meta("Nothing links to it, and it links to nothing.") : graph(around),
    around.cut && meta("It has more links than are drawn. A SPARQL query can list them all."),
  );
}

/** Its content is made when it is opened, so that searching the page does not find an overruled status. */
function folded(title, draw) {
  const content = el("div");
  return el("details", { ontoggle: () => fill(content, draw()) }, el("summary", null, title), content);
}

function envelope(record) {
  const code = (text) => text && el("code", null, text);
  const { iri, id, signer, scope, consent } = record;
  const signed = terms([["IRI", code(iri)], ["Id", code(id)], ["Signer", code(signer)], ["Scope", scope], ["Consent", consent]]);
  const said = isRetired(record) && meta("The triples are its own words, which a later record may have superseded.");
  return folded("Envelope and triples", () => [signed, said, record.triples && el("pre", null, record.triples)]);
}

export default function record({ ref }) {
  const title = el("h1", { tabindex: -1 }, "Record");
  const body = loaded(async () => {
    const record = await get("record", { ref });
    const [around, whole] = await Promise.all([
      record.state === "live" && get("neighbours", { ref: record.id }),
      record.properties["cam:text"] && get("document", { ref: record.id }),
    ]);
    const isClaim = around && (record.properties["cam:key"] || record.checks.length > 0);
    const gone = ["forgotten", "purged"].includes(record.state);
    retitle(title, gone ? `A ${record.outcome ?? record.state} record` : clip(record.text, 200));
    return [
      meta(
        !gone && [badge(record.kind), record.provenance !== "inferred" && badge(record.status), tag(record.provenance)],
        writtenBy(record),
        whole ? [] : place(record),
        el("code", null, shortId(record.id)),
        isClaim && el("a", { href: to("fact", { ref: record.iri }) }, "Confidence and checks"),
        session.role === "owner" && el("a", { href: to("timeline", { ref: record.id }) }, "Its timeline"),
      ),
      warning(record),
      amendments(record),
      record.evidence_absent && evidence(record),
      succession(record),
      whole && [wholeText(record, whole), folded("What Camayoc read from it", () => properties(record))],
      !whole && !gone && el("div.card", null, properties(record)),
      around && neighbourhood(around, record.chain),
      section("History", el("ol.cord", null, record.history.map((version) => versionItem(version, record)))),
      envelope(record),
    ];
  });
  return [el("header.heading.close", null, title), body];
}
