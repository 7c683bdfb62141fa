// The HTTP API, with the key that this tab signed in with.

const STORED_KEY = "wespoke.key";

export const session = { me: null, onExpired: () => {} };

export class Problem extends Error {
  constructor(status, code, detail) {
    super(detail.charAt(0).toUpperCase() + detail.slice(1));
    Object.assign(this, { status, code });
  }
}

export const may = (permission) => session.me.permissions.includes(permission);

export const storedKey = () => sessionStorage.getItem(STORED_KEY);

export async function signIn(key) {
  const refused = new Problem(401, "unauthenticated", "That key is not valid. It may have been revoked.");
  if (!/^\w+$/.test(key)) throw refused;
  try {
    session.me = await api("GET", "me", { key });
  } catch (problem) {
    throw problem.status === 401 ? refused : problem;
  }
  sessionStorage.setItem(STORED_KEY, key);
}

export function signOut() {
  sessionStorage.removeItem(STORED_KEY);
  session.me = null;
}

async function send(method, path, { body, query = {}, signal, key = storedKey() }) {
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  const headers = { Authorization: `Bearer ${key}`, ...(body && { "Content-Type": "application/json" }) };
  let response;
  try {
    response = await fetch(url, { method, headers, signal, body: body && JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : new Problem(0, "unreachable", "The server cannot be reached.");
  }
  if (response.ok) return response;
  if (response.status === 401 && session.me) session.onExpired();
  // A proxy's own error page is not JSON.
  const { code, detail } = await response.json().catch(() => ({}));
  throw new Problem(response.status, code, detail ?? `The server answered ${response.status}.`);
}

export const api = async (method, path, options = {}) => (await send(method, path, options)).json();

/** Every item of a paged list. */
export async function everyPage(path, { query, signal }) {
  const items = [];
  let after = "";
  do {
    const page = await api("GET", path, { query: { ...query, after, limit: 1000 }, signal });
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

export async function download(filename, method, path, options = {}) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(method, path, options)).blob());
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Path segments, each escaped. */
export const pathOf = (...segments) => segments.map(encodeURIComponent).join("/");
