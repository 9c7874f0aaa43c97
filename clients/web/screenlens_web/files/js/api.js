// The gateway's methods. docs/deployment/http.md has the mapping.
import { ask } from "./dialogs.js";
import { h } from "./dom.js";

const KEY = "screenlens key";
const MOST_RETRIES = 30;

export const about = await (await fetch("about.json")).json();

export class Refusal extends Error {
  constructor({ error, error_code }) {
    super(error);
    this.code = error_code;
  }
}

let askingForKey = null;

function askForKey(refusal) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const text = sessionStorage.getItem(KEY)
    ? "The server does not know that key."
    : "Ask whoever runs this server for one. It is kept until you close this tab.";
  askingForKey ??= ask({
    title: "This server needs a key",
    text,
    action: "Use key",
    label: "API key",
    input,
  })
    .then((key) => {
      if (!key) throw refusal;
      sessionStorage.setItem(KEY, key);
    })
    .finally(() => (askingForKey = null));
  return askingForKey;
}

function* pairs(fields, prefix = "") {
  for (const [name, value] of Object.entries(fields)) {
    if (Array.isArray(value)) yield* value.map((item) => [prefix + name, item]);
    else if (value instanceof Object) yield* pairs(value, `${prefix}${name}.`);
    else if (value !== undefined) yield [prefix + name, value];
  }
}

/** A picture that is a Blob goes as it is, and the other fields then go in the query. */
async function send(method, { image, ...fields }, { signal, accept = "*/*" }) {
  const raw = image instanceof Blob;
  if (raw && !image.size) throw new Error("the file is empty");
  if (raw && image.size > about.most.bytes) {
    throw new Error(`the picture is over the limit of ${about.most.bytes / 2 ** 20} MiB`);
  }
  const address = `v1/${method}${raw ? `?${new URLSearchParams(pairs(fields))}` : ""}`;
  const body = raw ? image : JSON.stringify({ image, ...fields });
  for (let retries = 0; ;) {
    const key = sessionStorage.getItem(KEY);
    const headers = {
      Accept: accept,
      "Content-Type": raw ? "application/octet-stream" : "application/json",
      ...(key && { Authorization: `Bearer ${key}` }),
    };
    const response = await fetch(address, { method: "POST", headers, body, signal }).catch(
      (error) => {
        throw signal?.aborted
          ? error
          : new Error("the server cannot be reached. Is it still running?");
      },
    );
    if (response.ok) return response;
    const unexplained = { error: `the server answered with status ${response.status}` };
    const refusal = new Refusal(await response.json().catch(() => unexplained));
    if (response.status === 401) {
      if (key === sessionStorage.getItem(KEY)) await askForKey(refusal);
    } else if (response.status === 429 && retries++ < MOST_RETRIES) {
      const seconds = Number(response.headers.get("Retry-After")) * (1 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    } else {
      throw refusal;
    }
  }
}

export async function call(method, request = {}, signal) {
  return (await send(method, request, { signal })).json();
}

export async function download(method, request, accept, signal) {
  return (await send(method, request, { signal, accept })).blob();
}

export async function* stream(method, request, signal) {
  const { body } = await send(method, request, { signal });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export function blobOf(base64, type) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Blob([bytes], { type });
}

export function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Each call gives a new signal, and aborts the last: only the latest question gets its answer. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
