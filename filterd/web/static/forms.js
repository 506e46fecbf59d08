// Forms that load a new page: one submission at a time, with progress. Also Copy, and parts that refresh themselves.

import { complain, load } from "./server.js";

const REFRESH_MS = 1000;

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || form.matches(".judge, .step, #undo")) return;
  const refused = form.ariaBusy === "true" || (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm));
  if (refused) return event.preventDefault();
  form.ariaBusy = "true";
  if (!submitter?.dataset.busy) return;
  const label = submitter.textContent;
  submitter.textContent = submitter.dataset.busy;
  addEventListener("pageshow", () => (submitter.textContent = label), { once: true });
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// The server would only hang up on a file that is too large.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.most) return;
  const isTooLarge = target.files[0]?.size > target.dataset.most * 1e6;
  target.setCustomValidity(isTooLarge ? `The page takes files of up to ${target.dataset.most} MB.` : "");
});

// A refusal stands at the field that it is about.
const refusal = document.getElementById("refused");
const atFault = refusal?.closest("section, main").querySelector(`[name="${refusal.dataset.field}"]:not([type=hidden])`);
if (atFault) {
  (atFault.closest("fieldset, .row") ?? atFault.closest("label") ?? atFault).after(refusal);
  atFault.closest("details")?.setAttribute("open", "");
  atFault.ariaInvalid = "true";
  atFault.setAttribute("aria-describedby", refusal.id);
  atFault.focus({ preventScroll: true });
}
refusal?.scrollIntoView({ block: "center" });

// A page that answered a POST takes an address that a reload only reads.
if (document.body.dataset.address) history.replaceState(null, "", document.body.dataset.address);

for (const button of document.querySelectorAll("[data-copy]")) {
  const field = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    field.select();
    // The clipboard's own interface is missing on plain HTTP to another machine.
    await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
    button.textContent = "Copied";
  });
}

async function refresh() {
  if (!document.querySelector("[data-unfinished]")) return;
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  const page = await load(location.href);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
  return refresh();
}

refresh().catch(complain);
