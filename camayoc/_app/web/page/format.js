// Values as people read them.

const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
const SPANS = { Y: "year", M: "month", W: "week", D: "day", TH: "hour", TM: "minute", TS: "second" };

export const moment = (time) => MOMENT.format(new Date(time));
export const day = (time) => DAY.format(new Date(time));
export const clock = (time) => CLOCK.format(new Date(time));
export const shortId = (id) => id.slice(0, 12);
export const valueText = ({ value, value_text: exact }) => exact ?? (typeof value === "string" ? value : JSON.stringify(value));
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** A bare date is the same day in every time zone. */
export function date(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && Date.parse(text) ? day(`${text}T12:00`) : text;
}

/** "P3D" as "3 days". One of several units is left as it is. */
export function duration(iso) {
  const [, time, number, unit] = iso.match(/^P(T?)([\d.]+)(\w)$/) ?? [];
  return unit ? count(Number(number), SPANS[time + unit]) : iso;
}

export function clip(text, length) {
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length).join("").trimEnd()}…` : text;
}
