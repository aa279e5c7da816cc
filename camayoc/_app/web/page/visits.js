// What Back and Forward return to: each view as it was left, with its rows, its typed text and its place.

const MOST = 20;
const left = new Map();
let made = 0;
let shown = null;

history.scrollRestoration = "manual";

/** The name of the browser's current history entry, which is given one at its first visit. */
function entry() {
  if (!history.state?.visit) history.replaceState({ visit: `${performance.timeOrigin} ${++made}` }, "");
  return history.state.visit;
}

/** Put the shown view aside. One that is unfinished, or that shows a failure, is better drawn anew. */
export function leave(main) {
  if (shown && !main.querySelector("[aria-busy], [role=alert]")) {
    left.set(shown, { nodes: [...main.childNodes], top: scrollY, focus: document.activeElement });
    if (left.size > MOST) left.delete(left.keys().next().value);
  }
  shown = null;
}

/** The view that was left at this entry, if there is one. */
export function arrive() {
  const visit = left.get((shown = entry()));
  left.delete(shown);
  return visit;
}

addEventListener("remembered", () => (shown &&= entry()));
addEventListener("wrote", () => left.clear());
// What one token was shown must not outlive it.
addEventListener("session", () => {
  left.clear();
  shown = null;
});
