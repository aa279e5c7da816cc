// The health of this repository's memory. Each part loads by itself, and has a figure at the top.

import { to } from "../address.js";
import { get } from "../api.js";
import { el, fill } from "../dom.js";
import { at, checkItem, code, decisionLink, excerpt, fileLink, unusedChecks } from "../findings.js";
import { clip, count, date } from "../format.js";
import { badge, firstFew, heading, loaded, meta, note, recordLink, sentence, tone } from "../parts.js";

const WAITING = 100;
const LIST = "ol.cord.findings";

const say = (text) => el("p.gist", null, sentence(text));

const leftOut = (shown, total) =>
  total > shown.length && say(`These are the first ${shown.length.toLocaleString("en")}. \`camayoc check --all\` lists them all.`);

/** The violations that break one decision in one way. */
function violationsItem(those) {
  const place = ({ file, line, text }) => el("li", null, meta(fileLink(file, line)), excerpt(line, text));
  return el(
    "li.bad",
    null,
    el("h3", null, decisionLink(those[0])),
    meta(those[0].message),
    firstFew("ul.places", those, place, 2),
  );
}

async function violated(ask) {
  const { checks, problems } = await ask("checks");
  const unused = problems.length > 0 && note("stale", "Some checks could not be used. “Checks” below says why.");
  if (!checks.length && !unused) return { body: say("Nothing was checked, since no decision has a check.") };
  const { violations, total, warnings } = await ask("violations");
  const alike = Map.groupBy(violations, ({ source, title, message }) => [source, title, message].join("\n"));
  const ofChanges = checks.some(({ kind }) => kind === "frozen" || kind === "together");
  const more = ofChanges ? " `frozen` and `together` judge only changes." : "";
  const warningItem = ({ kind, file, line, message }) =>
    el("li.unsure", null, meta(badge(kind.replace("_", " ")), file && fileLink(file, line)), el("p", null, sentence(message)));
  return {
    figure: total,
    tone: total ? "bad" : unused ? "unsure" : "good",
    body: [
      say(`The working tree has ${total ? count(total, "violation") : "no violation"}.${more}`),
      unused,
      firstFew(LIST, [...alike.values()], violationsItem, 3),
      leftOut(violations, total),
      warnings.length > 0 &&
        el("details", null, el("summary", null, count(warnings.length, "warning")), firstFew(LIST, warnings, warningItem)),
    ],
  };
}

function brokenItem({ source, line, reference, kind, commit, now, text, iri }) {
  const place = iri ? recordLink(iri, at(source, line)) : at(source, line);
  return el(
    "li.unsure",
    null,
    el("p", null, `The ${kind} `, code(reference), " is missing", commit && [" since ", code(commit.slice(0, 7))], ".", now && [" It is now ", code(now), "."]),
    meta(el("span.key", null, place)),
    excerpt(line, text, reference),
  );
}

async function references(ask) {
  const [{ files }, { broken, total, documents, partial }] = await Promise.all([ask("followed"), ask("broken")]);
  if (!files.length) return { body: say("No document is followed, so no reference was judged.") };
  const found = `${count(documents, "document")} ${documents === 1 ? "names" : "name"} what the repository does not have.`;
  return {
    figure: total,
    tone: total || partial ? "unsure" : "good",
    body: [
      say(total ? found : "None was found in the documents in force."),
      partial && note("stale", "Without git’s whole history, few references can be judged."),
      firstFew(LIST, broken, brokenItem, 3),
      leftOut(broken, total),
    ],
  };
}

async function awaiting() {
  const waiting = await get("awaiting", { limit: WAITING + 1 });
  const item = ({ id, kind, text, writer }) =>
    el(`li.${tone(kind)}`, null, el("h3", null, recordLink(id, text)), meta(badge(kind), `by ${writer}`));
  const review = el("p.gist", null, "None is trusted until the owner rules on it in ", el("a", { href: to("review") }, "the review"), ".");
  return {
    figure: waiting.length > WAITING ? `${WAITING}+` : waiting.length,
    tone: waiting.length ? "unsure" : "good",
    body: waiting.length
      ? [review, firstFew(LIST, waiting.slice(0, WAITING), item, 3)]
      : say("Nothing. What agents infer or contest will wait here."),
  };
}

async function checked(ask) {
  const { checks, problems } = await ask("checks");
  const decisions = new Set(checks.map(({ source, title }) => `${source}\n${title}`)).size;
  const none = "No decision has a check. One in `.camayoc/checks.toml` stops a change that breaks its decision.";
  return {
    figure: decisions,
    tone: problems.length ? "bad" : "known",
    body: [
      say(decisions ? `${count(checks.length, "check")}, for ${count(decisions, "decision")}.` : none),
      unusedChecks(problems),
      firstFew(LIST, checks, checkItem, 3),
    ],
  };
}

function followedFiles(files) {
  const name = (source) => source.slice(source.lastIndexOf("/") + 1);
  const folders = Map.groupBy(files.filter(({ is_adr }) => is_adr), ({ source }) => source.slice(0, -name(source).length));
  const folder = ([path, those]) => {
    const adrs = count(those.reduce((sum, { decisions }) => sum + decisions, 0), "ADR");
    const list = el("ul", null, those.map(({ source, iri }) => el("li.key", null, recordLink(iri, name(source)))));
    return el("li", null, el("details", null, el("summary", null, code(path || "./"), " ", el("small", null, adrs)), list));
  };
  const file = ({ source, iri, decisions }) =>
    el("li", null, el("span.key", null, recordLink(iri, source)), " ", el("small", null, count(decisions, "rule")));
  const rows = [...[...folders].map(folder), ...files.filter(({ is_adr }) => !is_adr).map(file)];
  return firstFew("ul.files", rows, (row) => row, 6);
}

async function followed(ask) {
  const { adrs, rules, files, problems } = await ask("followed");
  const none =
    "No file is followed. In a repository, `camayoc bootstrap` finds the ADRs and instruction files. " +
    "Anywhere, `camayoc decide` records a decision.";
  const problem = ({ source, reason }) => el("li.unsure", null, meta(code(source)), el("p", null, sentence(reason)));
  return {
    figure: files.length,
    tone: "known",
    body: [
      say(files.length ? `${count(adrs, "ADR")} and ${count(rules, "rule")}, as this checkout has them.` : none),
      followedFiles(files),
      problems.length > 0 &&
        el("details", null, el("summary", null, `${count(problems.length, "problem")} in reading them`), firstFew(LIST, problems, problem)),
    ],
  };
}

function droppedItem({ kind, name, manifest, commit, date: when, subject, replaced_by: successor }) {
  const what = kind === "revert" ? `Reverted: ${clip(name, 160)}` : [code(name), " was removed", successor && [", for ", code(successor)], "."];
  return el(
    "li.plain",
    null,
    el("p", null, what),
    meta(date(when.slice(0, 10)), manifest && fileLink(manifest), el("span", null, code(commit.slice(0, 7)), " ", clip(subject, 120))),
  );
}

async function dropped() {
  const { dropped, unjudged } = await get("dropped");
  const found = dropped.length ? "What git’s history shows was tried and given up, newest first." : "Git’s history shows nothing given up.";
  return {
    figure: dropped.length || (unjudged ? null : 0),
    tone: "plain",
    body: [say(unjudged ?? found), firstFew(LIST, dropped, droppedItem, 3)],
  };
}

/** Each has its title, the words under its figure (for one, and for several), and what finds both. */
const PARTS = [
  ["Violations", "violation", "violations", violated],
  ["Broken references", "broken reference", "broken references", references],
  ["Awaiting a ruling", "awaits a ruling", "await a ruling", awaiting],
  ["Checks", "decision has checks", "decisions have checks", checked],
  ["Followed", "file is followed", "files are followed", followed],
  ["Dropped", "thing was dropped", "things were dropped", dropped],
];

function part([title, one, several, find], ask) {
  const [figure, words] = [el("strong", null, "…"), el("span", null, several)];
  const head = el("h2", { tabindex: -1 }, title);
  const onclick = () => {
    head.scrollIntoView();
    head.focus({ preventScroll: true });
  };
  const tile = el("button.plain", { type: "button", onclick }, figure, " ", words);
  const body = loaded(async () => {
    const found = await find(ask).catch((failure) => {
      fill(figure, "?");
      throw failure;
    });
    fill(figure, found.figure?.toLocaleString("en") ?? "–");
    fill(words, found.figure === 1 ? one : several);
    tile.className = found.tone ?? "plain";
    return found.body;
  });
  return { tile, section: el("section.part", { "aria-label": title }, head, body) };
}

export default function health() {
  // Parts share an answer, but not a failure, which they may try again.
  const answers = new Map();
  const ask = (name) => {
    if (!answers.has(name)) answers.set(name, get(name).catch((failure) => (answers.delete(name), Promise.reject(failure))));
    return answers.get(name);
  };
  const parts = PARTS.map((each) => part(each, ask));
  const head = heading("Health", "How this project stands with what it decided.");
  // A failure here is one that the parts report.
  ask("followed").then(({ project }) => fill(head.lastChild, "How ", el("strong", null, project), " stands with what it decided."), () => {});
  return [head, el("div.tally", null, parts.map(({ tile }) => tile)), parts.map(({ section }) => section)];
}
