// The git commit that a record's writer had checked out.

import { el } from "./dom.js";
import { shortId } from "./format.js";

export const writtenAt = (commit) =>
  commit && el("span", null, "written at commit ", el("code", { title: commit }, shortId(commit)));
