// A record among its neighbours. The nodes are HTML, which wraps and takes focus; the cords are drawn behind.

import { el, fill, svg, whenSized } from "./dom.js";
import { clip } from "./format.js";
import { recordLink } from "./parts.js";

const RECORD = "urn:camayoc:record:";

function label({ iri, kind, text }) {
  if (kind) return recordLink(iri, clip(text, 80));
  return iri.startsWith(RECORD) ? recordLink(iri.slice(RECORD.length), text) : el("code", null, clip(text, 80));
}

const kindOf = ({ kind, provenance }) => (provenance === "inferred" && kind !== "challenge" ? `${kind} (lead)` : kind);

function side(name, title, neighbours) {
  const items = neighbours.map((node) => {
    const said = [kindOf(node), node.property].filter(Boolean).join(" · ");
    return el(`li.node.${node.provenance === "inferred" ? "unsure" : "known"}`, null, el("small", null, said), label(node));
  });
  return items.length > 0 && el(`ul.${name}`, { "aria-label": title }, items);
}

/** A cord from one box to another: across if they are side by side, else down the left margin. */
function cord(from, to, frame) {
  const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - frame.top);
  const across = from.right < to.left;
  const [x1, x2] = [(across ? from.right : from.left) - frame.left, to.left - frame.left - 7];
  const bend = across ? (x1 + x2) / 2 : -6;
  return [
    svg("path", { class: "strand", d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}` }),
    svg("circle", { cx: x1, cy: y1, r: 5 }),
    svg("path", { d: `M${x2} ${y2 - 4.5}l7 4.5l-7 4.5Z` }),
  ];
}

export function graph({ centre, incoming, outgoing }) {
  const cords = svg("svg", { "aria-hidden": "true" });
  const middle = el("p.node.centre", null, el("small", null, kindOf(centre)), clip(centre.text, 80));
  const sides = [side("incoming", "Links to it", incoming), middle, side("outgoing", "It links to", outgoing)];
  const figure = el("div.graph", null, cords, sides);
  return whenSized(figure, () => {
    const box = (element) => element.getBoundingClientRect();
    const boxes = (name) => [...figure.querySelectorAll(`.${name} .node`)].map(box);
    const [frame, hub] = [box(figure), box(middle)];
    fill(
      cords,
      boxes("incoming").map((node) => cord(node, hub, frame)),
      boxes("outgoing").map((node) => cord(hub, node, frame)),
    );
  });
}
