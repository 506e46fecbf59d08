// The card that the keys act on. It is always one that is in view.

/** An item's own text may hold articles too. */
export const CARD = "article[data-item]";
const GLIMPSE = 48;
let marked = null;

export const cards = () => [...document.querySelectorAll(CARD)];
export const cursor = () => (marked?.isConnected ? marked : null);

/** A closed card counts by its title, and an open one by any part of its text. */
export function isInView(card) {
  if (!card.matches(".card")) return true;
  const open = card.querySelector("[data-text][open]");
  const { top, bottom } = (open ? card : card.querySelector("h2")).getBoundingClientRect();
  const needed = open ? GLIMPSE : Math.min(bottom - top, GLIMPSE) / 2;
  const tabs = document.querySelector(".views").getBoundingClientRect();
  const floor = tabs.top > innerHeight / 2 ? tabs.top : innerHeight;
  return Math.min(bottom, floor) - Math.max(top, 0) >= needed;
}

export function mark(card) {
  marked?.classList.remove("cursor");
  marked = card;
  card.classList.add("cursor");
}

export function moveTo(card, { scroll = true } = {}) {
  mark(card);
  card.focus({ preventScroll: true });
  if (scroll) card.scrollIntoView({ block: card.offsetHeight > 0.7 * innerHeight ? "start" : "nearest" });
}

/** The cursor's card if it is in view. Otherwise the cursor goes to the first card that is. */
export function cardInView() {
  if (cursor() && isInView(marked)) return marked;
  const card = cards().find(isInView);
  if (card && document.activeElement.matches("input, textarea")) mark(card);
  else if (card) moveTo(card, { scroll: false });
  return card;
}

export function neighbour(card, step) {
  const all = cards();
  return all[all.indexOf(card) + step];
}

addEventListener("scroll", () => cursor() && cardInView(), { passive: true });

for (const type of ["focusin", "pointerdown"]) {
  document.addEventListener(type, ({ target }) => {
    const card = target.closest?.(CARD);
    if (card) mark(card);
  });
}
