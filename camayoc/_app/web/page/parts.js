// Pieces that several views share.

import { to, toRecord } from "./address.js";
import { el, fill } from "./dom.js";
import { clip, moment } from "./format.js";

const TONES = new Map(
  Object.entries({
    good: ["accepted", "in force", "verified", "confirmed", "usable", "live", "promoted"],
    bad: ["rejected", "refuted", "conflicted", "not usable", "challenge", "purged", "forgotten"],
    unsure: ["inferred", "lead", "unlocated", "errored", "inconclusive", "doubted", "disputed", "stale", "uncommitted"],
    known: ["declared", "observed", "proposed", "settled"],
  }).flatMap(([tone, words]) => words.map((word) => [word, tone])),
);

/** The class that colours a word of status. Colour only ever repeats what a word says. */
export const tone = (word) => TONES.get(word) ?? "plain";

export const badge = (word) => word && el(`span.badge.${tone(word)}`, null, word);

export const tag = (provenance) =>
  provenance === "inferred" ? el("span.badge.unsure", null, "inferred lead") : badge(provenance);

export const when = (time) => el("time", { datetime: time, title: time }, moment(time));

export const recordLink = (iri, text) => el("a", { href: toRecord(iri) }, clip(text ?? iri, 200));

/** One of the server's sentences, with its `commands` set as code. */
export const sentence = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", null, part) : part));

export const heading = (title, lede) =>
  el("header.heading", null, el("h1", { tabindex: -1 }, title), lede && el("p", null, sentence(lede)));

/** Name a view once its subject has loaded. */
export function retitle(title, text) {
  fill(title, text);
  if (title.isConnected) document.title = `${text} · Camayoc`;
}

export const section = (title, ...children) => el("section", null, el("h2", null, title), children);

export const meta = (...items) =>
  el("p.meta", null, items.flat().map((item) => item && (item instanceof Node ? item : el("span", null, item))));

export const note = (word, ...children) => el(`p.note.${tone(word)}`, null, children);

export const writtenBy = ({ writer }) => writer && `written by ${writer.name} (${writer.role})`;

/** The file that a record is from, with its line. */
export const place = ({ source, line, uncommitted }) =>
  source ? [el("code", null, line ? `${source}:${line}` : source), uncommitted && badge("uncommitted")] : [];

/** What a record cites. A source is shown elsewhere, so it is repeated only to say that it is missing. */
export function evidence({ evidence, evidence_absent: isMissing, source, line }) {
  if (!evidence || ([source, `${source}:${line}`].includes(evidence) && !isMissing)) return null;
  const cited = ["Evidence ", el("code", null, clip(evidence, 200))];
  return isMissing ? note("refuted", ...cited, ", which does not exist.") : meta(el("span", null, cited));
}

export const empty = (title, advice) =>
  el("div.empty", null, el("img", { src: "mark.svg", alt: "" }), el("h2", null, title), el("p", null, sentence(advice)));

/** A list of terms and what they stand for. Pairs without a value are left out. */
export function terms(pairs) {
  const given = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  const rows = given.map(([term, value]) => [el("dt", null, term), el("dd", null, value)]);
  return rows.length > 0 && el("dl.terms", null, rows);
}

export const bullets = (items) =>
  items.length > 1 ? el("ul", null, items.map((item) => el("li", null, item))) : items;

/** Stored text with its line breaks. A long one is folded. */
export function prose(text, length = 280) {
  if (!text) return null;
  const folded = clip(text.replace(/\n\s*\n/g, "\n"), length);
  if (text.length < length * 1.3) return el("span.prose", null, text);
  const body = el("span.prose", null, folded);
  const onclick = () => {
    const open = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", open);
    fill(body, open ? text : folded);
    fill(button, open ? "Show less" : "Show all");
  };
  const button = el("button.link", { type: "button", "aria-expanded": "false", onclick }, "Show all");
  return [body, " ", button];
}

/** `kind` is a class for the styles. */
export function table(label, columns, rows, kind = "stacks") {
  const head = el("tr", null, columns.map((column) => el("th", { scope: "col" }, column)));
  const body = rows.map((cells) => el("tr", null, cells.map((cell) => el("td", null, cell))));
  const whole = el(`table.${kind}`, null, el("thead", null, head), el("tbody", null, body));
  return el("div.scroller", { role: "region", "aria-label": label, tabindex: 0 }, whole);
}

export const field = (label, control) => el("label.field", null, el("span", null, label), control);

/** A form that hands `submit` its values by name, and the button that was pressed. */
export function form(tag, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)), event.submitter);
  };
  return el(tag, { onsubmit }, children);
}

/** A search box and a set of choices, which `apply` is given whenever either changes. */
export function filters(label, text, name, choices, chosen, apply) {
  const onchange = (event) => event.target.form.requestSubmit();
  const radios = choices.map(([value, words]) =>
    el("label", null, el("input", { type: "radio", name, value, checked: value === chosen, onchange }), words),
  );
  const input = el("input", { type: "search", name: "text", value: text, placeholder: label, "aria-label": label });
  const group = el("div.choices", { role: "radiogroup", "aria-label": "Show" }, radios);
  return form("form.filters", apply, group, el("div.row", null, input, el("button", null, "Filter")));
}

/** A long question box, and its button. */
export const questionForm = (submit, attributes, words) =>
  form("form.row.question", submit, el("input", { type: "search", ...attributes }), el("button.primary", null, words));

/** A list of the first few items, as `draw` makes them, with a button for the rest. */
export function firstFew(tag, items, draw, few = 5) {
  if (!items.length) return null;
  const shown = items.length > few + 1 ? few : items.length;
  const list = el(tag, null, items.slice(0, shown).map(draw));
  const onclick = () => {
    list.append(...items.slice(shown).map(draw));
    Object.assign(list.children[shown], { tabIndex: -1 }).focus({ preventScroll: true });
    button.remove();
  };
  const button = el("button.link.rest", { type: "button", onclick }, `Show the other ${(items.length - shown).toLocaleString("en")}`);
  return [list, shown < items.length && button];
}

export function problem(failure, retry) {
  const reasons = (failure.violations ?? []).map(({ message }) => el("p", null, sentence(message)));
  const transient = failure.status === 0 || failure.status === 429 || failure.status >= 500;
  return el(
    "div.note.bad",
    { role: "alert" },
    el("p.prose", null, sentence(failure.message)),
    reasons,
    [401, 403].includes(failure.status) && retry && el("a", { href: to("token") }, "Give a token"),
    (transient || failure.status === 401) && retry && el("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** A place for an answer. Its `load` shows waiting, then what `draw` makes or why it failed. */
export function region() {
  const element = el("div.region");
  let latest;
  element.load = async (draw) => {
    const mine = (latest = Symbol());
    element.setAttribute("aria-busy", "true");
    if (!element.hasChildNodes()) fill(element, el("p.waiting", null, "Reading the cords…"));
    const content = await draw().catch((failure) => problem(failure, () => element.load(draw)));
    // A slow answer must not replace a later one.
    if (mine !== latest) return;
    const hadFocus = element.contains(document.activeElement);
    fill(element, content).removeAttribute("aria-busy");
    if (hadFocus) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
  };
  return element;
}

export function loaded(draw) {
  const element = region();
  element.load(draw);
  return element;
}
