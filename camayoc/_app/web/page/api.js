// The server, and who the page is to it.

const KEY = "camayoc.token";

/** `role` is null when the server will show nothing without a valid token. */
export const session = { role: null, name: null };

export const hasToken = () => sessionStorage.getItem(KEY) !== null;

export class Failure extends Error {
  constructor(message, status, violations = []) {
    super(message);
    Object.assign(this, { status, violations });
  }
}

async function request(path, { headers, ...options } = {}, token = sessionStorage.getItem(KEY)) {
  const authorization = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers: { ...authorization, ...headers } }).catch(() => {
    throw new Failure("The server did not answer. Check that `camayoc serve` is running.", 0);
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const said = isJson ? await response.json() : { message: await response.text() };
  throw new Failure(said.message || `The server answered ${response.status}.`, response.status, said.violations);
}

/** The parameters that have a value, as a query string with its question mark. */
export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export async function get(name, params = {}) {
  return (await request(`api/page/${name}${queryString(params)}`)).json();
}

export async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(`api/page/${name}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Ask with a token, and keep it for this tab only if the server knows it. */
export async function signIn(token) {
  if (token !== null && !/^[!-~]+$/.test(token)) throw new Failure("That is not a token. Paste it on its own.", 401);
  const { role, name } = await (await request("api/session", {}, token)).json();
  if (token) sessionStorage.setItem(KEY, token);
  Object.assign(session, { role, name });
}

export function signOut() {
  sessionStorage.removeItem(KEY);
  Object.assign(session, { role: null, name: null });
}

/** Find out the role. A token that was revoked is dropped, and the page goes on without it. */
export async function resume() {
  for (const token of new Set([sessionStorage.getItem(KEY), null])) {
    try {
      return await signIn(token);
    } catch (failure) {
      if (failure.status !== 401) throw failure;
      signOut();
    }
  }
}

/** Results JSON for SELECT and ASK, or `turtle` for a graph. */
export async function sparql(query, dataset, asOf) {
  const path = `${dataset === "history" ? "history/" : ""}sparql${queryString({ as_of: asOf })}`;
  const headers = { "Content-Type": "application/sparql-query", Accept: "application/sparql-results+json, text/turtle" };
  const response = await request(path, { method: "POST", headers, body: query });
  if (response.headers.get("Content-Type").includes("json")) return response.json();
  return { turtle: await response.text(), cut: response.headers.has("Camayoc-Cut") };
}
