// Addresses, of the form #/view?name=value.

import { queryString } from "./api.js";

export const to = (view, params = {}) => `#/${view}${queryString(params)}`;

export const toRecord = (iri) => to("record", { ref: iri });

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const params = Object.fromEntries(new URLSearchParams(query));
  return { view: view || (params.q ? "ask" : "health"), params };
}

/** Put a view's state in the address without drawing the view again, so that focus stays where it is. */
export function remember(view, params) {
  if (to(view, params) !== location.hash) history.pushState(null, "", to(view, params));
  dispatchEvent(new Event("remembered"));
}

export const redraw = () => dispatchEvent(new Event("redraw"));
