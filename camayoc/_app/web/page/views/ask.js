// Was this decided? The verdict, and the passages behind it.

import { remember, to } from "../address.js";
import { get } from "../api.js";
import { announce, el } from "../dom.js";
import { count } from "../format.js";
import { empty, evidence, heading, meta, note, questionForm, recordLink } from "../parts.js";
import { region, section, sentence, tone } from "../parts.js";
import { decisionItem, NO_DECISIONS, standing } from "./decisions.js";

const VERDICTS = {
  settled: "Decided before",
  lead: "Only a lead",
  related: "Something related",
  nothing_found: "Nothing found",
  empty: "Nothing to search",
};
const PARTS = {
  chosen: "From what was chosen",
  reason: "From the reason",
  "passed over": "An option that was passed over",
  context: "From the context",
  rejected: "From a proposal that was rejected",
  overruled: "From a decision that is no longer in force",
};

function matchItem(match) {
  const place = [PARTS[match.part], match.section && match.part !== "passed over" && `under “${match.section}”`];
  const quoted = match.passage !== match.title && [
    el("figcaption", null, place.filter(Boolean).join(", ")),
    el("blockquote.prose", null, match.passage),
  ];
  return el(
    `li.${tone(match.provenance === "inferred" ? "lead" : match.status)}`,
    null,
    el("h3", null, recordLink(match.iri, match.title)),
    standing(match, `score ${match.score.toFixed(2)}`),
    evidence(match),
    quoted && el("figure.passage", null, quoted),
    match.via && meta(el("span", null, "Found through ", recordLink(match.via, "a decision that it superseded"), ".")),
    match.superseded_by && note("plain", "Superseded by ", recordLink(match.superseded_by, "a later decision"), "."),
    match.drift && note("refuted", el("strong", null, "Drifted. "), match.drift),
  );
}

async function answer(proposal) {
  const { verdict, advice, matches, searched, method, note: why } = await get("settled", { proposal });
  announce(`${VERDICTS[verdict]}. ${advice}`);
  const compared = `Compared with ${count(searched, "decision")}, by ${method === "lexical" ? "words" : "words and meaning"}.`;
  const items = matches.length > 0 && el("ol.cord", null, matches.map(matchItem));
  const distant = items && el("details", null, el("summary", null, "The nearest, though none is close"), items);
  return [
    el(`div.verdict.${tone(verdict)}`, null, el("h2", null, VERDICTS[verdict]), el("p", null, advice)),
    verdict === "nothing_found" ? distant : items,
    meta(el("span", null, compared, " ", why && sentence(why))),
  ];
}

async function latest() {
  const { decisions, counts } = await get("decisions", { limit: 3 });
  if (!counts.all) return empty(...NO_DECISIONS);
  const more = el("a", { href: to("decisions") }, `${count(counts["in-force"], "decision")} in force`);
  return section("Decided lately", el("ol.cord", null, decisions.map(decisionItem)), more);
}

/** What was typed and not yet asked. */
let unsent = "";

export default function ask({ q = "" }) {
  const results = region();
  const show = (proposal) => results.load(() => (proposal.trim() ? answer(proposal) : latest()));
  const submit = ({ q }) => {
    unsent = "";
    remember("ask", { q });
    show(q);
  };
  const placeholder = "Use Redis for the job queue";
  const oninput = (event) => (unsent = event.target.value);
  const box = { name: "q", value: q || unsent, placeholder, "aria-label": "Proposal", oninput };
  show(q);
  return [
    heading("Was this decided?", "Say what you mean to do, and read what came before."),
    questionForm(submit, box, "Ask"),
    results,
  ];
}
