// How two versions of a subject differ.

import { el } from "./dom.js";
import { duration } from "./format.js";
import { prose, recordLink, terms } from "./parts.js";

function worded(name, { text, iri }) {
  if (iri) return recordLink(iri, text);
  // Never folded, since the change may be at its end.
  return el("span.prose", null, name === "half-life" ? duration(text) : text);
}

/** What goes and what comes, each marked by a word as well as by colour. */
export function differences(found) {
  const line = (name, tag, word) => (value) => el(tag, null, el("small", null, word), " ", worded(name, value));
  const rows = found.map(({ name, removed, added }) => {
    const [goes, comes] = removed.length && added.length ? ["from", "to"] : ["drops", "adds"];
    return [name, [removed.map(line(name, "del.bad", goes)), added.map(line(name, "ins.good", comes))]];
  });
  return rows.length > 0 && el("div.differences", null, terms(rows));
}

/** What a new subject says. */
export function details(found) {
  const each = (name) => (value) => el("p", null, value.iri || name === "half-life" ? worded(name, value) : prose(value.text));
  return found.length > 0 && el("div.differences", null, terms(found.map(({ name, added }) => [name, added.map(each(name))])));
}
