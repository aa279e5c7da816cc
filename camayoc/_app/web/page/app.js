// Draws the view that the address names.

import { current, redraw, to } from "./address.js";
import { abandonReads, hasToken, resume, session } from "./api.js";
import { el, fill } from "./dom.js";
import { heading, problem } from "./parts.js";
import ask from "./views/ask.js";
import decisions from "./views/decisions.js";
import fact from "./views/fact.js";
import facts from "./views/facts.js";
import file from "./views/file.js";
import health from "./views/health.js";
import record from "./views/record.js";
import review from "./views/review.js";
import sparql from "./views/sparql.js";
import timeline from "./views/timeline.js";
import token, { locked } from "./views/token.js";
import { arrive, leave } from "./visits.js";

const VIEWS = new Map(
  Object.entries({ ask, decisions, fact, facts, file, health, record, review, sparql, timeline, token }),
);
const OWNERS = new Map(Object.entries({ review: "Review", timeline: "Timeline" }));
const main = document.querySelector("main");
let latest;

function content(view, params) {
  if (!VIEWS.has(view)) return heading("No such page", "Choose a view from the cord above.");
  if (session.role === null) return locked("This memory needs a token", "reader");
  if (OWNERS.has(view) && session.role !== "owner") return locked(OWNERS.get(view), "owner");
  return VIEWS.get(view)(params);
}

function drawSession() {
  const said = "This tab’s token was revoked, and is no longer used. ";
  const revoked = el("p.note.bad", { role: "status" }, said, el("a", { href: to("token") }, "Give another"), ".");
  fill(document.getElementById("notice"), session.revoked && revoked);
  fill(document.getElementById("who"), hasToken() && session.role ? `${session.name} · ${session.role}` : "Give a token");
}

async function draw(event) {
  const mine = (latest = Symbol());
  const address = location.hash;
  const { view, params } = current();
  leave(main);
  abandonReads();
  // The token's view asks the server for nothing else, so it would not learn of a revoking.
  const failure = (session.role === null || view === "token") && (await resume().catch((failure) => failure));
  // The address changes before its event comes, and this view must not be kept as the new one's.
  if (mine !== latest || location.hash !== address) return;
  const kept = arrive();
  const visit = event?.type === "hashchange" && !failure ? kept : null;
  if (failure) fill(main, heading("The memory is out of reach"), problem(failure, redraw));
  else fill(main, visit?.nodes ?? content(view, params));
  document.title = `${main.querySelector("h1").textContent} · Camayoc`;
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.setAttribute("aria-current", link.hash === `#/${view === "fact" ? "facts" : view}` ? "page" : "false");
  }
  if (event) {
    scrollTo(0, visit?.top ?? 0);
    (main.contains(visit?.focus ?? null) ? visit.focus : main.querySelector("h1")).focus({ preventScroll: true });
  }
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", draw);
addEventListener("redraw", draw);
addEventListener("session", drawSession);
// The browser does nothing for a link to where it already is.
addEventListener("click", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.defaultPrevented);
  if (!isPlain || event.target.closest("a")?.href !== location.href) return;
  event.preventDefault();
  redraw();
});
addEventListener("keydown", (event) => {
  const box = main.querySelector("input[type=search], textarea");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !box) return;
  if (event.target.matches("input:not([type=radio]), textarea, select")) return;
  event.preventDefault();
  box.focus();
});
drawSession();
draw();
