// A list of cards only ever changes below what the reader has seen.

import { CARD, cards, cursor, isInView, moveTo, neighbour } from "./cursor.js";
import { watch } from "./reading.js";
import { allSent, complain, load, show } from "./server.js";

const POLL_MS = 20_000;
const POLL_WHILE_EMPTY_MS = 3000;

export const list = document.getElementById("list");
const more = document.getElementById("more");
const news = document.getElementById("news");
let furthest = null;
let changing = Promise.resolve();
let arrived = [];

/** The cards down to the furthest that has been on screen. */
export function seenCards() {
  const all = [...list.children];
  const onScreen = all.findLastIndex((card) => card.getBoundingClientRect().top < innerHeight);
  const count = Math.max(all.indexOf(furthest), onScreen) + 1;
  furthest = all[count - 1];
  return all.slice(0, count);
}

export function setSeen(card) {
  furthest = card;
}

export const keysOf = (some) => some.map((card) => card.dataset.key).join("\n");

function absent(some) {
  const present = new Set([...list.children].map((card) => card.dataset.item));
  return some.filter((card) => !present.has(card.dataset.item));
}

/** Runs changes to the list one after another, since each starts from what the last one left. */
export function change(work) {
  changing = changing.then(work).catch(complain);
  return changing;
}

async function fetchCards(known, fields) {
  await allSent();
  const part = await load(location.href, { known: keysOf(known), since: list.dataset.since, ...fields });
  show(part);
  return { found: [...part.querySelectorAll(CARD)], isLast: !part.querySelector("body > .more") };
}

async function replaceAfter(kept) {
  const { found, isLast } = await fetchCards(kept());
  // The reader may have moved on while the answer was on its way.
  for (const card of [...list.children].slice(kept().length)) card.remove();
  list.append(...absent(found));
  more.hidden = isLast;
  watch();
  nearEnd.unobserve(more);
  nearEnd.observe(more);
}

const needsMore = () => !more.hidden && more.getBoundingClientRect().top < 3 * innerHeight;
const extend = () => change(() => needsMore() && replaceAfter(() => [...list.children]));
const nearEnd = new IntersectionObserver(extend, { rootMargin: "0px 0px 150%" });

let reordering;
/** What a judgment taught puts the cards that have not been seen in a new order. */
export function reorderUnseen() {
  clearTimeout(reordering);
  reordering = setTimeout(async () => {
    if (list?.dataset.ranked) await change(() => replaceAfter(seenCards));
    // It may also have raised some near misses.
    if (news && cards().length) await lookForNews();
  }, 600);
}

/** Moves the cursor on. At the last card loaded it gives a promise, which later keys wait for. */
export function advance(card) {
  const step = () => moveTo(neighbour(card, 1) ?? card, { scroll: Boolean(neighbour(card, 1)) || !isInView(card) });
  if (neighbour(card, 1) || !list || more.hidden) return step();
  return change(() => neighbour(card, 1) || replaceAfter(() => [...list.children])).then(step);
}

async function lookForNews() {
  if (document.hidden) return;
  // A laptop that wakes without a network is no cause for a complaint.
  const answer = await fetchCards([...list.children], { news: "yes" }).catch(() => null);
  if (!answer) return;
  arrived = absent(answer.found);
  if (arrived.length && !cards().length) return location.reload();
  const number = `${arrived.length}${answer.isLast ? "" : "+"}`;
  news.querySelector("span").textContent = `${number} new pick${number === "1" ? "" : "s"}`;
  news.hidden = !arrived.length;
}

function showNews() {
  const added = absent(arrived);
  news.hidden = true;
  if (!added.length) return;
  const here = list.contains(cursor()) ? cursor().nextElementSibling : [...list.children].find(isInView);
  for (const card of added) list.insertBefore(card, here ?? null);
  // Reordering would take away any that did not count as seen.
  if (!seenCards().includes(added.at(-1))) setSeen(added.at(-1));
  watch();
  moveTo(added[0]);
}

function poll() {
  setTimeout(() => lookForNews().then(poll), cards().length ? POLL_MS : POLL_WHILE_EMPTY_MS);
}

if (list) {
  document.querySelector(".aside [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  nearEnd.observe(more);
  more.addEventListener("click", (event) => {
    event.preventDefault();
    extend();
  });
  addEventListener("scroll", seenCards, { passive: true });
}
if (news) {
  news.addEventListener("click", showNews);
  document.addEventListener("visibilitychange", lookForNews);
  poll();
}
