// What applies to a file or folder: checks, decisions, rules and lessons.

import { remember } from "../address.js";
import { get } from "../api.js";
import { rendered } from "../document.js";
import { announce, el } from "../dom.js";
import { at, checkItem, code, codes, unusedChecks } from "../findings.js";
import { count } from "../format.js";
import { badge, empty, firstFew, heading, meta, note, place, questionForm, recordLink } from "../parts.js";
import { region, section, tag, tone, writtenBy } from "../parts.js";

const LIST = "ol.cord.findings";
const REASONS = { check: "has a check here", paths: "is for", names: "names it" };

function ruleItem(rule) {
  const { iri, title, content, origin, applies, paths, broken, source, line, uncommitted } = rule;
  const ownLine = [el("span.key", null, recordLink(iri, at(source, line))), uncommitted && badge("uncommitted")];
  const reason = applies in REASONS && el("span", null, REASONS[applies], applies === "paths" && [" ", codes(paths)]);
  return el(
    "li.known",
    null,
    origin === "rule" ? rendered(content) : el("h3", null, recordLink(iri, title)),
    meta(origin === "rule" && source ? ownLine : place(rule), reason),
    broken.length > 0 && note("stale", "It names what is missing: ", codes(broken.map(({ reference }) => reference)), "."),
  );
}

function lessonItem(lesson) {
  const { iri, kind, text, provenance, paths } = lesson;
  return el(
    `li.${tone(provenance)}`,
    null,
    el("h3", null, recordLink(iri, text)),
    meta(tag(provenance), kind, writtenBy(lesson), el("span", null, codes(paths))),
  );
}

async function answer(given) {
  const { path, exists, rules, checks, problems, lessons } = await get("for-path", { path: given });
  const particular = rules.filter(({ applies }) => applies !== "everywhere");
  const groups = [
    ["Checks", checks, checkItem],
    ["Decisions", particular.filter(({ origin }) => origin !== "rule"), ruleItem],
    ["Rules", particular.filter(({ origin }) => origin === "rule"), ruleItem],
    ["Lessons", lessons, lessonItem],
    ["Rules for every file", rules.filter(({ applies }) => applies === "everywhere"), ruleItem],
  ].filter(([, items]) => items.length);
  announce(`${count(rules.length, "decision")}, ${count(checks.length, "check")} and ${count(lessons.length, "lesson")}`);
  return [
    !exists && note("stale", code(path), " is not among the project’s files. This is what would apply to it."),
    unusedChecks(problems),
    groups.map(([title, items, draw]) => section([title, " ", el("small", null, items.length)], firstFew(LIST, items, draw))),
    !groups.length && empty("Nothing applies", "No rule, decision, check or lesson is for this path, or names it."),
  ];
}

const invitation = () => empty("Name a file or a folder", "It need not exist yet. `camayoc rules PATH` answers in a terminal.");

export default function file({ path = "" }) {
  const results = region();
  const show = (path) => results.load(async () => (path.trim() ? answer(path) : invitation()));
  const submit = ({ path }) => {
    remember("file", { path });
    show(path);
  };
  const box = { name: "path", value: path, placeholder: "src/app.py", "aria-label": "Path", spellcheck: "false", autocapitalize: "off" };
  show(path);
  return [
    heading("What applies to this file?", "Give its path from the project’s root, and read what to know before you change it."),
    questionForm(submit, box, "Show"),
    results,
  ];
}
