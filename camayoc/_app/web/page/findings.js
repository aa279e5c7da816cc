// Checks and findings, as the views of the repository show them.

import { to } from "./address.js";
import { el } from "./dom.js";
import { clip } from "./format.js";
import { meta, note, recordLink, sentence } from "./parts.js";

const KINDS = {
  forbid: (terms, where) => ["Forbids ", terms, " in ", where],
  require: (terms, where) => ["Requires ", terms, " in ", where],
  forbid_dependency: (terms, where) => ["Forbids depending on ", terms, " in ", where],
  frozen: (_, where) => ["Forbids changing ", where],
  together: (terms, where) => ["A change to ", where, " needs one to ", terms],
};

export const code = (text) => el("code", null, text);

export const codes = (texts) => texts.map((text, index) => [index > 0 && ", ", code(text)]);

export const at = (file, line) => (line ? `${file}:${line}` : file);

/** A file and its line, which leads to what applies there. */
export const fileLink = (path, line) => el("a.key", { href: to("file", { path }) }, at(path, line));

/** A decision that is in no followed file has no record to lead to. */
export const decisionLink = ({ iri, title }) => (iri ? recordLink(iri, title) : clip(title, 200));

/** A line of a file, with its number, and `marked` picked out. */
export function excerpt(line, text, marked) {
  const start = marked ? text.indexOf(marked) : -1;
  const parts = start < 0 ? text : [text.slice(0, start), el("mark", null, marked), text.slice(start + marked.length)];
  return text && el("pre.excerpt", null, line && el("span.number", null, line), el("span", null, parts));
}

export function checkItem(check) {
  const { kind, terms, paths, excepted, message, file, line } = check;
  const where = [paths.length ? codes(paths) : "any file", excepted.length > 0 && [" (but not ", codes(excepted), ")"]];
  return el(
    "li.known",
    null,
    el("h3", null, decisionLink(check)),
    el("p", null, KINDS[kind](codes(terms), where), "."),
    meta(message, code(at(file, line))),
  );
}

export const unusedChecks = (problems) =>
  problems.map((problem) => note("refuted", el("strong", null, "Not checked. "), sentence(problem)));
