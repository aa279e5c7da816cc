// The review queue: challenges and leads, to promote or reject.

import { get, post } from "../api.js";
import { announce, el, fill } from "../dom.js";
import { badge, empty, field, form, heading, meta, note, problem, prose } from "../parts.js";
import { recordLink, region, tag, tone, when } from "../parts.js";

const PAGE = 20;

function side(title, summaries, describe) {
  const each = summaries.map((one) => [el("p", null, describe(one)), meta(tag(one.provenance), one.kind)]);
  return summaries.length > 0 && el("div", null, el("h3", null, title), each);
}

function comparison({ kind, proposes, contests, resembles }) {
  const linked = ({ iri, text }) => recordLink(iri, text);
  const sides = [
    side("Stands now", contests, linked),
    kind === "challenge" && side("Proposed instead", proposes, ({ text }) => prose(text)),
    resembles && side("Resembles", [resembles], linked),
  ];
  return sides.some(Boolean) && el("div.sides", null, sides);
}

function ruling(pending, item) {
  const outcome = el("div");
  let busy = false;
  const submit = async ({ reason }, { value: action }) => {
    if (busy) return;
    busy = true;
    try {
      // By id, so that the ruling is refused if the lead was rewritten since it was shown.
      await post(action, { ref: pending.id, reason });
    } catch (failure) {
      busy = false;
      return fill(outcome, problem(failure));
    }
    const word = action === "promote" ? "Promoted" : "Rejected";
    const done = el("p.done", { tabindex: -1 }, el("strong", null, `${word}. `), prose(pending.text));
    item.className = action === "promote" ? "good" : "plain";
    fill(item, done, meta(`“${reason}”`));
    done.focus();
    announce(word);
  };
  // Enter in the box would press the first button, and promote what was meant for rejecting.
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const reason = field("Reason", el("input", { name: "reason", required: true, autocomplete: "off", onkeydown }));
  const promote = el("button.primary", { value: "promote", disabled: pending.stale }, "Promote");
  return [form("form.row", submit, reason, promote, el("button", { value: "reject" }, "Reject")), outcome];
}

function pendingItem(pending) {
  const { id, kind, text, writer, time, stale } = pending;
  const item = el(`li.${tone(kind)}`);
  return fill(
    item,
    el("h2", null, recordLink(id, text)),
    meta(badge(kind), `by ${writer}`, when(time)),
    kind === "lead" && text.length > 200 && el("p", null, prose(text, 1000)),
    comparison(pending),
    stale && note("stale", "What it contests has changed since, so it can only be rejected."),
    ruling(pending, item),
  );
}

export default function review() {
  const results = region();
  const show = (limit) =>
    results.load(async () => {
      const queue = await get("review", { limit: limit + 1 });
      if (!queue.length) return empty("Nothing awaits review", "What agents infer or contest will wait here for you.");
      const more = el("button", { type: "button", onclick: () => show(limit * 2) }, "Show more");
      return [
        el("ol.cord.queue", null, queue.slice(0, limit).map(pendingItem)),
        queue.length > limit && el("p.pager", null, more),
      ];
    });
  show(PAGE);
  return [heading("Review", "Promoting vouches for it in your name. Rejecting ends it. Your reason goes in the log."), results];
}
