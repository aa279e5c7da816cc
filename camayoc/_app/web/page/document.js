// A record's text, from the tree that the server makes of its Markdown. Only the tags named here are built.

import { toRecord } from "./address.js";
import { el } from "./dom.js";

const PLAIN = new Set("p ul li blockquote pre code em strong s hr br thead tbody tr th td".split(" "));
const WEB = /^(https?:\/\/|mailto:)/i;

function link({ url, iri, target }, children) {
  if (iri) return el("a", { href: toRecord(iri) }, children);
  if (WEB.test(url ?? "")) return el("a", { href: url, rel: "noopener noreferrer nofollow", title: url }, children);
  return el("span.unlinked", { title: target }, children);
}

function build(node) {
  if (typeof node === "string") return node;
  const { tag, start } = node;
  const children = node.children.map(build);
  if (tag === "a") return link(node, children);
  if (tag === "img") return el("small.picture", null, "Image not loaded", children[0] && ": ", children);
  if (tag === "ol") return el("ol", { start }, children);
  if (tag === "table") return el("div.scroller", { role: "region", "aria-label": "Table", tabindex: 0 }, el("table", null, children));
  if (tag === "pre") return el("pre", { tabindex: 0 }, children);
  // The view has the only h1.
  if (/^h[1-6]$/.test(tag)) return el(`h${Math.max(2, tag[1])}`, { class: tag === "h1" && "title" }, children);
  return el(PLAIN.has(tag) ? tag : "span", null, children);
}

export const rendered = (content) => el("div.document", null, content.map(build));
