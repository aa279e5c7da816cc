// The review queue: challenges and leads, to promote or reject, singly or together.

import { remember } from "../address.js";
import { get, post } from "../api.js";
import { details, differences } from "../differences.js";
import { announce, el, fill } from "../dom.js";
import { count } from "../format.js";
import { badge, empty, field, filters, form, heading, meta, note, problem, prose } from "../parts.js";
import { recordLink, region, tag, tone, when } from "../parts.js";

const PAGE = 50;
const KINDS = [["", "All"], ["challenge", "Challenges"], ["lead", "Leads"]];

/** What was typed and not yet sent, by subject. It outlasts rulings, filters and other views. */
const reasons = new Map();

function side(title, summaries, describe) {
  const each = summaries.map((one) => [el("p", null, describe(one)), meta(tag(one.provenance), one.kind)]);
  return summaries.length > 0 && el("div", null, el("h3", null, title), each);
}

function comparison({ proposes, contests, resembles }) {
  const linked = ({ iri, text }) => recordLink(iri, text);
  const words = (summaries) => JSON.stringify(summaries.map(({ text }) => text));
  if (proposes.length && words(proposes) === words(contests)) return null;
  const sides = [
    side("Stands now", contests, linked),
    side("Proposed instead", proposes, ({ text }) => prose(text)),
    resembles && side("Resembles", [resembles], linked),
  ];
  return sides.some(Boolean) && el("div.sides", null, sides);
}

function effect({ action, iri, text, differences: found }) {
  const isNew = action === "adds";
  return el(
    "div.effect",
    null,
    el("h3", null, `Promoting ${action} `, isNew ? el("span", null, prose(text)) : recordLink(iri, text)),
    isNew ? details(found) : differences(found),
    action === "changes" && !found.length && meta("It says the same, and becomes your word."),
  );
}

function saying({ by, writer, text, live }) {
  const who = writer?.role === "agent" ? `${by}'s agent ${writer.name}` : by;
  return el("p", null, el("strong", null, who), " said: ", prose(text), live && " (what this store answers now)");
}

function account(pending) {
  const { kind, text, effects, disputed, said, widens, stale } = pending;
  if (kind === "lead") {
    return [text.length > 200 && el("p", null, prose(text, 1000)), details(effects[0].differences), comparison(pending)];
  }
  return [
    said.length > 0 && el("div.note.plain", null, disputed && el("p", null, "Teammates of equal standing disagree."), said.map(saying)),
    comparison(pending),
    effects.map(effect),
    widens && note("lead", `Promoting makes it ${widens}, and its later versions too.`),
    stale && note("stale", "What it contests has changed since, so it can only be rejected."),
  ];
}

function reasonBox(label, key, attributes) {
  // Enter in the box would press the first button, and promote what was meant for rejecting.
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const oninput = (event) => reasons.set(key, event.target.value);
  return field(label, el("input", { name: "reason", value: reasons.get(key), autocomplete: "off", onkeydown, oninput, ...attributes }));
}

/** A form that hands `rule` the action and the reason, one ruling at a time, and says why one failed. */
function rulingForm(rule, reload, ...controls) {
  const outcome = el("div");
  let busy = false;
  const submit = async ({ reason }, { value: action }) => {
    if (busy) return;
    busy = true;
    fill(outcome);
    await rule(action, reason).catch((failure) => {
      const again = el("button", { type: "button", onclick: reload }, "Show what waits now");
      const told = problem(failure, failure.status === 401 && reload);
      if ([404, 422].includes(failure.status)) told.append(again);
      fill(outcome, told);
    });
    busy = false;
  };
  return [form("form.row", submit, controls), outcome];
}

/** One transaction. By id, so that it is refused if a lead was rewritten since it was shown. */
async function rule(action, rows, reason) {
  const [ref, ...also] = rows.map(({ pending }) => pending.id);
  await post(action, { ref, also, reason });
  const word = action === "promote" ? "Promoted" : "Rejected";
  for (const { pending, item, box } of rows) {
    reasons.delete(pending.iri);
    box.checked = false;
    box.disabled = true;
    item.className = action === "promote" ? "good" : "plain";
    fill(item, el("p.done", { tabindex: -1 }, el("strong", null, `${word}. `), prose(pending.text)), meta(`“${reason}”`));
  }
  rows[0].item.dispatchEvent(new Event("change", { bubbles: true }));
  rows[0].item.firstChild.focus();
  announce(rows.length > 1 ? `${word} ${rows.length}` : word);
}

function pendingRow(pending, reload) {
  const { id, iri, kind, text, writer, role, time, stale, disputed } = pending;
  const row = { pending, item: el(`li.${tone(kind)}`), box: el("input", { type: "checkbox", "aria-label": `Select ${text}` }) };
  fill(
    row.item,
    el("h2", null, recordLink(id, text)),
    meta(badge(kind), disputed && badge("disputed"), role ? `by ${writer} (${role})` : `by ${writer}`, when(time)),
    account(pending),
    rulingForm(
      (action, reason) => rule(action, [row], reason),
      reload,
      reasonBox("Your reason", iri, { required: true }),
      el("button.primary", { value: "promote", disabled: stale }, "Promote"),
      el("button", { value: "reject" }, "Reject"),
      el("label.pick", null, row.box, "Select"),
    ),
  );
  return row;
}

/** A row's own reason goes in the log with it. The others get the common one. */
async function ruleOnAll(action, rows, common) {
  const byReason = Map.groupBy(rows, ({ pending }) => reasons.get(pending.iri)?.trim() || common.trim());
  if (byReason.has("")) throw new Error("Give a reason for those that have none of their own.");
  for (const [reason, those] of byReason) await rule(action, those, reason);
}

function queue(found, isCut, reload) {
  const rows = found.map((pending) => pendingRow(pending, reload));
  const open = () => rows.filter(({ box }) => !box.disabled);
  const chosen = () => rows.filter(({ box }) => box.checked);
  const onclick = () => open().forEach(({ box }) => (box.checked = all.checked));
  const all = el("input", { type: "checkbox", onclick });
  const [tally, label] = [el("span"), el("strong")];
  const promote = el("button.primary", { value: "promote" }, "Promote selected");
  const together = rulingForm(
    (action, reason) => ruleOnAll(action, chosen(), reason),
    reload,
    reasonBox("Why, for the rows that you left blank", "selected"),
    promote,
    el("button", { value: "reject" }, "Reject selected"),
  );
  const bar = el("div.bulk", { role: "group", "aria-label": "Rule on the selected" }, label, together);
  const onchange = () => {
    const [waiting, selected] = [open().length, chosen().length];
    fill(tally, `Select all ${waiting}${isCut ? " shown" : ""}`);
    fill(label, `${count(selected, "record")} selected`);
    Object.assign(all, { checked: selected > 0 && selected === waiting, indeterminate: selected > 0 && selected < waiting });
    promote.disabled = chosen().some(({ pending }) => pending.stale);
    bar.hidden = !selected;
  };
  onchange();
  const list = el("ol.cord.queue", null, rows.map(({ item }) => item));
  return el("div", { onchange }, el("label.pick.all", null, all, tally), list, bar);
}

export default function review({ text = "", kind = "", writer = "" }) {
  const results = region();
  const show = (params, limit) =>
    results.load(async () => {
      const found = await get("review", { ...params, limit: limit + 1 });
      if (!found.length && Object.values(params).some(Boolean)) return empty("None here", "Try other words, or another writer.");
      if (!found.length) return empty("Nothing awaits review", "What agents infer or contest will wait here for you.");
      const isCut = found.length > limit;
      const more = el("button", { type: "button", onclick: () => show(params, limit * 4) }, "Show more");
      return [queue(found.slice(0, limit), isCut, () => show(params, limit)), isCut && el("p.pager", null, more)];
    });
  const apply = (params) => {
    remember("review", params);
    show(params, PAGE);
  };
  const controls = filters("Words", text, "kind", KINDS, kind, apply);
  controls.classList.add("wide");
  controls.querySelector("input[type=search]").after(el("input", { name: "writer", value: writer, placeholder: "Writer", "aria-label": "Writer" }));
  show({ text, kind, writer }, PAGE);
  return [heading("Review", "Promoting vouches for it in your name. Rejecting ends it. Your reason goes in the log."), controls, results];
}
