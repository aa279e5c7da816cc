// Draws the view that the address names.

import { current, redraw } from "./address.js";
import { hasToken, resume, session } from "./api.js";
import { fill } from "./dom.js";
import { heading, problem } from "./parts.js";
import ask from "./views/ask.js";
import decisions from "./views/decisions.js";
import fact from "./views/fact.js";
import facts from "./views/facts.js";
import record from "./views/record.js";
import review from "./views/review.js";
import sparql from "./views/sparql.js";
import timeline from "./views/timeline.js";
import token, { locked } from "./views/token.js";

const VIEWS = new Map(Object.entries({ ask, decisions, fact, facts, record, review, sparql, timeline, token }));
const OWNERS = new Map(Object.entries({ review: "Review", timeline: "Timeline" }));
const main = document.querySelector("main");

function content(view, params) {
  if (!VIEWS.has(view)) return heading("No such page", "Choose a view from the cord above.");
  if (session.role === null) return locked("This memory needs a token", "reader");
  if (OWNERS.has(view) && session.role !== "owner") return locked(OWNERS.get(view), "owner");
  return VIEWS.get(view)(params);
}

async function draw(event) {
  try {
    if (session.role === null) await resume();
  } catch (failure) {
    return fill(main, heading("The memory is out of reach"), problem(failure, redraw));
  }
  const { view, params } = current();
  fill(main, content(view, params));
  document.title = `${main.querySelector("h1").textContent} · Camayoc`;
  fill(document.getElementById("who"), hasToken() ? `${session.name} · ${session.role}` : "Give a token");
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#/${view === "fact" ? "facts" : view}` ? "page" : "false");
  }
  if (event) {
    scrollTo(0, 0);
    main.querySelector("h1").focus({ preventScroll: true });
  }
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", draw);
addEventListener("keydown", (event) => {
  const box = main.querySelector("input[type=search], textarea");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || !box) return;
  if (event.target.matches("input:not([type=radio]), textarea, select")) return;
  event.preventDefault();
  box.focus();
});
draw();
