// The SPARQL editor, with the stored queries and their parameters.

import { remember, to } from "../address.js";
import { get, post, session, sparql as runQuery } from "../api.js";
import { announce, el, fill } from "../dom.js";
import { clip, count } from "../format.js";
import { badge, empty, field, form, heading, loaded, meta, prose, recordLink } from "../parts.js";
import { region, sentence, table } from "../parts.js";

const ROWS = 200;
const PARAM = "param.";
const DRAFT = "camayoc.query";
const AS_OF = "“As of” is the ledger’s time: what had been recorded by then. It is not the date on an ADR, and it leaves followed files out.";
const EXAMPLE = `SELECT ?choice ?why ?decision {
  ?decision a cam:Decision ; cam:chose ?choice .
  OPTIONAL { ?decision cam:rationale ?why }
} LIMIT 20`;

function cell(term) {
  if (!term) return null;
  if (term.type === "uri") return el("code", null, recordLink(term.value.replace(/^urn:camayoc:record:/, ""), term.value));
  if (term.type === "bnode") return el("code", null, `_:${term.value}`);
  return prose(term.type === "triple" ? JSON.stringify(term.value) : term.value, 160);
}

function answerTable(answer, place, limit = ROWS) {
  if ("boolean" in answer) return el("p.value", null, answer.boolean ? "Yes" : "No");
  const cut = answer.cut && badge("cut at the row limit");
  if ("turtle" in answer) return [meta("Turtle", cut), el("pre.card", null, answer.turtle || "No triples.")];
  const [names, rows] = [answer.head.vars, answer.results.bindings];
  announce(count(rows.length, "row"));
  if (!rows.length) return empty("No rows", "The query ran, and nothing matched.");
  const onclick = () => place.load(async () => answerTable(answer, place, limit * 2));
  return [
    meta(count(rows.length, "row"), cut),
    table("Results", names, rows.slice(0, limit).map((row) => names.map((name) => cell(row[name]))), "results"),
    rows.length > limit && el("p.pager", null, el("button", { type: "button", onclick }, "Show more")),
  ];
}

function chooser(questions, chosen) {
  const option = ({ name, question, history }) =>
    el("option", { value: name, selected: name === chosen }, question, history && " (history)");
  const areas = [...Map.groupBy(questions, ({ area }) => area)];
  const groups = areas.map(([label, those]) => el("optgroup", { label }, those.map(option)));
  return el("select", { name: "name" }, el("option", { value: "" }, "Your own query"), groups);
}

function parameter({ name, type, description, choices, required, default: usual }, given) {
  const value = given[PARAM + name] ?? usual ?? "";
  const options = choices.map((choice) => el("option", { selected: choice === value }, choice));
  const control = choices.length
    ? el("select", { name: PARAM + name }, options)
    : el("input", { name: PARAM + name, value, required, placeholder: type });
  return field([el("code", null, `$${name}`), " ", description], control);
}

function ownersOnly(what) {
  const why = `Nothing was run. ${what} is the owner’s, since it holds what was later forgotten.`;
  const how = sentence(" Run `camayoc token add NAME --role owner`, and ");
  return el("p.note.unsure", { role: "alert" }, why, how, el("a", { href: to("token") }, "paste the token"), ".");
}

function refusal({ dataset, as_of: asOf }, question) {
  if (session.role === "owner") return null;
  if (question ? question.history : dataset === "history") return ownersOnly("The history");
  return asOf.trim() ? ownersOnly(`The memory as of ${asOf.trim()}`) : null;
}

async function run({ name, query, dataset, as_of: asOf, ...rest }, place) {
  if (!name) return answerTable(await runQuery(query, dataset, asOf), place);
  const given = Object.entries(rest).filter(([key, value]) => key.startsWith(PARAM) && value);
  const params = Object.fromEntries(given.map(([key, value]) => [key.slice(PARAM.length), value]));
  return answerTable(await post("ask", { name, params, sparql: query, as_of: asOf || null }, { onlyReads: true }), place);
}

/** `params` fill the form. They are run only if they `cameByLink`. */
async function editor(params, cameByLink) {
  const questions = (await get("questions")).filter(({ state }) => state === "STORED");
  const [results, parameters] = [region(), el("div.row")];
  const wanted = params.name?.trim().toLowerCase();
  const select = chooser(questions, wanted);
  const question = () => questions.find(({ name }) => name === select.value);
  const isMissing = wanted && !question();
  const notice = el("div", null, isMissing && noSuchQuery(params.name));
  const text = el("textarea", { name: "query", rows: 9, spellcheck: "false", wrap: "off", required: true });
  const dataset = el("select", { name: "dataset" }, ["live", "history"].map((name) => el("option", null, name)));
  let stored;
  // One's own query is kept, with its dataset, while a stored one is looked at.
  let own = wanted ? {} : params;

  async function open(given) {
    const chosen = question();
    const sparql = chosen ? (await get("stored-query", { name: chosen.name })).sparql.trim() : EXAMPLE;
    if (chosen !== question()) return;
    stored = chosen && sparql;
    text.value = given.query ?? sparql;
    fill(parameters, chosen?.params.map((each) => parameter(each, given)));
    dataset.disabled = Boolean(chosen);
    dataset.value = (chosen ? chosen.history : given.dataset === "history") ? "history" : "live";
  }

  const values = () => Object.fromEntries(new FormData(whole));
  const state = () => ({ ...values(), query: text.value === stored ? undefined : text.value });
  const keep = () => {
    if (!question()) own = values();
    sessionStorage.setItem(DRAFT, JSON.stringify(state()));
  };
  const show = () => {
    const refused = refusal(values(), question());
    fill(notice, refused);
    refused?.scrollIntoView({ block: "nearest" });
    results.load(async () => !refused && run(values(), results));
  };
  const submit = () => {
    remember("sparql", state());
    show();
  };
  const asOf = el("input", { name: "as_of", value: params.as_of, placeholder: "2026-03-01 or tx:12", "aria-describedby": "as-of" });
  const controls = el(
    "div.row.controls",
    null,
    field("Dataset", dataset),
    field("As of", asOf),
    el("button.primary", { "aria-keyshortcuts": "Control+Enter" }, "Run"),
    el("small", null, "Ctrl+Enter"),
  );
  const fields = [field("Stored query", select), parameters, field("Query", text), controls];
  const whole = form("form.editor", submit, fields, el("small", { id: "as-of" }, AS_OF));
  whole.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    whole.requestSubmit();
  });
  whole.addEventListener("input", ({ target }) => target === select || keep());
  select.addEventListener("change", () => {
    fill(notice);
    results.load(() => open(question() ? {} : own).then(keep));
  });
  await open(isMissing ? { query: "", ...params } : params);
  const isAsked = cameByLink && !isMissing && (params.query || wanted);
  if (isAsked && (whole.checkValidity() || refusal(values(), question()))) show();
  return [notice, whole, results];
}

function noSuchQuery(name) {
  const advice = [" No stored query is named ", el("code", null, clip(name, 100)), ", so nothing was run. Choose one below."];
  return el("p.note.bad", { role: "alert" }, el("strong", null, "No such query."), advice);
}

export default function sparql(params) {
  const lede = "Read-only. The prefixes `cam`, `plane`, `prov`, `rdf`, `rdfs` and `xsd` are declared for you.";
  const cameByLink = Object.keys(params).length > 0;
  const given = cameByLink ? params : JSON.parse(sessionStorage.getItem(DRAFT) ?? "{}");
  return [heading("SPARQL", lede), loaded(() => editor(given, cameByLink))];
}
