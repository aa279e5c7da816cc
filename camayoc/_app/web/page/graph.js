// A record among its neighbours, and in its chain. The nodes are HTML, which wraps and takes focus; the cords are drawn behind.

import { el, fill, svg, whenSized } from "./dom.js";
import { clip, date } from "./format.js";
import { badge, meta, recordLink } from "./parts.js";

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

const CHANGES = ["supersedes", "amends"];

/** A short id says nothing to a reader, unlike "ADR-7". */
export const nameOf = ({ ref, title }) => (/^[0-9a-f]{12}$|[/:]/.test(ref) ? title : `${ref}: ${title}`);

function stepItem(step, steps, shown) {
  const brief = (iri) => {
    const other = steps.find((each) => each.iri === iri);
    return nameOf(other) === other.title ? `“${clip(other.title, 40)}”` : other.ref;
  };
  const changes = CHANGES.map((change) => step[change].length > 0 && `${change} ${step[change].map(brief).join(", ")}`);
  const standing = step.status !== "accepted" ? step.status : step.in_force ? "in force" : "lead";
  const [isShown, name] = [step.iri === shown, clip(nameOf(step), 120)];
  return el(
    `li.node${isShown ? ".centre" : ""}`,
    { "aria-current": isShown && "true" },
    isShown ? name : recordLink(step.iri, name),
    meta(badge(standing), step.date && date(step.date), changes),
  );
}

/** Oldest first, with an arrow from each step to what it changes. The steps say in words all that is drawn. */
export function chain(steps, shown) {
  const cords = svg("svg", { "aria-hidden": "true" });
  const items = steps.map((step) => stepItem(step, steps, shown));
  const figure = el("div.chain", null, cords, el("ol", { "aria-label": "Chain, oldest first" }, items));
  return whenSized(figure, () => {
    const frame = figure.getBoundingClientRect();
    const arrow = (from, to, change) => {
      const [newer, older] = [from, to].map((place) => items[place].getBoundingClientRect());
      const x = newer.left - frame.left;
      const [y1, y2] = [newer.top + 16 - frame.top, older.bottom - 16 - frame.top];
      const bend = x - 1.3 * x * (1 - 0.5 ** Math.abs(from - to));
      return [
        svg("path", { class: `strand ${change}`, d: `M${x} ${y1}C${bend} ${y1} ${bend} ${y2} ${x - 7} ${y2}` }),
        svg("circle", { cx: x, cy: y1, r: 4 }),
        svg("path", { d: `M${x - 7} ${y2 - 4.5}l7 4.5l-7 4.5Z` }),
      ];
    };
    const placeOf = (iri) => steps.findIndex((step) => step.iri === iri);
    fill(cords, steps.map((step, from) => CHANGES.map((change) => step[change].map((iri) => arrow(from, placeOf(iri), change)))));
  });
}
