// Giving the page a token, and what stands in for a view that needs one.

import { redraw } from "../address.js";
import { hasToken, session, signIn, signOut } from "../api.js";
import { el, fill } from "../dom.js";
import { field, form, heading, problem, sentence } from "../parts.js";

function tokenForm(role) {
  const outcome = el("div");
  const submit = ({ token }) => signIn(token.trim()).then(redraw, (failure) => fill(outcome, problem(failure)));
  const input = el("input", { type: "password", name: "token", required: true, autocomplete: "off" });
  return el(
    "div.card.narrow",
    null,
    el("p", null, "Make one in the project’s folder, and paste it here."),
    el("pre", null, `camayoc token add NAME --role ${role}`),
    form("form.row", submit, field("Token", input), el("button.primary", null, "Use token")),
    outcome,
    el("p.meta", null, el("span", null, sentence("It is kept in this tab until you close it. The log shows `NAME`."))),
  );
}

const standing = () => (hasToken() ? `This tab has the ${session.role} token of ${session.name}.` : "");

export function locked(title, role) {
  const why = role === "owner" ? "This view is the owner’s, and needs an owner’s token." : "Any token can read it.";
  return [heading(title, `${why} ${standing()}`), tokenForm(role)];
}

export default function token() {
  const onclick = () => {
    signOut();
    redraw();
  };
  return [
    heading("Token", standing() || "You can read without one. Review, the timeline and history need the owner’s."),
    tokenForm("owner"),
    hasToken() && el("button", { type: "button", onclick }, "Forget this token"),
  ];
}
