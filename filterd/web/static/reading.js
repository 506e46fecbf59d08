// Opens a card's text in place, and tells filterd what was shown and what was opened.

import { CARD } from "./cursor.js";
import { complain, load, send } from "./server.js";

/** A card that only flew past was not passed over. */
const SHOWN_AFTER_MS = 700;
const timers = new WeakMap();
const shown = new Set();

function report(kind, numbers) {
  // The reader asked for nothing here, so a failure is not worth a notice.
  send("/gestures", { kind, items: numbers.join(" ") }).catch(() => {});
}

function reportShown() {
  if (shown.size) report("show", [...shown]);
  shown.clear();
}

const titles = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    clearTimeout(timers.get(target));
    if (isIntersecting && !document.hidden) timers.set(target, setTimeout(noteShown, SHOWN_AFTER_MS, target));
  }
}, { threshold: 0.9, rootMargin: "0px 0px -60px" });

function noteShown(title) {
  const card = title.closest(CARD);
  titles.unobserve(title);
  card.dataset.shown = "yes";
  if (!shown.size) setTimeout(reportShown, 300);
  shown.add(card.dataset.item);
}

export function watch() {
  for (const title of document.querySelectorAll("[data-picks] > :not([data-shown]) > details > summary h2")) {
    titles.observe(title);
  }
}

function reportOpened(card) {
  card.classList.add("opened");
  report("open", [card.dataset.item]);
}

export async function fill(details) {
  if (details.querySelector(".text")) return;
  const part = await load(details.dataset.text);
  if (!details.querySelector(".text")) details.querySelector(".slot").replaceChildren(...part.body.childNodes);
}

document.addEventListener("toggle", async ({ target }) => {
  if (!target.dataset.text) return;
  if (!target.open) return target.querySelectorAll("audio, video").forEach((player) => player.pause());
  const card = target.closest(CARD);
  await fill(target).catch(complain);
  if (!card.matches(".opened") || card.querySelector(".message.new")) reportOpened(card);
}, true);

for (const type of ["click", "auxclick"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.closest("a.original")) reportOpened(target.closest(CARD));
  });
}

document.addEventListener("visibilitychange", () => {
  reportShown();
  titles.disconnect();
  watch();
});

watch();
document.querySelectorAll("article[data-read]").forEach(reportOpened);
