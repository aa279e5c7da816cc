// The server, and who the page is to it.

const KEY = "camayoc.token";

const QUIET_MS = 2000;
const PULSE_MS = 4000;

/**
 * `role` is null when the server will show nothing without a valid token, and `revoked` says that the server
 * stopped knowing this tab's. The window gets a "session" event when any of it changes.
 */
export const session = { role: null, name: null, revoked: false };

function become(now) {
  const changes = Object.entries(now).some(([key, value]) => session[key] !== value);
  Object.assign(session, now);
  if (changes) dispatchEvent(new Event("session"));
}

let reads = new AbortController();

/** Give up the reads under way, since a browser has only six connections for a server. */
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

export const hasToken = () => sessionStorage.getItem(KEY) !== null;

export class Failure extends Error {
  constructor(message, status, violations = []) {
    super(message);
    Object.assign(this, { status, violations });
  }
}

let pulse;

/** Whether the server answers anything at all. Requests that wait together ask once. */
function isAlive() {
  pulse ??= fetch("health", { signal: AbortSignal.timeout(PULSE_MS) })
    .then(() => true, (error) => error.name !== "TimeoutError")
    .finally(() => (pulse = null));
  return pulse;
}

/** Fetch a whole answer. It may take any time, so long as the server shows that it is alive. */
async function patiently(path, { signal, writes, ...options }) {
  const frozen = new AbortController();
  let timer;
  let isDone = false;
  const watch = () => {
    if (!isDone) timer = setTimeout(async () => ((await isAlive()) ? watch() : frozen.abort()), QUIET_MS);
  };
  watch();
  try {
    const response = await fetch(path, { ...options, signal: AbortSignal.any([frozen.signal, signal ?? []].flat()) });
    await response.clone().blob();
    return response;
  } catch {
    // Nobody waits for a read that was given up.
    if (signal?.aborted) return new Promise(() => {});
    const what = frozen.signal.aborted ? "has stopped answering" : "did not answer";
    const doubt = writes ? " What you sent may still be carried out." : "";
    throw new Failure(`The server ${what}. Check that \`camayoc serve\` is running.${doubt}`, 0);
  } finally {
    isDone = true;
    clearTimeout(timer);
  }
}

async function request(path, { headers, ...options } = {}, token = sessionStorage.getItem(KEY)) {
  const authorization = token ? { Authorization: `Bearer ${token}` } : {};
  const wasKept = token !== null && token === sessionStorage.getItem(KEY);
  const response = await patiently(path, { ...options, headers: { ...authorization, ...headers } });
  if (response.ok) return response;
  if (response.status === 401 && wasKept) {
    if (token === sessionStorage.getItem(KEY)) signOut({ revoked: true });
    throw new Failure("The server refused this tab’s token, so nothing was done.", 401);
  }
  const type = response.headers.get("Content-Type") ?? "";
  // A proxy's own error page is HTML, which says nothing useful as text.
  const said = type.includes("json") ? await response.json() : { message: !type.includes("html") && (await response.text()) };
  throw new Failure(said.message || `The server answered ${response.status}.`, response.status, said.violations);
}

/** The parameters that have a value, as a query string with its question mark. */
export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export async function get(name, params = {}) {
  return (await request(`api/page/${name}${queryString(params)}`, { signal: reads.signal })).json();
}

/** Send a JSON object. Unless it `onlyReads`, the window gets a "wrote" event. */
export async function post(name, body, { onlyReads = false } = {}) {
  if (!onlyReads) dispatchEvent(new Event("wrote"));
  const how = onlyReads ? { signal: reads.signal } : { writes: true };
  const headers = { "Content-Type": "application/json" };
  return (await request(`api/page/${name}`, { method: "POST", headers, body: JSON.stringify(body), ...how })).json();
}

/** Ask with a token, and keep it for this tab only if the server knows it. */
export async function signIn(token) {
  if (token !== null && !/^[!-~]+$/.test(token)) throw new Failure("That is not a token. Paste it on its own.", 401);
  const { role, name } = await (await request("api/session", {}, token)).json();
  if (token) sessionStorage.setItem(KEY, token);
  become({ role, name, revoked: session.revoked && !token });
}

export function signOut({ revoked = false } = {}) {
  sessionStorage.removeItem(KEY);
  become({ role: null, name: null, revoked });
}

/** Find out the role. A token that was revoked is dropped, and the page goes on without it. */
export async function resume() {
  for (const token of new Set([sessionStorage.getItem(KEY), null])) {
    try {
      return await signIn(token);
    } catch (failure) {
      if (failure.status !== 401) throw failure;
    }
  }
}

/** Results JSON for SELECT and ASK, or `turtle` for a graph. */
export async function sparql(query, dataset, asOf) {
  const path = `${dataset === "history" ? "history/" : ""}sparql${queryString({ as_of: asOf })}`;
  const headers = { "Content-Type": "application/sparql-query", Accept: "application/sparql-results+json, text/turtle" };
  const response = await request(path, { method: "POST", headers, body: query, signal: reads.signal });
  if (response.headers.get("Content-Type").includes("json")) return response.json();
  return { turtle: await response.text(), cut: response.headers.has("Camayoc-Cut") };
}
