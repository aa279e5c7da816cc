// The SPARQL editor, with the stored queries and their parameters.

import { remember, to } from "../address.js";
import { get, post, session, sparql as runQuery } from "../api.js";
import { announce, el, fill } from "../dom.js";
import { count } from "../format.js";
import { badge, empty, field, form, heading, loaded, meta, note, prose, recordLink } from "../parts.js";
import { region, sentence, table } from "../parts.js";

const ROWS = 200;
const PARAM = "param.";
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

function ownersOnly() {
  const how = sentence("The history is the owner’s. Run `camayoc token add NAME --role owner`, and ");
  return note("lead", how, el("a", { href: to("token") }, "paste the token"), ".");
}

async function run({ name, query, dataset, as_of: asOf, ...rest }, question, place) {
  if ((question ? question.history : dataset === "history") && session.role !== "owner") return ownersOnly();
  if (!name) return answerTable(await runQuery(query, dataset, asOf), place);
  const given = Object.entries(rest).filter(([key, value]) => key.startsWith(PARAM) && value);
  const params = Object.fromEntries(given.map(([key, value]) => [key.slice(PARAM.length), value]));
  return answerTable(await post("ask", { name, params, sparql: query, as_of: asOf || null }), place);
}

async function editor(params) {
  const questions = (await get("questions")).filter(({ state }) => state === "STORED");
  const [results, parameters] = [region(), el("div.row")];
  const select = chooser(questions, params.name);
  const question = () => questions.find(({ name }) => name === select.value);
  const text = el("textarea", { name: "query", rows: 9, spellcheck: "false", wrap: "off", required: true });
  const datasets = ["live", "history"].map((name) => el("option", { selected: name === params.dataset }, name));
  const dataset = el("select", { name: "dataset" }, datasets);
  let stored;

  async function open(given) {
    const chosen = question();
    const sparql = chosen ? (await get("stored-query", { name: chosen.name })).sparql.trim() : EXAMPLE;
    if (chosen !== question()) return;
    stored = chosen && sparql;
    text.value = given.query ?? sparql;
    fill(parameters, chosen?.params.map((each) => parameter(each, given)));
    dataset.disabled = Boolean(chosen);
    if (chosen) dataset.value = chosen.history ? "history" : "live";
  }

  const submit = (values) => {
    remember("sparql", { ...values, query: text.value === stored ? null : text.value });
    results.load(() => run(values, question(), results));
  };
  const asOf = el("input", { name: "as_of", value: params.as_of, placeholder: "2026-03-01 or tx:12" });
  const controls = el(
    "div.row",
    null,
    field("Dataset", dataset),
    session.role === "owner" && field("As of, in the ledger’s time: no ADR’s date, and no followed files", asOf),
    el("button.primary", { "aria-keyshortcuts": "Control+Enter" }, "Run"),
    el("small", null, "Ctrl+Enter"),
  );
  const whole = form("form.editor", submit, field("Stored query", select), parameters, field("Query", text), controls);
  whole.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    whole.requestSubmit();
  });
  select.addEventListener("change", () => results.load(() => open({})));
  await open(params);
  const values = Object.fromEntries(new FormData(whole));
  if ((params.query || params.name) && whole.checkValidity()) results.load(() => run(values, question(), results));
  return [whole, results];
}

export default function sparql(params) {
  const lede = "Read-only. The prefixes `cam`, `plane`, `prov`, `rdf`, `rdfs` and `xsd` are declared for you.";
  return [heading("SPARQL", lede), loaded(() => editor(params))];
}
