// Requests to filterd, and the notice that says how they went.

const csrf = document.querySelector("meta[name=csrf]")?.content;
const unsent = [];
let sending = Promise.resolve();

function formData(fields) {
  const body = new URLSearchParams(fields);
  body.set("csrf", csrf);
  body.set("part", "yes");
  return body;
}

/** A part of a page. With `fields`, it is a POST. */
export async function load(url, fields, options) {
  const request = fields && { method: "POST", body: formData(fields), ...options };
  const response = await fetch(url, request).catch(() => {
    throw new Error("filterd does not answer. Is it still running?");
  });
  const part = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) return part;
  throw new Error(part.getElementById("reason")?.textContent ?? `filterd does not answer (${response.status}).`);
}

/** Like `load`, for changes: they reach filterd one at a time, in the order in which they were made. */
export function send(url, fields) {
  unsent.push([url, fields]);
  const answer = sending.then(() => unsent.length && load(...unsent.shift(), { keepalive: true }));
  sending = answer.catch(() => {});
  return answer;
}

export const allSent = () => sending;

/** Each element of the part gives its content to the one with the same ID on the page. */
export function show(part) {
  for (const fresh of part.querySelectorAll("body > [id]")) {
    document.getElementById(fresh.id)?.replaceChildren(...fresh.childNodes);
  }
}

export function complain(error) {
  const line = Object.assign(document.createElement("div"), { className: "trouble", textContent: error.message });
  document.getElementById("toast").replaceChildren(line);
}

addEventListener("pagehide", () => {
  for (const [url, fields] of unsent.splice(0)) navigator.sendBeacon(url, formData(fields));
});
