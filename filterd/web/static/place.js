// Back and reload return to the same cards, in the same order, with the same ones open and the same one marked.

import { CARD, cards, cursor, moveTo } from "./cursor.js";
import { update } from "./judging.js";
import { change, keysOf, list, seenCards, setSeen } from "./list.js";
import { fill, watch } from "./reading.js";
import { load } from "./server.js";

const name = `place ${location.pathname}${location.search}`;
const withKey = (key) => cards().find((card) => card.dataset.key === key);

/** Only numbers and names are kept in the browser, never an item's text. */
function remember() {
  if (list.ariaBusy === "true") return;
  const seen = seenCards();
  const top = seen.find((card) => card.getBoundingClientRect().bottom > 0);
  const place = {
    seen: keysOf(seen),
    open: seen.filter((card) => card.querySelector("[data-text][open]")).map((card) => card.dataset.key),
    cursor: cursor()?.dataset.key,
    top: scrollY ? top?.dataset.key : null,
    offset: top?.getBoundingClientRect().top,
  };
  sessionStorage.setItem(name, JSON.stringify(place));
}

async function cardsNow(keys) {
  return [...(await load(location.href, { again: keys })).querySelectorAll(CARD)];
}

async function restore(place) {
  const seen = await cardsNow(place.seen);
  const numbers = new Set(seen.map((card) => card.dataset.item));
  list.replaceChildren(...seen, ...[...list.children].filter((card) => !numbers.has(card.dataset.item)));
  setSeen(seen.at(-1));
  const open = place.open.map((key) => withKey(key)?.querySelector("details")).filter(Boolean);
  await Promise.all(open.map(fill));
  for (const details of open) details.open = true;
  list.ariaBusy = "false";
  if (withKey(place.top)) scrollBy(0, withKey(place.top).getBoundingClientRect().top - place.offset);
  if (withKey(place.cursor)) moveTo(withKey(place.cursor), { scroll: false });
  watch();
}

/** The browser kept the whole page, but a card may have been judged on the page that came after. */
async function refresh() {
  for (const card of await cardsNow(keysOf(seenCards()))) {
    if (withKey(card.dataset.key)) update(withKey(card.dataset.key), card);
  }
}

function start() {
  history.scrollRestoration = "manual";
  addEventListener("pagehide", remember);
  // A phone may discard a hidden page without another word.
  document.addEventListener("visibilitychange", remember);
  addEventListener("pageshow", ({ persisted }) => persisted && change(refresh));
  const place = JSON.parse(sessionStorage.getItem(name));
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate" || document.wasDiscarded;
  if (!isReturn || !place?.seen) return;
  list.ariaBusy = "true";
  return change(() => restore(place).finally(() => (list.ariaBusy = "false")));
}

export const restored = Promise.resolve(list && start());

document.querySelector("a[data-previous]")?.addEventListener("click", (event) => {
  if (history.length < 2 || !document.referrer.startsWith(`${location.origin}/`)) return;
  event.preventDefault();
  history.back();
});
