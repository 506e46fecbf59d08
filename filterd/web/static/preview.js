// What an interest would pick, while its form is filled in.

import { complain, load, show } from "./server.js";

const form = document.querySelector("[data-preview]");
const preview = document.getElementById("preview");
let timer;
let latest = 0;

async function refresh() {
  const turn = ++latest;
  preview.ariaBusy = "true";
  const part = await load(form.dataset.preview, new FormData(form)).catch(complain);
  if (turn !== latest) return;
  preview.ariaBusy = "false";
  if (part) show(part);
}

if (form) {
  form.addEventListener("input", ({ target }) => {
    if (target.name === "name") return;
    clearTimeout(timer);
    timer = setTimeout(refresh, target.type === "radio" ? 0 : 300);
  });
  refresh();
}
