// Confidence over time. The server computes every point; this only draws them.

import { el, fill, svg, whenSized } from "./dom.js";
import { moment } from "./format.js";
import { tone } from "./parts.js";

const HEIGHT = 250;
const MARGIN = { top: 24, right: 12, bottom: 30, left: 36 };
const [MINUTE, HOUR, DAY] = [60e3, 3600e3, 86400e3];
const STEPS = [MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 30 * DAY];
const MARKS = {
  confirmed: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0",
  refuted: "M0 -7L7 0L0 7L-7 0Z",
  other: "M-4 -4H4V4H-4Z",
};

/** At most `most` round times between two, each with its label. */
function ticks(start, end, most) {
  const least = (end - start) / most;
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const zone = new Date(start).getTimezoneOffset() * MINUTE;
  const found = [];
  for (let at = Math.ceil((start - zone) / step) * step + zone; at <= end; at += step) {
    const asDay = { day: "numeric", month: "short", year: end - start > 300 * DAY ? "numeric" : undefined };
    const style = (at - zone) % DAY ? { timeStyle: "short" } : asDay;
    found.push([at, new Date(at).toLocaleString("en-GB", style)]);
  }
  return found;
}

function mark(outcome, x, y, title) {
  const shape = { class: `mark ${tone(outcome)}`, d: MARKS[outcome] ?? MARKS.other, transform: `translate(${x} ${y})` };
  return svg("path", shape, title && svg("title", null, title));
}

function drawing({ past, future, events }, width) {
  const [start, now, end] = [past[0], future[0], future.at(-1)].map(([at]) => Date.parse(at));
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (time) => left + 8 + ((right - left - 8) * (time - start)) / Math.max(end - start, 1);
  const y = (confidence) => floor - (floor - MARGIN.top) * confidence;
  const line = (points) => `M${points.map(([at, level]) => `${x(Date.parse(at))} ${y(level)}`).join("L")}`;
  const soFar = line([...past, future[0]]);
  return [
    [0, 0.5, 1].map((level) => [
      svg("path", { class: "rule", d: `M${left} ${y(level)}H${right}` }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, level.toFixed(1)),
    ]),
    ticks(start, end, width / 90)
      .filter(([at]) => x(at) < right - 20)
      .map(([at, label]) => [
        svg("path", { class: "rule", d: `M${x(at)} ${floor}v5` }),
        svg("text", { x: x(at), y: floor + 20, "text-anchor": "middle" }, label),
      ]),
    svg("path", { class: "wash", d: `${soFar}V${floor}H${x(start)}Z` }),
    svg("path", { class: "now", d: `M${x(now)} ${MARGIN.top - 6}V${floor}` }),
    svg("text", { x: x(now), y: MARGIN.top - 12, "text-anchor": "middle" }, "now"),
    svg("path", { class: "past", d: soFar }),
    svg("path", { class: "future", d: line(future) }),
    events.map(({ at, outcome, after }) =>
      mark(outcome, x(Date.parse(at)), y(after), `${outcome}, ${moment(at)}: ${after.toFixed(2)}`),
    ),
  ];
}

function legend(events) {
  const key = (shape, words) => el("span", null, svg("svg", { viewBox: "-9 -9 18 18", "aria-hidden": "true" }, shape), words);
  const outcomes = [...new Set(events.map(({ outcome }) => outcome))];
  const ahead = key(svg("path", { class: "future", d: "M-8 0H9" }), "if nothing checks it");
  return el("span.legend", null, outcomes.map((outcome) => key(mark(outcome, 0, 0), outcome)), ahead);
}

export function chart(curve) {
  const present = curve.claim.confidence.toFixed(2);
  const label = `Confidence since ${moment(curve.past[0][0])}, now ${present}`;
  const plot = svg("svg", { class: "plot", height: HEIGHT, role: "img", "aria-label": label });
  const reading = el("span.reading", null, el("strong", null, present), " confidence");
  const figure = el("figure.card.chart", null, el("figcaption", null, reading, legend(curve.events)), plot);
  return whenSized(figure, () => fill(plot, drawing(curve, plot.getBoundingClientRect().width)));
}
